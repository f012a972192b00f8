"""Keeps runs from publishing again what was rolled back or forgotten."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from data_platform.errors import PlatformError
from data_platform.landing.arrivals import Arrival
from data_platform.tables.table import Run, Staged, Table, versions_of
from data_platform.warehouse.interface import Warehouse
from data_platform.warehouse.records import WHOLE, Tables, Version
from data_platform.warehouse.withheld import Content, Withheld, contents

_WAY_OUT = "To publish it all the same, run with the option rebuild."


@dataclass(frozen=True)
class WithheldFiles:
    """The landed files that one source passes over."""

    table: str
    by_content: Mapping[Content, Withheld]

    @staticmethod
    def of(table: str, warehouse: Warehouse) -> "WithheldFiles":
        own = (one for one in warehouse.history.withheld() if one.content.table == table)
        return WithheldFiles(table, {one.content: one for one in own})

    def among(self, arrival: Arrival, hashes: Mapping[str, str]) -> dict[str, Withheld]:
        """Those of the arrival's files that are withheld, by name."""
        place = {"table": self.table, "partition": arrival.month, "part": arrival.part}
        found = {f.name: Content(kind="file", hash=hashes[f.name], **place) for f in arrival.files}
        return {name: self.by_content[c] for name, c in found.items() if c in self.by_content}

    def admit(
        self,
        arrivals: Sequence[Arrival],
        hashes: Mapping[str, str],
        current: Version | None,
        run: Run,
        optional: bool,
    ) -> list[Arrival]:
        """One partition's arrivals, as if what is withheld had never landed."""
        admitted, reasons = [], []
        for arrival in arrivals:
            landed = current.landed.get(arrival.part) if current else None
            published = landed.hashes if landed else {}
            held = self.among(arrival, hashes)
            if run.rebuild:
                # A rebuild must not bring a bad file back over the correction beside it.
                held = {n: one for n, one in held.items() if one.overtaken and n not in published}
            reasons += [f"{name} was {_what_happened(one)}." for name, one in held.items()]
            rest = [file for file in arrival.files if file.name not in held]
            if all(one.forgotten for one in held.values()):
                admitted += [replace(arrival, files=rest)] if rest else []
            elif any(hashes[file.name] not in published.values() for file in rest):
                raise PlatformError(
                    f"{reasons[-1]} The files beside it cannot be loaded without it. Replace or "
                    f"remove it. {_WAY_OUT}"
                )
        if reasons and not (admitted or current or optional):
            raise PlatformError(f"{' '.join(reasons)} {_WAY_OUT}")
        for reason in reasons:
            run.warn(f"{self.table}: {reason} It is passed over.")
        return admitted


def withheld_problems(
    tables: Sequence[Table], staged: Mapping[str, Staged], run: Run, published: Tables
) -> Iterator[tuple[str, str, str]]:
    """The table, partition and reason, for each staged version that must not be published."""
    withheld = {} if run.rebuild else {one.content: one for one in run.warehouse.history.withheld()}
    if not withheld:
        return
    loading = False
    for table in tables:
        current = versions_of(published, table.name)
        for partition, version in staged[table.name].versions.items():
            made_of = {content for content, _ in contents(table.name, partition, version)}
            if held := [withheld[content] for content in made_of if content in withheld]:
                what = "code" if any(one.content.kind == "code" for one in held) else "version"
                yield (
                    table.name,
                    partition,
                    f"this {what} was {_what_happened(held[0])}. {_WAY_OUT}",
                )
            loading |= partition not in current or _hashes(current[partition]) != _hashes(version)
    if loading and len(tables) > 1:
        yield from _split_delivery(tables, list(withheld.values()), run)


def _split_delivery(
    tables: Sequence[Table], withheld: Sequence[Withheld], run: Run
) -> Iterator[tuple[str, str, str]]:
    """Passing over some files of a delivery would put the new ones beside old ones."""
    names = {table.name for table in tables}
    held = {
        (one.file_name, one.content.hash): one
        for one in withheld
        if one.file_name and one.content.table in names and not (one.forgotten or one.overtaken)
    }
    if not held:
        return
    file_names = {name for name, _ in held}
    files = [file for file in run.landing.list(tables[0].domain).files if file.name in file_names]
    for name, content in run.landing.hashes(files).items():
        if one := held.get((name, content)):
            reason = f"{name} was {_what_happened(one)}, but other files of its delivery are new."
            yield one.content.table, WHOLE, f"{reason} Replace or remove it. {_WAY_OUT}"


def _hashes(version: Version) -> set[str]:
    return {found for landed in version.landed.values() for found in landed.hashes.values()}


def _what_happened(one: Withheld) -> str:
    return f"{'forgotten' if one.forgotten else 'rolled back'} (by {one.by[:8]})"
