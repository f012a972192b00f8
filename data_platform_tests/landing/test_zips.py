import random
import struct
import zipfile
import zlib

import pytest

from data_platform.errors import PlatformError
from data_platform.landing import zips

ROWS = b"id,name\n" + b"1,pear\n" * 500
FLAGS, SIZE = 8, 24  # offsets within an index entry


def zip_of(folder, *names, method=zipfile.ZIP_DEFLATED):
    path = folder / "delivery.zip"
    with zipfile.ZipFile(path, "w", method) as archive:
        for name in names:
            archive.writestr(name, ROWS)
    return path


def edit_index(path, offset, layout, value):
    content = bytearray(path.read_bytes())
    struct.pack_into(layout, content, content.index(b"PK\x01\x02") + offset, value)
    path.write_bytes(content)


def test_files_are_listed_with_size_and_crc(tmp_path):
    members = zips.list_members(zip_of(tmp_path, "2024/", "2024/a.csv", "2024\\b.csv"))
    assert members[0] == zips.Member("2024/a.csv", len(ROWS), zlib.crc32(ROWS))
    assert [member.file_name for member in members] == ["a.csv", "b.csv"]


def test_a_member_goes_where_the_caller_says_whatever_its_path(tmp_path):
    archive = zip_of(tmp_path, "../a.csv")
    target = tmp_path / "out" / "deep" / "chosen.csv"
    zips.unpack(archive, "../a.csv", target)
    assert target.read_bytes() == ROWS
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {archive, target}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ((SIZE, "<I", 10), "damaged"),
        ((SIZE, "<I", len(ROWS) + 1), "shorter than the index says"),
        ((SIZE, "<I", 2**31), "over the limit of 10,000"),
        ((FLAGS, "<H", 1), "encrypted"),
    ],
)
def test_a_refused_member_leaves_the_target_as_it_was(tmp_path, edit, message):
    archive = zip_of(tmp_path, "a.csv")
    edit_index(archive, *edit)
    target = tmp_path / "a.csv"
    target.write_text("old")
    with pytest.raises(PlatformError, match=message):
        zips.unpack(archive, "a.csv", target, max_bytes=10_000)
    assert target.read_text() == "old"
    assert set(tmp_path.iterdir()) == {archive, target}


def test_a_method_that_cannot_be_bounded_is_refused(tmp_path):
    with pytest.raises(PlatformError, match="not compressed with Deflate"):
        zips.unpack(zip_of(tmp_path, "a", method=zipfile.ZIP_BZIP2), "a", tmp_path / "a")


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_two_members_of_one_name_are_refused(tmp_path):
    with pytest.raises(PlatformError, match=r"2 members named 'a\.csv'"):
        zips.list_members(zip_of(tmp_path, "a.csv", "a.csv"))


@pytest.mark.parametrize(("limit", "value"), [("MAX_MEMBERS", 2), ("MAX_INDEX_BYTES", 100)])
def test_too_many_members_are_refused(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(zips, limit, value)
    with pytest.raises(PlatformError, match="Zip only the files to load"):
        zips.list_members(zip_of(tmp_path, "a", "b", "c"))


def test_damage_anywhere_gives_the_right_bytes_or_a_clear_error(tmp_path):
    archive = zip_of(tmp_path, "a.csv")
    whole, chance, refused = archive.read_bytes(), random.Random(1), 0
    for position in range(len(whole)):
        flipped = bytearray(whole)
        flipped[position] ^= chance.randrange(1, 256)
        for content in (flipped, whole[:position]):
            archive.write_bytes(content)
            try:
                zips.unpack(archive, "a.csv", tmp_path / "out")
            except PlatformError:
                refused += 1
            else:
                assert (tmp_path / "out").read_bytes() == ROWS
    assert refused > len(whole)
