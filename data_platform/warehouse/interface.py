"""What the rest of the platform asks of a warehouse. All SQL here is GoogleSQL."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from data_platform.columns import Column
from data_platform.errors import PlatformError
from data_platform.warehouse.history import History, RejectedLoad
from data_platform.warehouse.records import WHOLE, DataFile, StoredTable, Tables
from data_platform.warehouse.withheld import Withheld, after_publishing

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Query:
    sql: str
    # Exactly what each table name stands for, as `visible` gives it: published or staged.
    tables: Tables
    # The type and value of each @name.
    parameters: Mapping[str, tuple[str, object]] = field(default_factory=dict)


@dataclass(frozen=True)
class IsKey:
    """No two rows share these columns' values, and none of the values is null."""

    table: str
    columns: tuple[str, ...]


@dataclass(frozen=True)
class Refers:
    """Every value of the column is found in the target's column."""

    table: str
    column: str
    target: str
    target_column: str


@dataclass(frozen=True)
class Change:
    """A table's definition, and the new versions of those partitions that it replaces."""

    table: StoredTable
    # What each replaced partition held when the change was audited; None where nothing.
    replaces: Mapping[str, str | None] = field(default_factory=dict)

    def applied_to(self, current: StoredTable | None) -> StoredTable:
        published = current.versions if current else {}
        for partition, expected in self.replaces.items():
            found = published[partition].id if partition in published else None
            if found != expected:
                raise PlatformError(
                    f"{self.table.name} {partition}".strip()
                    + " was changed by someone else while this run built it. Run it again."
                )
        # A table that gains or loses its partitions starts afresh.
        new = self.table.versions
        kept = {} if new and (WHOLE in new or WHOLE in published) else published
        return self.table.with_versions({**kept, **new})


@dataclass(frozen=True)
class Publication:
    """Audited changes that become visible together."""

    run_id: str
    changes: Sequence[Change] = ()
    dropped: Sequence[str] = ()

    def applied_to(
        self, current: Tables, withheld: Sequence[Withheld]
    ) -> tuple[dict[str, StoredTable], Sequence[Withheld]]:
        """The changed tables as they become, and what is still withheld after that."""
        tables = {}
        for change in self.changes:
            old = current.get(change.table.name)
            new = tables[change.table.name] = change.applied_to(old)
            withheld = after_publishing(withheld, old, new)
        return tables, withheld


@dataclass(frozen=True)
class Rejection:
    """A staged table that failed its audit."""

    run_id: str
    table: StoredTable
    # By check name: what it found, and the query for its failing rows if it has such.
    failures: Mapping[str, tuple[str, Query | None]]

    @property
    def failing_rows(self) -> dict[str, Query]:
        return {check: query for check, (_, query) in self.failures.items() if query}

    def record(self, load_id: str) -> RejectedLoad:
        return RejectedLoad(
            id=load_id,
            time=datetime.now(UTC),
            table=self.table.name,
            partitions=list(self.table.versions),
            run_id=self.run_id,
            failures={check: text for check, (text, _) in self.failures.items()},
            with_rows=list(self.failing_rows),
        )


def wrong_type(table: str, column: Column, found: str) -> PlatformError:
    return PlatformError(
        f"{table}: column {column.name} must be {column.type}, but the query gives {found}. "
        "Cast it in the query, or change the declared type."
    )


class Warehouse(ABC):
    """Methods that stage or read may be called from several threads."""

    history: History

    @abstractmethod
    def published(self) -> Tables:
        """The tables as they are now. What is returned does not change afterwards."""

    @abstractmethod
    def writing(self, names: Iterable[str]) -> AbstractContextManager[object]:
        """Waits until no other run is building these tables, and keeps others waiting."""

    def usage(self) -> dict[str, int]:
        """What the work since `writing` has cost, where the engine bills for it."""
        return {}

    @abstractmethod
    def scratch(self) -> AbstractContextManager[Path]:
        """An empty local folder, removed on leaving."""

    @abstractmethod
    def stage_query(
        self, table: StoredTable, queries: Mapping[str, Query]
    ) -> dict[str, list[DataFile]]:
        """Stores each partition's result unseen, refusing one that breaks the table's contract."""

    @abstractmethod
    def stage_parquet(
        self, table: StoredTable, files: Mapping[str, Sequence[DataFile]]
    ) -> dict[str, list[DataFile]]:
        """Takes over each partition's Parquet files from a scratch folder, unseen."""

    @abstractmethod
    def verify_view(self, view: StoredTable, tables: Tables) -> None:
        """Refuses a view that cannot be read over these tables, or that breaks its contract."""

    @abstractmethod
    def rows(self, query: Query) -> list[dict[str, Any]]:
        """A small result."""

    def proves(self, claim: IsKey | Refers, tables: Tables) -> bool:
        """Whether the engine has a quick proof of the claim. Without one, the check's SQL runs."""
        return False

    @abstractmethod
    def scan(self, name: str, tables: Tables) -> "pl.LazyFrame":
        """The table's rows, with column and filter pushdown."""

    @abstractmethod
    def publish(self, publication: Publication) -> None:
        """Makes the changes visible, whole or not at all."""

    @abstractmethod
    def keep_rejected(self, rejection: Rejection) -> str:
        """Keeps the staged and the failing rows for inspection, and says where."""

    @abstractmethod
    def discard(self, files: Iterable[DataFile]) -> None:
        """Frees staged files that will not be published."""

    @abstractmethod
    def ad_hoc(self, sql: str) -> AbstractContextManager[tuple[list[str], Iterable[Sequence[Any]]]]:
        """Column names and rows of a user's read-only query, in the engine's own dialect."""

    @abstractmethod
    def prepare(self) -> None:
        """Creates or repairs whatever a run and its readers need."""

    def interrupt(self) -> None:  # noqa: B027
        """Makes the queries in progress fail, where the engine can."""

    @abstractmethod
    def close(self) -> None:
        """Lets go of connections and locks."""
