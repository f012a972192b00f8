"""What was rolled back or forgotten, and so is not published again without `rebuild`."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec.structs import replace

from data_platform.warehouse.records import Record, StoredTable, Version


class Content(Record, frozen=True, kw_only=True):
    """A landed file's content, one build of a model, or a table's code."""

    table: str
    kind: Literal["file", "build", "code"]
    hash: str
    partition: str = ""
    part: str = ""


class Withheld(Record, frozen=True, kw_only=True):
    content: Content
    # The id of the rollback or forget.
    by: str
    file_name: str = ""
    forgotten: bool = False
    # Another file has been loaded in its place since.
    overtaken: bool = False


def contents(table: str, partition: str, version: Version) -> Iterator[tuple[Content, str]]:
    """What a version was made of, each with its file name if it has one."""
    if version.absent:
        return
    for part, landed in version.landed.items():
        for name, found in landed.hashes.items():
            yield (
                Content(table=table, kind="file", hash=found, partition=partition, part=part),
                name,
            )
    if version.fingerprint and not version.landed:
        yield Content(table=table, kind="build", hash=version.fingerprint, partition=partition), ""
    if version.code_version:
        yield Content(table=table, kind="code", hash=version.code_version), ""


def contents_of(table: StoredTable | None) -> set[Content]:
    if table is None:
        return set()
    return {c for p, version in table.versions.items() for c, _ in contents(table.name, p, version)}


def withdrawn(old: StoredTable, restored: StoredTable | None, by: str) -> list[Withheld]:
    """What a table no longer holds once a rollback has put `restored` in its place."""
    kept = contents_of(restored)
    found = {
        content: Withheld(content=content, by=by, file_name=name)
        for partition, version in old.versions.items()
        for content, name in contents(old.name, partition, version)
        # Where no other code has ever been published, it is not the code that was rolled back.
        if content not in kept and (content.kind != "code" or restored)
    }
    return list(found.values())


def after_publishing(
    withheld: Sequence[Withheld], old: StoredTable | None, new: StoredTable
) -> list[Withheld]:
    """Whatever is published again on purpose is no longer withheld."""
    if not any(one.content.table == new.name for one in withheld):
        return list(withheld)
    added = contents_of(new) - contents_of(old)
    loaded = {_place(content) for content in added if content.kind == "file"}
    return [
        replace(one, overtaken=True) if _place(one.content) in loaded else one
        for one in withheld
        if one.content not in added
    ]


def _place(content: Content) -> Content:
    return replace(content, hash="")
