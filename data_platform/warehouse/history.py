"""What `log`, `rejected`, `export` and `rollback` ask of a warehouse."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal

from data_platform.warehouse.records import Record, Tables
from data_platform.warehouse.withheld import Withheld

Action = Literal["run", "branch", "merge", "rollback", "forget"]


class TableChange(Record, frozen=True, kw_only=True):
    table: str
    # Those that were replaced, added or removed.
    partitions: list[str] = []
    # Of the whole table. None where it did not exist.
    rows_before: int | None = None
    rows: int | None = None
    accepted_change: str = ""


class Entry(Record, frozen=True, kw_only=True):
    """One step in the warehouse's history."""

    id: str
    time: datetime
    action: Action = "run"
    # What `rollback` takes. A merge, a rollback and a forget have one too.
    run_id: str = ""
    note: str = ""
    changes: list[TableChange] = []


class RejectedLoad(Record, frozen=True, kw_only=True):
    """A load that failed its audit."""

    id: str
    time: datetime
    table: str
    partitions: list[str]
    run_id: str
    # What each failed check found.
    failures: dict[str, str]
    # The checks that have failing rows, as a count or a variance has not.
    with_rows: list[str]


class History(ABC):
    """Rows come as a DuckDB SELECT, over files that may first be fetched into `scratch`."""

    @abstractmethod
    def entries(self) -> Iterator[Entry]:
        """The latest first."""

    @abstractmethod
    def tables_at(self, entry: Entry) -> Tables:
        """What was published once this entry had taken effect."""

    @abstractmethod
    def rejected_loads(self) -> Iterator[RejectedLoad]:
        """The latest first."""

    @abstractmethod
    def rejected_rows(self, load: RejectedLoad, check: str | None, scratch: Path) -> str:
        """The rows that failed this check, or else all that were staged."""

    @abstractmethod
    def table_rows(self, name: str, tables: Tables, scratch: Path) -> str:
        """The rows of one of these published tables or views."""

    @abstractmethod
    def rollback(self, run_id: str, with_later: bool) -> tuple[Entry, bool]:
        """Puts back what the run replaced. Gives the rollback's entry, and False in place of
        True where that is an earlier rollback's and nothing was left to do."""

    @abstractmethod
    def withheld(self) -> Sequence[Withheld]:
        """What runs must not publish without `rebuild`."""
