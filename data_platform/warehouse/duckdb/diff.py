"""How a branch's tables differ from main's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb

from data_platform.columns import PLAIN_TYPES, Column, decimal_digits, widens
from data_platform.warehouse.changes import changed_partitions, row_count, shape, versions
from data_platform.warehouse.duckdb.statements import cast, identifier, over_files
from data_platform.warehouse.records import StoredTable, Tables, visible


@dataclass
class TableDiff:
    table: str
    # "added", "dropped" or "changed".
    status: str
    partitions: list[str]
    rows_on_main: int | None
    rows_on_branch: int | None
    columns_added: dict[str, str] = field(default_factory=dict)
    columns_dropped: dict[str, str] = field(default_factory=dict)
    # The type on main, and on the branch.
    columns_retyped: dict[str, tuple[str, str]] = field(default_factory=dict)
    # Without a key, a changed row counts as one removed and one added.
    key: list[str] = field(default_factory=list)
    added: int = 0
    removed: int = 0
    changed: int = 0
    changed_by_column: dict[str, int] = field(default_factory=dict)
    samples: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    metrics: list[dict[str, Any]] = field(default_factory=list)


def differing(main: Tables, branch: Tables) -> list[str]:
    """By what is recorded, without reading a row."""
    return sorted(n for n in {*main, *branch} if _contents(main, n) != _contents(branch, n))


def _contents(tables: Tables, name: str) -> object:
    if name not in tables:
        return None
    return {n: (t.columns, t.view, t.files) for n, t in visible(tables, [name]).items()}


def diff_table(
    cursor: duckdb.DuckDBPyConnection,
    root: Path,
    name: str,
    main: Tables,
    branch: Tables,
    samples: int,
) -> TableDiff:
    old, new = main.get(name), branch.get(name)
    partitions = changed_partitions(old, new)
    status = "changed" if old and new else "added" if new else "dropped"
    result = TableDiff(name, status, [p for p in partitions if p], row_count(old), row_count(new))
    if not (old and new):
        result.added, result.removed = result.rows_on_branch or 0, result.rows_on_main or 0
        return result
    before, after = ({column.name: column.type for column in t.columns} for t in (old, new))
    result.columns_added = {c: kind for c, kind in after.items() if c not in before}
    result.columns_dropped = {c: kind for c, kind in before.items() if c not in after}
    shared = {c: (before[c], after[c]) for c in after if c in before}
    result.columns_retyped = {c: kinds for c, kinds in shared.items() if kinds[0] != kinds[1]}
    result.metrics = list(_metrics(old, new, partitions))
    # Rows are only known to be unique by a key that both sides were checked for.
    if new.key and set(old.key) == set(new.key) and (old.monthly == new.monthly or old.view):
        result.key = list(dict.fromkeys(["month", *new.key] if new.monthly else new.key))
    if not shared:
        result.added, result.removed = result.rows_on_branch or 0, result.rows_on_main or 0
        return result
    types = {column: _common_type(*kinds) for column, kinds in shared.items()}
    columns = ", ".join(cast(identifier(c), Column(c, kind)) for c, kind in types.items())
    hashed = ", ".join(_hashable(identifier(c), kind) for c, kind in types.items())
    cut = _partitions_that_matter(name, main, branch)
    for side, tables in (("main", main), ("branch", branch)):
        read = visible(tables, [name])
        if read[name].view:
            # What is recorded of a view is as old as its last run.
            counting = over_files(f"SELECT count(*) FROM {identifier(name)}", read, root)
            setattr(result, f"rows_on_{side}", cursor.execute(counting).fetchall()[0][0])
        read |= {table: read[table].only(changed) for table, changed in cut.items()}
        rows = over_files(f"SELECT {columns} FROM {identifier(name)}", read, root)
        cursor.execute(f"CREATE OR REPLACE TEMP VIEW all_{side} AS {rows}")
    row_hash = f"hash({hashed})"
    result.added, result.removed = _find_surplus(cursor, row_hash)
    if result.added or result.removed:
        if result.key and not _compare_by_key(cursor, result, types, row_hash, samples):
            result.key = []
        if not result.key:
            _sample_rows(cursor, result, types, row_hash, samples)
    return result


def _partitions_that_matter(name: str, main: Tables, branch: Tables) -> dict[str, list[str]]:
    """By table, where its other partitions give both sides the same rows of `name`."""
    old, new = main[name], branch[name]
    if not (old.view or new.view):
        return {name: changed_partitions(old, new)}
    if (old.view, old.columns) != (new.view, new.columns):
        return {}
    changed = [n for n in new.needs if _contents(main, n) != _contents(branch, n)]
    if len(changed) != 1:
        return {}
    before, after = main[changed[0]], branch[changed[0]]
    if before.view or shape(before) != shape(after):
        return {}
    # A diff of tables alone starts faster without SQLGlot.
    from data_platform.warehouse.duckdb.row_by_row import is_row_by_row

    if not is_row_by_row(new.view, after.name):
        return {}
    return {after.name: changed_partitions(before, after)}


def _common_type(before: str, after: str) -> str:
    return after if widens(before, after) else before if widens(after, before) else "STRING"


def _hashable(column: str, kind: str) -> str:
    """DuckDB hashes the halves of a 128-bit number alike, so 0 and -1 would match."""
    digits = decimal_digits(kind)
    plain = digits[0] <= 18 if digits else kind in PLAIN_TYPES
    return column if plain else f"CAST({column} AS VARCHAR)"


def _shown(column: str, kind: str) -> str:
    return f"CAST({identifier(column)} AS VARCHAR)" if kind == "GEOGRAPHY" else identifier(column)


def _find_surplus(cursor: duckdb.DuckDBPyConnection, row_hash: str) -> tuple[int, int]:
    """Lists the hashes of the rows that one side has more often, so that only those are held.
    Counts the branch's extra rows, and main's."""
    cursor.execute(f"""
        CREATE OR REPLACE TEMP TABLE surplus AS
        SELECT hashed, sum(sign) AS copies FROM (
            SELECT {row_hash} AS hashed, -1 AS sign FROM all_main
            UNION ALL SELECT {row_hash}, 1 FROM all_branch
        ) GROUP BY hashed HAVING copies != 0""")
    counts = "SELECT sum(greatest(copies, 0)), sum(greatest(-copies, 0)) FROM surplus"
    added, removed = cursor.execute(counts).fetchall()[0]
    return added or 0, removed or 0


def _compare_by_key(
    cursor: duckdb.DuckDBPyConnection,
    result: TableDiff,
    columns: Mapping[str, str],
    row_hash: str,
    samples: int,
) -> bool:
    """False where the key does not account for the extra rows: `unique` lets a null key repeat,
    and a view of random numbers is never the same twice."""
    # Numbered, so that no column's name can clash with one used here.
    number = {column: index for index, column in enumerate(columns)}

    def unmatched(side: str, view: str, condition: str) -> str:
        values = ", ".join(f"{_shown(c, columns[c])} AS {side}{n}" for c, n in number.items())
        return (
            f"SELECT true AS {side}, {values} FROM {view} "
            f"WHERE {row_hash} IN (SELECT hashed FROM surplus WHERE copies {condition})"
        )

    differs = {c: f"a{n} IS DISTINCT FROM b{n}" for c, n in number.items()}
    cursor.execute(f"""
        CREATE OR REPLACE TEMP TABLE delta AS
        SELECT CASE WHEN a IS NULL THEN 'added' WHEN b IS NULL THEN 'removed' ELSE 'changed' END
            AS kind, *
        FROM ({unmatched("a", "all_main", "< 0")}) FULL JOIN ({unmatched("b", "all_branch", "> 0")})
            ON {" AND ".join(f"a{number[c]} = b{number[c]}" for c in result.key)}
        WHERE a IS NULL OR b IS NULL OR {" OR ".join(differs.values())}""")
    found = cursor.execute("SELECT count(b), count(a) FROM delta").fetchall()[0]
    if found != (result.added, result.removed):
        return False
    result.added = result.removed = 0
    counts = ", ".join(f"count(*) FILTER ({condition})" for condition in differs.values())
    order = ", ".join(f"{side}{number[column]}" for side in "ab" for column in result.key)
    for kind, count, *by_column in cursor.execute(
        f"SELECT kind, count(*), {counts} FROM delta GROUP BY kind ORDER BY kind"
    ).fetchall():
        setattr(result, kind, count)
        shown = f"SELECT * EXCLUDE (kind, a, b) FROM delta WHERE kind = ? ORDER BY {order} LIMIT ?"
        pairs = [
            (
                dict(zip(columns, row[: len(columns)], strict=True)),
                dict(zip(columns, row[len(columns) :], strict=True)),
            )
            for row in cursor.execute(shown, [kind, samples]).fetchall()
        ]
        if kind != "changed":
            result.samples[kind] = [new if kind == "added" else old for old, new in pairs]
            continue
        result.changed_by_column = {c: n for c, n in zip(columns, by_column, strict=True) if n}
        result.samples[kind] = [
            {"key": {k: old[k] for k in result.key}, "column": c, "main": old[c], "branch": new[c]}
            for old, new in pairs
            for c in result.changed_by_column
            if old[c] != new[c] and repr(old[c]) != repr(new[c])
        ]
    return True


def _sample_rows(
    cursor: duckdb.DuckDBPyConnection,
    result: TableDiff,
    columns: Mapping[str, str],
    row_hash: str,
    samples: int,
) -> None:
    values = ", ".join(_shown(*column) for column in columns.items())
    for kind, view, copies in (
        ("added", "all_branch", "copies"),
        ("removed", "all_main", "-copies"),
    ):
        own = f"SELECT hashed, {copies} AS extra FROM surplus WHERE extra > 0"
        extra = dict(cursor.execute(f"{own} ORDER BY hashed LIMIT {samples}").fetchall())
        if extra:
            found = cursor.execute(
                f"SELECT DISTINCT {values}, {row_hash} FROM {view} "
                f"WHERE {row_hash} IN ({', '.join(map(str, extra))}) ORDER BY ALL"
            ).fetchall()
            rows = [row for *row, hashed in found for _ in range(min(samples, extra[hashed]))]
            result.samples[kind] = [dict(zip(columns, row, strict=True)) for row in rows[:samples]]


def _metrics(
    old: StoredTable, new: StoredTable, partitions: Sequence[str]
) -> Iterator[dict[str, Any]]:
    for partition in partitions:
        before, after = (
            version.metrics | version.scores if (version := versions(t).get(partition)) else {}
            for t in (old, new)
        )
        for name in before | after:
            a, b = before.get(name), after.get(name)
            if a != b:
                change = (b - a) / abs(a) if a and b is not None else None
                yield {
                    "metric": name,
                    "partition": partition,
                    "main": a,
                    "branch": b,
                    "change": change,
                }
