"""Brings the dashboard's folder up to date with what is published."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

import msgspec

from data_platform import durable
from data_platform.digest import digest
from data_platform.errors import PlatformError
from data_platform.reports import quality
from data_platform.reports.html import Frame, render
from data_platform.reports.location import report_folder
from data_platform.reports.page import Headline, Page, Reader, moment
from data_platform.reports.pages import domain_pages
from data_platform.settings import MAIN, Settings
from data_platform.tables.project import domain_modules, load_project
from data_platform.tables.table import Table, version_ids
from data_platform.warehouse.interface import Warehouse
from data_platform.warehouse.records import StoredTable, Tables, visible


@dataclass(frozen=True)
class Teaser:
    """What the overview shows of a page. It is kept beside the page, so both can be reused."""

    name: str
    title: str
    summary: str
    covers: str
    headlines: Sequence[Headline]
    synthetic: bool = False
    fingerprint: str = ""


@dataclass(frozen=True)
class Site:
    folder: Path
    # The domains that have a page.
    shown: Sequence[str]
    # Why a domain's page could not be made.
    problems: Mapping[str, str]


def write_site(warehouse: Warehouse, settings: Settings, project: Mapping[str, Table]) -> Site:
    folder = report_folder(settings)
    # Reading under the lock, so that a slow run cannot overwrite a newer dashboard.
    with durable.lock(folder / ".lock"):
        published = warehouse.published()
        pages = {
            name: page
            for name, page in domain_pages().items()
            if all(table in published for table in page.reads)
        }
        titles = {name: page.title for name, page in pages.items()}
        tables = [published[name] for name in project if name in published]
        invented = sorted({project[t.name].domain for t in tables if _is_synthetic([t])})
        overview = Frame(
            name="index",
            title="Overview",
            summary="The latest published figures of each subject.",
            menu={"index": "Overview", **titles, "quality": quality.TITLE},
            branch="" if settings.branch == MAIN else settings.branch,
            credits=[credit for page in pages.values() for credit in page.credits],
            published=_last_published(tables),
            synthetic=", ".join(titles.get(domain, domain) for domain in invented),
        )
        teasers, problems = [], {}
        for name, page in pages.items():
            try:
                reader = Reader(warehouse, _read_by(page, published))
                teasers.append(_write_page(folder, replace(overview, name=name), page, reader))
            except PlatformError as error:
                problems[name] = f"The {page.title} page could not be made: {error}"
                frame = replace(overview, name=name, title=page.title, summary=page.summary)
                _write_notice(folder, frame, problems[name])
        teasers.append(_write_quality(folder, overview, warehouse, published, project))
        durable.write_atomically(folder / "index.html", render(overview, teasers=teasers))
        for stamp in folder.glob(".*.page"):
            if (name := stamp.stem[1:]) not in pages:
                (folder / f"{name}.html").unlink(missing_ok=True)
                stamp.unlink()
    return Site(folder, [name for name in pages if name not in problems], problems)


def write_project_site(warehouse: Warehouse, settings: Settings) -> Site:
    """For commands, which have no definitions loaded."""
    # Models may read plain assets' tables, which are known by having been published.
    plain = [name for name, table in warehouse.published().items() if not table.has_contract]
    return write_site(warehouse, settings, load_project(domain_modules(), plain=plain).tables)


def refresh_existing(warehouse: Warehouse, settings: Settings) -> None:
    """After published rows have changed outside a run, no page may go on showing the old ones."""
    if (report_folder(settings) / "index.html").exists():
        write_project_site(warehouse, settings)


def _write_page(folder: Path, frame: Frame, page: Page, reader: Reader) -> Teaser:
    path, stamp = folder / f"{frame.name}.html", folder / f".{frame.name}.page"
    fingerprint = digest(version_ids(reader.tables), frame.menu, _code())
    if path.exists() and stamp.exists() and fingerprint.encode() in (kept := stamp.read_bytes()):
        return msgspec.json.decode(kept, type=Teaser)
    content, synthetic = page.content(reader), _is_synthetic(reader.tables.values())
    frame = replace(
        frame,
        title=page.title,
        summary=page.summary,
        credits=page.credits,
        published=_last_published(reader.tables.values()),
        synthetic=page.title if synthetic else "",
    )
    html = render(frame, content.cards, content.data, content=content)
    teaser = Teaser(
        frame.name,
        page.title,
        page.summary,
        content.covers,
        content.headlines,
        synthetic,
        fingerprint,
    )
    # Emptied first, so that after a crash no stamp vouches for the wrong page.
    durable.write_atomically(stamp, b"")
    durable.write_atomically(path, html)
    durable.write_atomically(stamp, msgspec.json.encode(teaser))
    return teaser


def _write_notice(folder: Path, frame: Frame, notice: str) -> None:
    durable.write_atomically(folder / f".{frame.name}.page", b"")
    html = render(replace(frame, name="notice"), notice=notice)
    durable.write_atomically(folder / f"{frame.name}.html", html)


def _write_quality(
    folder: Path,
    overview: Frame,
    warehouse: Warehouse,
    published: Tables,
    project: Mapping[str, Table],
) -> Teaser:
    content, domains = quality.quality(warehouse, published, project)
    frame = replace(overview, name="quality", title=quality.TITLE, summary=quality.SUMMARY)
    cards = [card for domain in domains.values() for card in domain.metrics]
    html = render(frame, cards, content=content, domains=domains)
    durable.write_atomically(folder / "quality.html", html)
    return Teaser(frame.name, frame.title, frame.summary, content.covers, content.headlines)


def _read_by(page: Page, published: Tables) -> Tables:
    return visible(published, [*page.reads, *(n for n in page.may_read if n in published)])


def _is_synthetic(tables: Iterable[StoredTable]) -> bool:
    return any(one.synthetic for table in tables for one in table.versions.values())


def _last_published(tables: Iterable[StoredTable]) -> str:
    times = [one.time for table in tables for one in table.versions.values()]
    return moment(max(times)) if times else ""


@cache
def _code() -> str:
    files = sorted(Path(__file__).parent.rglob("*.*"))
    sources = [file for file in files if file.suffix in (".py", ".html", ".css", ".js")]
    return digest([file.read_bytes() for file in sources], version("plotly"))
