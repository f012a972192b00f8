"""Which landed files stand for what."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from data_platform.landing.files import LandedFile, Unusable
from data_platform.landing.reader import table_stem, tables_in

_DATABASE_SUFFIXES = (".duckdb", ".ddb", ".db")


@dataclass(frozen=True)
class Arrival:
    """The files that together hold a source's table, or one month or part of it."""

    files: Sequence[LandedFile]
    month: str = ""
    # Parts, such as the forces of a month, arrive and are replaced on their own.
    part: str = ""
    # Set where only one form (a format, a folder, a database) may be landed at a time.
    form: str = ""

    @property
    def name(self) -> str:
        others = len(self.files) - 1
        return self.files[0].name + (f" and {others} more" if others else "")


Finder = Callable[[Sequence[LandedFile]], Iterable[Arrival | Unusable]]


def files_named(table: str) -> Finder:
    """Finds a table as one file of its name, as a folder of parts, or inside a DuckDB file."""

    def find(files: Sequence[LandedFile]) -> Iterator[Arrival | Unusable]:
        arrivals = list(_arrivals_of(table, files))
        if len({arrival.form for arrival in arrivals}) > 1:
            names = " and ".join(arrival.name for arrival in arrivals)
            yield Unusable(names, f"{table} is landed in two forms: {names}. Remove one of them.")
        else:
            yield from arrivals
        for file in files:
            if file.name.endswith(".wal") and any(f"{a.name}.wal" == file.name for a in arrivals):
                reason = f"{file.name} holds unsaved changes. Open and close its database first."
                yield Unusable(file.name, reason)

    return find


def _arrivals_of(table: str, files: Sequence[LandedFile]) -> Iterator[Arrival]:
    folders: dict[str, list[LandedFile]] = {}
    for file in files:
        folder, _, name = file.name.rpartition("/")
        parent = folder.rpartition("/")[2].lower()
        if name.lower().endswith(_DATABASE_SUFFIXES):
            with file.opened() as path:
                if table in tables_in(path):
                    yield Arrival([file], form="database")
        elif table_stem(name) is None:
            continue
        elif table in (parent, table_stem(parent)):
            folders.setdefault(folder, []).append(file)
        elif table_stem(name) == table:
            yield Arrival([file], form=name.lower().removesuffix(".gz").rpartition(".")[2])
    for parts in folders.values():
        yield Arrival(parts, form="folder")
