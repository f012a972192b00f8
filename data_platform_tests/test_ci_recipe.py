import tarfile

from data_platform_tests.assets.tpch import raw
from data_platform_tests.deployment import CHECKOUT


def test_the_ci_recipe_rejects_a_jump_and_keeps_the_saved_warehouse(deployment):
    landing, archive = deployment.folder / "landing", deployment.folder / "warehouse.tar"
    raw.generate(landing / "tpch", 0.002)
    deployment.env = {"DATA_PLATFORM_LANDING": str(landing)}
    recipe = ("sh", str(CHECKOUT / "deploy" / "ci.sh"), str(archive), "tpch")
    assert "FIRST_LOAD=yes" in deployment.run(*recipe, ok=False).stderr
    deployment.run("env", "FIRST_LOAD=yes", *recipe)
    saved, expected = archive.read_bytes(), raw.right_answer(landing / "tpch")

    doubled = "SELECT * REPLACE ((o_totalprice * 2)::DECIMAL(15, 2) AS o_totalprice) FROM orders"
    raw.rewrite(landing / "tpch", "orders", doubled)
    refused = deployment.run(*recipe, ok=False).output
    assert "SUM(total_price)" in refused and "100" in refused and "accept_change" in refused
    assert archive.read_bytes() == saved

    with tarfile.open(archive) as backup:
        backup.extractall(deployment.home, filter="data")
    deployment.env["DATA_PLATFORM_HOME"] = str(deployment.home)
    deployment.cli("init")
    assert [row[:5] for row in raw.outreach(deployment)] == [row[:5] for row in expected]
    assert f"{raw.OUTREACH} " in deployment.cli("status").stdout
