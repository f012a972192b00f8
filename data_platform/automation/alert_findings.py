"""What went wrong in a run and what came right, and which of that is news."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import dagster as dg
import msgspec

from data_platform.automation.due import Item, describe
from data_platform.automation.runs import STARTED_BY, error_text
from data_platform.digest import digest
from data_platform.settings import MONTH_PATTERN
from data_platform.tables.dagster.events import events_of
from data_platform.tables.dagster.keys import asset_key, table_name
from data_platform.warehouse.records import WHOLE

_Type = dg.DagsterEventType
_READ = {
    _Type.ASSET_MATERIALIZATION_PLANNED,
    _Type.ASSET_CHECK_EVALUATION,
    _Type.STEP_SUCCESS,
    _Type.STEP_FAILURE,
    _Type.RUN_FAILURE,
}
ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE]
# What differs between a failure and its retry: the range, an example row, the advice.
_INCIDENTAL = re.compile(
    rf"(,? |\.\.\.){MONTH_PATTERN}\b| For example: .*|\nNothing was published\.[\s\S]*"
)


class Finding(msgspec.Struct, frozen=True):
    # Months of a table, or of something else that can go wrong, like "<table> check <name>".
    items: frozenset[Item]
    text: str
    is_error: bool = True
    # A finding for known items is news only if it has a new cause.
    causes: frozenset[str] = frozenset()


class Trouble(msgspec.Struct):
    """The findings that have not come right yet, each with the items that it still waits for."""

    open: list[tuple[Finding, frozenset[Item]]] = []

    def add(self, finding: Finding) -> bool:
        """Whether it is news. If so, it takes the place of those that it overlaps."""
        known = [(old, left) for old, left in self.open if left & finding.items]
        waiting = frozenset[Item]().union(*(left for _, left in known))
        causes = frozenset[str]().union(*(old.causes for old, _ in known))
        if finding.items <= waiting and finding.causes <= causes:
            return False
        items = waiting | finding.items
        merged = Finding(items, finding.text, finding.is_error, causes | finding.causes)
        self.open = [*(entry for entry in self.open if entry not in known), (merged, items)]
        return True

    def clear(self, items: set[Item]) -> list[Finding]:
        """Those that have now come right altogether."""
        rest = [(finding, left - items) for finding, left in self.open]
        self.open = [(finding, left) for finding, left in rest if left]
        return [finding for finding, left in rest if not left]


def read_run(instance: dg.DagsterInstance, run: dg.DagsterRun) -> tuple[list[Finding], set[Item]]:
    """A finished run's findings, and the items that were fine in it."""
    events = _events(instance, run)
    planned: dict[str | None, set[Item]] = defaultdict(set)
    for event in events[_Type.ASSET_MATERIALIZATION_PLANNED]:
        data = event.asset_materialization_planned_data
        if data.asset_key != asset_key(table_name(data.asset_key)):
            return [], set()  # Another branch's.
        planned[event.step_key].add(Item(table_name(data.asset_key), data.partition or WHOLE))
    job = Item(f"job {run.job_name}")
    fine = {item for event in events[_Type.STEP_SUCCESS] for item in planned[event.step_key]}
    failures = events[_Type.STEP_FAILURE]
    findings: list[Finding | None] = [
        _failure(instance, run, e, planned[e.step_key] or {job}) for e in failures
    ]
    if not failures and not run.is_success:
        # It was killed, or never started.
        unbuilt = frozenset[Item]().union(*planned.values()) - fine or frozenset([job])
        said = " ".join(event.message or "" for event in events[_Type.RUN_FAILURE])
        findings.append(Finding(unbuilt, "\n".join([said, "Not built:", *describe(unbuilt)])))
    refused = {event.step_key for event in failures if event.step_failure_data.user_failure_data}
    for event in events[_Type.ASSET_CHECK_EVALUATION]:
        if event.step_key not in refused:  # A refusal names its failed checks itself.
            months = {item.month for item in planned[event.step_key]} or {WHOLE}
            finding, passed = _check(event, months)
            findings.append(finding)
            fine |= passed
    # What failed without a month comes right with any month.
    fine |= {Item(item.table) for item in fine} | ({job} if run.is_success else set())
    return [finding for finding in findings if finding], fine


def _events(
    instance: dg.DagsterInstance, run: dg.DagsterRun
) -> dict[dg.DagsterEventType, list[dg.DagsterEvent]]:
    events = defaultdict(list)
    for event in events_of(instance, run, *_READ):
        events[event.event_type].append(event)
    return events


def _failure(
    instance: dg.DagsterInstance, run: dg.DagsterRun, event: dg.DagsterEvent, items: set[Item]
) -> Finding | None:
    text, details = error_text(event), event.step_failure_data.user_failure_data
    if not details:
        if "AssetCheckFailedError" in text:
            return None  # The check's own finding has the numbers.
        # A crash's text may hold a time or a temporary path, so only its class is the cause.
        return _finding(items, text, text.split(": ")[1:2])
    if blamed := details.metadata.get("failed_months"):
        items = {item for item in items if item.month in blamed.value} or items  # type: ignore[operator]
    # A job repeats the errors of the runs that it started, which have findings of their own.
    for child in instance.get_runs(dg.RunsFilter(tags={STARTED_BY: run.run_id})):
        for failure in _events(instance, child)[_Type.STEP_FAILURE]:
            text = text.replace(error_text(failure), "")
    text = re.sub(r"(?m)^Failed: .*\nPublished: .*", "", text).strip()
    return _finding(items, text, _INCIDENTAL.sub("", text).splitlines()) if text else None


def _finding(items: set[Item], text: str, causes: Sequence[str]) -> Finding:
    unnamed = [line for line in describe(items) if line not in text]
    if unnamed and not any(text.startswith(item.table) for item in items):
        text = f"{', '.join(unnamed)}: {text}"
    return Finding(frozenset(items), text, causes=frozenset(map(digest, causes)))


def _check(event: dg.DagsterEvent, months: Iterable[str]) -> tuple[Finding | None, set[Item]]:
    result = event.asset_check_evaluation_data
    name = f"{table_name(result.asset_key)} check {result.check_name}"
    items = {Item(name, month) for month in months}
    if result.passed:
        return None, items
    facts = {label: entry.value for label, entry in result.metadata.items()}
    named: Sequence[str] = facts.get("failed_months", ())  # type: ignore[assignment]
    failed = frozenset(Item(name, month) for month in named) or frozenset(items)
    numbers = [f"{label} {value}" for label, value in facts.items() if type(value) in (int, float)]
    text = facts.get("result") or ", ".join([*sorted(set(months) - {WHOLE}), "failed", *numbers])
    is_error = result.severity == dg.AssetCheckSeverity.ERROR
    return Finding(failed, f"{name}: {text}", is_error), items - failed
