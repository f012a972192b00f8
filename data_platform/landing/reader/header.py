"""Finds a file's header and matches its names to the declared fields."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from data_platform.errors import PlatformError
from data_platform.landing.reader.layout import Field, Layout, Row
from data_platform.landing.reader.limits import HEADER_ROWS, MAX_COLUMNS, require_few_columns


@dataclass(frozen=True)
class Header:
    # Up to the last column that has a name.
    names: Sequence[str]
    # Where each field stands. An absent optional field is left out.
    positions: dict[Field, int]
    # Its number of cells, with the empty ones at the end.
    width: int

    @property
    def extra_columns(self) -> list[str]:
        used = set(self.positions.values())
        return [name or f"column {at + 1}" for at, name in enumerate(self.names) if at not in used]


def find_header(rows: Iterable[Row], layout: Layout) -> Row:
    """The first row that names every required field, or else the one that comes nearest."""
    nearest, best = Row(0, []), (-1, False)
    for row in islice(rows, HEADER_ROWS):
        found = count_fields(row.cells, layout)
        if found and not missing_fields(row.cells, layout):
            return row
        if row.filled and (score := (found, row.filled > 1)) > best:
            nearest, best = row, score
    return nearest


def match_header(cells: Sequence[str], layout: Layout, where: str) -> Header:
    require_few_columns(len(cells), where)
    names = [cell.strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    if not names:
        raise PlatformError(f"{where} is empty. Land the whole file again.")
    if missing := missing_fields(names, layout):
        wanted = ", ".join(_described(field) for field in missing)
        raise PlatformError(
            f"{where}: missing column {wanted}. The file has {', '.join(names)[:500]}. "
            "Add or rename the column and land the file again."
        )
    positions = {}
    for field, found in zip(layout.fields, _candidates(names, layout), strict=True):
        if len(found) > 1:
            raise PlatformError(
                f"{where}: columns {found[0] + 1} ({names[found[0]]}) and {found[1] + 1} "
                f"({names[found[1]]}) could both be {field.name}. Remove one of them."
            )
        if found:
            positions[field] = found[0]
    return Header(names, positions, len(cells))


def count_fields(names: Sequence[str], layout: Layout) -> int:
    return sum(map(bool, _candidates(names, layout)))


def missing_fields(names: Sequence[str], layout: Layout) -> list[Field]:
    found = zip(layout.fields, _candidates(names, layout), strict=True)
    return [field for field, positions in found if not positions and not field.optional]


def name_key(name: str) -> str:
    """A name without its letter case, spacing and word separators."""
    return re.sub(r"[\s_.\-\ufeff\u200b]+", "", name.casefold())


def _candidates(names: Sequence[str], layout: Layout) -> list[list[int]]:
    keys = [name_key(name) for name in names[:MAX_COLUMNS]]
    accepted = [{name_key(name) for name in (f.name, *f.headers)} for f in layout.fields]
    return [[at for at, key in enumerate(keys) if key in spellings] for spellings in accepted]


def _described(field: Field) -> str:
    return f"{field.name} ({' or '.join(field.headers)})" if field.headers else field.name
