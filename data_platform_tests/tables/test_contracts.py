from decimal import Decimal

import pytest

from data_platform.columns import Column
from data_platform.errors import PlatformError

MODEL = "shop_silver.model"
POLARS = """
    @polars_model("shop_silver.model", inputs={{"items": Input("shop_bronze.items")}},
                  columns=[Column("item_id"), Column("value", "{type}")])
    def model(items):
        "A model."
        return items.select({select})
"""


@pytest.mark.parametrize(
    "declared, value, says",
    [
        ("INT64", "colour", "column value must be INT64, but the query gives STRING"),
        ("NUMERIC", "item_id / 3", "must be NUMERIC, but the query gives FLOAT64"),
        ("INT64", "price / 7", "column value must be INT64, but holds 8.57"),
        ("'NUMERIC(3, 2)'", "price", "must be NUMERIC(3, 2), but holds 60.00"),
    ],
)
def test_a_query_may_not_lose_a_value_to_its_contract(shop, declared, value, says):
    query = f"SELECT {value} AS value FROM shop_bronze.items"
    shop.model(MODEL, f"columns: {{value: {{type: {declared}}}}}", query)
    error = shop.run(ok=False).error
    assert MODEL in error
    assert says in error


@pytest.mark.parametrize(
    "declared, select, says",
    [
        ("INT64", "'item_id', value='colour'", "column value must be INT64, but is STRING"),
        ("INT64", "'item_id', value=pl.col('price') / 4", "must be INT64, but holds "),
        ("INT64", "'item_id'", "lacks the column value"),
        ("INT64", "'item_id', 'colour', value=1", "undeclared column colour"),
    ],
)
def test_a_frame_may_not_break_its_contract(shop, declared, select, says):
    shop.python("model", POLARS.format(type=declared, select=select))
    error = shop.run(ok=False).error
    assert MODEL in error
    assert says in error


def test_sql_polars_and_views_mix_and_match_columns_by_name(shop):
    shop.model(
        "shop_silver.dear", "materialize: view", "SELECT * FROM shop_bronze.items WHERE price > 20"
    )
    code = POLARS.format(type="NUMERIC", select="pl.col('price').alias('value'), 'item_id'")
    shop.python("model", code.replace("shop_bronze.items", "shop_silver.dear"))
    shop.model("shop_gold.last", "", f"SELECT * FROM {MODEL};  -- all of it")
    shop.run()
    assert shop.sql("FROM shop_gold.last ORDER BY 1") == [(1, Decimal(60)), (2, Decimal(30))]


def test_pass_through_columns_inherit_and_every_column_has_lineage(shop):
    shop.model(
        MODEL,
        "columns: {total: {type: NUMERIC}}",
        """WITH both AS (SELECT * FROM shop_bronze.items UNION ALL SELECT * FROM shop_bronze.items)
        SELECT item_id, a.price AS cost, a.price * b.item_id AS total
        FROM both AS a JOIN shop_bronze.items AS b USING (item_id)""",
    )
    table = shop.project().tables[MODEL]
    assert table.columns == [
        Column("item_id", "INT64", "Identifies the item."),
        Column("cost", "NUMERIC(9, 2)", "In pounds."),
        Column("total", "NUMERIC"),
    ]
    assert table.lineage["total"] == [
        ("shop_bronze.items", "item_id"),
        ("shop_bronze.items", "price"),
    ]


ITEMS = "SELECT * FROM shop_bronze.items"


@pytest.mark.parametrize(
    "header, query, says",
    [
        ("check: {}", ITEMS, "unknown field `check`"),
        ("checks: {uniqe: [item_id]}", ITEMS, "unknown field `uniqe`"),
        ("checks: {key: [item_id]}\nchecks: {}", ITEMS, "checks appears twice"),
        ("checks: {key: [id]}", ITEMS, "the column id"),
        ("checks: {max_change: {SUM(price): five}}", ITEMS, "as a percentage"),
        ("columns: {cost: {type: INT64}}", ITEMS, "does not return cost"),
        ("columns: {price: {type: MONEY}}", ITEMS, "unknown type 'MONEY'"),
        ("materialize: view\nchecks: {key: [item_id]}", ITEMS, "a view shows"),
        ("materialize: monthly", ITEMS, "DATE column named month"),
        ("", "SELECT price + 1 AS more FROM shop_bronze.items", "declare its type"),
        ("", "SELECT cost FROM shop_bronze.items", "cost"),
        ("", "SELECT item_id FROM shop_bronze.item", "shop_bronze.item, which no file defines"),
        ("", "SELECT item_id\nFROM shop_bronze.items WHERE (", "line 6"),
        ("", "DELETE FROM shop_bronze.items WHERE true", "expected a SELECT"),
    ],
)
def test_a_mistake_in_a_model_is_refused_with_its_file(shop, header, query, says):
    path = shop.model(MODEL, header, query)
    with pytest.raises(PlatformError) as refusal:
        shop.project()
    assert str(refusal.value).startswith(f"{path}: ")
    assert says in str(refusal.value)


def test_a_column_that_is_not_published_yet_is_refused_before_any_work(shop):
    shop.model(MODEL, "", "SELECT item_id FROM shop_bronze.items")
    shop.run()
    shop.model(MODEL, "", ITEMS)
    shop.model("shop_gold.prices", "", f"SELECT price FROM {MODEL}")
    assert f"Materialize {MODEL} first" in shop.run("shop_gold.prices", ok=False).error


def test_views_stay_readable_when_only_their_table_changes_its_columns(shop):
    shop.model(MODEL, "", ITEMS)
    shop.model("shop_gold.near", "materialize: view", f"SELECT * FROM {MODEL}")
    shop.model("shop_gold.far", "materialize: view", "SELECT * FROM shop_gold.near")
    gone = shop.model("shop_gold.gone", "materialize: view", f"SELECT price FROM {MODEL}")
    shop.run()
    gone.unlink()
    shop.model(MODEL, "", "SELECT colour AS item_id FROM shop_bronze.items")
    shop.run(MODEL)
    assert shop.sql("FROM shop_gold.far ORDER BY 1") == [("blue",), ("red",), (None,)]
    assert "shop_gold.gone" not in shop.published()


def test_sql_that_reads_the_clock_is_never_reused_even_through_a_view(shop):
    header = "materialize: view\ncolumns: {today: {type: DATE}}"
    shop.model(MODEL, header, "SELECT CURRENT_DATE() AS today")
    shop.model("shop_gold.days", "", f"SELECT today FROM {MODEL}")
    shop.run()
    shop.run()
    assert shop.history("shop_bronze.items")[0]["reused"]
    assert not shop.history("shop_gold.days")[0]["reused"]
