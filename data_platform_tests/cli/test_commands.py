import json
import shlex


def test_a_new_home_is_set_up_filled_and_queried(deployment):
    deployment.home = deployment.folder / "it's a new hôme"
    deployment.env = {"DATA_PLATFORM_HOME": str(deployment.home)}
    exports = deployment.cli("init").stdout.splitlines()
    deployment.env = dict(shlex.split(line)[1].split("=", 1) for line in exports)
    assert deployment.env["DAGSTER_HOME"] == str(deployment.home / "dagster")
    with deployment.instance() as instance:
        assert not instance.telemetry_enabled

    deployment.cli("sample", "tpch", "--scale", "0.002")
    deployment.materialize("group:tpch")
    count = "SELECT count(*) AS customers FROM tpch_bronze.customer"
    assert deployment.sql(count) == [(300,)]
    assert json.loads(deployment.cli("query", count, "--json").stdout) == {"customers": 300}
    assert (
        "only reads" in deployment.cli("query", "DROP VIEW tpch_bronze.customer", ok=False).stderr
    )
    assert deployment.history("tpch_gold.customer_outreach_metrics")[0]["synthetic"]

    deployment.cli("sample", "tpch", "--remove")
    assert deployment.contents() == {}
    assert list(deployment.landing("tpch").iterdir()) == []


def test_a_sample_is_refused_where_real_files_have_landed(deployment):
    real = deployment.landing("tpch") / "orders.csv"
    real.write_text("mine")
    assert "holds real data (orders.csv)" in deployment.cli("sample", "tpch", ok=False).stderr
    assert list(deployment.landing("tpch").iterdir()) == [real]


def test_query_prints_data_as_text_and_errors_without_a_traceback(deployment):
    shown = deployment.cli("query", "SELECT '007' AS code, chr(27) || '[2J' AS escape").stdout
    assert shown.split()[-2:] == ["007", "\\x1b[2J"]
    refused = deployment.cli("query", "FROM tpch_gold.nothing", ok=False).stderr
    assert "nothing" in refused
    assert "Traceback" not in refused
