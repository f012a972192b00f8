"""Which tables and months are behind their files, inputs, code or parameters. Needs no Dagster."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

from data_platform.automation.survey import Survey
from data_platform.digest import digest
from data_platform.errors import PlatformError
from data_platform.landing.arrivals import Arrival
from data_platform.landing.folder import Landing
from data_platform.months import describe_months
from data_platform.tables.declaring.precedence import choose, content_of
from data_platform.tables.parameters import stale_months
from data_platform.tables.project import Project
from data_platform.tables.table import Table, version_ids, versions_of
from data_platform.tables.withholding import WithheldFiles
from data_platform.warehouse.interface import Warehouse
from data_platform.warehouse.records import WHOLE, Landed, Tables, Version, visible


class Item(NamedTuple):
    """One month of a table, or all of a table that has no months."""

    table: str
    month: str = WHOLE


class Why(Enum):
    UNLOADED = "a new or corrected file has landed"
    MISSING = "it has not been built"
    INPUTS = "an input has changed"
    CODE = "its code has changed"
    PARAMETERS = "it was built with other parameters"


@dataclass(frozen=True)
class Due:
    item: Item
    why: Why
    # For UNLOADED: stands for the names and contents of the item's files.
    content: str = ""


def unloaded(found: Survey, landing: Landing, warehouse: Warehouse) -> Iterator[Due]:
    """The sources and months whose landed content a run would load, or refuse."""
    hashes = landing.hashes(found.files)
    published = warehouse.published()
    for name, arrivals in found.arrivals.items():
        versions = versions_of(published, name)
        months: dict[str, dict[str, list[Arrival]]] = defaultdict(lambda: defaultdict(list))
        withheld = WithheldFiles.of(name, warehouse)
        for arrival in arrivals:
            # What was rolled back or forgotten is passed over by a run, so it is not due.
            held = withheld.among(arrival, hashes) if withheld.by_content else {}
            if rest := [file for file in arrival.files if file.name not in held]:
                months[arrival.month][arrival.part].append(replace(arrival, files=rest))
        for month, parts in sorted(months.items()):
            landed = versions[month].landed if month in versions else {}
            if any(_is_new(own, hashes, landed.get(part)) for part, own in parts.items()):
                files = (file for own in parts.values() for one in own for file in one.files)
                content = digest({file.name: hashes[file.name] for file in files})
                yield Due(Item(name, month), Why.UNLOADED, content)


def _is_new(arrivals: Sequence[Arrival], hashes: Mapping[str, str], landed: Landed | None) -> bool:
    try:
        return not landed or choose(arrivals, hashes, landed).content != content_of(landed.hashes)
    except PlatformError:
        return True  # The run says what is wrong with them.


def missing(project: Project, published: Tables, loading: Iterable[Item] = ()) -> Iterator[Due]:
    """What was never built although its inputs are published, or will be once `loading` is."""
    present = {name: set(versions_of(published, name)) for name in {*published, *project.tables}}
    for item in loading:
        present[item.table].add(item.month)
    in_use = {table.domain for name, table in project.tables.items() if present[name]}
    for name, table in project.tables.items():
        if table.kind == "source":
            is_empty_at_first = project.sources[name].optional and not table.monthly
            possible = {WHOLE} if is_empty_at_first and table.domain in in_use else set()
        else:
            inputs = [present.get(other, set()) for other in inputs_of(table, project)]
            monthly = [months for months in inputs if WHOLE not in months] or [set()]
            possible = set.intersection(*monthly) if table.monthly else {WHOLE}
            possible = possible if all(inputs) else set()
        yield from (Due(Item(name, m), Why.MISSING) for m in sorted(possible - present[name]))
        present[name] |= possible


def stale(project: Project, published: Tables) -> Iterator[Due]:
    """What is published, but would come out otherwise if it were built now."""
    for name, table in project.tables.items():
        other_values = stale_months(table, published)
        for month, version in versions_of(published, name).items():
            if table.monthly == (month == WHOLE):
                continue  # It has gained or lost its months, so it counts as missing.
            if _code_changed(table, version, project):
                yield Due(Item(name, month), Why.CODE)
            elif month in other_values:
                yield Due(Item(name, month), Why.PARAMETERS)
            elif not table.is_view and _inputs_changed(table, month, version, published):
                yield Due(Item(name, month), Why.INPUTS)


def _code_changed(table: Table, version: Version, project: Project) -> bool:
    """Its own code, or that of a view which it reads."""
    views = [project.tables[name] for name in version.inputs if name in project.tables]
    return version.code_version != table.code_version or any(
        view.is_view and version.inputs[view.name] != {WHOLE: view.code_version} for view in views
    )


def _inputs_changed(table: Table, month: str, version: Version, published: Tables) -> bool:
    try:
        inputs = visible(published, table.needs, [month] if table.monthly else None)
    except PlatformError:
        return False  # An input is gone, so nothing newer can be built.
    return version.inputs != version_ids(inputs)


def inputs_of(table: Table, project: Project) -> set[str]:
    """The tables that it or its checks read, through views too, except those of its delivery."""
    found = set()
    for name in table.parents - {table.name}:
        parent = project.tables.get(name)
        if not (parent and parent.delivery and parent.delivery == table.delivery):
            found.add(name)
        if parent and parent.is_view:
            found |= inputs_of(parent, project)
    return found


def describe(items: Iterable[Item]) -> list[str]:
    """Like "crime_bronze.street 2024-01...2024-06", once for each table."""
    months = defaultdict(list)
    for item in sorted(items):
        months[item.table].append(item.month)
    return [f"{name} {describe_months(filter(None, own))}".strip() for name, own in months.items()]
