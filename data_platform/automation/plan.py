"""Turns what is due into runs. A run has one range of months, and publishes all of it or none."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter

from data_platform.automation.due import Item
from data_platform.months import add_months
from data_platform.tables.table import versions_of
from data_platform.warehouse.records import WHOLE, Tables


@dataclass(frozen=True)
class Node:
    """What planning needs to know of a table or a plain asset."""

    # Through views too. A view has no rows of its own, so building it changes nothing below it.
    inputs: Collection[str]
    monthly: bool
    is_view: bool = False
    is_plain: bool = False
    takes_ranges: bool = True
    # The other tables of its delivery.
    arrives_with: Collection[str] = ()


@dataclass(frozen=True)
class Plan:
    nodes: Mapping[str, Node]
    published: Tables

    def next_run(self, due: Collection[Item], cuts: Collection[str] = ()) -> set[Item]:
        """As much of `due` and all that is downstream as one run can build. A range breaks
        before each month of `cuts`. Empty if all of it lacks an input."""
        work = self._with_downstream(due)
        months = sorted({item.month for item in work} - {WHOLE})
        alone = {month: self._buildable(work, [month]) for month in months}
        tables = {m: {item.table for item in items if item.month} for m, items in alone.items()}
        stretch = [month for month in months if tables[month]][:1]
        while stretch and all(self.nodes[name].takes_ranges for name in tables[stretch[0]]):
            following = add_months(stretch[-1], 1)
            if following in cuts or tables.get(following) != tables[stretch[0]]:
                break
            stretch.append(following)
        return self._buildable(work, stretch)

    def children(self, items: Iterable[Item]) -> set[Item]:
        """What reads these items, and so is behind once they are built."""
        built = _by_table(items)
        return {Item(name, month) for name in self.nodes for month in self._reading(name, built)}

    def _with_downstream(self, due: Collection[Item]) -> dict[Item, set[Item]]:
        """Each item that can be built, inputs first, with the items that it must wait for."""
        wanted = _by_table(due)
        planned: dict[str, set[str]] = {}
        work = {}
        order = TopologicalSorter({name: node.inputs for name, node in self.nodes.items()})
        for name in filter(self.nodes.__contains__, order.static_order()):
            node = self.nodes[name]
            months = self._reading(name, planned)
            months = months.union(*(wanted.get(n, ()) for n in [name, *node.arrives_with]))
            for month in sorted(months):
                if self._has_inputs(node, month, planned):
                    planned.setdefault(name, set()).add(month)
                    work[Item(name, month)] = set(self.inputs(Item(name, month), planned))
        return work

    def inputs(self, item: Item, among: Mapping[str, Collection[str]]) -> Iterator[Item]:
        for name in self.nodes[item.table].inputs:
            months = among.get(name, ())
            read = [m for m in (item.month, WHOLE) if m in months] if item.month else months
            yield from (Item(name, month) for month in read)

    def first_of(self, items: Collection[Item]) -> set[Item]:
        """Those of the items that read none of the others."""
        among = _by_table(items)
        return {item for item in items if not any(self.inputs(item, among))}

    def _reading(self, name: str, changed: Mapping[str, set[str]]) -> set[str]:
        node = self.nodes[name]
        inputs = [n for n in node.inputs if n in changed and not self.nodes[n].is_view]
        months = {month for other in inputs for month in changed[other]}
        if not node.monthly:
            return {WHOLE} if months else set()
        if WHOLE in months:
            months = months.union(*(versions_of(self.published, n) for n in [name, *node.inputs]))
        return months - {WHOLE}

    def _has_inputs(self, node: Node, month: str, planned: Mapping[str, set[str]]) -> bool:
        for name in node.inputs:
            if node.is_plain and (name not in self.nodes or self.nodes[name].is_plain):
                continue  # One plain asset may follow another that stores nothing.
            present = versions_of(self.published, name).keys() | planned.get(name, ())
            if not (present & {month, WHOLE} if month else present):
                return False
        return True

    def _buildable(self, work: Mapping[Item, set[Item]], months: Collection[str]) -> set[Item]:
        run: set[Item] = set()
        for name in dict.fromkeys(item.table for item in work):
            own = {Item(name, month) for month in (months if self.nodes[name].monthly else [WHOLE])}
            if all(item in work and work[item] <= run for item in own):
                run |= own
        return run


def _by_table(items: Iterable[Item]) -> dict[str, set[str]]:
    months: dict[str, set[str]] = {}
    for item in items:
        months.setdefault(item.table, set()).add(item.month)
    return months
