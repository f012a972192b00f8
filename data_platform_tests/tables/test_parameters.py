from datetime import UTC, date, datetime
from pathlib import Path
from tempfile import mkdtemp

import dagster as dg
import pytest

from data_platform.errors import PlatformError
from data_platform.settings import Settings
from data_platform.tables.dagster.assets import table_assets
from data_platform.tables.dagster.resources import resources
from data_platform.tables.parameters import published_config, stale_months
from data_platform_tests.workshop import Workshop

SALES = """
    sales = Source(
        "shop_bronze.sales",
        "Sales.",
        columns=[Field("month", "DATE"), Field("units", "INT64")],
        find=lambda files: [Arrival([file], month=file.file_name[:7]) for file in files],
        monthly=True,
    )
"""
DECLARED = """
    parameters:
      label: {type: text, default: plain, doc: A label.}
      count: {type: integer, default: 2, doc: A count.}
      share: {type: float, default: 1, doc: A share.}
      flag: {type: boolean, default: false, doc: A flag.}
      day: {type: date, default: 2024-01-31, doc: A day.}
      moment: {type: timestamp, default: null, doc: A moment.}
    columns:
      label: {type: STRING}
      count: {type: INT64}
      share: {type: FLOAT64}
      flag: {type: BOOL}
      day: {type: DATE}
      moment: {type: TIMESTAMP}
"""
NAMES = ["label", "count", "share", "flag", "day", "moment"]
ECHO = "SELECT " + ", ".join(f"@{name} AS {name}" for name in NAMES)
SCALED = "materialize: monthly\ncolumns: {units: {type: INT64}}\nparameters: {factor: %s}"
SCALE = "SELECT month, units * @factor AS units FROM shop_bronze.sales"


def config(table, **values):
    return {"ops": {f"shop_gold__{table}": {"config": values}}}


def declare_factor(shop, default, kind="integer"):
    factor = f"{{type: {kind}, default: {default}, doc: A factor.}}"
    shop.model("shop_gold.scaled", SCALED % factor, SCALE)


def rows(shop, name):
    with shop.warehouse() as warehouse:
        return warehouse.scan(name, warehouse.published()).collect().rows()


@pytest.fixture
def shop(workshop):
    workshop.python("sales", SALES)
    for month in ("2024-01", "2024-02"):
        workshop.land(f"shop/{month}.csv", f"month,units\n{month}-01,10\n")
    return workshop


def test_sql_gets_every_type_bound_and_text_stays_text(workshop):
    workshop.model("shop_gold.echo", DECLARED, ECHO)
    workshop.run()
    assert rows(workshop, "shop_gold.echo") == [("plain", 2, 1.0, False, date(2024, 1, 31), None)]

    label = "it's @count'); -- $share ?"
    given = {"label": label, "count": -(2**63), "share": 0.1, "flag": True, "day": "2024-02-29"}
    workshop.run(config=config("echo", **given, moment="2024-01-31T23:30:00-05:00"))
    moment = datetime(2024, 2, 1, 4, 30, tzinfo=UTC)
    assert rows(workshop, "shop_gold.echo") == [
        (label, -(2**63), 0.1, True, date(2024, 2, 29), moment)
    ]
    recorded = workshop.history("shop_gold.echo")[0]["parameters"]
    assert recorded == given | {"moment": "2024-02-01T04:30:00+00:00"}


def test_python_gets_typed_arguments(workshop):
    workshop.python(
        "typed",
        """
        @polars_model(
            "shop_gold.typed",
            inputs={},
            parameters={
                "day": Parameter(type="date", default="2024-01-31", doc="A day."),
                "moment": Parameter(type="timestamp", default="2024-01-31 23:30", doc="A moment."),
                "share": Parameter(type="float", default=1, doc="A share."),
            },
            columns=[Column("told", "STRING")],
        )
        def typed(day, moment, share):
            "What it was given."
            return pl.DataFrame({"told": [repr((day, moment, share))]})
        """,
    )
    workshop.run()
    expected = (date(2024, 1, 31), datetime(2024, 1, 31, 23, 30, tzinfo=UTC), 1.0)
    assert rows(workshop, "shop_gold.typed") == [(repr(expected),)]


@pytest.mark.parametrize(
    "wrong",
    [
        {"day": "2023-02-29"},
        {"day": "2024-01-31 12:00"},
        {"moment": "noon"},
        {"share": float("nan")},
        {"share": True},
        {"count": 2**63},
        {"count": 1.5},
        {"count": None},
        {"label": 7},
        {"cuont": 1},
    ],
    ids=str,
)
def test_a_wrong_value_or_name_is_refused_before_any_table_is_built(shop, wrong):
    shop.model("shop_gold.echo", DECLARED, ECHO + " FROM shop_bronze.sales")
    try:
        message = shop.run(months="2024-01", config=config("echo", **wrong), ok=False).error
    except dg.DagsterInvalidConfigError as error:
        message = str(error)
    assert min(wrong) in message
    assert shop.published() == {}


@pytest.mark.parametrize(
    ("header", "query", "message"),
    [
        ("", "SELECT @n AS n", "declare @n"),
        ("parameters: {n: {type: integer, default: 1, doc: N.}}", "SELECT 1 AS n", "does not use"),
        ("parameters: {n: {type: integer, default: x, doc: N.}}", "SELECT @n AS n", "whole number"),
        ("parameters: {n: {type: money, default: 1, doc: N.}}", "SELECT @n AS n", "money"),
        ("parameters: {n: {type: integer, default: 1}}", "SELECT @n AS n", "doc"),
        ("materialize: view", "SELECT @n AS n", "cannot take parameters"),
    ],
)
def test_a_bad_declaration_is_refused_on_loading_and_names_its_file(
    workshop, header, query, message
):
    workshop.model("shop_gold.bad", "columns: {n: {type: INT64}}\n" + header, query)
    with pytest.raises(PlatformError, match=rf"bad\.sql: .*{message}"):
        workshop.project()


def test_only_a_changed_value_builds_again(workshop):
    workshop.model("shop_gold.echo", DECLARED, ECHO)
    for values in ({}, {"share": 1.0, "day": "20240131"}, {"share": 2}, {"share": 2.0}):
        workshop.run(config=config("echo", **values))
    reused = [entry["reused"] for entry in reversed(workshop.history("shop_gold.echo"))]
    assert reused == [False, True, False, True]


def test_a_changed_value_makes_other_months_stale_and_the_published_config_rebuilds_them(
    shop, capfd
):
    declare_factor(shop, 2)
    shop.run(months="2024-01...2024-02")
    shop.run(months="2024-01", config=config("scaled", factor=3))
    assert "2024-02 was built with other parameter values" in capfd.readouterr().err
    tables = shop.project().tables
    assert stale_months(tables["shop_gold.scaled"], shop.published()) == ["2024-02"]

    shop.run(months="2024-02", config=published_config(tables.values(), shop.published()))
    assert shop.sql("SELECT units FROM shop_gold.scaled") == [(30,), (30,)]
    assert stale_months(tables["shop_gold.scaled"], shop.published()) == []

    declare_factor(shop, "two", "text")
    assert published_config(shop.project().tables.values(), shop.published()) == {}


def echo_job(folder, default):
    shop = Workshop(Path(mkdtemp(dir=folder)), None)
    shop.model("shop_gold.echo", DECLARED.replace("default: 2,", f"default: {default},"), ECHO)
    settings = Settings(home=Path(folder, "home"), landing=folder)
    defs = dg.Definitions(
        assets=table_assets(shop.project(), settings),
        jobs=[dg.define_asset_job("all")],
        resources=resources(settings),
        executor=dg.in_process_executor,
    )
    return defs.resolve_job_def("all")


def test_a_re_execution_keeps_given_values_and_a_default_that_was_edited_since(workshop):
    with dg.instance_for_test() as instance:

        def execute(default, **how):
            job = dg.build_reconstructable_job(
                __name__, "echo_job", (str(workshop.folder), default)
            )
            with dg.execute_job(job, instance, raise_on_error=True, **how) as result:
                return result.run_id, rows(workshop, "shop_gold.echo")[0][:2]

        first, values = execute(2, run_config=config("echo", label="given"))
        assert values == ("given", 2)
        assert execute(5)[1] == ("plain", 5)
        assert execute(5, reexecution_options=dg.ReexecutionOptions(first))[1] == ("given", 2)
