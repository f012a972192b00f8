"""Stages a run's next SQL models while Dagster, on one core, records the step before.

A step takes only what has the fingerprint that it works out itself, and audits and publishes that
as usual. So work done ahead can be wasted, but it cannot change a result."""

from collections import ChainMap
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace

from data_platform.errors import PlatformError
from data_platform.tables.table import Run, Table
from data_platform.warehouse.interface import Change, Warehouse
from data_platform.warehouse.records import StoredTable, Tables, Version


class Ahead:
    def __init__(self, warehouse: Warehouse, enabled: bool) -> None:
        self._warehouse = warehouse
        self._enabled = enabled
        self._is_closed = False
        self._worker = ThreadPoolExecutor(1)
        # The tables that are built or queued, and what they will be once they are published.
        self._expected: set[str] = set()
        self._coming: dict[str, StoredTable] = {}
        self._begun: set[str] = set()
        self._untaken: dict[str, Future[Mapping[str, Version]]] = {}
        self._wasted: list[Version] = []

    def continue_from(self, built: Mapping[str, StoredTable], run: Run) -> None:
        """Queues every model that now waits for nothing but other queued ones."""
        if not self._enabled:
            return
        self._expected |= built.keys()
        self._coming |= built
        quiet = replace(run, parameters={}, warn=lambda _: None, staged_ahead=lambda *_: {})
        waiting = set(run.selected) - self._expected
        for table in run.project.values():
            if table.kind != "sql" or table.name not in waiting or table.name in self._begun:
                continue
            # Parameters come with the table's own step, and months with a monthly one.
            is_known = not (table.parameters or table.volatile) and quiet.partitions(table)
            if is_known and waiting.isdisjoint(table.needs):
                self._untaken[table.name] = self._worker.submit(self._stage, table, quiet)
                self._expected.add(table.name)
                waiting.remove(table.name)

    def take(self, table: Table, fingerprints: Mapping[str, str]) -> Mapping[str, Version]:
        """The versions, by partition, if they are exactly what the step would build."""
        self._begun.add(table.name)
        # A view is verified sooner than its turn comes.
        future = None if table.is_view else self._untaken.get(table.name)
        staged = future.result() if future else {}
        if self._is_closed:
            raise PlatformError("The run has ended.")  # After Ctrl-C, the step must not start over.
        self._untaken.pop(table.name, None)
        if {p: version.fingerprint for p, version in staged.items()} == fingerprints:
            return staged
        self._wasted += staged.values()
        return {}

    def _stage(self, table: Table, run: Run) -> Mapping[str, Version]:
        # The table's own step meets the same error, and reports it.
        with suppress(Exception):
            tables: Tables = ChainMap(self._coming, self._warehouse.published())  # type: ignore[arg-type]
            staged = table.stage(table, run, tables)
            if not staged.problems:
                change = Change(table.stored().with_versions(staged.versions))
                self._coming.setdefault(table.name, change.applied_to(tables.get(table.name)))
                return staged.versions
        return {}

    def abandon(self) -> None:
        """After a failed step, no other should wait behind work that was built on its rows."""
        self._enabled = False
        untaken, self._untaken = self._untaken, {}
        futures = [future for future in untaken.values() if not future.cancel()]
        while wait(futures, timeout=0.02).not_done:
            self._warehouse.interrupt()
        self._wasted += (version for future in futures for version in future.result().values())

    def close(self) -> None:
        self._is_closed = True
        self.abandon()
        self._worker.shutdown(wait=False, cancel_futures=True)
        self._warehouse.discard(file for version in self._wasted for file in version.files)
