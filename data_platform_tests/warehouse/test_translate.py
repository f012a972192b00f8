from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cache

import duckdb
import pytest

from data_platform.columns import Column
from data_platform.errors import PlatformError
from data_platform.warehouse.duckdb.statements import duckdb_type
from data_platform.warehouse.duckdb.translate import to_duckdb

COLUMNS = [Column("Id", "INT64"), Column("price", "NUMERIC(15,2)"), Column("day", "DATE")]
ROWS = [
    (1, Decimal("1.00"), date(2024, 1, 31)),
    (2, Decimal("2.00"), date(2024, 2, 29)),
    (3, Decimal("2.00"), None),
]
ORDERS = {"shop.orders": (COLUMNS, ROWS)}


@cache
def client():
    """Like an analyst's: not in UTC."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
    connection.execute("SET TimeZone = 'America/New_York'")
    return connection


def run(sql, tables=None, parameters=None):
    """Rows of a GoogleSQL query, given {name: (columns, rows)} and {name: (type, value)}."""
    tables, parameters = tables or {}, parameters or {}
    for name, (columns, rows) in tables.items():
        fields = ", ".join(f'"{column.name}" {duckdb_type(column.type)}' for column in columns)
        client().execute(f'CREATE OR REPLACE TABLE "{name}" ({fields})')
        values = ", ".join([f"({', '.join('?' * len(columns))})"] * len(rows))
        client().execute(f'INSERT INTO "{name}" VALUES {values}', [v for row in rows for v in row])
    translated = to_duckdb(
        sql,
        {name: columns for name, (columns, _) in tables.items()},
        {name: parameter_type for name, (parameter_type, _) in parameters.items()},
    )
    bound = {name: value for name, (_, value) in parameters.items() if f"${name}" in translated}
    return client().execute(f"SELECT * FROM ({translated})", bound).fetchall()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("AVG(price)", Decimal("1.666666667")),
        ("AVG(-price)", Decimal("-1.666666667")),
        ("SUM(price) / 3 * 3", Decimal("5.000000001")),
        ("SUM(price) * 1.1", Decimal("5.5")),
        ("MAX(price * 1000000000 * price * 1000000000)", Decimal("4e18")),
        ("NUMERIC '0.000000001' / 2", Decimal("0.000000001")),
        ("COUNTIF(price > NULLIF(1, 1))", 0),
        ("DATE_TRUNC(MAX(day), MONTH)", date(2024, 2, 1)),
        ("DATE_TRUNC(MAX(day), WEEK)", date(2024, 2, 25)),
        ("DATE_ADD(MIN(day), INTERVAL 1 MONTH)", date(2024, 2, 29)),
        ("MIN(day) + COUNT(*)", date(2024, 2, 3)),
        ("DATE_DIFF(MAX(day), MIN(day), MONTH)", 1),
        ("EXTRACT(DAYOFWEEK FROM MAX(day))", 5),
        ("FORMAT_DATE('%b %Y', MAX(day))", "Feb 2024"),
        ("ARRAY_AGG(day IGNORE NULLS ORDER BY id DESC LIMIT 1)[OFFSET(0)]", date(2024, 2, 29)),
        ("MAX_BY(id, day) * 10 + MIN_BY(id, day)", 21),
        ("0.1 + 0.2", 0.30000000000000004),
        ("CAST(2.5 AS INT64)", 3),
        ("SAFE_CAST('1.5' AS INT64)", None),
        ("SAFE_DIVIDE(1, 0)", None),
        ("GREATEST(1, NULL)", None),
        ("CONCAT('a', NULL)", None),
        ("REGEXP_EXTRACT('abc', r'\\d')", None),
        ("SUBSTR('abc', 0, 2)", "ab"),
        ("LOG(8, 2) + LOG10(100) + LOG(1)", 5.0),
        ("CAST(MAX(price) AS STRING)", "2"),
        ("DATE(TIMESTAMP '2024-01-01 00:30:00')", date(2024, 1, 1)),
        ("TIMESTAMP_TRUNC(TIMESTAMP(MAX(day)), MONTH)", datetime(2024, 2, 1, tzinfo=UTC)),
        ("ST_ASTEXT(ST_GEOGPOINT(-0.1275, 51.5))", "POINT(-0.1275 51.5)"),
        ("ST_ASTEXT(ST_GEOGPOINT(190, 0))", "POINT(-170 0)"),
        ("ST_ASTEXT(ST_GEOGPOINT(NULL, 0))", None),
        ("ST_Y(ST_GEOGFROMTEXT('POINT(1 2.5)'))", 2.5),
        ("ST_ASGEOJSON(ST_GEOGPOINT(1.5, 2.5))", '{"type":"Point","coordinates":[1.5,2.5]}'),
    ],
)
def test_an_expression_has_its_googlesql_value(expression, expected):
    [(_, value)] = run(f"SELECT COUNT(*) AS n, {expression} AS x FROM shop.orders", ORDERS)
    assert (value, type(value)) == (expected, type(expected))


def test_nulls_sort_first():
    assert run("SELECT id FROM shop.orders ORDER BY day", ORDERS) == [(3,), (1,), (2,)]


def test_outputs_keep_their_names_and_get_googlesql_types():
    sql = to_duckdb(
        "SELECT *, SUM(id) OVER () AS Total, 1 AS one, AVG(price) OVER () AS a FROM `shop.orders`",
        {"shop.orders": COLUMNS},
    )
    rows = "SELECT 1::BIGINT AS Id, 1::DECIMAL(15,2) AS price, DATE '2024-01-01' AS day"
    result = client().sql(f'WITH "shop.orders" AS ({rows}) SELECT * FROM ({sql})')
    assert result.columns == ["Id", "price", "day", "Total", "one", "a"]
    assert [str(found) for found in result.types[3:]] == ["BIGINT", "BIGINT", "DECIMAL(38,9)"]


def test_a_parameter_is_bound_as_its_type():
    parameters = {"since": ("DATE", "2024-02-01"), "note": ("STRING", "'; --")}
    sql = "SELECT @since + 1 AS x, @note AS y FROM shop.orders WHERE day >= @since"
    assert run(sql, ORDERS, parameters) == [(date(2024, 2, 2), "'; --")]


def test_a_column_of_another_type_passes_through():
    columns = [Column("tags", "List(String)"), Column("n", "")]
    sql = to_duckdb("SELECT tags[OFFSET(1)] AS tag, n * 2 AS m FROM a.b", {"a.b": columns})
    bound = f"""WITH "a.b" AS (SELECT ['x', 'y'] AS tags, 2 AS n) SELECT * FROM ({sql})"""
    assert client().sql(bound).fetchall() == [("y", 4)]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("price / (id - 1)", "division by zero"),
        ("1 / (id - 1)", "division by zero"),
        ("[1][OFFSET(id)]", "out of bounds"),
        ("IF(id < 3, id, ERROR('too many'))", "too many"),
        ("ST_GEOGPOINT(0, 91)", "latitude"),
    ],
)
def test_what_fails_on_bigquery_fails_here(expression, message):
    with pytest.raises(duckdb.Error, match=message):
        run(f"SELECT {expression} AS x FROM shop.orders", ORDERS)


@pytest.mark.parametrize(
    ("sql", "named"),
    [
        ("SELECT prise FROM shop.orders", "prise"),
        ("SELECT id FROM shop.orders GROUP BY id HAVING SUM(prise) > 1", "prise"),
        ("SELECT 1 FROM shop.order_lines", "shop.order_lines"),
        ("SELECT * FROM `orders.csv`", "orders.csv"),
        ("SELECT @missing", "@missing"),
        ("SELECT FARM_FINGERPRINT('a')", "FARM_FINGERPRINT"),
        ("SELECT median(id) FROM shop.orders", "MEDIAN"),
        ("SELECT APPROX_COUNT_DISTINCT(id) FROM shop.orders", "APPROX_COUNT_DISTINCT"),
        ("SELECT FORMAT('%t', 1)", "FORMAT"),
        ("SELECT SAFE.LOG(0)", "SAFE.LOG"),
        ("SELECT SUBSTR('a')", "SUBSTR"),
        ("SELECT day - day FROM shop.orders", "DATE_DIFF"),
        ("SELECT SQRT(price) FROM shop.orders", "SQRT"),
        ("SELECT FORMAT_DATE('%Q', day) FROM shop.orders", "%Q"),
        ("SELECT CAST(1 AS BIGNUMERIC)", "BIGNUMERIC"),
        ("SELECT CAST(1 AS NUMERIC(15, 2))", r"NUMERIC\(15, 2\)"),
        ("SELECT * FROM shop.orders PIVOT (SUM(price) FOR id IN (1))", "PIVOT"),
        ("SELECT 'a' LIKE ANY ('a', 'b')", "LIKE ANY"),
        ("SELECT 1; SELECT 2", "one query"),
        ("DELETE FROM shop.orders WHERE TRUE", "one query"),
        ("SELECT (1", "not valid GoogleSQL"),
    ],
)
def test_a_refusal_names_its_cause(sql, named):
    with pytest.raises(PlatformError, match=named):
        to_duckdb(sql, {"shop.orders": COLUMNS})
