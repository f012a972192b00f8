def test_a_rejected_metric_is_a_number_on_its_check(shop):
    header = "checks: {max_change: {SUM(price): 5%}}"
    shop.model("shop_gold.model", header, "SELECT price FROM shop_bronze.items")
    shop.run()
    shop.land("shop/items.csv", "item_id,colour,price\n1,red,250\n")
    evaluation = shop.run(ok=False).checks["shop_gold.model", "max_change"]
    assert evaluation.metadata["SUM(price)"].value == 250


def test_backticks_in_a_story_cannot_end_its_block(shop):
    shop.model("shop_gold.model", "", "SELECT price FROM shop_bronze.items WHERE colour != '````'")
    shop.run()
    first, *told, last = shop.history("shop_gold.model")[0]["story"].splitlines()
    assert first == last == "`" * 5
    assert "kept rows where colour <> '````'" in told
