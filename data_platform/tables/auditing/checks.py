"""Turns declared checks into GoogleSQL, the one definition that both engines run."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from sqlglot import exp

from data_platform.columns import Column
from data_platform.errors import PlatformError
from data_platform.tables.contract import NAME, Bounds, Checks
from data_platform.tables.googlesql import (
    literal,
    parse,
    parse_query,
    quoted,
    tables_read,
    without_semicolon,
)
from data_platform.warehouse.interface import IsKey, Refers


@dataclass(frozen=True)
class Variance:
    # Aggregate -> the largest allowed change, as a share.
    limits: Mapping[str, Fraction]
    # Aggregate -> the columns that measuring it takes.
    columns: Mapping[str, set[str]]
    per: str | None
    against_earlier_month: bool


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    blocking: bool = True
    # What is wrong with a row -> how to tell. All of a table's conditions share one scan.
    conditions: Mapping[str, str] = field(default_factory=dict)
    # What is wrong with a row -> a query for such rows.
    queries: Mapping[str, str] = field(default_factory=dict)
    # What the queries would show by finding nothing, for engines with a quicker proof.
    claim: IsKey | Refers | None = None
    # Other tables that the queries read.
    reads: Sequence[str] = ()
    min_rows: int | None = None
    variance: Variance | None = None
    # Set where this is another table's check, run because it reads this table.
    owner: str | None = None


@dataclass(frozen=True)
class Subject:
    """The table that the checks are declared on."""

    name: str
    columns: Sequence[Column]
    monthly: bool

    def column(self, name: str) -> str:
        if name not in [column.name for column in self.columns]:
            raise PlatformError(f"a check names the column {name}, which the table does not have.")
        return f"checked.{quoted(name)}"

    @property
    def rows(self) -> str:
        return f"SELECT checked.* FROM {quoted(self.name)} AS checked"


def compile_checks(subject: Subject, blocking: Checks, warnings: Checks) -> list[Check]:
    checks = list(_checks(subject, blocking))
    for warning in _checks(subject, warnings):
        taken = warning.name in [check.name for check in checks]
        name = f"{warning.name}_warning" if taken else warning.name
        checks.append(replace(warning, name=name, blocking=False))
    if len({check.name for check in checks}) < len(checks):
        raise PlatformError("two checks have the same name.")
    return checks


def _checks(subject: Subject, declared: Checks) -> Iterator[Check]:
    if declared.key:
        yield replace(
            _unique(subject, declared.key),
            name="key",
            description=f"{', '.join(declared.key)} is unique and never null.",
            conditions=_null_conditions(subject, declared.key),
        )
    if declared.unique:
        yield _unique(subject, declared.unique)
    if declared.not_null:
        description = f"Never null: {', '.join(declared.not_null)}."
        yield Check(
            "not_null", description, conditions=_null_conditions(subject, declared.not_null)
        )
    if declared.accepted_values:
        yield _accepted_values(subject, declared.accepted_values)
    if declared.range:
        yield _range(subject, declared.range)
    for column, target in declared.relationship.items():
        yield _relationship(subject, column, target)
    if declared.min_rows is not None:
        yield Check("min_rows", f"At least {declared.min_rows:,} rows.", min_rows=declared.min_rows)
    for name, sql in declared.failing_rows.items():
        yield _failing_rows(subject, name, sql)
    if declared.max_change:
        yield _variance(subject, declared.max_change, declared.per, monthly=False)
    if declared.max_monthly_change:
        yield _variance(subject, declared.max_monthly_change, declared.per, monthly=True)


def _null_conditions(subject: Subject, columns: Sequence[str]) -> dict[str, str]:
    return {f"with a null {name}": f"{subject.column(name)} IS NULL" for name in columns}


def _unique(subject: Subject, names: Sequence[str]) -> Check:
    shown = ", ".join(names)
    # A month is audited and replaced on its own, so it is part of every key.
    key = tuple(dict.fromkeys(["month", *names] if subject.monthly else names))
    columns = ", ".join(subject.column(name) for name in key)
    same = " AND ".join(f"{subject.column(name)} = repeated.{quoted(name)}" for name in key)
    repeated = (
        f"SELECT {columns} FROM {quoted(subject.name)} AS checked "
        f"GROUP BY {columns} HAVING COUNT(*) > 1"
    )
    sql = f"{subject.rows} JOIN ({repeated}) AS repeated ON {same}"
    return Check(
        "unique",
        f"{shown} is unique.",
        queries={f"with a duplicated {shown}": sql},
        claim=IsKey(subject.name, key),
    )


def _accepted_values(subject: Subject, accepted: Mapping[str, Sequence[object]]) -> Check:
    if not all(accepted.values()):
        raise PlatformError("accepted_values needs at least one value for each column.")
    conditions = {
        f"with an unexpected {name}": (
            f"{subject.column(name)} NOT IN ({', '.join(map(literal, values))})"
        )
        for name, values in accepted.items()
    }
    lists = (f"{name} is one of {', '.join(map(str, v))}." for name, v in accepted.items())
    return Check("accepted_values", " ".join(lists), conditions=conditions)


def _range(subject: Subject, ranges: Mapping[str, Bounds]) -> Check:
    conditions = {}
    floats = {column.name for column in subject.columns if column.type == "FLOAT64"}
    for name, bounds in ranges.items():
        column = subject.column(name)
        if bounds.min is None and bounds.max is None:
            raise PlatformError(f"the range of {name} needs a min or a max.")
        if bounds.min is not None:
            conditions[f"with {name} below {bounds.min}"] = f"{column} < {literal(bounds.min)}"
        if bounds.max is not None:
            conditions[f"with {name} above {bounds.max}"] = f"{column} > {literal(bounds.max)}"
        if name in floats:
            conditions[f"with NaN for {name}"] = f"IS_NAN({column})"
    return Check("range", f"No row {', or '.join(conditions)}.", conditions=conditions)


def _relationship(subject: Subject, name: str, target: str) -> Check:
    if not re.fullmatch(rf"{NAME}\.{NAME}\.{NAME}", target):
        raise PlatformError(f"write the relationship of {name} as <schema>.<table>.<column>.")
    table, _, target_column = target.rpartition(".")
    column = subject.column(name)
    sql = (
        f"{subject.rows} WHERE {column} IS NOT NULL AND NOT EXISTS (SELECT 1 FROM "
        f"{quoted(table)} AS related WHERE related.{quoted(target_column)} = {column})"
    )
    return Check(
        f"{name}_in_{table.partition('.')[2]}",
        f"Every {name} is in {target}.",
        queries={f"whose {name} is not in {table}": sql},
        claim=Refers(subject.name, name, table, target_column),
        reads=[table] if table != subject.name else [],
    )


def _failing_rows(subject: Subject, name: str, sql: str) -> Check:
    if not re.fullmatch(NAME, name):
        raise PlatformError(f"the check {name!r} needs a snake_case name.")
    query = parse_query(sql)
    if subject.monthly and not query.is_star and "month" not in query.named_selects:
        raise PlatformError(f"the check {name} must return month, to say which months fail.")
    return Check(
        name,
        f"This query finds nothing:\n\n```sql\n{sql.strip()}\n```",
        queries={"found by its query": without_semicolon(sql)},
        reads=[table for table in tables_read(query) if table != subject.name],
    )


def _variance(subject: Subject, limits: Mapping[str, str], per: str | None, monthly: bool) -> Check:
    if monthly and not subject.monthly:
        raise PlatformError("max_monthly_change needs a monthly table.")
    shares, columns = {}, {}
    for aggregate, limit in limits.items():
        parsed = parse(aggregate)
        if not parsed.find(exp.AggFunc):
            raise PlatformError(f"{aggregate} is not an aggregate, such as SUM(total_price).")
        columns[aggregate] = {c.name for c in parsed.find_all(exp.Column)} | (
            {per} if per else set()
        )
        for name in columns[aggregate]:
            subject.column(name)
        if not re.fullmatch(r"\d+(\.\d+)? ?%", limit):
            raise PlatformError(f"write the limit of {aggregate} as a percentage, such as 5%.")
        shares[aggregate] = Fraction(limit.rstrip(" %")) / 100
    moves = ", ".join(f"`{aggregate}` {limit}" for aggregate, limit in limits.items())
    baseline = "the month before" if monthly else "the published version"
    return Check(
        "max_monthly_change" if monthly else "max_change",
        f"Largest change from {baseline}{f', per {per}' if per else ''}: {moves}.",
        variance=Variance(shares, columns, per, against_earlier_month=monthly),
    )
