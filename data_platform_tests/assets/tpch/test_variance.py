from data_platform_tests.assets.tpch import raw


def raise_prices(deployment, factor):
    price = f"(o_totalprice * {factor})::DECIMAL(15, 2) AS o_totalprice"
    raw.rewrite(deployment.landing("tpch"), "orders", f"SELECT * REPLACE ({price}) FROM orders")


def test_a_rejected_load_is_rejected_again_whatever_the_instance(loaded, first_load, tmp_path):
    raise_prices(loaded, 1.08)
    for instance in (loaded.home / "dagster", loaded.home / "dagster", tmp_path / "new", None):
        loaded.use_instance(instance)
        assert "(+8.00%, limit 5%)" in loaded.materialize("group:tpch", ok=False).output
    assert loaded.contents() == first_load.contents()


def test_an_accepted_jump_is_recorded_and_becomes_the_baseline(loaded):
    raise_prices(loaded, 1.08)
    loaded.materialize("group:tpch", accept_change="new price list")
    assert raw.outreach(loaded) == raw.right_answer(loaded.landing("tpch"))
    after, before = loaded.history(raw.OUTREACH)
    assert after["accepted_change"] == "new price list"
    assert round(after["SUM(avg_order_value)"] / before["SUM(avg_order_value)"], 4) == 1.08

    raise_prices(loaded, 1.04)
    loaded.materialize("group:tpch")
    assert "accepted_change" not in loaded.history(raw.OUTREACH)[0]
    raise_prices(loaded, 1.08)
    loaded.materialize("group:tpch", ok=False)
