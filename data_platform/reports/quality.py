"""The Quality page: each published table's checks, and its metrics over time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from data_platform.reports.metric_history import metric_charts, past_states
from data_platform.reports.page import UNKNOWN, Card, Content, Headline, Listing, moment, number
from data_platform.tables.auditing.audit import describe_rows
from data_platform.tables.auditing.checks import Check
from data_platform.tables.table import Table
from data_platform.warehouse.history import History
from data_platform.warehouse.interface import Warehouse
from data_platform.warehouse.records import StoredTable, Tables

TITLE = "Quality"
SUMMARY = "What was checked before each table was published, and how its totals have moved."


@dataclass(frozen=True)
class Result:
    check: str
    description: str
    # "passed", "warning", "failed" or "not run".
    state: str
    found: str


@dataclass(frozen=True)
class Checked:
    name: str
    rows: str
    published: str
    results: Sequence[Result]

    @property
    def concerns(self) -> list[Result]:
        return [result for result in self.results if result.state != "passed"]


@dataclass(frozen=True)
class Domain:
    tables: Sequence[Checked]
    metrics: Sequence[Card]


def quality(
    warehouse: Warehouse, published: Tables, project: Mapping[str, Table]
) -> tuple[Content, dict[str, Domain]]:
    tables = [table for name, table in sorted(project.items()) if name in published]
    tables.sort(key=lambda table: (table.domain, table.layer == "gold"))
    watched = [table.name for table in tables if any(check.variance for check in table.checks)]
    states = past_states(warehouse.history, published, watched)
    domains = {
        domain: Domain(
            [_checked(t, published[t.name]) for t in tables if t.domain == domain],
            [c for t in tables if t.domain == domain for c in _metrics(t, states.get(t.name, []))],
        )
        for domain in dict.fromkeys(table.domain for table in tables)
    }
    found = [r.state for domain in domains.values() for t in domain.tables for r in t.results]
    headlines = [
        Headline("Checks passed", number(found.count("passed")), f"of {len(found):,}"),
        Headline("Warnings", number(found.count("warning")), "published, but worth a look"),
        Headline("Tables published", number(len(tables)), f"of {len(project):,}"),
        Headline("Metrics watched", number(_count_metrics(domains)), "each with a limit"),
    ]
    return Content("", headlines, _rejected_loads(warehouse.history)), domains


def _count_metrics(domains: Mapping[str, Domain]) -> int:
    return sum(len(card.charts) for domain in domains.values() for card in domain.metrics)


def _checked(table: Table, stored: StoredTable) -> Checked:
    versions = stored.versions.values()
    return Checked(
        table.name,
        "view" if stored.view else describe_rows(stored.rows),
        moment(max(version.time for version in versions)) if versions else UNKNOWN,
        [_result(check, stored) for check in table.checks],
    )


def _result(check: Check, stored: StoredTable) -> Result:
    versions = sorted(stored.versions.items())
    outcomes = {p: v.outcomes[check.name] for p, v in versions if check.name in v.outcomes}
    failed = [partition for partition, outcome in outcomes.items() if not outcome.passed]
    if failed:
        state = "failed" if check.blocking else "warning"
    else:
        state = "passed" if outcomes and len(outcomes) == len(versions) else "not run"
    shown = failed[-3:] or list(outcomes)[-1:]
    found = [f"{p}: {outcomes[p].summary}".removeprefix(": ") for p in shown]
    if len(failed) > len(shown):
        found.append(f"and in {len(failed) - len(shown):,} earlier months")
    return Result(check.name, check.description.replace("`", ""), state, "\n".join(found))


def _metrics(table: Table, states: Sequence[StoredTable]) -> list[Card]:
    cards = []
    for check in table.checks:
        if check.variance and not check.owner and (charts := metric_charts(check.variance, states)):
            if check.variance.against_earlier_month:
                note = "Each month against the month before."
            else:
                note = f"Each load{' of a month' if table.monthly else ''} against the one before."
            note += " Blocks a load." if check.blocking else " Warns."
            title = f"{table.name.partition('.')[2]} ({table.layer})"
            cards.append(Card(f"{table.name}.{check.name}", title, note, charts))
    return cards


def _rejected_loads(history: History) -> list[Card]:
    rows = [
        [moment(one.time), " ".join([one.table, *one.partitions]), "; ".join(one.failures.values())]
        for one in islice(history.rejected_loads(), 10)
    ]
    listing = Listing(["When", "Table", "Why"], rows, text_columns=3)
    note = "These failed a check, so no reader ever saw them."
    return [Card("refused", "Latest refused loads", note, listing=listing, wide=True)] * bool(rows)
