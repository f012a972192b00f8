"""What a file sensor remembers between ticks, and how it decides that files are due."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

import msgspec

from data_platform.automation.backlog import Attempts, Backlog
from data_platform.automation.due import Due, Item, describe, missing
from data_platform.automation.survey import Survey, abridged
from data_platform.digest import digest
from data_platform.tables.project import Project
from data_platform.tables.table import versions_of
from data_platform.warehouse.records import WHOLE, Tables

# A delivery of which only some tables are new waits this many times as long for the rest.
PART_OF_DELIVERY_PATIENCE = 4


@dataclass
class Watch:
    # Stands for every landed file's name and stamp. While it holds, a tick reads nothing.
    listing: str = ""
    # The same for the files that sources read, and when that last changed.
    arrivals: str = ""
    changed_at: float = 0
    # When to compare the files with the warehouse. None once that is done.
    compare_at: float | None = None
    # The content that was taken up for each source and month, until it is loaded.
    taken: dict[Item, str] = field(default_factory=dict)
    backlog: Backlog = field(default_factory=Backlog)
    # The run that is under way.
    run_key: str = ""
    run: set[Item] = field(default_factory=set)
    ignored: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)

    def take_up(
        self, new: Collection[Due], found: Survey, project: Project, published: Tables
    ) -> None:
        """Owes each content once, however often its file is touched."""
        content = {due.item: _circumstances(due, new, found, project) for due in new}
        for item in self.taken.keys() - content.keys():
            self.backlog.owed.pop(item, None)
        fresh = [item for item in content if self.taken.get(item) != content[item]]
        self.taken = content
        self.backlog.add(fresh)
        domains = {project.tables[item.table].domain for item in fresh}
        months = {WHOLE, *(item.month for item in fresh)}
        # Such as an optional source that was never landed, which the new months need.
        self.backlog.add(
            due.item
            for due in missing(project, published, fresh)
            if due.item.month in months and project.tables[due.item.table].domain in domains
        )

    def notes(self) -> list[str]:
        owed = self.backlog.owed
        groups = {
            "Failed, and will be tried again": [item for item in owed if owed[item].failed],
            "Not tried again until the files change": self.taken.keys() - owed.keys(),
        }
        failures = [f"{k}: {abridged(describe(v), '; ')}." for k, v in groups.items() if v]
        return [*failures, *self.waiting, *self.ignored]

    def to_cursor(self) -> str:
        # JSON has only text keys, so items go in lists.
        plain = replace(self, taken={}, backlog=Backlog(cuts=self.backlog.cuts))
        stored = (plain, list(self.taken.items()), list(self.backlog.owed.items()))
        return msgspec.json.encode(stored, order="deterministic").decode()

    @staticmethod
    def from_cursor(cursor: str | None) -> "Watch":
        stored = tuple[Watch, list[tuple[Item, str]], list[tuple[Item, Attempts]]]
        try:
            watch, taken, owed = msgspec.json.decode(cursor or "", type=stored)
        except msgspec.DecodeError:
            return Watch()  # Starting afresh is safe: the warehouse knows what it has loaded.
        watch.taken, watch.backlog.owed = dict(taken), dict(owed)
        return watch


def _circumstances(due: Due, new: Collection[Due], found: Survey, project: Project) -> str:
    """Stands for all that can fail a load, so that a change of any of it earns new attempts."""
    table = project.tables[due.item.table]
    together = [
        other.content
        for other in new
        if other.item.month == due.item.month
        and project.tables[other.item.table].step == table.step
    ]
    return digest(together, table.code_version, [] if table.monthly else found.unusable)


@dataclass(frozen=True)
class Delivery:
    """One month, or the whole, of sources that are published together."""

    new: set[Item]
    unchanged: set[Item]
    # Required tables that are neither landed nor published.
    lacking: set[Item]


def deliveries(
    new: Collection[Item], found: Survey, project: Project, published: Tables
) -> Iterator[Delivery]:
    for tables in (step for step in project.steps() if len(step) > 1):
        names = {table.name for table in tables}
        for month in sorted({item.month for item in new if item.table in names}):
            items = {Item(name, month) for name in names}
            lacking = {
                Item(name, month)
                for name in names
                if month not in versions_of(published, name)
                and not project.sources[name].optional
                and not any(arrival.month == month for arrival in found.arrivals.get(name, ()))
            }
            yield Delivery(items & set(new), items - set(new), lacking)
