import pytest

from data_platform_tests.assets.tpch import raw


@pytest.mark.parametrize("scale", [0.003, 0.02])
@pytest.mark.parametrize("form", ["parquet", "csv", "tbl", "duckdb"])
def test_outreach_equals_one_query_over_the_raw_files(deployment, tmp_path, form, scale):
    raw.generate(deployment.landing("tpch"), scale, form)
    deployment.materialize("group:tpch")
    expected = raw.right_answer(raw.generate(tmp_path / "raw", scale))
    assert raw.outreach(deployment) == expected
    ((others,),) = deployment.sql("SELECT count(*) FROM tpch_gold.customers_without_orders")
    assert others == round(150_000 * scale) - len(expected)


def test_reordered_and_extra_input_columns_do_no_harm(loaded, original):
    landing = loaded.landing("tpch")
    raw.rewrite(landing, "orders", "SELECT o_custkey, * EXCLUDE (o_custkey) FROM orders")
    raw.rewrite(landing, "customer", "SELECT 'x' AS c_rating, * FROM customer", "csv")
    ran = loaded.materialize("group:tpch")
    assert raw.outreach(loaded) == raw.right_answer(original)
    assert not loaded.history("tpch_bronze.orders")[0]["reused"]
    assert "extra column c_rating" in ran.output
    assert "extra column c_rating" in loaded.history("tpch_bronze.customer")[0]["steps"]


def test_an_emptied_landing_folder_removes_nothing(loaded, original):
    for file in loaded.landing("tpch").iterdir():
        file.unlink()
    loaded.materialize("group:tpch", rebuild=True)
    assert raw.outreach(loaded) == raw.right_answer(original)
