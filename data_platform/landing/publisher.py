"""What a domain says about where its files come from, and what a fetch gives back."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from data_platform.errors import PlatformError
from data_platform.landing.download import Client, Report, connect
from data_platform.landing.files import SYNTHETIC_FOLDER
from data_platform.landing.partial_files import remove_abandoned
from data_platform.months import last_ended_month
from data_platform.settings import MONTH_PATTERN

# One bad file does not hold back the rest, but a publisher that is down is not asked for each.
MAX_FAILURES_IN_A_ROW = 3


@dataclass(frozen=True)
class Outcome:
    """What became of a file, named by its path in the domain's folder, or of a whole month."""

    status: Literal["landed", "unchanged", "skipped", "failed"]
    name: str
    month: str | None = None
    reason: str = ""

    @staticmethod
    def arrived(name: str, month: str | None = None, *, changed: bool) -> "Outcome":
        return Outcome("landed" if changed else "unchanged", name, month)

    @staticmethod
    def skipped_month(month: str, reason: str) -> "Outcome":
        return Outcome("skipped", month, month, reason)

    def __str__(self) -> str:
        return f"{self.status.capitalize()} {self.name}{self.reason and f': {self.reason}'}"


@dataclass(frozen=True)
class Fetched:
    landed: tuple[Outcome, ...]
    unchanged: tuple[Outcome, ...]
    skipped: tuple[Outcome, ...]

    @staticmethod
    def of(outcomes: Sequence[Outcome]) -> "Fetched":
        def those(status: str) -> tuple[Outcome, ...]:
            return tuple(outcome for outcome in outcomes if outcome.status == status)

        return Fetched(those("landed"), those("unchanged"), those("skipped"))

    def __str__(self) -> str:
        return (
            f"{len(self.landed)} landed, {len(self.unchanged)} unchanged, "
            f"{len(self.skipped)} skipped"
        )


class FetchFailed(PlatformError):
    """Some downloads failed. `fetched` holds the others."""

    def __init__(self, message: str, fetched: Fetched) -> None:
        super().__init__(message)
        self.fetched = fetched


# One download, which fails or succeeds by itself.
Download = Callable[[], Iterable[Outcome]]


@dataclass(frozen=True)
class Publisher:
    domain: str
    downloads: Callable[[Client, Path, Sequence[str]], Iterable[Download]]
    cron: str
    timezone: str
    first_month: str | None = None
    refetch_months: int = 0  # how many of the latest published months may still be corrected

    @property
    def monthly(self) -> bool:
        return self.first_month is not None

    def last_ended_month(self) -> str:
        return last_ended_month(self.timezone)

    def fetch(self, folder: Path, months: Sequence[str], report: Report) -> Fetched:
        """Downloads into the domain's local `folder`, telling `report` of each step."""
        if (folder / SYNTHETIC_FOLDER).exists():
            raise PlatformError(
                f"{folder / SYNTHETIC_FOLDER} holds a sample, which must not mix with real "
                f"data. Run `data-platform sample {self.domain} --remove` first."
            )
        remove_abandoned(folder)
        outcomes: list[Outcome] = []
        failures: list[str] = []
        in_a_row = 0
        with connect(report) as client:
            for download in self._downloads(client, folder, sorted(set(months))):
                if in_a_row == MAX_FAILURES_IN_A_ROW:
                    failures.append(f"After {in_a_row} failures in a row, the rest was not tried.")
                    break
                try:
                    for outcome in download():
                        outcomes.append(outcome)
                        report(str(outcome))
                    in_a_row = 0
                except (PlatformError, OSError) as error:
                    failures.append(str(error))
                    in_a_row += 1
        failures[:0] = [outcome.reason for outcome in outcomes if outcome.status == "failed"]
        fetched = Fetched.of(outcomes)
        if failures:
            heading = f"Fetching {self.domain} failed ({fetched}):"
            advice = "Files that failed are as they were. Fetch again to get them."
            raise FetchFailed("\n".join([heading, *failures, advice]), fetched)
        return fetched

    def _downloads(self, client: Client, folder: Path, months: list[str]) -> Iterator[Download]:
        if self.first_month is None:
            yield from self.downloads(client, folder, [])
            return
        first, last = self.first_month, self.last_ended_month()
        for month in months:
            if not re.fullmatch(MONTH_PATTERN, month):
                raise PlatformError(f"{month!r} is not a month. Write it like 2024-01.")
        yield lambda: [
            Outcome.skipped_month(
                month, f"the data starts in {first}" if month < first else "not published yet"
            )
            for month in months
            if not first <= month <= last
        ]
        if possible := [month for month in months if first <= month <= last]:
            yield from self.downloads(client, folder, possible)
