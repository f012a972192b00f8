"""What a warehouse remembers about its tables. These records are stored, so changes to them
must keep old ones readable: add fields with defaults, or raise the format and migrate."""

import uuid
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace

from data_platform.columns import Column
from data_platform.errors import PlatformError

FORMAT = 1
# The one partition of a table that has no partitions.
WHOLE = ""


class Record(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    pass


class DataFile(Record, frozen=True, kw_only=True):
    """An immutable holder of rows: a Parquet file, or whatever the engine stages into."""

    location: str
    # The columns that it holds, with the types that were declared when it was written.
    types: dict[str, str]
    # A copied file keeps its publisher's column names.
    stored_as: dict[str, str] = {}
    # Equal for files that can be read in one scan.
    physical_schema: str = ""
    # Which of a source's parts (a force, a year) it holds.
    part: str = ""


class Landed(Record, frozen=True, kw_only=True):
    """The landed files that one part of a source was loaded from."""

    hashes: dict[str, str]
    fingerprint: str
    # Contents that were loaded or passed over before, and so do not win again.
    superseded: list[str] = []
    form: str = ""
    synthetic: bool = False
    steps: list["Step"] = []
    # When this content was first loaded. A rebuild of the same content keeps it.
    arrived: datetime | None = None


class Step(Record, frozen=True, kw_only=True):
    """Something that was done to the rows, with what was measured on the way."""

    text: str
    values: dict[str, int | float | str] = {}


class Outcome(Record, frozen=True, kw_only=True):
    passed: bool
    summary: str
    failing_rows: int = 0
    # Stands for the versions of the other tables that the check read.
    against: str = ""


class Version(Record, frozen=True, kw_only=True):
    """One build of a table, or of one of its partitions."""

    id: str = msgspec.field(default_factory=lambda: uuid.uuid4().hex)
    time: datetime = msgspec.field(default_factory=lambda: datetime.now(UTC))
    run_id: str
    fingerprint: str = ""
    code_version: str = ""
    files: list[DataFile] = []
    rows: int = 0
    # For every table that was read, through views too: its version id by partition.
    inputs: dict[str, dict[str, str]] = {}
    # Rows of every table that was read, views aside.
    rows_in: dict[str, int] = {}
    # By source table, the landed files behind the inputs, with their hashes.
    sources: dict[str, dict[str, str]] = {}
    # The other tables that its checks read, or that came in its delivery.
    audited_with: list[str] = []
    landed: dict[str, Landed] = {}
    parameters: dict[str, bool | int | float | str | None] = {}
    steps: list[Step] = []
    metrics: dict[str, int | float] = {}
    # How well a fitted model did.
    scores: dict[str, int | float] = {}
    outcomes: dict[str, Outcome] = {}
    accepted_change: str = ""
    synthetic: bool = False
    # An optional source for which no file has landed yet.
    absent: bool = False

    @property
    def hashes(self) -> dict[str, str]:
        """Of the landed files that it was loaded from, by name."""
        return {name: hashed for one in self.landed.values() for name, hashed in one.hashes.items()}


class StoredTable(Record, frozen=True, kw_only=True):
    name: str
    columns: list[Column]
    description: str = ""
    key: list[str] = []
    monthly: bool = False
    # The column whose value tells a source's parts apart.
    part_column: str = ""
    cluster_by: list[str] = []
    # False for a plain asset, whose frames come back with the types that they were written with.
    has_contract: bool = True
    # A view's GoogleSQL, and the columns that it needs of each table.
    view: str = ""
    needs: dict[str, list[str]] = {}
    # The tables that its code names, and each column's (table, column) origins.
    reads: list[str] = []
    lineage: dict[str, list[tuple[str, str]]] = {}
    versions: dict[str, Version] = {}

    @property
    def files(self) -> list[DataFile]:
        return [file for _, version in sorted(self.versions.items()) for file in version.files]

    @property
    def rows(self) -> int:
        return sum(version.rows for version in self.versions.values())

    def only(self, partitions: Collection[str]) -> "StoredTable":
        kept = {key: self.versions[key] for key in partitions if key in self.versions}
        return replace(self, versions=kept)

    def with_versions(self, versions: Mapping[str, Version]) -> "StoredTable":
        return replace(self, versions=dict(sorted({**self.versions, **versions}.items())))


Tables = Mapping[str, StoredTable]


def visible(
    tables: Tables, names: Iterable[str], months: Collection[str] | None = None
) -> dict[str, StoredTable]:
    """What a query of these tables reads, inputs before their views, cut down to some months."""
    found: dict[str, StoredTable] = {}

    def add(name: str) -> None:
        if name in found:
            return
        if name not in tables:
            raise PlatformError(f"{name} is not published yet. Materialize it first.")
        table = tables[name]
        for needed in table.needs:
            add(needed)
        found[name] = table.only(months) if table.monthly and months is not None else table

    for name in names:
        add(name)
    return found
