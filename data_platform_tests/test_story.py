import blake3
import pytest

from data_platform.errors import PlatformError
from data_platform.story import explain
from data_platform.tables.declaring.sql_steps import sql_steps
from data_platform.tables.googlesql import parse_query

SHOP = """
    sales = Source(
        "shop_bronze.sales", "Sales.", columns=[Field("item", "INT64"), Field("units", "INT64")]
    )
    items = Source(
        "shop_bronze.items", "Items.", columns=[Field("item", "INT64"), Field("name", "STRING")]
    )

    @polars_model(
        "shop_silver.clean", inputs={"sales": Input("shop_bronze.sales", passes_through=True)}
    )
    def clean(sales):
        "Plausible sales."
        sales = set_aside(sales, "returns", pl.col("units") < 0)
        sales = keep(sales, pl.col("units") < 100, others="huge or unknown sales")
        note(sales, "the largest has {units} units", units=pl.col("units").max())
        note(sales.head(0), "nothing averages {units:.1f}", units=pl.col("units").mean())
        return sales.filter(pl.col("units") != 0)
"""
SALES = "item,units\n1,5\n1,7\n1,-1\n1,500\n1,\n1,0\n"


@pytest.fixture
def shop(workshop):
    workshop.python("shop", SHOP)
    workshop.model(
        "shop_silver.named",
        "materialize: view",
        "SELECT name, units FROM shop_silver.clean LEFT JOIN shop_bronze.items USING (item)",
    )
    workshop.model(
        "shop_gold.totals",
        "columns: {units: {type: INT64}, sales: {type: INT64}}",
        "SELECT name, SUM(units) AS units, COUNT(*) AS sales FROM shop_silver.named GROUP BY name",
    )
    workshop.land("shop/sales.csv", SALES)
    workshop.land("shop/items.csv", "item,name\n1,bolt\n")
    workshop.run()
    return workshop


def hashed(text):
    return blake3.blake3(text.encode()).hexdigest()


def test_a_materialization_accounts_for_every_row_even_where_the_code_does_not(shop):
    parent = shop.history("shop_bronze.sales")[0]["version"]
    assert shop.history("shop_silver.clean")[0]["story"].splitlines()[2:-1] == [
        f"rows in: 6 from shop_bronze.sales (version {parent[:8]})",
        "set aside 1 returns",
        "set aside 2 huge or unknown sales",
        "the largest has 7 units",
        "nothing averages nan",
        "set aside 1 rows for which the code gives no reason",
        "rows out: 2",
        f"file sales.csv (BLAKE3 {hashed(SALES)})",
    ]


def test_explain_follows_a_table_or_a_column_through_views_to_the_landed_files(shop):
    tables = shop.published()
    whole = explain(tables, "shop_gold.totals")
    for line in ("grouped by name", "left-joined shop_bronze.items on item", "file items.csv"):
        assert whole.count(line) == 1

    units = explain(tables, "shop_gold.totals", "units")
    assert [line.split()[-1] for line in units.splitlines()[:4]] == [
        f"shop_{table}.units"
        for table in ("gold.totals", "silver.named", "silver.clean", "bronze.sales")
    ]
    assert hashed(SALES) in units
    assert "items.csv" not in units
    assert hashed(SALES) in explain(tables, "shop_gold.totals", "sales")

    for wrong, message in [
        (("shop_gold.total",), "Did you mean shop_gold.totals"),
        (("shop_gold.totals", "unit"), "Did you mean units"),
        (("shop_gold.totals", None, "2024-01"), "not monthly"),
    ]:
        with pytest.raises(PlatformError, match=message):
            explain(tables, *wrong)


def test_a_table_keeps_its_own_story_when_its_inputs_move_on(shop):
    later = "item,units\n1,9\n"
    shop.land("shop/sales.csv", later)
    shop.run("shop_bronze.sales", "shop_silver.clean")

    table = explain(shop.published(), "shop_gold.totals")
    assert "is no longer the published one" in table
    assert hashed(SALES) in table
    assert hashed(later) not in table
    view = explain(shop.published(), "shop_silver.named")
    assert hashed(later) in view
    assert hashed(SALES) not in view


def test_a_query_tells_its_steps_in_the_order_in_which_they_apply():
    query = """
        WITH big AS (
          SELECT DISTINCT k FROM a.b WHERE n > 1 /* why */ QUALIFY RANK() OVER (ORDER BY n) = 1
        )
        SELECT k FROM big JOIN a.c AS c ON c.k = big.k GROUP BY k HAVING COUNT(*) > 2
        UNION ALL
        SELECT MAX(k) FROM a.d LIMIT 5
    """
    assert [step.text for step in sql_steps(parse_query(query))] == [
        "in big: kept rows where n > 1",
        "in big: kept rows where RANK() OVER (ORDER BY n) = 1",
        "in big: kept distinct rows",
        "inner-joined a.c AS c on c.k = big.k",
        "grouped by k",
        "kept groups where COUNT(*) > 2",
        "aggregated all rows into one",
        "combined two queries with UNION ALL",
        "kept at most 5 rows",
    ]
