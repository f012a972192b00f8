"""A table from landed files."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Protocol

import polars as pl
from msgspec.structs import replace

from data_platform.columns import Column
from data_platform.digest import digest
from data_platform.errors import PlatformError
from data_platform.landing.arrivals import Arrival, Finder, files_named
from data_platform.landing.files import SYNTHETIC_FOLDER, LandedFile, Listing, Unusable
from data_platform.landing.reader import Field, Layout, Reading, read_table
from data_platform.parallel import in_threads
from data_platform.tables.auditing.checks import Subject, compile_checks
from data_platform.tables.code_version import engine_version, reach
from data_platform.tables.contract import Checks, validate_columns
from data_platform.tables.declaring.conform import write_conformed
from data_platform.tables.declaring.precedence import Choice, choose, content_of
from data_platform.tables.declaring.steps import record, recording
from data_platform.tables.freshness import parse_freshness
from data_platform.tables.table import Run, Staged, Table, versions_of
from data_platform.tables.withholding import WithheldFiles
from data_platform.warehouse.parquet import parquet_file
from data_platform.warehouse.records import WHOLE, DataFile, Landed, Step, Tables, Version


class Reader(Protocol):
    def __call__(
        self, path: Path, layout: Layout, scratch: Path, *, name: str, month: str | None = None
    ) -> Reading: ...


@dataclass(frozen=True)
class Source:
    name: str
    description: str
    columns: Sequence[Column]
    checks: Checks = field(default_factory=Checks)
    warnings: Checks = field(default_factory=Checks)
    # By default, the file, folder or DuckDB table that has the table's name.
    find: Finder | None = None
    # By default, those of the columns that are Fields.
    layout: Layout | None = None
    read: Reader = read_table
    # From one file's fields to the table's columns, where they differ.
    transform: Callable[[pl.LazyFrame, Arrival, LandedFile], pl.LazyFrame] | None = None
    monthly: bool = False
    # The column that holds each arrival's part.
    part_column: str = ""
    cluster_by: Sequence[str] = ()
    # Publishes an empty table until a file lands.
    optional: bool = False
    delivery: str | None = None
    # Like "2 days": warns once its newest content, or the end of its newest month, is older.
    freshness: str = ""

    reads: Sequence[str] = field(default=(), init=False)

    def resolve(self, upstream: Mapping[str, Table], path: Path) -> Table:
        validate_columns(self.columns, self.monthly)
        code = reach(path)
        subject = Subject(self.name, self.columns, self.monthly)
        return Table(
            name=self.name,
            kind="source",
            description=self.description,
            columns=self.columns,
            checks=compile_checks(subject, self.checks, self.warnings),
            code_version=code.version,
            stage=partial(_stage, self, code.libraries),
            monthly=self.monthly,
            key=self.checks.key or self.checks.unique,
            cluster_by=self.cluster_by,
            delivery=self.delivery,
            part_column=self.part_column,
            freshness=parse_freshness(self.freshness),
        )

    def arrivals(self, listing: Listing) -> tuple[list[Arrival], list[Unusable]]:
        found = list((self.find or files_named(self.name.partition(".")[2]))(listing.files))
        unusable = [item for item in found if isinstance(item, Unusable)]
        return [item for item in found if isinstance(item, Arrival)], listing.unusable + unusable


def _stage(
    source: Source, libraries: frozenset[str], table: Table, run: Run, published: Tables
) -> Staged:
    listing = run.landing.list(table.domain)
    arrivals, unusable = source.arrivals(listing)
    # A zip that cannot be opened may be anybody's, so it stops only tables that must be whole.
    fatal = [item for item in unusable if not (source.optional and item in listing.unusable)]
    if fatal and not table.monthly:
        raise PlatformError(" ".join(item.reason for item in fatal))
    for item in unusable:
        run.warn(f"{table.name}: {item.reason}")
    _require_one_kind(table, arrivals, run, published)

    partitions = run.partitions(table)
    arrivals = [arrival for arrival in arrivals if arrival.month in partitions]
    loader = _Loader(
        source,
        table,
        run,
        hashes=run.landing.hashes([file for arrival in arrivals for file in arrival.files]),
        code=digest(table.code_version, engine_version(libraries)),
    )
    current = versions_of(published, table.name)
    withheld = WithheldFiles.of(table.name, run.warehouse)
    versions: dict[str, Version] = {}
    problems: dict[str, str] = {}
    with run.warehouse.scratch() as folder:

        def load(partition: str) -> None:
            own = [arrival for arrival in arrivals if arrival.month == partition]
            try:
                own = withheld.admit(
                    own, loader.hashes, current.get(partition), run, source.optional
                )
                if not own and partition not in current and not source.optional:
                    raise PlatformError(f"no file for it has landed in {listing.folder}.")
                if version := loader.version(own, current.get(partition), folder):
                    versions[partition] = version
            except PlatformError as error:
                problems[partition] = str(error)

        in_threads(load, partitions)
        kept = {file.location for p in versions if p in current for file in current[p].files}
        read = {p: [f for f in v.files if f.location not in kept] for p, v in versions.items()}
        staged = run.warehouse.stage_parquet(table.stored(), read) if read else {}
    for partition, version in versions.items():
        carried = [file for file in version.files if file.location in kept]
        versions[partition] = replace(version, files=carried + staged[partition])
    return Staged(versions, problems)


def _require_one_kind(table: Table, arrivals: Sequence[Arrival], run: Run, tables: Tables) -> None:
    kinds = {file.synthetic for arrival in arrivals for file in arrival.files}
    for other in run.project.values():
        if other.kind == "source" and other.domain == table.domain:
            kinds |= {v.synthetic for v in versions_of(tables, other.name).values() if not v.absent}
    if len(kinds) > 1:
        raise PlatformError(
            f"{table.domain} would mix real data with the sample in {SYNTHETIC_FOLDER}/. Run "
            f"`data-platform sample {table.domain} --remove`, or use another DATA_PLATFORM_HOME."
        )


@dataclass(frozen=True)
class _Loader:
    source: Source
    table: Table
    run: Run
    hashes: Mapping[str, str]
    code: str

    def version(
        self, arrivals: Sequence[Arrival], current: Version | None, scratch: Path
    ) -> Version | None:
        """The partition's next version, with new files in scratch. None if nothing changed."""
        by_part = defaultdict(list)
        for arrival in arrivals:
            by_part[arrival.part].append(arrival)
        landed = dict(current.landed) if current else {}
        files = list(current.files) if current else []
        for part, candidates in by_part.items():
            choice = choose(candidates, self.hashes, landed.get(part))
            for older in choice.passed_over:
                self.run.warn(
                    f"{self.table.name}: passed over {older.name}; newer content is known."
                )
            fingerprint = digest(self.code, choice.content)
            unchanged = part in landed and landed[part].fingerprint == fingerprint
            if choice.winner and (self.run.rebuild or not unchanged):
                loaded, read = self._load(choice.winner, choice, fingerprint, scratch)
                same = part in landed and content_of(landed[part].hashes) == choice.content
                arrived = landed[part].arrived if same else None
                landed[part] = replace(loaded, arrived=arrived or datetime.now(UTC))
                files = [file for file in files if file.part != part] + read
        landed = dict(sorted(landed.items()))
        fingerprint = digest(self.code, {part: one.fingerprint for part, one in landed.items()})
        if current and current.fingerprint == fingerprint and not self.run.rebuild:
            return None
        return Version(
            run_id=self.run.id,
            fingerprint=fingerprint,
            code_version=self.table.code_version,
            files=files,
            landed=landed,
            steps=[step for one in landed.values() for step in one.steps],
            synthetic=any(one.synthetic for one in landed.values()),
            absent=not landed,
        )

    def _load(
        self, arrival: Arrival, choice: Choice, fingerprint: str, scratch: Path
    ) -> tuple[Landed, list[DataFile]]:
        with recording() as steps:
            read = [self._read(arrival, file, Path(mkdtemp(dir=scratch))) for file in arrival.files]
            for older in choice.passed_over:
                record(Step(text=f"passed over {older.name} for the later {arrival.name}"))
        if not any(rows for _, rows in read):
            raise PlatformError(f"{arrival.name} holds no rows.")
        landed = Landed(
            hashes={file.name: self.hashes[file.name] for file in arrival.files},
            fingerprint=fingerprint,
            superseded=list(choice.superseded),
            form=arrival.form,
            synthetic=arrival.files[0].synthetic,
            steps=steps,
        )
        return landed, [replace(file, part=arrival.part) for file, _ in read]

    def _read(self, arrival: Arrival, file: LandedFile, scratch: Path) -> tuple[DataFile, int]:
        source, columns = self.source, self.table.columns
        fields = [column for column in columns if isinstance(column, Field)]
        layout = source.layout or Layout(fields, table=source.name.partition(".")[2])
        with file.opened() as path:
            reading = source.read(
                path, layout, scratch, name=file.name, month=arrival.month or None
            )
        rows = reading.frame.select(pl.len()).collect().item()
        record(Step(text=f"read {rows:,} rows from {file.name}", values={"rows_in": rows}))
        for reason, count in reading.skipped.items():
            record(Step(text=f"skipped {count:,} {reason}", values={"lines": count}))
        if reading.extra_columns:
            ignored = f"ignored the extra column {', '.join(reading.extra_columns)} of {file.name}"
            record(Step(text=ignored))
            self.run.warn(f"{source.name}: {ignored}.")
        if reading.parquet and not source.transform and arrival.month == WHOLE:
            return parquet_file(reading.parquet, columns, reading.stored_as), rows
        try:
            frame = reading.frame
            if source.transform:
                frame = source.transform(frame, arrival, file)
            return write_conformed(frame, columns, arrival.month, scratch / "conformed"), rows
        except PlatformError as error:
            raise PlatformError(f"{file.name}: {error}") from None
