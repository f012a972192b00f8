"""What a domain's sources make of the files in its landing folder."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from data_platform.errors import PlatformError
from data_platform.landing.arrivals import Arrival
from data_platform.landing.files import (
    SYNTHETIC_FOLDER,
    SYNTHETIC_NOTICE,
    LandedFile,
    Listing,
    Unusable,
)
from data_platform.months import last_ended_month
from data_platform.settings import MONTH_PATTERN
from data_platform.tables.project import Project

_NAMES_SHOWN = 10


@dataclass(frozen=True)
class Survey:
    # By source, those that a run can load.
    arrivals: Mapping[str, Sequence[Arrival]]
    unusable: Sequence[Unusable]
    # Files of a month that is no partition.
    out_of_range: Sequence[Unusable]
    unrelated: Sequence[str]
    litter: Sequence[str]

    @property
    def files(self) -> list[LandedFile]:
        found = (arrival for own in self.arrivals.values() for arrival in own)
        return list({file.name: file for arrival in found for file in arrival.files}.values())

    @property
    def log_level(self) -> int:
        """Unrelated files and litter are normal. A file that was meant to load is not."""
        return logging.WARNING if self.unusable or self.out_of_range else logging.INFO

    def ignored(self) -> list[str]:
        """A sentence or two for each kind of file that no run will load."""
        groups = [
            ("Cannot use: {}", " ", [item.reason for item in self.unusable]),
            ("Not loaded: {}", " ", [item.reason for item in self.out_of_range]),
            ("Ignored, as no table reads them: {}.", ", ", self.unrelated),
            ("Ignored as partial downloads or litter: {}.", ", ", self.litter),
        ]
        return [text.format(abridged(names, comma)) for text, comma, names in groups if names]


def survey(project: Project, domain: str, listing: Listing, first_month: str) -> Survey:
    arrivals: dict[str, list[Arrival]] = {}
    unusable = list(listing.unusable)
    out_of_range = []
    claimed = set()
    last_month = last_ended_month()
    for name, source in project.sources.items():
        if project.tables[name].domain != domain:
            continue
        try:
            found, refused = source.arrivals(listing)
        except PlatformError as error:
            found, refused = [], [Unusable(name, str(error))]
        unusable += refused
        arrivals[name] = []
        for arrival in found:
            claimed |= {file.name for file in arrival.files}
            if source.monthly and (why := _no_partition(arrival.month, first_month, last_month)):
                out_of_range.append(Unusable(arrival.name, f"{arrival.name} is of {why}."))
            else:
                arrivals[name].append(arrival)
    claimed |= {item.name for item in unusable} | {f"{SYNTHETIC_FOLDER}/{SYNTHETIC_NOTICE}"}
    unrelated = [file.name for file in listing.files if file.name not in claimed]
    return Survey(arrivals, list(dict.fromkeys(unusable)), out_of_range, unrelated, listing.litter)


def _no_partition(month: str, first: str, last: str) -> str | None:
    if not re.fullmatch(MONTH_PATTERN, month):
        return f"{month!r}, which is not a month like 2024-01"
    if month < first:
        return f"{month}, before DATA_PLATFORM_FIRST_MONTH ({first})"
    return f"{month}, which has not ended yet" if month > last else None


def abridged(names: Iterable[str], separator: str = ", ") -> str:
    listed = list(names)
    more = len(listed) - _NAMES_SHOWN
    return separator.join(listed[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
