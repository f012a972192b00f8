"""SQL models are staged before their steps begin, which must never show in a result."""

import time

import dagster as dg

TOTAL = "SELECT SUM(price) AS total FROM shop_bronze.items"
HEADER = "columns: {total: {type: NUMERIC}}"
ENDLESS = """
SELECT SUM(MOD(a * b + c, 7) + total) AS total
FROM shop_silver.total, UNNEST(GENERATE_ARRAY(1, 9000)) AS a, UNNEST(GENERATE_ARRAY(1, 9000)) AS b,
  UNNEST(GENERATE_ARRAY(1, 9000)) AS c
"""


def unpublished_files(shop):
    published = {file.location for table in shop.published().values() for file in table.files}
    folder = shop.settings.home / "store"
    return {f"data/{path.name}" for path in folder.glob("data/*")} - published


def once_staged_ahead(shop, action):
    """Adds a step that runs between the source's and the model's, and acts on the staged file."""

    @dg.asset(key=["shop_silver", "between"], deps=[dg.AssetKey(["shop_bronze", "items"])])
    def between() -> None:
        deadline = time.monotonic() + 60
        while not (staged := unpublished_files(shop)):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        action(*staged)

    shop.python("between", "")
    shop.modules["between"].between = between


def test_a_step_publishes_the_file_that_was_staged_before_it_began(shop):
    shop.model("shop_silver.total", HEADER, TOTAL)
    seen = []
    once_staged_ahead(shop, seen.append)
    shop.run()
    assert [file.location for file in shop.published()["shop_silver.total"].files] == seen
    assert shop.sql("FROM shop_silver.total") == [(100,)]


def test_what_was_staged_from_an_input_that_has_since_changed_is_dropped(shop):
    shop.model("shop_silver.total", HEADER, TOTAL)
    seen = []

    def load_another(staged):
        seen.append(staged)
        shop.land("shop/items.csv", "item_id,colour,price\n1,red,7\n")
        shop.run("shop_bronze.items")

    once_staged_ahead(shop, load_another)
    shop.run()
    assert shop.sql("FROM shop_silver.total") == [(7,)]
    assert not (shop.settings.home / "store" / seen[0]).exists()


def test_a_failed_check_ends_and_removes_the_work_that_follows_from_it(shop):
    shop.model("shop_silver.total", f"{HEADER}\nchecks: {{min_rows: 2}}", TOTAL)
    shop.model("shop_gold.copy", "", "SELECT * FROM shop_silver.total")
    shop.model("shop_gold.endless", HEADER, ENDLESS)
    assert "min_rows failed" in shop.run(ok=False).error
    assert list(shop.published()) == ["shop_bronze.items"]
    assert unpublished_files(shop) == set()


def test_a_healthy_model_does_not_wait_behind_work_on_refused_rows(shop):
    shop.model("shop_silver.total", f"{HEADER}\nchecks: {{min_rows: 2}}", TOTAL)
    shop.model("shop_gold.endless", HEADER, ENDLESS)
    shop.model("shop_silver.z_first", HEADER, TOTAL)
    shop.model("shop_gold.z_second", HEADER, "SELECT total FROM shop_silver.z_first")
    assert "min_rows failed" in shop.run(ok=False).error
    assert shop.sql("FROM shop_gold.z_second") == [(100,)]


def test_a_query_that_fails_ahead_fails_its_own_step(shop):
    shop.model("shop_silver.total", HEADER, TOTAL.replace("SUM(price)", "SUM(price) / 0"))
    assert "division by zero" in shop.run(ok=False).error
    assert list(shop.published()) == ["shop_bronze.items"]
