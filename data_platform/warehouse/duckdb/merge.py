"""Makes a branch's tables main's, in one snapshot that names the branch's files."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from data_platform.errors import PlatformError
from data_platform.settings import MAIN
from data_platform.warehouse.changes import (
    bear_on,
    changed_partitions,
    definition,
    named,
    shape,
    table_change,
)
from data_platform.warehouse.duckdb import runs
from data_platform.warehouse.duckdb.store import Store
from data_platform.warehouse.records import StoredTable, Tables
from data_platform.warehouse.snapshots import Snapshot
from data_platform.warehouse.withheld import Withheld, after_publishing, contents_of

if TYPE_CHECKING:
    from data_platform.warehouse.duckdb.warehouse import DuckDBWarehouse

Changed = Mapping[str, StoredTable | None]


def merge(warehouse: "DuckDBWarehouse", branch: str) -> tuple[Snapshot | None, bool]:
    """The branch's latest merge, if there is one, and whether it was made just now."""
    store = warehouse.store
    if branch == MAIN:
        raise PlatformError("Name a branch to merge into main.")
    store.head(branch)
    # Finishes a merge that was cut off before clients could see it.
    warehouse.prepare()
    with store.between_steps(MAIN), store.lock():
        _require_repaired(store, branch)
        head, main = store.head(branch), store.head(MAIN)
        base = store.snapshot(head.base)
        changed, conflicts = _merged(store, base, main, head)
        withheld = _withheld(store, base, main, head)
        conflicts += _withheld_conflicts(withheld, store.tables(main), changed)
        if conflicts:
            raise PlatformError(
                f"{branch} cannot be merged, and nothing was changed:\n"
                + "".join(f"  {conflict}\n" for conflict in dict.fromkeys(conflicts))
                + "Create a new branch from main, and run there again."
            )
        if not changed:
            earlier = (s for s in store.history(main) if (s.action, s.note) == ("merge", branch))
            latest = next(earlier, None)
            if latest and latest.time > head.time:  # It was cut off halfway.
                _catch_up(warehouse, head, latest)
            return latest, False
        for name, table in changed.items():
            if table:
                withheld = after_publishing(withheld, store.tables(main).get(name), table)
        merged = store.successor(main, changed, withheld, action="merge", note=branch)
        warehouse.commit(merged)
        _catch_up(warehouse, head, merged)
        return merged, True


def _catch_up(warehouse: "DuckDBWarehouse", head: Snapshot, merged: Snapshot) -> None:
    """The branch goes on from the new main, so that it can be run and merged again."""
    store = warehouse.store
    tables = {name: store.tables(merged).get(name) for name in _differing(head, merged)}
    warehouse.commit(
        store.successor(
            head, tables, store.withheld(merged), action="branch", base=merged.id, note=head.branch
        )
    )


def _require_repaired(store: Store, branch: str) -> None:
    lines = [
        f"  run {run_id}: "
        + ", ".join(f"{name} {' '.join(keys)}".strip() for name, keys in sorted(work.items()))
        for run_id, work in runs.undone(store, branch).items()
    ]
    if lines:
        raise PlatformError(
            f"{branch} cannot be merged, since runs on it failed or have not ended:\n"
            + "\n".join(lines)
            + "\nRun these again on the branch, or roll the run back there."
        )


def _differing(one: Snapshot, other: Snapshot) -> list[str]:
    names = one.tables.keys() | other.tables.keys()
    return sorted(name for name in names if one.tables.get(name) != other.tables.get(name))


def _merged(
    store: Store, base: Snapshot, main: Snapshot, head: Snapshot
) -> tuple[Changed, list[str]]:
    """The tables that change on main, and the reasons why they must not."""
    old, theirs, ours = store.tables(base), store.tables(main), store.tables(head)
    changed, conflicts = {}, []
    for name in _differing(base, head):
        table, conflict = _merged_table(old.get(name), theirs.get(name), ours.get(name))
        if conflict:
            conflicts.append(f"{conflict} has changed on main too.")
        elif table != theirs.get(name):
            changed[name] = table
    result = {name: table for name, table in {**theirs, **changed}.items() if table}
    conflicts += _moved_inputs(changed, theirs, ours, result)
    conflicts += _broken_views(changed, theirs, ours, result)
    return changed, conflicts


def _merged_table(
    old: StoredTable | None, theirs: StoredTable | None, ours: StoredTable | None
) -> tuple[StoredTable | None, str]:
    some = ours or theirs or old
    assert some
    if theirs in (old, ours):
        return ours, ""
    if not table_change(some.name, old, ours):
        return theirs, ""
    if not table_change(some.name, old, theirs):
        return ours, ""
    own = changed_partitions(old, ours)
    both = set(own) & set(changed_partitions(old, theirs)) & set(changed_partitions(theirs, ours))
    if both or not theirs or not ours or shape(theirs) != shape(ours):
        return None, named(some, both)
    kept = {p: version for p, version in theirs.versions.items() if p not in own}
    defined = theirs if definition(ours) == definition(old) else ours
    return replace(defined, versions=kept).with_versions(ours.only(own).versions), ""


def _moved_inputs(changed: Changed, theirs: Tables, ours: Tables, result: Tables) -> Iterator[str]:
    """Each of the branch's versions must find beside it on main what it had on the branch."""
    for name, table in changed.items():
        new = changed_partitions(theirs.get(name), table)
        for partition, version in table.only(new).versions.items() if table else ():
            for other in sorted({*version.inputs, *version.audited_with}):
                seen, found = ours.get(other), result.get(other)
                if not (some := found or seen):
                    continue
                if seen and found and seen.view and seen.view == found.view:
                    continue  # A view's rows are its inputs', which are listed too.
                moved = changed_partitions(seen, found)
                by_month = result[name].monthly and some.monthly
                if bear_on(moved, partition, by_month):
                    how = "built from" if other in version.inputs else "audited with"
                    what = named(some, [partition] if by_month else moved)
                    yield f"{name} was {how} {what}, which has changed on main."


def _broken_views(changed: Changed, theirs: Tables, ours: Tables, result: Tables) -> Iterator[str]:
    """A view that only main has published knows nothing of the branch's columns."""
    for name, view in result.items():
        if view.view and (name not in ours or ours[name].view != view.view):
            for needed in view.needs.keys() & changed.keys():
                if shape(theirs.get(needed)) != shape(changed[needed]):
                    yield f"the view {name} on main reads {needed}, whose columns have changed."


def _withheld(store: Store, base: Snapshot, main: Snapshot, head: Snapshot) -> list[Withheld]:
    """Main's, with what the branch has added, and without what it has rebuilt on purpose."""
    old, ours = ({(w.content, w.by): w for w in store.withheld(s)} for s in (base, head))
    lifted = old.keys() - ours.keys()
    theirs = [one for one in store.withheld(main) if (one.content, one.by) not in lifted]
    on_main = store.tables(main)
    own = store.tables(head)
    # A rollback on the branch may have withheld what main has published since.
    live = {
        content
        for name in {one.content.table for key, one in ours.items() if key not in old}
        for content in contents_of(on_main.get(name))
        - contents_of(store.tables(base).get(name))
        - contents_of(own.get(name))
    }
    return theirs + [w for key, w in ours.items() if key not in old and w.content not in live]


def _withheld_conflicts(
    withheld: Sequence[Withheld], theirs: Tables, changed: Changed
) -> Iterator[str]:
    added = {
        content
        for name, table in changed.items()
        for content in contents_of(table) - contents_of(theirs.get(name))
    }
    for one in withheld:
        if one.content in added:
            what = one.file_name or f"the same {one.content.kind}"
            how = "forgotten" if one.forgotten else "rolled back"
            yield f"{one.content.table} holds {what}, which was {how} on main."
