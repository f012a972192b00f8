"""What is particular to BigQuery: transactions, DDL, jobs, and failures on the way."""

import re
import threading
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from data_platform.columns import Column
from data_platform.errors import PlatformError
from data_platform.months import month_range
from data_platform.polars_types import type_of
from data_platform.warehouse.connect import open_warehouse
from data_platform.warehouse.interface import Change, Publication, Query
from data_platform.warehouse.parquet import write_parquet
from data_platform.warehouse.records import WHOLE, StoredTable, Version
from data_platform_tests.tables.test_months import SALES, SHARES, land
from data_platform_tests.warehouse.bigquery import analyzer

pytestmark = pytest.mark.bigquery
NUMBERS, OTHERS = "lab.numbers", "lab.others"


@pytest.fixture
def warehouse(workshop):
    with workshop.warehouse() as opened:
        opened.prepare()
        yield opened


@pytest.fixture
def analysed(workshop, monkeypatch):
    """Has ZetaSQL analyse every statement of every job, against the tables as they then are."""
    from data_platform.warehouse.bigquery.service import Service
    from data_platform.warehouse.bigquery.shape import field_type

    query, kinds = Service.query, set()

    def analyse_and_run(service, sql, parameters=None, **options):
        found = filter(None, map(service.table, analyzer.tables_in(sql)))
        tables = {str(t.reference): [(f.name, field_type(f)) for f in t.schema] for t in found}
        for statement in sql.split("\n;\n"):
            # ZetaSQL does not know BigQuery's clones.
            if re.match(r"(CREATE TABLE IF NOT EXISTS|ALTER TABLE) \S+`before_", statement):
                continue
            resolved = analyzer.analyse(statement, tables, parameters).resolved_statement
            kinds.add(statement.split()[0])
            if created := re.match(r"CREATE (OR REPLACE )?TABLE \D*?(`\S+`)", statement):
                tables[created[2].replace("`", "")] = [
                    (column.name, analyzer.type_name(column.type))
                    for column in resolved.column_definition_list
                ]
        return query(service, sql, parameters, **options)

    monkeypatch.setattr(Service, "query", analyse_and_run)
    yield
    assert kinds >= {"CREATE", "BEGIN", "UPDATE", "DELETE", "INSERT", "COMMIT"}


def staged(warehouse, name, frame, months=(WHOLE,), **declared):
    """A change that replaces these partitions as they are published now."""
    frame = pl.DataFrame(frame)
    columns = [Column(column, type_of(dtype)) for column, dtype in frame.schema.items()]
    table = StoredTable(name=name, columns=columns, monthly=WHOLE not in months, **declared)
    with warehouse.scratch() as folder:
        files = {}
        for month in months:
            rows = frame.filter(pl.col("month").dt.strftime("%Y-%m") == month) if month else frame
            files[month] = [write_parquet(rows.lazy(), folder / f"{month}.parquet", columns)]
        files = warehouse.stage_parquet(table, files)
    old = warehouse.published()[name].versions if name in warehouse.published() else {}
    return Change(
        table.with_versions({month: Version(run_id="run", files=files[month]) for month in months}),
        {month: old[month].id if month in old else None for month in months},
    )


def publish(warehouse, *changes):
    warehouse.publish(Publication("run", changes))


def failing_at(monkeypatch, words):
    """Makes BigQuery's scripts fail just before the first statement with these words."""
    from data_platform.warehouse.bigquery.ledger import Script

    def sql(script):
        place = next((i for i, s in enumerate(script.statements) if words in s), None)
        broken = [] if place is None else ["SELECT ERROR('a fault')"]
        return "\n;\n".join(script.statements[:place] + broken)

    monkeypatch.setattr(Script, "sql", property(sql))


def test_tables_and_their_records_change_together_or_not_at_all(workshop, warehouse, monkeypatch):
    publish(warehouse, *(staged(warehouse, name, {"n": [1]}) for name in (NUMBERS, OTHERS)))
    before = workshop.published()
    changes = [staged(warehouse, name, {"n": [2]}) for name in (NUMBERS, OTHERS)]
    with monkeypatch.context() as patch, pytest.raises(PlatformError, match="a fault"):
        failing_at(patch, "COMMIT TRANSACTION")
        publish(warehouse, *changes)
    assert [workshop.analyst.rows(name) for name in (NUMBERS, OTHERS)] == [[(1,)], [(1,)]]
    assert workshop.published() == before
    publish(warehouse, *changes)
    assert [workshop.analyst.rows(name) for name in (NUMBERS, OTHERS)] == [[(2,)], [(2,)]]
    assert not [t for t in workshop.analyst.tables("data_platform_staging") if "stage" in t]


@pytest.mark.parametrize("words", ["PARTITION BY", "3650 DAY", "OR REPLACE TABLE @"])
def test_a_change_of_shape_that_breaks_off_loses_nothing(workshop, warehouse, monkeypatch, words):
    january, february = date(2024, 1, 1), date(2024, 2, 1)
    both = {"month": [january, february], "n": [1, 2]}
    publish(warehouse, staged(warehouse, NUMBERS, both, ["2024-01", "2024-02"]))
    wider = {"month": [february], "n": [3], "note": ["x"]}
    change = staged(warehouse, NUMBERS, wider, ["2024-02"], cluster_by=["note"])
    target = "`" + workshop.analyst.id_of(NUMBERS).replace(".", "`.`")
    with monkeypatch.context() as patch, pytest.raises(PlatformError, match="a fault") as failure:
        failing_at(patch, words.replace("@", target))
        publish(warehouse, change)
    committed = words != "PARTITION BY"
    assert ("is committed" in str(failure.value)) == committed
    assert len(workshop.published()[NUMBERS].columns) == (3 if committed else 2)
    expected = [(january, 1, None), (february, 3, "x")]
    assert workshop.analyst.rows(NUMBERS) == (
        expected if committed else [(january, 1), (february, 2)]
    )
    table = workshop.analyst.table(NUMBERS)
    assert (table.time_partitioning.field, table.time_partitioning.type_) == ("month", "MONTH")
    assert table.clustering_fields == (["note"] if committed else None)
    assert table.expires is None


def test_a_table_becomes_monthly_then_a_view_then_a_table_again(analysed, workshop, warehouse):
    rows = {"month": [date(2024, 1, 1)]}
    publish(warehouse, staged(warehouse, NUMBERS, rows))
    publish(warehouse, staged(warehouse, NUMBERS, rows, ["2024-01"]))
    assert workshop.analyst.table(NUMBERS).time_partitioning.field == "month"
    assert workshop.analyst.rows(NUMBERS) == [(date(2024, 1, 1),)]
    view = StoredTable(name=NUMBERS, columns=[Column("n", "INT64")], view="SELECT 7 AS n -- seven")
    publish(warehouse, Change(view.with_versions({WHOLE: Version(run_id="run")})))
    assert workshop.analyst.rows(NUMBERS) == [(7,)]
    publish(warehouse, staged(warehouse, NUMBERS, {"n": [8]}))
    assert workshop.analyst.rows(NUMBERS) == [(8,)]
    warehouse.publish(Publication("run", dropped=[NUMBERS]))
    assert (workshop.analyst.tables("lab"), workshop.published()) == ([], {})
    assert len(list(warehouse.history.entries())) == 5


def test_simultaneous_publishes_all_arrive_but_not_two_of_one_partition(workshop, warehouse):
    publish(warehouse, *(staged(warehouse, name, {"n": [0]}) for name in (NUMBERS, OTHERS)))
    changes = [staged(warehouse, NUMBERS, {"n": [n]}) for n in (3, 4)]
    changes.append(staged(warehouse, OTHERS, {"n": [5]}))
    refused = {}

    def elsewhere(number):
        with workshop.warehouse() as own:
            try:
                publish(own, changes[number])
            except PlatformError as error:
                refused[number] = str(error)

    threads = [threading.Thread(target=elsewhere, args=(number,)) for number in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    ((loser, text),) = refused.items()
    assert "changed by someone else" in text
    assert workshop.analyst.rows(NUMBERS) == [(4 - loser,)]
    assert workshop.analyst.rows(OTHERS) == [(5,)]
    recorded = workshop.published()[NUMBERS].versions[WHOLE].id
    assert recorded == changes[1 - loser].table.versions[WHOLE].id


def test_an_input_that_is_replaced_meanwhile_is_not_read_as_the_old_one(warehouse):
    publish(warehouse, staged(warehouse, NUMBERS, {"n": [1]}))
    old = warehouse.published()
    publish(warehouse, staged(warehouse, NUMBERS, {"n": [2]}))
    copy = StoredTable(name=OTHERS, columns=[Column("n", "INT64")])
    with pytest.raises(PlatformError, match="published again"):
        warehouse.stage_query(copy, {WHOLE: Query(f"SELECT n FROM {NUMBERS}", old)})
    with pytest.raises(PlatformError, match="published again"):
        warehouse.scan(NUMBERS, old).collect()


def test_lost_answers_and_rate_limits_are_retried_and_nothing_loads_twice(
    workshop, warehouse, monkeypatch
):
    from google.api_core.exceptions import Forbidden
    from google.cloud import bigquery

    spoiled = []

    def spoil_first_answer(job_class):
        result = job_class.result

        def answer(job, *arguments, **options):
            rows = result(job, *arguments, **options)
            if job_class not in spoiled:
                spoiled.append(job_class)
                raise Forbidden("Too fast", errors=[{"reason": "rateLimitExceeded"}])
            return rows

        monkeypatch.setattr(job_class, "result", answer)

    spoil_first_answer(bigquery.LoadJob)
    spoil_first_answer(bigquery.QueryJob)
    publish(warehouse, staged(warehouse, NUMBERS, {"n": [1, 2]}))
    assert spoiled == [bigquery.LoadJob, bigquery.QueryJob]
    assert workshop.analyst.rows(NUMBERS) == [(1,), (2,)]
    assert [row[2] for row in workshop.analyst.rows("data_platform.log")] == ["commit", "publish"]


def test_a_table_that_is_not_ours_or_is_gone_is_never_papered_over(workshop, warehouse):
    analyst, months = workshop.analyst, {"month": [date(2024, 1, 1), date(2024, 2, 1)]}
    publish(warehouse, staged(warehouse, NUMBERS, months, ["2024-01"]))
    analyst.client.query(f"CREATE TABLE `{analyst.id_of(OTHERS)}` AS SELECT 9 AS n").result()
    with pytest.raises(PlatformError, match="has no record of it"):
        publish(warehouse, staged(warehouse, OTHERS, {"n": [1]}))
    assert analyst.rows(OTHERS) == [(9,)]
    analyst.client.delete_table(analyst.id_of(NUMBERS))
    with pytest.raises(PlatformError, match="deleted outside the platform"):
        publish(warehouse, staged(warehouse, NUMBERS, months, ["2024-02"]))
    elsewhere = replace(workshop.settings.bigquery, location="asia-east1")
    with (
        open_warehouse(replace(workshop.settings, bigquery=elsewhere), print) as other,
        pytest.raises(PlatformError, match="BIGQUERY_LOCATION is asia-east1"),
    ):
        other.prepare()


def test_a_plain_frame_keeps_its_exact_types_or_is_refused(warehouse):
    moment = datetime(2024, 1, 31, 23, 30, 0, 123456)
    values = {
        "Small": (1, pl.Int8),
        "two words": ("it's", pl.String),
        "numbers": (0.1, pl.Float32),
        "select": (True, pl.Boolean),
        "colour": ("red", pl.Enum(["red", "blue"])),
        "kind": ("a", pl.Categorical),
        "price": (Decimal("1.25"), pl.Decimal(38, 2)),
        "fine": (Decimal("1.000000000001"), pl.Decimal(30, 12)),
        "day": (date(2024, 1, 31), pl.Date),
        "clock": (time(23, 30), pl.Time),
        "wall": (moment, pl.Datetime("ns")),
        "instant": (moment.replace(tzinfo=UTC), pl.Datetime("us", "Europe/London")),
        "wait": (timedelta(seconds=90), pl.Duration("ms")),
        "raw": (b"\x00\xff", pl.Binary),
        "tags": (["x", None], pl.List(pl.String)),
        "pair": ({"a": 1, "b": date(2024, 1, 1)}, pl.Struct({"a": pl.Int32, "b": pl.Date})),
        "nothing": (None, pl.Null),
    }
    frame = pl.DataFrame([pl.Series(n, [value, None], kind) for n, (value, kind) in values.items()])
    publish(warehouse, staged(warehouse, NUMBERS, frame, has_contract=False))
    found = warehouse.scan(NUMBERS, warehouse.published())
    assert_frame_equal(found.collect().sort("Small", nulls_last=True), frame)
    assert found.select(pl.len()).collect().item() == 2
    assert found.filter(pl.col("Small") == 1).select("day").collect().item() == date(2024, 1, 31)
    for unfit in (pl.Series([2**63], dtype=pl.UInt64), pl.Series([1]).cast(pl.Datetime("ns"))):
        with pytest.raises(PlatformError, match=r"column x .* cannot hold exactly"):
            staged(warehouse, OTHERS, {"x": unfit}, has_contract=False)


@pytest.fixture
def shop(workshop):
    workshop.python("sales", SALES)
    header = "materialize: monthly\ncolumns: {share: {type: FLOAT64}}\nchecks: {key: [store]}"
    workshop.model("shop_gold.shares", header, SHARES)
    return workshop


def test_the_jobs_of_a_range_do_not_grow_with_its_months(shop):
    def jobs_of(first, last):
        for month in month_range(first, last):
            land(shop, month, 100)
        shop.run(months=f"{first}...{last}")
        return shop.analyst.jobs(shop.instance.get_runs(limit=1)[0].run_id)

    with shop.warehouse() as warehouse:
        warehouse.prepare()
    few, many = jobs_of("2020-01", "2020-02"), jobs_of("2021-01", "2023-12")
    assert 0 < len(many) == len(few) < 15
    assert [share for *_, share in shop.analyst.rows("shop_gold.shares")] == [1.0] * 38
    assets = {"shop_bronze-sales", "shop_silver-doubled", "shop_gold-shares"}
    assert {job.labels["asset"] for job in many} == assets
    limits = {job.maximum_bytes_billed for job in many if job.job_type == "query"}
    assert limits == {500 * 10**9}
    assert shop.history("shop_gold.shares", "2022-06")[0]["bytes_billed"] >= 0


def test_a_failed_check_or_load_leaves_the_table_and_keeps_the_rejected_rows(
    analysed, shop, monkeypatch
):
    from data_platform.warehouse.bigquery import uploads

    land(shop, "2024-01", 100)
    shop.run("shop_bronze.sales", months="2024-01")
    before = shop.published()
    land(shop, "2024-01", 50)
    error = shop.run("shop_bronze.sales", months="2024-01", ok=False).error
    (kept,) = shop.analyst.tables("data_platform_staging")
    assert kept in error
    assert shop.analyst.rows(f"data_platform_staging.{kept}") == [(date(2024, 1, 1), "north", 50)]
    expires = shop.analyst.table(f"data_platform_staging.{kept}").expires
    assert (expires - datetime.now(UTC)).days == 29
    staging = shop.analyst.client.get_dataset(shop.analyst.id_of("data_platform_staging"))
    assert staging.default_table_expiration_ms == 86_400_000

    with monkeypatch.context() as patch:
        patch.setattr(uploads, "combine", lambda table, files, path: path.write_text("damaged"))
        shop.run("shop_bronze.sales", months="2024-01", ok=False, accept_change="halved")
    assert shop.analyst.rows("shop_bronze.sales") == [(date(2024, 1, 1), "north", 100)]
    assert shop.published() == before
    shop.run("shop_bronze.sales", months="2024-01", accept_change="halved")
    assert shop.analyst.rows("shop_bronze.sales") == [(date(2024, 1, 1), "north", 50)]
