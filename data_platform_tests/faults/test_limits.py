"""A file past a stated limit is refused quickly, and in little memory."""

import gzip
import io
import resource
import zipfile

import openpyxl
import polars as pl
import pytest

from data_platform.errors import PlatformError
from data_platform.landing.files import list_folder
from data_platform.landing.reader import Field, Layout, read_table

MIB = 1 << 20
CPU_SECONDS = 10
MEMORY = 2048 * MIB
RESIDENT_GROWTH = 300 * MIB


def zip_of_a_huge_member(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", "a\n1\n")
        archive.filelist[0].file_size = 9 << 30


def zip_that_swells(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(70):
            archive.writestr(f"{number}.csv", "a\n" + "1" * MIB)


def zip_of_many_members(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("t.csv", "a\n1\n")
        archive.filelist *= 100_001


def workbook(path, rows):
    """With these pieces of XML in place of its sheet's rows."""
    openpyxl.Workbook().save(empty := io.BytesIO())
    with zipfile.ZipFile(empty) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            before, found, after = old.read(name).partition(b"<sheetData></sheetData>")
            with new.open(name, "w") as member:
                member.write(before)
                if found:
                    member.writelines([b"<sheetData>", *rows, b"</sheetData>", after])


def one_long_line(path):
    with path.open("wb") as file:
        file.write(b"a\n")
        file.truncate(4096 * MIB)


CELL = b"<c><v>1</v></c>"
PAST_LIMITS = {
    "huge.zip": (zip_of_a_huge_member, "over the limit of 8,589,934,592"),
    "swelling.zip": (zip_that_swells, "100 times"),
    "many.zip": (zip_of_many_members, "over the limit of 100,000"),
    "huge.csv.gz": (lambda p: p.write_bytes(gzip.compress(b"1\n" * MIB) * 400), "100 times"),
    "huge.xlsx": (lambda p: workbook(p, [b" " * MIB] * 70), "100 times"),
    "wide.xlsx": (lambda p: workbook(p, [b"<row>", CELL * 2001, b"</row>"]), "limit is 2,000"),
    "tall.xlsx": (lambda p: workbook(p, [b'<row r="2000000000">', CELL, b"</row>"]), "last row"),
    "line.csv": (one_long_line, "longer than 4 MiB"),
    "wide.csv": (lambda p: p.write_text("a" + ",x" * 1_000_000 + "\n1\n"), "limit is 2,000"),
    "wide.parquet": (
        lambda p: pl.DataFrame({f"a{n or ''}": [1] for n in range(2001)}).write_parquet(p),
        "limit is 2,000",
    ),
}


def load(home):
    """Gives the refusal, and by how much the peak of memory has grown."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    listing = list_folder(home / "landing")
    refusal = " ".join(unusable.reason for unusable in listing.unusable)
    try:
        for file in listing.files:
            with file.opened() as path:
                read_table(path, Layout([Field("a", "INT64")]), home, name=file.name)
    except PlatformError as error:
        refusal = str(error)
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak) * 1024
    return True, (refusal, grown)


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_a_file_past_a_limit_is_refused_within_bounds(empty_site, name):
    write, message = PAST_LIMITS[name]
    (empty_site.home / "landing").mkdir(parents=True)
    write(empty_site.home / "landing" / name)
    caps = [(resource.RLIMIT_CPU, CPU_SECONDS), (resource.RLIMIT_DATA, MEMORY)]
    ended = empty_site.start(load, limits=caps).wait()
    assert ended.ok, ended.output
    refusal, grown = ended.output
    assert name in refusal and message in refusal
    assert grown < RESIDENT_GROWTH
