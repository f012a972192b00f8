"""Runs a table's checks, and records their outcomes in its versions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from data_platform.parallel import in_threads
from data_platform.tables.auditing import failing_rows
from data_platform.tables.auditing.baseline import latest_before, published_metrics
from data_platform.tables.auditing.checks import Check
from data_platform.tables.auditing.measure import Measures, measure
from data_platform.tables.auditing.variance import compare
from data_platform.tables.table import Run, Table
from data_platform.warehouse.interface import Query
from data_platform.warehouse.records import Outcome, Tables, Version, visible


@dataclass(frozen=True)
class Audited:
    table: Table
    # The run's partitions, with their rows, metrics and outcomes.
    versions: Mapping[str, Version]
    # Those of them that were built in this run.
    new: Collection[str]
    # By check name, for the checks that failed just now.
    failing_rows: Mapping[str, Query]

    def failed(self, check: Check) -> dict[str, Outcome]:
        outcomes = {p: version.outcomes[check.name] for p, version in self.versions.items()}
        return {p: outcome for p, outcome in outcomes.items() if not outcome.passed}


def audit(
    table: Table,
    partitions: Sequence[str],
    new: Sequence[str],
    run: Run,
    candidate: Tables,
    published: Tables,
) -> Audited:
    """`candidate` is the warehouse as it would be. A reused version keeps its outcomes, except
    where a check reads another table that has changed since."""
    versions = dict(candidate[table.name].only(partitions).versions)
    measures: dict[str, Measures] = {}
    if new:
        own = visible(candidate, [table.name], new if table.monthly else None)
        measures = measure(run.warehouse, table.name, own, table.checks)
        versions |= _with_variance(table, measures, run, candidate, published)

    def run_check(check: Check) -> dict[str, Outcome]:
        against = {p: failing_rows.other_versions(check, table, p, candidate) for p in versions}
        known = {p: v.outcomes[check.name] for p, v in versions.items() if check.name in v.outcomes}
        due = [p for p in versions if p not in known or known[p].against != against[p]]
        if check.owner and (not new or failing_rows.is_left_to_owner(check, run, candidate)):
            return dict.fromkeys(due, Outcome(passed=True, summary=f"left to {check.owner}"))
        queried = {}
        if due and check.queries:
            queried = failing_rows.count_failing(check, table, due, run, candidate)
        return {
            p: replace(
                _outcome(check, versions[p], measures.get(p, Measures()), queried.get(p, {})),
                against=against[p],
            )
            for p in due
        }

    failing = {}
    for check, outcomes in zip(table.checks, in_threads(run_check, table.checks), strict=True):
        for p, outcome in outcomes.items():
            versions[p] = replace(
                versions[p], outcomes={**versions[p].outcomes, check.name: outcome}
            )
        if failed := [p for p, outcome in outcomes.items() if outcome.failing_rows]:
            failing[check.name] = failing_rows.failing_rows(check, table, failed, run, candidate)
    return Audited(table, versions, new, failing)


def _with_variance(
    table: Table, measures: Mapping[str, Measures], run: Run, candidate: Tables, published: Tables
) -> dict[str, Version]:
    baselines = published_metrics(table, list(measures), run, published)
    staged = candidate[table.name].versions
    months = {p: measures[p].metrics if p in measures else v.metrics for p, v in staged.items()}
    versions = {}
    for partition, found in measures.items():
        outcomes, accepted = {}, ""
        for check in table.checks:
            if check.variance is None:
                continue
            old = baselines.get(partition, {})
            if check.variance.against_earlier_month:
                old = latest_before(partition, months)
            outcome = compare(check.variance, old, found.metrics)
            if not outcome.passed and check.blocking and run.accept_change:
                accepted = run.accept_change
                outcome = Outcome(passed=True, summary=f"{outcome.summary}. Accepted: {accepted}")
            outcomes[check.name] = outcome
        versions[partition] = replace(
            staged[partition],
            rows=found.rows,
            metrics=found.metrics,
            outcomes=outcomes,
            accepted_change=accepted,
        )
    return versions


def _outcome(
    check: Check, version: Version, found: Measures, queried: Mapping[str, int]
) -> Outcome:
    if version.absent:
        return Outcome(passed=True, summary="no file has landed yet")
    if check.min_rows is not None:
        summary = f"{describe_rows(version.rows)}, where at least {check.min_rows:,} are required"
        return Outcome(passed=version.rows >= check.min_rows, summary=summary)
    counts = {what: found.matching[sql] for what, sql in check.conditions.items()} | dict(queried)
    wrong = [f"{describe_rows(count)} {what}" for what, count in counts.items() if count]
    return Outcome(
        passed=not wrong,
        summary="; ".join(wrong) or "no failing rows",
        failing_rows=sum(counts.values()),
    )


def describe_rows(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"
