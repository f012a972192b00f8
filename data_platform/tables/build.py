"""Stage and audit: everything between a step's start and its publish."""

from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from data_platform.errors import PlatformError
from data_platform.months import describe_months
from data_platform.parallel import in_threads, interruptibly
from data_platform.tables.auditing.audit import Audited, audit
from data_platform.tables.auditing.checks import Check
from data_platform.tables.googlesql import quoted
from data_platform.tables.reshaping import follow_views, require_readable_files
from data_platform.tables.table import Run, Staged, Table, versions_of
from data_platform.tables.withholding import withheld_problems
from data_platform.warehouse.interface import Change, IsKey, Publication, Query, Rejection
from data_platform.warehouse.records import WHOLE, DataFile, Tables

SAMPLE_ROWS = 5


@dataclass(frozen=True)
class Problem:
    table: str
    text: str
    # Empty where the problem is not one month's.
    months: Sequence[str] = ()


@dataclass
class Build:
    audited: Sequence[Audited] = ()
    # By table and check name.
    samples: dict[tuple[str, str], list[dict[str, Any]]] = field(default_factory=dict)
    # The step's tables as they will be, unless there are problems.
    tables: Tables = field(default_factory=dict)
    # What the IO manager is to publish. None if there are problems, or nothing has changed.
    publication: Publication | None = None
    problems: list[Problem] = field(default_factory=list)
    # Where each rejected table's rows are kept.
    rejected: dict[str, str] = field(default_factory=dict)


def build(tables: Sequence[Table], run: Run) -> Build:
    """Builds one table, or the tables of one delivery. The caller holds their writing lock."""
    return interruptibly(lambda: _build(tables, run))


def _build(tables: Sequence[Table], run: Run) -> Build:
    published = run.warehouse.published()
    staged = dict(
        zip(
            [table.name for table in tables],
            in_threads(lambda table: _stage(table, tables, run, published), tables),
            strict=True,
        )
    )
    result = Build(problems=[p for name in staged for p in _staging_problems(name, staged[name])])
    try:
        if withheld := list(withheld_problems(tables, staged, run, published)):
            for name in staged:
                held = {partition: text for table, partition, text in withheld if table == name}
                result.problems += _staging_problems(name, Staged(problems=held))
            return result
        # The good months of a range are audited anyway, so that one run names every bad one.
        if not result.problems or (len(tables) == 1 and staged[tables[0].name].versions):
            _audit_and_decide(result, tables, staged, run, published)
    finally:
        if result.publication is None:
            run.warehouse.discard(_new_files(staged, published))
    return result


def recheck(tables: Sequence[Table], run: Run) -> Build:
    """Runs the checks on what is published, and changes nothing."""
    published = run.warehouse.published()
    result = Build()
    audited = []
    for table in tables:
        current = versions_of(published, table.name)
        partitions = [p for p in run.partitions(table) or current if p in current]
        if not partitions:
            raise PlatformError(f"{table.name} is not published yet, so there is nothing to check.")
        audited.append(audit(table, partitions, partitions, run, published, published))
    result.audited = audited
    result.samples = _samples(audited, run)
    return result


def _stage(table: Table, step: Sequence[Table], run: Run, published: Tables) -> Staged:
    try:
        staged = table.stage(table, run, published)
    except (PlatformError, OSError) as error:
        return Staged(problems={WHOLE: str(error)})
    # A merge or a rollback must not put a version beside others than it was audited with.
    beside = {other.name for other in step} | {n for check in table.checks for n in check.reads}
    audited_with = sorted(beside - {table.name})
    versions = {p: replace(v, audited_with=audited_with) for p, v in staged.versions.items()}
    return Staged(versions, staged.problems)


def _staging_problems(name: str, staged: Staged) -> Iterator[Problem]:
    by_text = defaultdict(list)
    for partition, text in sorted(staged.problems.items()):
        by_text[text.removeprefix(f"{name}: ")].append(partition)
    for text, partitions in by_text.items():
        yield Problem(name, text, [p for p in partitions if p != WHOLE])


def _audit_and_decide(
    result: Build,
    tables: Sequence[Table],
    staged: Mapping[str, Staged],
    run: Run,
    published: Tables,
) -> None:
    changed = {}
    for table in tables:
        change = Change(table.stored().with_versions(staged[table.name].versions))
        changed[table.name] = change.applied_to(published.get(table.name))
    candidate: Tables = ChainMap(changed, published)  # type: ignore[arg-type]

    def audit_table(table: Table) -> Audited:
        own = staged[table.name]
        partitions = [p for p in run.partitions(table) if p not in own.problems]
        with _named(table.name):
            require_readable_files(changed[table.name])
            return audit(table, partitions, sorted(own.versions), run, candidate, published)

    result.audited = in_threads(audit_table, tables)
    result.samples = _samples(result.audited, run)
    for audited in result.audited:
        _reject_if_failed(result, audited, run)
    if not result.problems:
        result.tables = changed
        result.publication = _publication(result.audited, run, candidate, published)


def _reject_if_failed(result: Build, audited: Audited, run: Run) -> None:
    table = audited.table
    failures: dict[str, tuple[str, Query | None]] = {}
    partitions = set()
    for check in table.checks:
        for partition, outcome in audited.failed(check).items() if check.blocking else ():
            text = f"the check {check.name} failed: {outcome.summary}."
            sample = result.samples.get((table.name, check.name))
            # Its author chose the columns. Other checks find whole rows, which stay out of logs.
            if sample and check.queries and not check.claim and check.name not in failures:
                values = ", ".join(f"{c}={str(v)[:60]!r}" for c, v in sample[0].items())
                text += f" For example: {values}."
            result.problems.append(Problem(table.name, text, [partition] if partition else []))
            failures[check.name] = (outcome.summary, audited.failing_rows.get(check.name))
            partitions.add(partition)
    if failures:
        rows = table.stored().with_versions(audited.versions).only(partitions)
        result.rejected[table.name] = run.warehouse.keep_rejected(Rejection(run.id, rows, failures))


def _publication(
    audits: Sequence[Audited], run: Run, candidate: Tables, published: Tables
) -> Publication | None:
    changes, reshaped = [], []
    for audited in audits:
        name = audited.table.name
        current = versions_of(published, name)
        versions = {p: v for p, v in audited.versions.items() if current.get(p) != v}
        replaces = {p: current[p].id if p in current else None for p in versions}
        change = Change(audited.table.stored().with_versions(versions), replaces)
        if change.applied_to(published.get(name)) != published.get(name):
            changes.append(change)
        if name in published and published[name].columns != change.table.columns:
            reshaped.append(name)
    if not changes:
        return None
    with _named(", ".join(reshaped)):
        views, dropped = follow_views(reshaped, candidate, run) if reshaped else ([], [])
    return Publication(run.id, [*changes, *views], dropped)


def _samples(audits: Sequence[Audited], run: Run) -> dict[tuple[str, str], list[dict[str, Any]]]:
    return {
        (audited.table.name, check.name): run.warehouse.rows(_sample(check, query))
        for audited in audits
        for check in audited.table.checks
        if (query := audited.failing_rows.get(check.name))
    }


def _sample(check: Check, failing: Query) -> Query:
    # In the order of the key, the copies of a duplicate show together.
    key = check.claim.columns if isinstance(check.claim, IsKey) else ()
    order = f" ORDER BY {', '.join(map(quoted, key))}" if key else ""
    sql = f"SELECT * FROM ({failing.sql}) AS failing{order} LIMIT {SAMPLE_ROWS}"
    return Query(sql, failing.tables)


def _new_files(staged: Mapping[str, Staged], published: Tables) -> Iterator[DataFile]:
    for name, own in staged.items():
        kept = {file.location for file in published[name].files} if name in published else set()
        for version in own.versions.values():
            yield from (file for file in version.files if file.location not in kept)


@contextmanager
def _named(table: str) -> Iterator[None]:
    try:
        yield
    except PlatformError as error:
        raise PlatformError(f"{table}: {error}") from None


def explain_problems(result: Build, run: Run) -> str:
    lines = [
        f"{problem.table} {describe_months(problem.months)}".strip() + f": {problem.text}"
        for problem in result.problems
    ]
    lines.append("Nothing was published.")
    if all(problem.months for problem in result.problems):
        good = set(run.months) - {month for problem in result.problems for month in problem.months}
        if good:
            lines.append(f"These months would work: {describe_months(good)}.")
    blocked = [c for a in result.audited for c in a.table.checks if c.blocking and a.failed(c)]
    if blocked and all(check.variance for check in blocked):
        lines.append("If the change is real, run again with the option accept_change and a reason.")
    lines += [f"The rejected rows of {name} are in {at}." for name, at in result.rejected.items()]
    return "\n".join(lines)
