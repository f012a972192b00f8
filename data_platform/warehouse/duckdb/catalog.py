"""warehouse.duckdb: a link to a small, disposable DuckDB file of views over one snapshot.

Clients may lock it or write to it, so the platform never depends on what it holds."""

import shutil
from collections.abc import Callable, Collection
from pathlib import Path

import duckdb

from data_platform import durable
from data_platform.digest import digest
from data_platform.settings import MAIN
from data_platform.warehouse.duckdb.statements import (
    identifier,
    literal,
    qualified,
    select_files,
    select_view,
    with_tables,
)
from data_platform.warehouse.duckdb.store import Store
from data_platform.warehouse.records import StoredTable, Tables, visible
from data_platform.warehouse.snapshots import Snapshot, timestamped_id

# DuckDB 1.5 clients read this format. Small blocks keep the file near 100 kB.
_FILE_OPTIONS = "STORAGE_VERSION 'v1.5.0', BLOCK_SIZE 16384"
_LARGEST_CATALOG_BYTES = 64 * 2**20


def create_views(
    connection: duckdb.DuckDBPyConnection, tables: Tables, names: Collection[str], root: Path
) -> None:
    for name, table in visible(tables, names).items():
        if name in names:
            connection.execute(_view_statements(table, tables, root))


def _view_statements(table: StoredTable, tables: Tables, root: Path) -> str:
    view = qualified(table.name)
    if table.view:
        inputs = {name: f"SELECT * FROM {qualified(name)}" for name in table.needs}
        select = with_tables(select_view(table, tables), inputs)
    else:
        select = select_files(table, root)
    return ";".join(
        [
            f"CREATE SCHEMA IF NOT EXISTS {identifier(table.name.split('.')[0])}",
            f"CREATE OR REPLACE VIEW {view} AS {select}",
            f"COMMENT ON VIEW {view} IS {literal(table.description)}",
            *(
                f"COMMENT ON COLUMN {view}.{identifier(column.name)} IS {literal(column.doc)}"
                for column in table.columns
                if column.doc
            ),
        ]
    )


def was_written_to(catalog: Path) -> bool:
    return _wal_of(catalog).exists() or not _is_pristine(catalog, catalog.read_bytes())


def _is_pristine(catalog: Path, content: bytes) -> bool:
    return catalog.parent.name.endswith(digest(content))


def _wal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.wal")


class Catalog:
    """One branch's link. Its target lies in a folder named <snapshot>_<home>_<nonce>_<content>,
    which tells what it shows, whether the home has moved, and whether a client wrote to it."""

    def __init__(self, store: Store, branch: str, warn: Callable[[str], object]) -> None:
        self._store = store
        self._warn = warn
        self._home_id = digest(str(store.home))[:8]
        name = "warehouse.duckdb" if branch == MAIN else f"branches/{branch}.duckdb"
        self.link = store.home / name

    def shows(self, snapshot: Snapshot) -> bool:
        shown = self._shown()
        return (
            shown == snapshot.id
            and not was_written_to(self.link.resolve())
            and not _wal_of(self.link).exists()
        )

    def build(self, snapshot: Snapshot, connection: duckdb.DuckDBPyConnection) -> Path:
        """Writes the snapshot's catalog, starting from an intact one of this branch or main."""
        folder = self._store.root / "catalogs"
        draft = folder / timestamped_id() / self.link.name
        draft.parent.mkdir(parents=True)
        try:
            before = self._copy_linked(draft)
            if snapshot.action == "branch" or not before:
                before = Catalog(self._store, MAIN, self._warn)._copy_linked(draft) or before
            self._update(connection, draft, before, snapshot)
            durable.sync(draft, draft.parent)
            nonce = draft.parent.name[-8:]
            final = folder / f"{snapshot.id}_{self._home_id}_{nonce}_{digest(draft.read_bytes())}"
            draft.parent.rename(final)
        finally:
            shutil.rmtree(draft.parent, ignore_errors=True)
        durable.sync(folder)
        return final / draft.name

    def point_to(self, catalog: Path) -> None:
        self._keep_what_clients_wrote()
        durable.link_atomically(self.link, catalog)

    def unlink(self) -> None:
        self._keep_what_clients_wrote()
        self.link.unlink(missing_ok=True)

    def _keep_what_clients_wrote(self) -> None:
        if self.link.is_symlink() and self.link.exists() and was_written_to(self.link.resolve()):
            self._warn(
                f"A client wrote to {self.link}, which every publish replaces. What it wrote is "
                f"kept in {self.link.resolve()}. Connect read-only to avoid this."
            )
        for stray in (self.link, _wal_of(self.link)):
            if stray.exists() and not stray.is_symlink() and not self._is_our_copy(stray):
                kept = self._store.root / "kept" / timestamped_id() / stray.name
                kept.parent.mkdir(parents=True)
                stray.rename(kept)
                self._warn(f"{stray} was not written by the platform. It is kept as {kept}.")

    def _is_our_copy(self, file: Path) -> bool:
        """A backup tool may have put a catalog in the place of the link to it."""
        small = file == self.link and file.stat().st_size < _LARGEST_CATALOG_BYTES
        return small and any(self._store.root.glob(f"catalogs/*_{digest(file.read_bytes())}"))

    def _shown(self) -> str | None:
        if not (self.link.is_symlink() and self.link.exists()):
            return None
        snapshot_id, *rest = self.link.resolve().parent.name.split("_")
        return snapshot_id if rest[:1] == [self._home_id] else None

    def _copy_linked(self, draft: Path) -> Snapshot | None:
        shown = self._shown()
        if shown is None:
            return None
        content = self.link.read_bytes()
        if not _is_pristine(self.link.resolve(), content):
            return None
        try:
            before = self._store.snapshot(shown)
        except FileNotFoundError:
            return None
        draft.write_bytes(content)
        return before

    def _update(
        self,
        connection: duckdb.DuckDBPyConnection,
        path: Path,
        before: Snapshot | None,
        snapshot: Snapshot,
    ) -> None:
        tables = self._store.tables(snapshot)
        old: Tables = self._store.tables(before) if before else {}
        old_ids = before.tables if before else {}
        changed = {name for name in tables if old_ids.get(name) != snapshot.tables[name]}
        reshaped = {n for n in changed if n in old and old[n].columns != tables[n].columns}
        changed = {n for n in changed if n not in old or _shape(old[n]) != _shape(tables[n])}
        if reshaped:
            changed |= {name for name in tables if reshaped & visible(tables, [name]).keys()}
        dropped = old.keys() - tables.keys()
        if before and not changed and not dropped:
            return
        connection.execute(f"ATTACH {literal(str(path))} AS catalog ({_FILE_OPTIONS})")
        try:
            with connection.cursor() as cursor:
                cursor.execute("USE catalog; BEGIN")
                for name in dropped:
                    cursor.execute(f"DROP VIEW {qualified(name)}")
                create_views(cursor, tables, changed, self._store.root)
                cursor.execute("COMMIT")
        finally:
            connection.execute("DETACH catalog")


def _shape(table: StoredTable) -> object:
    return table.view, table.description, table.columns, table.files
