from datetime import date

import pytest

from data_platform_tests.sales import sales_source

CHECKED = sales_source("""
    checks=Checks(key=["store"], max_change={"SUM(units)": "5%"}, per="store"),
    warnings=Checks(max_monthly_change={"SUM(units)": "50%"}, per="store"),
""")
DOUBLED = """
    @polars_model(
        "shop_silver.doubled",
        inputs={"sales": Input("shop_bronze.sales", passes_through=True)},
        monthly=True,
    )
    def doubled(sales):
        "Twice the units."
        return sales.with_columns(pl.col("units") * 2)
"""
SALES = CHECKED + DOUBLED
SHARES = "SELECT month, store, units / SUM(units) OVER () AS share FROM shop_silver.doubled"


def land(shop, month, units, store="north", suffix=""):
    return shop.land(f"shop/{month}-{store}{suffix}.csv", f"month,units\n{month}-01,{units}\n")


def units(shop):
    query = "SELECT strftime(month, '%m'), store, units FROM shop_bronze.sales ORDER BY ALL"
    return shop.sql(query)


@pytest.fixture
def shop(workshop):
    workshop.python("sales", SALES)
    workshop.model(
        "shop_gold.shares", "materialize: monthly\ncolumns: {share: {type: FLOAT64}}", SHARES
    )
    workshop.model(
        "shop_gold.total",
        "columns: {units: {type: INT64}}",
        "SELECT SUM(units) AS units FROM shop_bronze.sales",
    )
    land(workshop, "2024-01", 100)
    land(workshop, "2024-02", 110)
    workshop.run(months="2024-01...2024-02")
    return workshop


def test_a_month_is_the_same_in_any_range_and_has_its_own_metrics(shop):
    assert shop.sql("SELECT month, share FROM shop_gold.shares ORDER BY 1") == [
        (date(2024, 1, 1), 1.0),
        (date(2024, 2, 1), 1.0),
    ]
    metric = "SUM(units) for store north"
    assert [shop.history("shop_bronze.sales", m)[0][metric] for m in ("2024-01", "2024-02")] == [
        100,
        110,
    ]


def test_a_run_replaces_only_its_months_and_a_whole_table_reads_them_all(shop):
    land(shop, "2024-01", 101)
    land(shop, "2024-02", 111)
    shop.run(months="2024-02")
    assert units(shop) == [("01", "north", 100), ("02", "north", 111)]
    assert shop.sql("FROM shop_gold.total") == [(211,)]


def test_a_range_names_every_bad_month_and_publishes_none(shop):
    land(shop, "2024-01", 50)
    land(shop, "2024-02", 111)
    land(shop, "2024-04", "many")
    land(shop, "2024-05", 120)
    error = shop.run(months="2024-01...2024-05", ok=False).error
    assert "2024-01: the check max_change failed" in error
    assert "2024-03: no file" in error
    assert "2024-04: 2024-04-north.csv" in error
    assert "would work: 2024-02, 2024-05." in error
    assert units(shop) == [("01", "north", 100), ("02", "north", 110)]
    assert shop.history("shop_bronze.sales", "2024-05") == []


def test_a_new_part_has_no_baseline_and_a_part_that_left_carries_forward(shop):
    land(shop, "2024-01", 100).unlink()
    land(shop, "2024-01", 900, "south")
    shop.run(months="2024-01", rebuild=True)
    assert units(shop) == [("01", "north", 100), ("01", "south", 900), ("02", "north", 110)]


def test_a_key_holds_within_each_month_and_part(shop):
    land(shop, "2024-01", 7, "south")
    land(shop, "2024-02", "55\n2024-02-01,55")
    error = shop.run(months="2024-01...2024-02", ok=False).error
    assert "2024-02: the check key failed: 2 rows with a duplicated store" in error
    assert "would work: 2024-01." in error


def test_a_jump_from_the_month_before_only_warns(shop):
    land(shop, "2024-03", 500)
    check = shop.run(months="2024-03").checks["shop_bronze.sales", "max_monthly_change"]
    assert not check.passed
    assert "from 110 to 500" in check.metadata["result"].value


def test_rows_of_another_month_are_refused_in_every_kind_of_table(shop):
    shop.land("shop/2024-03-north.csv", "month,units\n2024-04-01,100\n")
    assert "another month than 2024-03" in shop.run(months="2024-03", ok=False).error
    shop.model(
        "shop_gold.shifted",
        "materialize: monthly\ncolumns: {month: {type: DATE}}",
        "SELECT DATE_ADD(month, INTERVAL 1 MONTH) AS month FROM shop_bronze.sales",
    )
    error = shop.run("shop_gold.shifted", months="2024-01...2024-02", ok=False).error
    assert "include one of month" in error
    assert "shop_gold.shifted" not in shop.published()


def test_the_content_first_seen_later_wins_and_stays_when_its_file_leaves(shop):
    corrected = land(shop, "2024-01", 102, suffix=" (1)")
    shop.run(months="2024-01")
    assert units(shop)[0] == ("01", "north", 102)
    corrected.unlink()
    land(shop, "2024-01", 100)
    shop.run(months="2024-01", rebuild=True)
    assert units(shop)[0] == ("01", "north", 102)


def test_two_new_files_that_differ_are_both_named(shop):
    land(shop, "2024-03", 1, suffix=" (1)")
    land(shop, "2024-03", 2, suffix=" (2)")
    error = shop.run(months="2024-03", ok=False).error
    assert "2024-03-north (1).csv and 2024-03-north (2).csv" in error


def test_a_column_is_added_month_by_month_but_retyped_only_for_all(shop):
    header = "materialize: monthly\ncolumns: {share: {type: %s}, note: {type: STRING}}"
    shop.model("shop_gold.shares", header % "FLOAT64", SHARES.replace("store,", "'x' AS note,"))
    shop.run("shop_gold.shares", months="2024-02")
    assert shop.sql("SELECT note FROM shop_gold.shares ORDER BY month") == [(None,), ("x",)]
    as_text = "SELECT month, 'x' AS note, 'all' AS share FROM shop_silver.doubled"
    shop.model("shop_gold.shares", header % "STRING", as_text)
    error = shop.run("shop_gold.shares", months="2024-02", ok=False).error
    assert "rows of 2024-01 hold FLOAT64" in error
    shop.run("shop_gold.shares", months="2024-01...2024-02")
    assert shop.sql("SELECT share FROM shop_gold.shares") == [("all",), ("all",)]


def test_a_model_refuses_a_month_that_its_input_lacks(shop):
    error = shop.run("shop_gold.shares", months="2024-02...2024-04", ok=False).error
    assert "2024-03...2024-04: shop_silver.doubled is not published" in error


@pytest.mark.parametrize(
    "month, blamed",
    [
        ("FORMAT_DATE('%Y-%m', month)", ["2024-02"]),
        ("CAST(month AS STRING)", ["2024-02"]),
        ("FORMAT_DATE('%B', month)", ["2024-01", "2024-02"]),
        ("EXTRACT(MONTH FROM month)", ["2024-01", "2024-02"]),
    ],
)
def test_a_failing_row_counts_for_the_month_that_it_names_or_else_for_all(shop, month, blamed):
    large = f"SELECT {month} AS month FROM shop_gold.copy WHERE units > 100"
    header = f'materialize: monthly\nchecks: {{failing_rows: {{large: "{large}"}}}}'
    shop.model("shop_gold.copy", header, "SELECT * FROM shop_bronze.sales")
    result = shop.run("shop_gold.copy", months="2024-01...2024-02", ok=False)
    assert result.checks["shop_gold.copy", "large"].metadata["failed_months"].value == blamed
