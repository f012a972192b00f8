"""Finds the optional files under geography/. Publishers' names vary, so their content decides."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from data_platform.errors import PlatformError
from data_platform.landing.arrivals import Finder
from data_platform.landing.reader import has_fields, table_stem
from data_platform.tables import Arrival, Field, LandedFile, Layout, Unusable

FOLDERS = {"geography", "geography.zip"}


def geography_files(files: Sequence[LandedFile]) -> Iterator[LandedFile]:
    return (file for file in files if FOLDERS.intersection(file.name.lower().split("/")))


def table_with(*telling_fields: Field) -> Finder:
    """Only some fields tell a file, so that one that lacks another is refused, not overlooked."""

    def find(files: Sequence[LandedFile]) -> Iterator[Arrival | Unusable]:
        for file in geography_files(files):
            try:
                if table_stem(file.file_name) and _has(file, telling_fields):
                    yield Arrival([file])
            except PlatformError as error:
                yield Unusable(file.name, str(error))

    return find


# A file's stamp is part of the key, so a sensor opens each file once.
@lru_cache(maxsize=256)
def _has(file: LandedFile, fields: tuple[Field, ...]) -> bool:
    with file.opened() as path:
        return has_fields(path, Layout(fields), name=file.name)
