"""data.police.uk: its form prepares the last 36 months, and its archives hold the older ones."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urljoin

from data_platform.assets.crime.forces import configured_forces
from data_platform.errors import PlatformError
from data_platform.landing import zips
from data_platform.landing.download import Client, Refused, TryAgain, base_address, shown
from data_platform.landing.partial_files import (
    ZIP,
    Incomplete,
    csv_with,
    move_into_place,
    partial_file,
)
from data_platform.landing.publisher import Download, Outcome, Publisher
from data_platform.landing.remote_zip import open_zip
from data_platform.months import add_months, month_range
from data_platform.settings import MONTH_PATTERN

MONTHS_PER_ARCHIVE = 36
LAST_FULL_ARCHIVE = "2017-04"  # reaches back to the first month
MONTHS_PER_ORDER = 12
MAX_POLLS = 450
FORM_REFUSES_AT_TIMES = (403,)
STREET_FILE = csv_with("Crime type")


def downloads(client: Client, folder: Path, months: Sequence[str]) -> Iterator[Download]:
    site = Site(
        client, base_address("CRIME_URL", "https://data.police.uk"), folder, configured_forces()
    )
    offered = client.retrying(site.open_form)
    oldest, latest = min(offered), max(offered)
    yield lambda: [
        Outcome.skipped_month(month, f"not published yet; the latest month is {latest}")
        for month in months
        if month > latest
    ]
    for order in _orders([month for month in months if oldest <= month <= latest]):
        yield partial(site.from_form, order)
    archived = [month for month in months if month < oldest]
    while archived:
        yield partial(site.from_archive, archived.pop(0), archived)


def _orders(months: Sequence[str]) -> list[list[str]]:
    """Short runs of consecutive months, since the form takes a range."""
    orders: list[list[str]] = []
    for month in months:
        if orders and len(orders[-1]) < MONTHS_PER_ORDER and add_months(orders[-1][-1], 1) == month:
            orders[-1].append(month)
        else:
            orders.append([month])
    return orders


def _final_archive(month: str) -> str:
    """The last archive that holds a month, and so has all of its corrections."""
    return max(add_months(month, MONTHS_PER_ARCHIVE - 1), LAST_FULL_ARCHIVE)


@dataclass(frozen=True)
class Site:
    client: Client
    address: str
    folder: Path
    forces: tuple[str, ...]

    @property
    def form(self) -> str:
        return f"{self.address}/data/"

    def open_form(self) -> list[str]:
        """Takes the form's cookie, and returns the months that it offers."""
        with self.client.request("GET", self.form, retry_on=FORM_REFUSES_AT_TIMES) as page:
            options = re.finditer(rf"""value=["']({MONTH_PATTERN})["']""", page.text)
        if not (months := [option[1] for option in options]):
            raise TryAgain(f"{shown(self.form)} is not the download form: it lists no months.")
        return months

    def from_form(self, months: Sequence[str]) -> Iterator[Outcome]:
        self.client.report(f"Ordering {months[0]} to {months[-1]} for {', '.join(self.forces)}")
        url = self._await_zip(self.client.retrying(partial(self._order, months)))
        with partial_file(self.folder / "order.zip") as prepared:
            self.client.download(url, prepared, ZIP)
            for month in months:
                yield from self._land(prepared, shown(url), month)

    def _order(self, months: Sequence[str]) -> str:
        self.open_form()  # a 403 may mean that the cookie has expired
        cookies = {cookie.name: cookie.value for cookie in self.client.session.cookies}
        fields = {
            "csrfmiddlewaretoken": cookies.get("csrftoken"),
            "date_from": months[0],
            "date_to": months[-1],
            "forces": self.forces,
            "include_crime": "on",
        }
        with self.client.request(
            "POST",
            self.form,
            data=fields,
            headers={"Referer": shown(self.form)},
            retry_on=FORM_REFUSES_AT_TIMES,
        ) as page:
            if order := re.search(r"/data/fetch/([\w-]+)", page.url):
                return order[1]
        raise PlatformError(
            f"{shown(self.form)} did not accept an order of {months[0]} to {months[-1]} for "
            f"{', '.join(self.forces)}. Check the names in DATA_PLATFORM_CRIME_FORCES."
        )

    def _await_zip(self, order: str) -> str:
        url = f"{self.address}/data/progress/{order}/"

        def poll() -> str | None:
            with self.client.request("GET", url, retry_on=FORM_REFUSES_AT_TIMES) as answer:
                match answer.json():
                    case {"status": "ready", "url": str(prepared)}:
                        return urljoin(url, prepared)
                    case {"status": "error" | "failed"}:
                        raise PlatformError(f"{shown(url)} says that the order failed.")
            return None

        for number in range(MAX_POLLS):
            if prepared := self.client.retrying(poll):
                return prepared
            if number % 15 == 0:
                self.client.report("Waiting for the publisher to prepare the files")
            time.sleep(self.client.wait_seconds)
        waited = MAX_POLLS * self.client.wait_seconds
        raise PlatformError(f"{shown(url)} was still not ready after {waited:g} s.")

    def from_archive(self, month: str, waiting: list[str]) -> Iterator[Outcome]:
        """Lands `month`, and takes from `waiting` any others that its archive should supply."""
        with ExitStack() as stack:
            name, archive = self._open_archive(month, stack)
            source = shown(self._archive_url(name))
            self.client.report(f"Reading {source}")
            # An archive that had to come whole is too large to fetch for one month only.
            came_whole = isinstance(archive, Path)
            while True:
                yield from self._land(archive, source, month, replace=_final_archive(month) == name)
                if not waiting or (waiting[0] if came_whole else _final_archive(waiting[0])) > name:
                    return
                month = waiting.pop(0)

    def _open_archive(self, month: str, stack: ExitStack) -> tuple[str, zips.Archive]:
        """The latest archive of `month` that the publisher has."""
        for name in reversed(month_range(month, _final_archive(month))):
            try:
                url = self._archive_url(name)
                return name, stack.enter_context(open_zip(self.client, url, self.folder))
            except Refused as refusal:
                if refusal.status not in (403, 404):
                    raise
        raise PlatformError(f"{shown(self.form)}archive/ gives no archive that holds {month}.")

    def _archive_url(self, name: str) -> str:
        return f"{self.address}/data/archive/{name}.zip"

    def _land(
        self, archive: zips.Archive, source: str, month: str, *, replace: bool = True
    ) -> Iterator[Outcome]:
        members = zips.list_members(archive)
        for force in self.forces:
            file_name = f"{month}-{force}-street.csv"
            name = f"{month}/{file_name}"
            target = self.folder / name
            found = [member for member in members if member.file_name == file_name]
            if not found:
                yield Outcome("skipped", name, month, f"{force} has published nothing for {month}")
            elif len(found) > 1:
                yield Outcome("failed", name, month, f"{source} holds {file_name} more than once.")
            elif target.exists() and not replace:
                yield Outcome("skipped", name, month, f"it may be newer than {source}")
            else:
                try:
                    with partial_file(target) as unpacked:
                        zips.unpack(archive, found[0].name, unpacked)
                        STREET_FILE.require(unpacked, f"its copy in {source}")
                        changed = move_into_place(unpacked, target)
                except (Incomplete, zips.DamagedZip) as error:
                    yield Outcome("failed", name, month, f"{file_name} was not landed: {error}")
                else:
                    yield Outcome.arrived(name, month, changed=changed)


publisher = Publisher(
    domain="crime",
    downloads=downloads,
    cron="0 6 20 * *",
    timezone="Europe/London",
    first_month="2010-12",
    refetch_months=6,
)
