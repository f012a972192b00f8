"""How old a table may be, and how old its sources' data is. Needs no Dagster."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from typing import TYPE_CHECKING

from data_platform.errors import PlatformError
from data_platform.months import add_months, first_day
from data_platform.warehouse.records import WHOLE, Version

if TYPE_CHECKING:
    from data_platform.tables.project import Project


@dataclass(frozen=True)
class Age:
    table: str
    # Goes before "3 days ago".
    event: str
    age: timedelta
    limit: timedelta | None
    run_id: str

    @property
    def is_late(self) -> bool:
        return self.limit is not None and self.age >= self.limit

    @property
    def text(self) -> str:
        limit = f" (limit {describe_span(self.limit)})" if self.limit else ""
        return f"{self.event} {describe_span(self.age)} ago{limit}"


def parse_freshness(text: str) -> timedelta | None:
    if not text:
        return None
    if not (parts := re.fullmatch(r"([1-9]\d{0,3}) (hour|day)s?", text)):
        raise PlatformError(f"freshness is {text!r}. Write whole hours or days, like 12 hours.")
    return timedelta(**{f"{parts[2]}s": int(parts[1])})


def describe_span(span: timedelta) -> str:
    unit = "day" if span.days >= 2 else "hour" if span >= timedelta(hours=1) else "minute"
    count = max(0, span // timedelta(**{f"{unit}s": 1}))
    return f"{count} {unit}{'' if count == 1 else 's'}"


def source_limits(project: "Project", name: str) -> dict[str, timedelta]:
    """How long each source behind a table may go without new data. Where none of them says,
    the table's own limit holds for all, so that a refresh never hides a stopped source."""
    sources = sorted(project.ancestors(name) & project.sources.keys())
    declared = {source: limit for source in sources if (limit := project.tables[source].freshness)}
    own = project.tables[name].freshness
    return (declared or dict.fromkeys(sources, own)) if own else {}


def source_age(
    name: str, versions: Mapping[str, Version], limit: timedelta | None, now: datetime
) -> Age | None:
    """By its content, so that neither a rebuild nor a corrected old month makes it younger."""
    loaded = {partition: version for partition, version in versions.items() if version.landed}
    if not loaded:
        return None
    newest = max(loaded)
    version = loaded[newest]
    if newest == WHOLE:
        since = max(part.arrived or version.time for part in version.landed.values())
        return Age(name, "last new content", now - since, limit, version.run_id)
    ended = datetime.combine(first_day(add_months(newest, 1)), time(), UTC)
    return Age(name, f"newest month {newest} ended", now - ended, limit, version.run_id)
