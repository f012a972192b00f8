"""Works out what a rollback puts back, and which later runs are in its way, on any warehouse."""

from collections.abc import Collection, Iterator, Sequence
from typing import Protocol

from msgspec.structs import replace

from data_platform.errors import PlatformError
from data_platform.warehouse.changes import (
    bear_on,
    changed_partitions,
    definition,
    ids,
    shape,
    versions,
)
from data_platform.warehouse.records import WHOLE, StoredTable, Tables
from data_platform.warehouse.snapshots import Snapshot
from data_platform.warehouse.withheld import Withheld, contents_of, withdrawn

State = dict[str, StoredTable | None]
_NAMED_RUNS = 10


class Past(Protocol):
    def has(self, snapshot_id: str) -> bool: ...

    def snapshot(self, snapshot_id: str) -> Snapshot: ...

    def tables(self, snapshot: Snapshot) -> Tables: ...

    def withheld(self, snapshot: Snapshot) -> list[Withheld]: ...


def plan(store: Past, history: Sequence[Snapshot], run_id: str) -> tuple[State, set[str]]:
    """The tables to put back, and the runs that this undoes."""
    undoing = {run_id}
    while True:
        restored, later = _Plan(store, history, undoing).make()
        if not later:
            return restored, undoing
        undoing |= later


def earlier_rollback(history: Sequence[Snapshot], run_id: str) -> Snapshot:
    """The rollback that has left nothing of this run to undo."""
    own = [index for index, snapshot in enumerate(history) if snapshot.run_id == run_id]
    earlier = (s for s in history[: min(own, default=0)] if run_id in s.undoes)
    if done := next(earlier, None):
        return done
    raise PlatformError(f"Nothing that {run_id} published is left to roll back.")


def note(run_id: str, undoing: set[str]) -> str:
    return ", ".join(one[:8] for one in [run_id, *sorted(undoing - {run_id})][:_NAMED_RUNS])


def full_id(known: Collection[str], start: str, where: str) -> str:
    found = [one for one in known if one == start or (len(start) >= 8 and one.startswith(start))]
    if len(found) > 1:
        raise PlatformError(f"Several runs start with {start}. Give the whole id.")
    if not found:
        raise PlatformError(
            f"No run {start!r} has published on {where}, as far back as history is kept. "
            "`data-platform log` lists those that have, merges among them. Give an id, or its "
            "first eight characters."
        )
    return found[0]


def too_old(run_id: str) -> PlatformError:
    return PlatformError(f"What {run_id} replaced is past its retention, and gc has freed it.")


class _Plan:
    """Undoes some runs' snapshots, the latest first, and finds the later runs in the way."""

    def __init__(self, store: Past, history: Sequence[Snapshot], undoing: Collection[str]) -> None:
        self._store = store
        self._history = history
        self._undoing = undoing
        self._now = store.tables(history[0])
        self._state: State = {}
        # The runs that stay and have written each table and partition since the point reached.
        self._writers: dict[str, dict[str, set[str]]] = {}
        self._in_the_way: set[str] = set()

    def make(self) -> tuple[State, set[str]]:
        own = [i for i, snapshot in enumerate(self._history) if snapshot.run_id in self._undoing]
        last_writer: dict[tuple[str, str], str] = {}
        for snapshot in self._history[: max(own, default=-1) + 1]:
            for change in snapshot.changes:
                if snapshot.run_id in self._undoing:
                    self._undo(snapshot, change.table, change.partitions)
                    continue
                for partition in change.partitions or [WHOLE]:
                    writers = self._writers.setdefault(change.table, {})
                    writers.setdefault(partition, set()).add(snapshot.run_id)
                    last_writer.setdefault((change.table, partition), snapshot.run_id)
        restored = {n: table for n, table in self._state.items() if table != self._now.get(n)}
        if not self._in_the_way:
            for name, partition in self._dependants(restored):
                self._in_the_way |= {last_writer.get((name, partition), "")} - {""}
        return restored, self._in_the_way

    def _table(self, name: str) -> StoredTable | None:
        return self._state[name] if name in self._state else self._now.get(name)

    def _undo(self, snapshot: Snapshot, name: str, partitions: Sequence[str]) -> None:
        if not self._store.has(snapshot.parent):
            raise too_old(snapshot.run_id)
        before = self._store.tables(self._store.snapshot(snapshot.parent)).get(name)
        after = self._store.tables(snapshot).get(name)
        current = self._table(name)
        writers = self._writers.get(name, {})
        held, replaced, written = ids(current), ids(before), ids(after)
        for partition in partitions:
            if held.get(partition) not in (written.get(partition), replaced.get(partition)):
                self._in_the_way |= writers.get(partition, set())
        others = {p: v for p, v in versions(current).items() if p not in partitions}
        newer = others.keys() & changed_partitions(after, current)
        if before and newer and shape(before) != shape(current):
            # Rows of two shapes cannot share a table.
            self._in_the_way |= {run for partition in newer for run in writers.get(partition, ())}
        elif before and current and shape(current) not in (shape(before), shape(after)):
            self._in_the_way |= {run for written_by in writers.values() for run in written_by}
        defined = before if definition(current) == definition(after) or not current else current
        if not before:
            defined = current if others else None
        put_back = before.only(partitions).versions if before else {}
        self._state[name] = defined and replace(defined, versions=others).with_versions(put_back)

    def _dependants(self, restored: State) -> Iterator[tuple[str, str]]:
        """The versions that stay, but were built from or audited with ones that go."""
        going = {name: changed_partitions(self._now.get(name), restored[name]) for name in restored}
        for name in self._writers:
            table = self._table(name)
            for partition, version in table.versions.items() if table else ():
                assert table
                for other in going.keys() & {*version.inputs, *version.audited_with, *table.needs}:
                    old, new = self._now.get(other), restored[other]
                    if old and new and old.view and old.view == new.view:
                        continue  # A view's rows are its inputs', which are listed too.
                    read = version.inputs.get(other)
                    if read is None or not old or old.view:
                        by_month = table.monthly and bool(old and old.monthly)
                        depends = bear_on(going[other], partition, by_month)
                    else:
                        gone = old.only(going[other]).versions.values()
                        depends = any(one.id in read.values() for one in gone)
                    if depends or (other in table.needs and shape(old) != shape(new)):
                        yield name, partition


def withheld_after(
    store: Past, history: Sequence[Snapshot], undoing: Collection[str], restored: State, by: str
) -> list[Withheld]:
    now = store.tables(history[0])
    found = {one.content: one for one in store.withheld(history[0]) if one.by not in undoing}
    for snapshot in (s for s in history if s.run_id in undoing):
        parent = store.snapshot(snapshot.parent)
        if snapshot.withheld != parent.withheld:
            lifted = set(store.withheld(parent)) - set(store.withheld(snapshot))
            found |= {one.content: one for one in lifted if one.by not in undoing}
        # Undoing a rollback or a forget says nothing against the data that it had put in place.
        for change in snapshot.changes if snapshot.action in ("run", "merge") else ():
            if written := store.tables(snapshot).get(change.table):
                known = contents_of(store.tables(parent).get(change.table))
                staying = restored.get(change.table, now.get(change.table))
                for one in withdrawn(written.only(change.partitions), staying, by):
                    if one.content not in known:
                        found.setdefault(one.content, one)
    published = {content for table in restored.values() for content in contents_of(table)}
    return [one for content, one in found.items() if content not in published]


def built_on(history: Sequence[Snapshot], run_id: str, undoing: set[str]) -> PlatformError:
    later = undoing - {run_id}
    tables: dict[str, set[str]] = {}
    for snapshot in reversed(history):
        if snapshot.run_id in later:
            label = f"{snapshot.action} {snapshot.run_id}"
            tables.setdefault(label, set()).update(change.table for change in snapshot.changes)
    lines = [f"  {label}: {', '.join(sorted(names))}" for label, names in tables.items()]
    if len(lines) > _NAMED_RUNS:
        lines[_NAMED_RUNS:] = [f"  and {len(lines) - _NAMED_RUNS:,} more"]
    return PlatformError(
        "\n".join(
            [
                f"Later runs replaced or built on what {run_id} published, so nothing was changed:",
                *lines,
                "Add --with-later to roll them back too.",
            ]
        )
    )
