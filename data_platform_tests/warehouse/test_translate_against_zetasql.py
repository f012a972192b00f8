"""Each query runs as written on Google's reference engine, and translated on DuckDB."""

import random
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import pytest

from data_platform.columns import Column
from data_platform_tests import zetasql_engine
from data_platform_tests.warehouse.test_translate import run

pytestmark = pytest.mark.zetasql

TYPES = {
    "id": "INT64",
    "k": "INT64",
    "p": "NUMERIC(15,2)",
    "n": "NUMERIC",
    "f": "FLOAT64",
    "s": "STRING",
    "d": "DATE",
    "dt": "DATETIME",
    "ts": "TIMESTAMP",
}
COLUMNS = [Column(name, column_type) for name, column_type in TYPES.items()]
CLOCKS = [
    datetime(2024, 1, 31, 23, 59, 59, 999000),
    datetime(2023, 1, 1, 0, 30),
    datetime(1969, 12, 28, 1, 2, 3, 456789),
    datetime(2024, 3, 10, 3, 0),
    datetime(2020, 12, 31, 12, 0, 1),
]
VALUES = [
    (7, "1234567890.25", "0.000000005", 2.5, "Ab,c dé"),
    (-3, "-2.50", "-12345.678901235", -0.5, " \t12\n"),
    (0, "0.00", "0", 0.0, ""),
    (2, "100.00", "0.333333333", 1.115, "a_b%1.5"),
    (2, "0.05", "2.5", 123456789.1, "2024-02-29"),
]
ROWS = [
    (i, k, Decimal(p), Decimal(n), f, s, clock.date(), clock, clock.replace(tzinfo=UTC))
    for i, ((k, p, n, f, s), clock) in enumerate(zip(VALUES, CLOCKS, strict=True))
] + [(9, *[None] * 8)]
TABLES = {"shop.t": (COLUMNS, ROWS)}
PARAMETERS = {"day": ("DATE", date(2024, 1, 1)), "rate": ("NUMERIC", Decimal("0.175"))}


def each(template, values):
    return [template.replace("?", value) for value in values.split()]


CALENDAR = "DAY WEEK WEEK(MONDAY) WEEK(FRIDAY) ISOWEEK MONTH QUARTER YEAR ISOYEAR"
CLOCK = "MICROSECOND MILLISECOND SECOND MINUTE HOUR DAY"
EXPRESSIONS = [
    *r"""
    p * p; p * n; n * n; p * (1 - p) * 2; p * 1.5; -1.5 * p; p * f; p * (1 + 0.5); p * @rate
    k * 1.1; p / 3; p / 0.07; n / 2; 1 / NULLIF(n, 0); p / NULLIF(k, 0); k / 2; f / 3; p + n
    p - 0.1; p + 1e2; 0.1 + 0.2 = 0.3; 100000 * 100000; k - -1; - -k; -(-1); p * 0.12345678912
    p = 0.05; f = 1.115; 1; SAFE_DIVIDE(p, n); SAFE_DIVIDE(k, k); SAFE_DIVIDE(f, k)
    SAFE_DIVIDE(p, 1.5); IEEE_DIVIDE(1, k); DIV(k, 2); DIV(p, 0.3); MOD(k, 2); MOD(n, 0.3)
    MOD(p, 7); ABS(n); SIGN(n); SIGN(f); SIGN(k); ROUND(f); ROUND(f, 2); ROUND(f / 4, 2)
    ROUND(f, -1); ROUND(n, 8); ROUND(p); ROUND(p, -1); ROUND(k); TRUNC(f, 1); TRUNC(n, 2); FLOOR(p)
    FLOOR(k); CEIL(f); CEILING(n); ROUND(p / 7, 2) * 3; SQRT(ABS(k)); POW(k, 2); POWER(2, k); EXP(k)
    LN(id + 1); LOG(id + 1); LOG(id + 1, 2); LOG10(id + 1); SIN(k); COS(k); TAN(k); ASIN(k / 7)
    ACOS(k / 7); ATAN(k); ATAN2(k, 2); IS_NAN(f); IS_INF(f); IF(k > 0, p, 0.5)
    CASE WHEN k > 0 THEN 0.5 ELSE p END / 3; COALESCE(p, -0.5) / 3; IFNULL(k, 0.5)
    CASE k WHEN 2 THEN 0.1 ELSE 0.2 END; IF(id < 99, p, ERROR('no')) / 3; NULLIF(p, 0.05)
    GREATEST(k, 1); LEAST(p, n, 0.5); GREATEST(d, @day); k IN (2, NULL); k NOT IN UNNEST([2, 7])
    CAST(f AS INT64); CAST(p AS INT64); CAST(f AS NUMERIC); CAST(1.1 AS NUMERIC); CAST(k AS BOOL)
    CAST(f AS STRING); CAST(f / 3 AS STRING); CAST(f * 1e20 AS STRING); CAST(p AS STRING)
    NUMERIC '1.25'; CAST(n AS STRING); CAST(n AS FLOAT64); CAST(k > 0 AS STRING)
    CAST(k > 0 AS INT64); CAST(s AS BYTES); CAST(d AS STRING); CAST(dt AS STRING)
    CAST(ts AS STRING); CAST(ts AS DATE); CAST(ts AS DATETIME); CAST(d AS TIMESTAMP)
    CAST(dt AS TIMESTAMP); CAST(NULL AS TIMESTAMP); CAST(NULL AS NUMERIC)
    SAFE_CAST(s AS INT64); SAFE_CAST(s AS DATE); SAFE_CAST(s AS NUMERIC); SAFE_CAST(s AS FLOAT64)
    SAFE_CAST(s AS TIMESTAMP); SAFE_CAST('1.5' AS INT64); SAFE_CAST('t' AS BOOL)
    SAFE_CAST('0x1F' AS INT64); SAFE_CAST('2024/01/31' AS DATE)
    SAFE_CAST('2024-01-31 01:00:00' AS DATE); SAFE_CAST(s AS DATETIME)
    CONCAT(s, '-', s); s || 'x'; CONCAT('p', p, f, d); LENGTH(s); CHAR_LENGTH(s); UPPER(s); LOWER(s)
    SUBSTR(s, 0, 2); SUBSTR(s, k); SUBSTR(s, k, 2); SUBSTRING(s, -20, 3); LEFT(s, id); RIGHT(s, 2)
    TRIM(s); LTRIM(s); RTRIM(s); TRIM(s, 'Aé'); LPAD(s, 5, '0'); RPAD(s, 9); REPEAT(s, 2)
    INITCAP(s); REPLACE(s, 'b', 'x'); REPLACE(s, '', 'x'); STRPOS(s, 'b'); INSTR(s, 'b')
    STARTS_WITH(s, 'A'); ENDS_WITH(s, '5'); s LIKE '%b%'; s LIKE r'a\_b\%%'; s NOT LIKE r'%\_%'
    'it\'s {0} \\'; s LIKE s; REGEXP_EXTRACT(s, r'\d+'); REGEXP_EXTRACT(s, r'(\d)\.')
    REGEXP_EXTRACT(s, 'b(x)?'); REGEXP_CONTAINS(s, 'b'); REGEXP_REPLACE(s, r'(\d)', r'<\1>')
    ARRAY_TO_STRING(REGEXP_EXTRACT_ALL(s, r'(\d)\d'), '|'); SPLIT(s)[OFFSET(0)]
    SPLIT(s, '-')[SAFE_OFFSET(k)]; SPLIT(s, 'b')[SAFE_ORDINAL(2)]; [1, 2][ORDINAL(2)]
    ARRAY_LENGTH(SPLIT(s, '')); ARRAY_TO_STRING([s, NULL, 'x'], '-'); ARRAY_REVERSE(SPLIT(s))[0]
    ARRAY_LENGTH(GENERATE_ARRAY(1, k)); ARRAY_LENGTH(GENERATE_DATE_ARRAY(@day, d))
    STRUCT(p AS a).a / 3; TO_HEX(MD5(s)); TO_HEX(SHA1(s)); TO_HEX(SHA256(s)); TO_BASE64(MD5(s))
    FROM_HEX('61'); FROM_BASE64('YQ=='); d + k; d - 1; 1 + d; d + INTERVAL 1 DAY
    dt - INTERVAL 1 MONTH; ts + INTERVAL 24 HOUR; LAST_DAY(d); LAST_DAY(d, YEAR); LAST_DAY(d, WEEK)
    LAST_DAY(dt, QUARTER); DATE_TRUNC(d + 1, MONTH) - 1; DATE(ts); DATE(ts, 'Asia/Tokyo'); DATE(dt)
    DATE(2024, 2, id + 1); DATETIME(ts); DATETIME(d); DATETIME(ts, 'Europe/London')
    DATETIME(2024, 1, 2, 3, 4, id); DATETIME(d, TIME(1, 2, 3)); DATETIME(d, TIME(ts)); TIMESTAMP(d)
    TIMESTAMP(dt, 'Asia/Tokyo'); TIMESTAMP('2024-01-01 10:00:00+02')
    TIMESTAMP '2024-01-01 10:00:00 Asia/Tokyo'; TIMESTAMP '2024-01-01'; ts < '2023-01-01 01:00:00'
    ts BETWEEN '2023-01-01' AND '2024-02-01'; d >= '2023-01-01'; dt > d
    DATE_ADD('2024-01-31', INTERVAL 1 MONTH); UNIX_SECONDS(ts); UNIX_MILLIS(ts); UNIX_MICROS(ts)
    UNIX_DATE(d); TIMESTAMP_SECONDS(k); TIMESTAMP_MILLIS(k); TIMESTAMP_MICROS(k)
    EXTRACT(HOUR FROM ts AT TIME ZONE 'Asia/Tokyo'); TIMESTAMP_TRUNC(ts, DAY, 'Asia/Tokyo')
    DATE_TRUNC(ts, MONTH); DATE_TRUNC(dt, MONTH)
    FORMAT_DATE('%F %a %A %b %B %j %y %D %G-%V %u %w %U %W %%', d)
    FORMAT_DATETIME('%T %I%p %R', dt); FORMAT_TIMESTAMP('%F %T', ts)
    FORMAT_TIMESTAMP('%H', ts, 'Asia/Tokyo'); PARSE_DATE('%Y%m', '202402')
    PARSE_DATE('%d %b', '03 Feb'); SAFE.PARSE_DATE('%Y-%m-%d', s)
    PARSE_DATETIME('%d/%m/%y %R', '01/02/69 03:04')
    PARSE_TIMESTAMP('%Y-%m-%d %T', '2024-01-02 03:04:05'); CURRENT_DATE() > d
    CURRENT_TIMESTAMP() > ts; PERCENTILE_DISC(k, 0.6) OVER (); PERCENTILE_DISC(s, 0.2) OVER ()
    PERCENTILE_DISC(f, 1) OVER (); CASE s WHEN '' THEN ts END
    CASE ts WHEN '2023-01-01 00:30:00' THEN 'a' END; COALESCE(ts, '2020-01-01')
    CASE p WHEN 0.05 THEN 0.1 END; IF(k > 0, '2020-01-01', ts)
    TIMESTAMP_ADD('2020-01-01', INTERVAL k DAY); TIMESTAMP_DIFF('2020-01-01', '2019-01-01', DAY)
    DATE('2024-01-02'); UNIX_SECONDS('2020-01-01'); FORMAT_TIMESTAMP('%T', '2020-01-01 01:00:00+03')
    DATE_TRUNC('2024-02-03', MONTH); -1.5; 2 - -1.5; SAFE_DIVIDE(1, NULL); ROUND(NULL)
    CONCAT(s, NULL); k & 3; ~k; 0x10 + k
    ARRAY_LENGTH(ARRAY(SELECT v FROM UNNEST([1, k]) v WHERE v > 1)); s IS DISTINCT FROM ''
    (k > 0) IS TRUE; MOD(k + 1, 2) * 3; 2 * MOD(k, 3); NOT s LIKE r'%\_%'; LENGTH(CAST(s AS BYTES))
    REGEXP_CONTAINS(s, 'b') = FALSE; ROUND(p * 1.1, 2) + 0.5; -GREATEST(k, 1)
    d BETWEEN @day - 400 AND @day; TO_HEX(CONCAT(MD5(s), b'a')); LPAD(s, 2)
    REGEXP_REPLACE(s, '', '-'); UPPER('straße'); DATE_ADD(d, INTERVAL -k DAY); 1e3; 5. / 2; .5
    SUM(k) OVER (ORDER BY k); AVG(p) OVER (ORDER BY id ROWS 2 PRECEDING)
    COUNTIF(k > 0) OVER (ORDER BY id); AVG(k) OVER (PARTITION BY k); p / SUM(p) OVER ()
    RANK() OVER (ORDER BY k); NTILE(4) OVER (ORDER BY id); DENSE_RANK() OVER (ORDER BY k DESC)
    ROW_NUMBER() OVER (ORDER BY k NULLS LAST, id); LAG(p, 1, 0.5) OVER (ORDER BY id) / 3
    LEAD(d) OVER (ORDER BY id) + k; CUME_DIST() OVER (ORDER BY k)
    LAST_VALUE(p IGNORE NULLS) OVER (ORDER BY id) / 3; FIRST_VALUE(s) OVER (ORDER BY s)
    NTH_VALUE(k, 2) OVER (ORDER BY id); PERCENT_RANK() OVER (ORDER BY k)
    PERCENTILE_CONT(f, 0.3) OVER (); PERCENTILE_CONT(k, 0.3) OVER ()
    PERCENTILE_DISC(p, 0.4) OVER (); SUM(id) OVER (ORDER BY k RANGE 2 PRECEDING)
    """.strip()
    .replace("\n", ";")
    .split(";"),
    *each("DATE_TRUNC(d, ?)", CALENDAR),
    *each("DATETIME_TRUNC(dt, ?)", f"{CLOCK} WEEK"),
    *each("TIMESTAMP_TRUNC(ts, ?)", "HOUR DAY WEEK MONTH"),
    *each("DATE_DIFF(d, @day, ?)", CALENDAR),
    *each("DATETIME_DIFF(dt, DATETIME '2023-01-01 00:45:00.5', ?)", f"{CLOCK} WEEK MONTH"),
    *each("TIMESTAMP_DIFF(ts, '2023-01-01 00:45:00.5', ?)", CLOCK),
    *each("DATE_ADD(d, INTERVAL k ?)", "DAY WEEK MONTH QUARTER YEAR"),
    *each("?(dt, INTERVAL -1 MONTH)", "DATETIME_ADD DATETIME_SUB DATE_SUB"),
    *each("?(ts, INTERVAL k + 1 DAY)", "TIMESTAMP_ADD TIMESTAMP_SUB"),
    *each("EXTRACT(? FROM d)", CALENDAR.replace("WEEK(FRIDAY)", "DAYOFWEEK DAYOFYEAR")),
    *each("EXTRACT(? FROM ts)", f"{CLOCK} DATE DAYOFWEEK"),
]
AGGREGATES = [
    *each("AVG(?)", "p n k f -p p*p"),
    *each("SUM(?)", "p n k f 1 0.1"),
    *each("?(k)", "MIN MAX COUNT STDDEV STDDEV_POP STDDEV_SAMP VARIANCE VAR_POP VAR_SAMP"),
    *each("?(k, id)", "CORR COVAR_POP COVAR_SAMP"),
    *each("?(k > 0)", "COUNTIF LOGICAL_AND LOGICAL_OR"),
    "AVG(DISTINCT p)",
    "SUM(DISTINCT k)",
    "SUM(p) / COUNT(*)",
    "MAX(p) / 3",
    "STDDEV(p) / 3",
    "ANY_VALUE(s HAVING MAX id)",
    "STRING_AGG(s ORDER BY k, id)",
    "STRING_AGG(DISTINCT s, '|' ORDER BY s DESC)",
    "ARRAY_AGG(p IGNORE NULLS ORDER BY id DESC LIMIT 1)[OFFSET(0)] / 3",
    "ARRAY_LENGTH(ARRAY_AGG(id ORDER BY id LIMIT 2))",
]
QUERIES = [
    *(f"SELECT id, {expression.strip()} AS x FROM shop.t" for expression in EXPRESSIONS),
    *(f"SELECT k AS g, {aggregate} AS x FROM shop.t GROUP BY g" for aggregate in AGGREGATES),
    *(f"SELECT {aggregate} AS x FROM shop.t WHERE id > 99" for aggregate in AGGREGATES),
    *(f"SELECT {aggregate} AS x FROM shop.t" for aggregate in AGGREGATES),
    "SELECT id FROM shop.t ORDER BY k, id LIMIT 2",
    "SELECT id FROM shop.t ORDER BY k DESC, id LIMIT 2 OFFSET 4",
    "SELECT id FROM shop.t WHERE TRUE QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY id) = 1",
    "SELECT id, AVG(p) OVER w AS a FROM shop.t WINDOW w AS (ORDER BY k, id)",
    "SELECT * EXCEPT (s) REPLACE (p / 3 AS p) FROM `shop.t`",
    "SELECT id, part, o FROM shop.t, UNNEST(SPLIT(s, 'b')) AS part WITH OFFSET AS o",
    "SELECT id, part FROM shop.t LEFT JOIN UNNEST(SPLIT(s, '-')) AS part",
    "SELECT m + 1 AS x FROM UNNEST(GENERATE_DATE_ARRAY(@day, '2024-04-01', INTERVAL 1 MONTH)) m",
    "SELECT a, b * 2 AS c FROM UNNEST([STRUCT(1 AS a, 0.1 AS b), STRUCT(2 AS a, 0.7 AS b)])",
    "SELECT id, (SELECT SUM(v) FROM UNNEST([k, id]) v) AS x FROM shop.t",
    "SELECT id, (SELECT AVG(u.p) FROM shop.t u WHERE u.k = t.k) / 7 AS x FROM shop.t",
    "SELECT 1 / (id + 1) AS x, SUM(p) / 3 AS y FROM shop.t GROUP BY x HAVING y > 1 ORDER BY y * 2",
    "SELECT DATE_TRUNC(d, YEAR) AS y, SUM(SUM(k)) OVER () AS x FROM shop.t GROUP BY 1",
    "SELECT k, GROUPING(k) AS g, SUM(id) AS x FROM shop.t GROUP BY ROLLUP (k)",
    "SELECT @day AS x, 0.5 AS y, 'a' AS z, COUNT(*) AS c FROM shop.t GROUP BY 1, y, z",
    "SELECT DISTINCT k * 2 AS x FROM shop.t ORDER BY x LIMIT 2",
    "SELECT k / 2 AS k, SUM(p) AS p FROM shop.t WHERE k > 0 GROUP BY 1 HAVING p > 1 ORDER BY p",
    "SELECT p / 3 / 7 AS x, COUNT(*) AS c FROM shop.t GROUP BY x HAVING x > 0 ORDER BY x * 2",
    "SELECT a.id FROM shop.t a JOIN shop.t b ON a.p / 2 > b.n / (SELECT MAX(k) FROM shop.t)",
    "SELECT id, (SELECT SUM(u.p / (t.id + 1)) FROM shop.t u) AS x FROM shop.t",
    "SELECT id, (SELECT t.p / MAX(u.k) FROM shop.t u WHERE u.k > 0) AS x FROM shop.t",
    "SELECT id FROM shop.t WHERE TRUE QUALIFY p / SUM(p) OVER (ORDER BY id, p / 3) > 0",
    "SELECT id, RANK() OVER (PARTITION BY SQRT(id) > 1 ORDER BY k / (id + 1)) AS x FROM shop.t",
    "SELECT k / (id + 1) AS x FROM shop.t ORDER BY -x LIMIT 2",
    "SELECT IF(k = 0, 0, p / k) AS x, IF(k = 0, 0, 1 / k) AS y FROM shop.t GROUP BY p, k",
    "SELECT 1 / k AS x, p / k AS y FROM shop.t WHERE k <> 0",
    "SELECT * FROM (SELECT 1 / k AS x, p / k AS y FROM shop.t WHERE k <> 0) WHERE x > 0 AND y > 0",
    "SELECT k + 1 AS j, AVG(p) AS x FROM shop.t GROUP BY ALL",
    "WITH a AS (SELECT k, AVG(p) AS v FROM shop.t GROUP BY k) "
    "SELECT k, v / 7 AS x FROM a FULL JOIN shop.t USING (k)",
    "SELECT p AS x FROM shop.t UNION ALL SELECT 0.1",
    "SELECT x / 3 AS y FROM (SELECT 0.1 AS x UNION ALL SELECT p FROM shop.t)",
    "SELECT x / 3 AS y FROM (SELECT 0 AS x UNION ALL SELECT p FROM shop.t)",
    "(SELECT k FROM shop.t) EXCEPT DISTINCT (SELECT id FROM shop.t)",
    "WITH RECURSIVE r AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM r WHERE i < 4) "
    "SELECT SUM(i) AS x FROM r",
]
FAILING = """
    1 / k; p / n; f / f; DIV(1, k); MOD(1, k); LN(k); SQRT(k); POW(k, 0.5); EXP(f); LOG(2, 1)
    CAST('1.5' AS INT64); CAST(s AS DATE); SPLIT(s)[OFFSET(1)]; SUBSTR(s, 1, k); LEFT(s, k)
    9223372036854775807 + k; SUM(9223372036854775807) OVER (); ERROR('stop')
    PARSE_DATE('%Y-%m-%d', s)
"""


def comparable(rows):
    """Floats agree to 13 digits; everything else exactly, and in type."""

    def cell(value):
        rounded = f"{value + 0:.13g}" if isinstance(value, float) else value
        return type(value).__name__, 0 if value is None else rounded

    return sorted([cell(value) for value in row] for row in rows)


def assert_same_rows(sql, tables):
    expected = zetasql_engine.execute(sql, tables, PARAMETERS)
    assert comparable(run(sql, tables, PARAMETERS)) == comparable(expected)


@pytest.mark.parametrize("sql", QUERIES)
def test_a_query_gives_the_same_rows_on_both_engines(sql):
    assert_same_rows(sql, TABLES)


@pytest.mark.parametrize("expression", FAILING.strip().replace("\n", ";").split(";"))
def test_what_fails_in_googlesql_fails_on_duckdb(expression):
    from zetasql.core import ServerError

    sql = f"SELECT {expression} AS x FROM shop.t"
    with pytest.raises(ServerError):
        zetasql_engine.execute(sql, TABLES)
    with pytest.raises((duckdb.DataError, duckdb.InvalidInputException)):
        run(sql, TABLES)


def test_numeric_arithmetic_is_exact_on_random_values():
    chance = random.Random(1)

    def number():
        size = 10 ** chance.randint(1, 18)
        return Decimal(chance.choice([-1, 1]) * chance.randint(1, size)).scaleb(-9)

    columns = [Column("g", "INT64"), Column("a", "NUMERIC"), Column("b", "NUMERIC")]
    tables = {"shop.t": (columns, [(i // 3, number(), number()) for i in range(300)])}
    assert_same_rows(
        "SELECT a, a * b AS p, a / b AS q, a / 2 AS h, "
        "AVG(a) OVER (PARTITION BY g) AS m FROM shop.t",
        tables,
    )
