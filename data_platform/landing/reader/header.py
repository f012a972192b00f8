"""Matches a file's column names to the declared fields."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from data_platform.errors import PlatformError
from data_platform.landing.reader.layout import Field, Layout


@dataclass(frozen=True)
class Header:
    names: Sequence[str]
    # Where each field stands, by its own name. An absent optional field is left out.
    positions: dict[str, int]

    @property
    def extra_columns(self) -> list[str]:
        used = set(self.positions.values())
        return [name for at, name in enumerate(self.names) if at not in used and name.strip()]


def match_header(names: Sequence[str], layout: Layout, where: str) -> Header:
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
            positions[field.name] = found[0]
    return Header(names, positions)


def missing_fields(names: Sequence[str], layout: Layout) -> list[Field]:
    found = zip(layout.fields, _candidates(names, layout), strict=True)
    return [field for field, positions in found if not positions and not field.optional]


def name_key(name: str) -> str:
    """A name without its letter case, spacing and word separators."""
    return re.sub(r"[\s_.\-\ufeff\u200b]+", "", name.casefold())


def _candidates(names: Sequence[str], layout: Layout) -> list[list[int]]:
    keys = [name_key(name) for name in names]
    accepted = [{name_key(name) for name in (f.name, *f.headers)} for f in layout.fields]
    return [[at for at, key in enumerate(keys) if key in spellings] for spellings in accepted]


def _described(field: Field) -> str:
    return f"{field.name} ({' or '.join(field.headers)})" if field.headers else field.name
