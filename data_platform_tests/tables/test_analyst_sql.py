import pytest

from data_platform.errors import PlatformError

SOURCES = """
    fields = [Field("month", "DATE"), Field("units", "INT64")]
    sales = Source("shop_bronze.sales", "Sales.", columns=fields, monthly=True)
    targets = Source("shop_bronze.targets", "Targets.", columns=fields)
"""
SALES = "shop_bronze.sales"
JOINED = f"SELECT a.month, b.units FROM {SALES} AS a LEFT JOIN"

ACROSS_MONTHS = [
    f"SELECT month, LAG(units) OVER (ORDER BY MONTH) AS units FROM {SALES}",
    f"WITH s AS (SELECT * FROM {SALES}) "
    "SELECT month, SUM(units) OVER w AS units FROM s WINDOW w AS (ORDER BY month)",
    f"{JOINED} {SALES} AS b ON b.month = DATE_SUB(a.month, INTERVAL 1 MONTH)",
    f"SELECT month, (SELECT SUM(units) FROM {SALES} b WHERE b.month <= a.month) AS units "
    f"FROM {SALES} a",
]
ALL_MONTHS_IN_A_VIEW = [
    f"SELECT month, SUM(units) OVER () AS units FROM {SALES}",
    f"SELECT month, units FROM {SALES} WHERE month = (SELECT MAX(month) FROM {SALES})",
    f"SELECT month, units FROM {SALES} ORDER BY units LIMIT 3",
]
WITHIN_A_MONTH = [
    f"SELECT month, SUM(units) AS units FROM {SALES} GROUP BY 1",
    f"SELECT month, RANK() OVER (PARTITION BY month ORDER BY month, units) AS units FROM {SALES}",
    f"{JOINED} {SALES} AS b ON b.month = a.month",
    f"{JOINED} shop_bronze.targets AS b ON b.month <= a.month",
    f"{JOINED} (SELECT month, LAG(units) OVER (ORDER BY month) AS units "
    "FROM shop_bronze.targets) AS b USING (month)",
    f"WITH RECURSIVE r AS (SELECT month, units FROM {SALES} UNION ALL "
    "SELECT month, units - 1 FROM r WHERE units > 0) SELECT month, units FROM r",
]


def monthly(workshop, query, through_view=False):
    workshop.python("sources", SOURCES)
    header = "columns: {month: {type: DATE}, units: {type: INT64}}"
    if through_view:
        workshop.model("shop_silver.seen", f"materialize: view\n{header}", query)
        query = "SELECT * FROM shop_silver.seen"
    workshop.model("shop_gold.model", f"materialize: monthly\n{header}", query)
    return workshop.project().tables["shop_gold.model"]


@pytest.mark.parametrize("query", ACROSS_MONTHS)
def test_a_monthly_model_may_not_look_at_months_that_it_cannot_see(workshop, query):
    with pytest.raises(PlatformError, match=r"model\.sql: .* would find no other month"):
        monthly(workshop, query)


@pytest.mark.parametrize("query", ACROSS_MONTHS + ALL_MONTHS_IN_A_VIEW)
def test_a_monthly_model_never_gets_other_numbers_from_a_view_than_its_readers(workshop, query):
    with pytest.raises(PlatformError, match=r"the view shop_silver\.seen combines months"):
        monthly(workshop, query, through_view=True)


@pytest.mark.parametrize("query", WITHIN_A_MONTH)
def test_sql_that_stays_within_a_month_is_accepted(workshop, query):
    assert monthly(workshop, query).monthly
    assert monthly(workshop, query, through_view=True).monthly


def test_a_header_column_that_is_not_returned_is_shown_beside_those_that_are(shop):
    query = "SELECT colour, SUM(price) AS Total FROM shop_bronze.items GROUP BY colour"
    shop.model("shop_gold.model", "columns: {Total: {type: NUMERIC}}", query)
    with pytest.raises(PlatformError, match=r"not return Total\. It returns colour, total\."):
        shop.project()


def test_codes_in_a_header_stay_as_they_were_written(shop):
    shop.land("shop/items.csv", "item_id,colour,price\n1,NO,1\n2,010,1\n3,12:30,1\n4,8,1\n")
    header = "warnings: {accepted_values: {colour: [NO, 010, 12:30], item_id: [1, 2, 3, 4]}}"
    shop.model("shop_gold.model", header, "SELECT item_id, colour FROM shop_bronze.items")
    shop.run()
    outcome = shop.published()["shop_gold.model"].versions[""].outcomes["accepted_values"]
    assert outcome.summary == "1 row with an unexpected colour"


def test_a_union_pairs_columns_by_position_or_by_name(shop):
    first = "SELECT item_id, colour FROM shop_bronze.items UNION ALL"
    shop.model("shop_gold.model", "", f"{first} SELECT item_id FROM shop_bronze.items")
    with pytest.raises(PlatformError, match="a UNION have 2 and 1 columns"):
        shop.project()
    query = f"{first} BY NAME SELECT colour, item_id FROM shop_bronze.items"
    shop.model("shop_gold.model", "", query)
    assert shop.project().tables["shop_gold.model"].lineage["colour"] == [
        ("shop_bronze.items", "colour")
    ]
    shop.run()
    assert shop.sql("SELECT count(*) FROM shop_gold.model WHERE colour = 'red'") == [(2,)]


@pytest.mark.parametrize("kind", ["table", "view"])
def test_names_may_be_in_upper_case(shop, kind):
    header = f"materialize: {kind}\ncolumns: {{n: {{type: INT64}}}}"
    query = "SELECT COLOUR, COUNT(ITEM_ID) AS N FROM shop_bronze.items GROUP BY Colour"
    shop.model("shop_gold.model", header, query)
    shop.run()
    assert shop.sql("SELECT n FROM shop_gold.model WHERE colour = 'red'") == [(1,)]
