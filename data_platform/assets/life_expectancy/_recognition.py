"""Tells the four kinds of landed file apart by their columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from data_platform.errors import PlatformError
from data_platform.landing.reader import has_fields, table_stem
from data_platform.tables import Arrival, Field, LandedFile, Layout, Unusable

_TABLE_NAME = re.compile(r"\.(csv|tsv|parquet|xls[xmb]?|ods|numbers)( ?\(\d+\))?(\.gz)?$", re.I)
_LONGEST_HEADER_BYTES = 200


@dataclass(frozen=True)
class Kind:
    name: str
    # A file is of this kind if it has a column of each group. That asks for less than the source
    # needs, so that a file which lost a column still reaches the reader, and is refused there.
    marks: Sequence[Sequence[str]]
    # A file with such a name but without such columns is damaged, not somebody else's.
    usual_name: str

    def find(self, files: Sequence[LandedFile]) -> Iterator[Arrival | Unusable]:
        for file in files:
            kind, problem = _recognise(file)
            if problem and kind in (self, None):
                yield Unusable(file.name, problem)
            elif kind == self:
                yield Arrival([file])

    def fits(self, path: Path, name: str) -> bool:
        fields = [Field(group[0], "STRING", headers=tuple(group)) for group in self.marks]
        return has_fields(path, Layout(fields), name=name)


GDP = Kind(
    "GDP by county",
    [["Real gross domestic product", "Rank in state"]],
    r"lagdp|\bgdp\b",
)
TRACTS = Kind(
    "life expectancy by tract",
    [["Census Tract Number", "Life Expectancy Range"]],
    r"\btracts?\b|5h56-n989",
)
STATES = Kind(
    "life expectancy by state and sex",
    [["State", "Area"], ["LEB", "LE", "Quartile"]],
    r"life.?expectancy|^rows\b|a5a8-jsrq|ncvk-7amm|ss2j-8ajj|it4f-frdc",
)
REGIONS = Kind(
    "census regions",
    [["State"], ["Division"]],
    r"census.*regions|^regions\b",
)
_KINDS = (GDP, TRACTS, STATES, REGIONS)


# Each of the four sources asks about every file. A changed file has another stamp.
@lru_cache(maxsize=256)
def _recognise(file: LandedFile) -> tuple[Kind | None, str]:
    """The file's kind if it can be told, and what is wrong with the file, if anything."""
    words = file.file_name.lower().replace("_", " ")
    named = next((kind for kind in _KINDS if re.search(kind.usual_name, words)), None)
    is_table = bool(_TABLE_NAME.search(file.name))
    if table_stem(file.name) is None:
        problem = f"{file.name} is in no known format. Save it as CSV or .xlsx."
        return (named, problem) if named and is_table else (None, "")
    try:
        with file.opened() as path:
            if kind := next((kind for kind in _KINDS if kind.fits(path, file.name)), None):
                return kind, ""
            if is_table and _ends_in_first_line(path):
                return named, f"{file.name} is empty or cut off. Land the whole file again."
    except PlatformError as error:
        return (named, str(error)) if is_table else (None, "")
    if named and is_table:
        columns = " and ".join(" or ".join(group) for group in named.marks)
        return named, (
            f"{file.name} is named like a file of {named.name}, but has no header with {columns}. "
            "Land it again if it is damaged, or else move it out of the landing folder."
        )
    return None, ""


def _ends_in_first_line(path: Path) -> bool:
    return path.stat().st_size < _LONGEST_HEADER_BYTES and len(path.read_bytes().splitlines()) < 2
