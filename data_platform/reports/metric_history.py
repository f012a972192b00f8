"""A table's variance metrics from load to load, each beside what it was compared with."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from data_platform.reports.charts import BLUE, RED
from data_platform.reports.page import Chart, moment
from data_platform.tables.auditing.baseline import latest_before
from data_platform.tables.auditing.checks import Variance
from data_platform.tables.auditing.variance import exceeds, metrics_of
from data_platform.tables.table import Metrics
from data_platform.warehouse.history import History
from data_platform.warehouse.records import StoredTable, Tables, Version

MOST_LOADS = 60
MOST_ENTRIES = 5000


@dataclass(frozen=True)
class Load:
    # Where it stands on the chart: its month, or else its number.
    place: str | int
    version: Version
    baseline: Metrics


def past_states(
    history: History, published: Tables, names: Collection[str]
) -> dict[str, list[StoredTable]]:
    """What each table has been, from the oldest to what is published now."""
    states = {name: [published[name]] for name in names}
    for entry in islice(history.entries(), MOST_ENTRIES):
        for change in entry.changes:
            wanted = change.table in states and len(states[change.table]) <= MOST_LOADS
            if wanted and (table := history.tables_at(entry).get(change.table)):
                states[change.table].append(table)
        if all(len(tables) > MOST_LOADS for tables in states.values()):
            break
    return {name: tables[::-1] for name, tables in states.items()}


def metric_charts(variance: Variance, states: Sequence[StoredTable]) -> dict[str, Chart]:
    monthly = states[-1].monthly
    alike = [table for table in states if table.monthly == monthly]
    loads = list(_by_month(alike[-1]) if variance.against_earlier_month else _by_load(alike))
    charts = {}
    for aggregate, limit in variance.limits.items():
        names = {n for x in loads for n in metrics_of(aggregate, variance.per, x.version.metrics)}
        for name in sorted(names):
            measured = [load for load in loads if name in load.version.metrics]
            joined = variance.against_earlier_month or not monthly
            label = f"±{float(limit * 100):g}%: {name}"
            charts[label] = _chart(name, limit, measured, monthly, joined)
    return charts


def _by_month(table: StoredTable) -> Iterator[Load]:
    metrics = {month: version.metrics for month, version in table.versions.items()}
    for month, version in sorted(table.versions.items()):
        yield Load(month, version, latest_before(month, metrics))


def _by_load(states: Sequence[StoredTable]) -> Iterator[Load]:
    before: Mapping[str, Version] = {}
    count = 0
    for table in states:
        for partition, version in sorted(table.versions.items()):
            old = before.get(partition)
            if version.absent or (old and old.id == version.id):
                continue
            count += 1
            # A rollback brings an older version back without comparing it with anything.
            compared = old is not None and old.time <= version.time
            yield Load(partition or count, version, old.metrics if old and compared else {})
        before = table.versions


def _chart(name: str, limit: Fraction, loads: Sequence[Load], monthly: bool, joined: bool) -> Chart:
    values = [load.version.metrics[name] for load in loads]
    centres = [(load.place, load.baseline[name]) for load in loads if name in load.baseline]
    places = [load.place for load in loads]
    axis: dict[str, object] = {"type": "date", "tickformat": "%b %Y", "nticks": 4}
    if not monthly:
        centres.append((int(places[-1]) + 1, values[-1]))
        shown = places[:: len(places) // 3 + 1]
        days = [f"{load.version.time:%-d %b}" for load in loads if load.place in shown]
        axis = {"tickvals": [*shown, centres[-1][0]], "ticktext": [*days, "next"]}
        axis["range"] = [int(places[0]) - 0.5, int(places[-1]) + 1.5]
    elif len(set(places)) < 7:
        axis["tickvals"] = sorted(set(places))[:: len(set(places)) // 4 + 1]
    if monthly and not joined:
        # A month that was loaded once has been compared with nothing, but its next load will be.
        latest = dict(zip(places, values, strict=True))
        centres += [(place, latest[place]) for place in latest if places.count(place) == 1]
    margins = [float(abs(Fraction(str(centre)) * limit)) for _, centre in centres]
    ranges = [(c - margin, c + margin) for (_, c), margin in zip(centres, margins, strict=True)]
    allowed = {
        "type": "bar",
        "x": [place for place, _ in centres],
        "base": [low for low, _ in ranges],
        "y": [high - low for low, high in ranges],
        "customdata": ranges,
        "marker": {"color": "rgba(42, 144, 119, 0.2)"},
        "hovertemplate": "Allowed: %{customdata[0]:,.2~f} to %{customdata[1]:,.2~f}<extra></extra>",
    }
    measured = {
        "mode": "lines+markers" if joined else "markers",
        "x": places,
        "y": values,
        "customdata": [_caption(load, name) for load in loads],
        "line": {"color": BLUE, "width": 1.5},
        "marker": {"size": 7, "color": [RED if _beyond(x, name, limit) else BLUE for x in loads]},
        "hovertemplate": "%{y:,.2~f}<br>%{customdata}<extra></extra>",
    }
    return Chart([allowed, measured], {"height": 190, "barmode": "overlay", "xaxis": axis})


def _beyond(load: Load, name: str, limit: Fraction) -> bool:
    return name in load.baseline and exceeds(load.baseline[name], load.version.metrics[name], limit)


def _caption(load: Load, name: str) -> str:
    parts = [moment(load.version.time)]
    if old := load.baseline.get(name):
        parts.append(f"{(load.version.metrics[name] - old) / abs(old):+.2%}")
    if load.version.accepted_change:
        parts.append(f"accepted: {load.version.accepted_change}")
    return ", ".join(parts)
