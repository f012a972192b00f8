from data_platform_tests.reports.dashboard import Written

IMPORTED = """
import sys, data_platform.definitions
print([name for name in ("plotly", "shapely", "data_platform.reports.site") if name in sys.modules])
"""


def test_the_dashboard_is_built_when_asked_for_and_a_branch_has_its_own(deployment):
    reports = deployment.home / "reports"
    deployment.cli("sample", "tpch", "--scale", "0.001")
    deployment.materialize("group:tpch")
    assert not (reports / "index.html").exists()

    deployment.materialize("group:reports")
    written = {path.name: path.read_bytes() for path in reports.glob("*.html")}
    assert written.keys() == {"index.html", "tpch.html", "quality.html"}
    assert Written(reports / "tpch.html").headlines()["Orders"] == "1,500"

    deployment.cli("branch", "create", "trial")
    deployment.env["DATA_PLATFORM_BRANCH"] = "trial"
    index = reports / "branches/trial/index.html"
    assert deployment.cli("report").stdout.strip() == str(index)
    assert "Branch trial" in Written(index).text("#branch")
    assert {path.name: path.read_bytes() for path in reports.glob("*.html")} == written


def test_loading_the_definitions_imports_nothing_that_draws(deployment):
    assert deployment.run("python", "-c", IMPORTED).stdout.strip() == "[]"
