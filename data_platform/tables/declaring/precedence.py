"""Decides which of the landed files for one part of a source is the one to publish."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from data_platform.digest import digest
from data_platform.errors import PlatformError
from data_platform.landing.arrivals import Arrival
from data_platform.warehouse.records import Landed


@dataclass(frozen=True)
class Choice:
    # None where the published rows carry forward because their files have left.
    winner: Arrival | None
    content: str
    passed_over: Sequence[Arrival]
    superseded: Sequence[str]


def content_of(hashes: Mapping[str, str]) -> str:
    return digest(sorted(hashes.values()))


def choose(
    arrivals: Sequence[Arrival], hashes: Mapping[str, str], published: Landed | None
) -> Choice:
    """The content first seen later wins. File times never decide: copying changes them."""
    landed: dict[str, Arrival] = {}
    for arrival in arrivals:
        own = {file.name: hashes[file.name] for file in arrival.files}
        if not (published and _is_remnant(arrival, own, published)):
            landed.setdefault(content_of(own), arrival)
    current = content_of(published.hashes) if published else ""
    earlier = {current, *published.superseded} if published else set()
    new = [content for content in landed if content not in earlier]
    if not new and published and current not in landed:
        new = [content for content, arrival in landed.items() if _was_put_back(arrival, published)]
    if len(new) > 1:
        names = " and ".join(landed[content].name for content in new)
        raise PlatformError(
            f"{names} are both new, and differ. Remove the one that is out of date."
        )
    content = new[0] if new else current
    return Choice(
        winner=landed.get(content),
        content=content,
        passed_over=[arrival for other, arrival in landed.items() if other != content],
        superseded=sorted(earlier - {content}),
    )


def _was_put_back(arrival: Arrival, published: Landed) -> bool:
    """Earlier content counts as new again where it has taken the published file's place."""
    same_files = {file.name for file in arrival.files} == published.hashes.keys()
    return same_files or arrival.form != published.form


def _is_remnant(arrival: Arrival, own: Mapping[str, str], published: Landed) -> bool:
    """Whether this is the published folder of parts, with some of them tidied away."""
    left = [
        name
        for name, content in published.hashes.items()
        if name not in own and content not in own.values()
    ]
    unchanged = [content in published.hashes.values() for content in own.values()]
    if left and any(unchanged) and not all(unchanged):
        raise PlatformError(
            f"{arrival.name} changes some parts, but {', '.join(left)} has left landing, and its "
            "rows would be lost. Put it back, or replace all the parts."
        )
    return bool(left) and all(unchanged)
