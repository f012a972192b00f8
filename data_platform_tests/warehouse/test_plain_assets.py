from datetime import date

import pytest

ROUND_TRIP = """
    from datetime import date, datetime
    from polars.testing import assert_frame_equal

    FRAME = pl.DataFrame({{
        "Small": pl.Series([1, None], dtype=pl.Int8),
        'odd "name"': ["a", "b"],
        "tags": [["x"], []],
        "day": [date(2024, 1, 31), None],
        "at": [datetime(2024, 1, 31, 23, 30), None],
    }})

    @dg.asset(key_prefix="lab")
    def things():
        return {returned}

    @dg.asset
    def eager(things: pl.DataFrame):
        assert_frame_equal(things, ({returned}).lazy().collect())
        return things.select("day")

    TWO_COLUMNS = dg.AssetIn(["lab", "things"], metadata={{"columns": ["Small", "day"]}})

    @dg.asset(ins={{"things": TWO_COLUMNS}})
    def lazy(things: pl.LazyFrame) -> pl.LazyFrame:
        assert things.collect_schema().names() == ["Small", "day"]
        wanted = things.filter(pl.col("Small") == 1).select("Small")
        assert "PROJECT 1/5 COLUMNS" in wanted.explain() and "SELECTION" in wanted.explain()
        return wanted
"""
MONTHLY = """
    from datetime import date
    from data_platform.tables.dagster.keys import monthly_partitions

    MONTHS = dict(partitions_def=monthly_partitions("2010-12"),
                  metadata={{"partition_expr": "day"}},
                  backfill_policy=dg.BackfillPolicy.single_run())

    @dg.asset(**MONTHS)
    def days(context):
        days = [date.fromisoformat(f"{{month}}-15") for month in {months}]
        return pl.DataFrame({{"day": days, "n": {n}}}).select({columns})

    @dg.asset(**MONTHS)
    def same_month(context, days):
        assert days.height == len(context.partition_keys)
        return days

    @dg.asset(backfill_policy=dg.BackfillPolicy.single_run())
    def total(days):
        return days.select(pl.col("n").sum())
"""


@pytest.mark.parametrize(
    "returned, rows", [("FRAME", 1), ("FRAME.lazy()", 1), ("FRAME.clear()", 0)]
)
def test_a_plain_frame_round_trips_and_loads_with_pushdown(workshop, returned, rows):
    workshop.python("plain", ROUND_TRIP.format(returned=returned))
    workshop.run()
    assert workshop.sql("SELECT count(*) FROM public.lazy") == [(rows,)]
    assert (
        workshop.sql('SELECT tags FROM lab.things WHERE "odd ""name""" = \'a\'')
        == [(["x"],)] * rows
    )


def test_a_plain_partition_replaces_only_itself_and_matches_columns_by_name(workshop):
    def write(months="context.partition_keys", n=1, columns="'day', 'n'"):
        workshop.python("plain", MONTHLY.format(months=months, n=n, columns=columns))

    write()
    workshop.run(months="2024-01...2024-02")
    write(n=5, columns="'n', 'day'")
    workshop.run(months="2024-02")
    expected = [(date(2024, 1, 15), 1), (date(2024, 2, 15), 5)]
    assert workshop.sql("SELECT day, n FROM public.days ORDER BY 1") == expected
    assert workshop.sql("FROM public.total") == [(6,)]
    write(months=["2024-03"])
    assert "outside the partitions" in workshop.run(months="2024-02", ok=False).error
    assert workshop.sql("SELECT day, n FROM public.days ORDER BY 1") == expected


def test_plain_assets_and_tables_read_each_other(workshop):
    workshop.python(
        "plain",
        """
        @dg.asset(key_prefix="lab")
        def numbers():
            return pl.DataFrame({"n": [1, 2, 3], "odd": [True, False, True]})

        @dg.asset(ins={"sums": dg.AssetIn(["lab_gold", "sums"])})
        def largest(sums: pl.LazyFrame):
            return sums.select(pl.col("n").max())
        """,
    )
    workshop.model(
        "lab_gold.sums",
        "columns: {is_odd: {type: BOOL}, n: {type: INT64}}",
        "SELECT odd AS is_odd, SUM(n) AS n FROM lab.numbers GROUP BY is_odd",
    )
    workshop.run()
    assert workshop.sql("FROM public.largest") == [(4,)]
