"""Snapshots on disk. Every file here is written once; only a branch's head is ever replaced."""

import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec.structs import replace

from data_platform import durable
from data_platform.digest import digest
from data_platform.errors import PlatformError
from data_platform.settings import BRANCH_PATTERN, MAIN
from data_platform.warehouse.changes import table_change
from data_platform.warehouse.records import FORMAT, StoredTable
from data_platform.warehouse.snapshots import EMPTY, Snapshot, SnapshotTables, timestamped_id
from data_platform.warehouse.withheld import Withheld


class _Header(msgspec.Struct):
    format: int


def _incomplete(missing: object) -> PlatformError:
    return PlatformError(
        f"The warehouse lacks {missing}. Restore the whole store folder from a backup."
    )


class Store:
    def __init__(self, home: Path) -> None:
        if {"?", "\\"} & set(str(home)):
            raise PlatformError(
                f"DuckDB cannot write in a folder with ? or \\ in its path, like {home}. "
                "Rename the folder, or choose another DATA_PLATFORM_HOME."
            )
        self.home = home
        self.root = home / "store"
        self._records: dict[str, StoredTable] = {}

    def of_branch(self, folder: str, branch: str) -> Path:
        if not re.fullmatch(BRANCH_PATTERN, branch):
            raise PlatformError(
                f"{branch!r} cannot name a branch. Use up to 63 lower-case letters, digits, - and "
                "_, starting with a letter or digit."
            )
        return self.root / folder / branch

    def head(self, branch: str) -> Snapshot:
        path = self.of_branch("heads", branch)
        has_published = (self.root / "snapshots").exists()
        if path.exists():
            try:
                return self.snapshot(path.read_text().strip())
            except FileNotFoundError as error:
                raise _incomplete(error.filename) from None
        if branch != MAIN:
            raise PlatformError(
                f"There is no branch named {branch} in {self.home}. "
                f"`data-platform branch create {branch}` makes one."
            )
        if has_published:
            raise _incomplete(path)
        return EMPTY

    @staticmethod
    def is_id(text: str) -> bool:
        return bool(re.fullmatch(r"\d{8}T\d{6}-[0-9a-f]{8}", text))

    def has(self, snapshot_id: str) -> bool:
        if snapshot_id == EMPTY.id:
            return True
        return self.is_id(snapshot_id) and Path(self._snapshot_path(snapshot_id)).exists()

    def snapshot(self, snapshot_id: str) -> Snapshot:
        if snapshot_id == EMPTY.id:
            return EMPTY
        content = Path(self._snapshot_path(snapshot_id)).read_bytes()
        found = msgspec.json.decode(content, type=_Header).format
        if found > FORMAT:
            raise PlatformError(
                f"The warehouse in {self.home} has format {found}, and this version of "
                f"data-platform reads up to {FORMAT}. Upgrade data-platform."
            )
        return msgspec.json.decode(content, type=Snapshot)

    def _snapshot_path(self, snapshot_id: str) -> str:
        return f"{self.root}/snapshots/{snapshot_id}.json"

    def history(self, snapshot: Snapshot) -> Iterator[Snapshot]:
        """The snapshot and those before it, as far back as gc has kept them."""
        while snapshot is not EMPTY:
            yield snapshot
            try:
                snapshot = self.snapshot(snapshot.parent)
            except FileNotFoundError:
                return

    def tables(self, snapshot: Snapshot) -> SnapshotTables:
        return SnapshotTables(snapshot, lambda _, record_id: self.record(record_id))

    def record(self, record_id: str) -> StoredTable:
        if record_id not in self._records:
            content = (self.root / "tables" / f"{record_id}.json").read_bytes()
            self._records[record_id] = msgspec.json.decode(content, type=StoredTable)
        return self._records[record_id]

    def withheld(self, snapshot: Snapshot) -> list[Withheld]:
        if not snapshot.withheld:
            return []
        content = (self.root / "tables" / f"{snapshot.withheld}.json").read_bytes()
        return msgspec.json.decode(content, type=list[Withheld])

    def successor(
        self,
        head: Snapshot,
        changed: Mapping[str, StoredTable | None],
        withheld: Sequence[Withheld] | None = None,
        **fields: Any,
    ) -> Snapshot:
        """The head with these tables replaced or dropped. It is not yet published."""
        records, before = dict(head.tables), self.tables(head)
        for name, table in changed.items():
            if table is None:
                records.pop(name, None)
            else:
                records[name] = self._write_record(table)
                self._records[records[name]] = table
        changes = (table_change(name, before.get(name), changed[name]) for name in sorted(changed))
        snapshot = Snapshot(
            format=FORMAT,
            id=timestamped_id(),
            time=datetime.now(UTC),
            run_id=fields.pop("run_id", "") or str(uuid.uuid4()),
            changes=[change for change in changes if change],
            parent=head.id,
            branch=head.branch,
            base=head.base,
            tables=records,
            withheld=head.withheld,
        )
        if withheld is not None and withheld != self.withheld(head):
            fields["withheld"] = self._write_record(withheld)
        return replace(snapshot, **fields)

    def _write_record(self, record: object) -> str:
        content = msgspec.json.encode(record)
        record_id = digest(msgspec.Raw(content))
        durable.write_atomically(self.root / "tables" / f"{record_id}.json", content)
        return record_id

    def advance(self, snapshot: Snapshot) -> None:
        """Makes the snapshot the head of its branch. The caller holds the `heads` lock."""
        if not (main := self.of_branch("heads", MAIN)).exists():
            # From here on, a missing head is damage, and gc must not take it for an empty store.
            self.head(MAIN)
            durable.write_atomically(main, EMPTY.id.encode())
        path = Path(self._snapshot_path(snapshot.id))
        durable.write_atomically(path, msgspec.json.encode(snapshot))
        durable.write_atomically(self.of_branch("heads", snapshot.branch), snapshot.id.encode())

    def lock(self, name: str = "heads") -> IO[bytes]:
        return durable.lock(self.root / "locks" / name)

    def steps_lock(self, branch: str) -> Path:
        """Each step shares this from reading its inputs until it has published."""
        return self.root / "locks" / digest(branch)

    def between_steps(self, branch: str) -> IO[bytes]:
        """Waits until no step is at work on the branch, and keeps new ones waiting."""
        return durable.lock(self.steps_lock(branch))
