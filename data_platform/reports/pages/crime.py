"""London's street crime. The engine adds up; web/crime.js picks the chosen month and type."""

from collections.abc import Sequence

from data_platform.months import month_range, stretches
from data_platform.reports.page import (
    Card,
    Content,
    Credit,
    Headline,
    Page,
    Reader,
    Row,
    month_name,
    number,
    span,
)
from data_platform.reports.pages._crime_map import BY_LSOA, LSOAS, OUTLINES, boroughs, lsoa_layer

CRIMES = "crime_silver.crimes"
BY_BOROUGH = "crime_gold.borough_monthly"
BY_OUTCOME = "crime_gold.outcome_monthly"
MONTHLY = [CRIMES, BY_BOROUGH, BY_LSOA, BY_OUTCOME]
ANTI_SOCIAL = "Anti-social behaviour"
MONTH = "FORMAT_DATE('%Y-%m', month)"
LICENCE = "Open Government Licence v3.0"


def content(reader: Reader) -> Content:
    # A month that some table still lacks would disagree from one card to the next.
    complete = set.intersection(*(set(reader.tables[name].versions) for name in MONTHLY))
    forces: dict[str, list[str]] = {}
    for row in reader.rows(f"""
        SELECT {MONTH} AS label, force
        FROM (SELECT DISTINCT month, force FROM {CRIMES}) ORDER BY label, force"""):
        if row["label"] in complete:
            forces.setdefault(row["label"], []).append(row["force"])
    if not forces:
        return Content(span([]), [], [])
    months = list(forces)
    calendar = month_range(months[0], months[-1])
    places = _counts(reader, BY_BOROUGH, "borough", months)
    types = sorted({row["type"] for rows in places.values() for row in rows})
    covers = span([month_name(month) for month in months])
    if missing := set(calendar) - set(months):
        gaps = [span([month_name(end) for end in ends]) for ends in stretches(missing)]
        covers += f", without {', '.join(gaps)}"
    return Content(
        covers=covers,
        headlines=_headlines(months[-1], forces[months[-1]], places[months[-1]]),
        cards=[
            Card("map", "Where it was reported"),
            Card("boroughs", "Boroughs"),
            Card("trend", "Trend", wide=True),
            Card("outcomes", "Outcomes"),
            Card("unlocated", "Share without a location"),
        ],
        data={
            "calendar": {month: month_name(month) for month in calendar},
            "forces": forces,
            "forceNames": {slug: _force_name(slug) for found in forces.values() for slug in found},
            "types": types,
            "antiSocial": ANTI_SOCIAL,
            "places": _compact(places, types),
            "outcomes": _compact(
                _counts(reader, BY_OUTCOME, "last_outcome_category", months), types
            ),
            "boroughs": boroughs(reader),
            "lsoas": lsoa_layer(reader, months, types),
        },
    )


def _force_name(slug: str) -> str:
    words = [word if word in ("of", "and") else word.title() for word in slug.split("-")]
    return "British Transport Police" if slug == "btp" else " ".join(words)


def _counts(reader: Reader, table: str, by: str, months: Sequence[str]) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {month: [] for month in months}
    sql = f"SELECT {MONTH} AS label, crime_type AS type, {by} AS name, crimes FROM {table}"
    for row in reader.rows(f"{sql} ORDER BY name, type"):
        found.get(row["label"], []).append(row)
    return found


def _compact(counts: dict[str, list[Row]], types: Sequence[str]) -> dict[str, list[object]]:
    """For each month, pairs of a name and its count of each type."""
    compact: dict[str, list[object]] = {}
    for month, rows in counts.items():
        names: dict[str | None, dict[str, int]] = {}
        for row in rows:
            names.setdefault(row["name"], {})[row["type"]] = row["crimes"]
        compact[month] = [[name, [of.get(t, 0) for t in types]] for name, of in names.items()]
    return compact


def _headlines(month: str, forces: Sequence[str], rows: Sequence[Row]) -> list[Headline]:
    note = f"{month_name(month)}; {', '.join(map(_force_name, forces))}"
    total = sum(row["crimes"] for row in rows)
    anti_social = sum(row["crimes"] for row in rows if row["type"] == ANTI_SOCIAL)
    return [
        Headline("Crimes", number(total - anti_social), note),
        Headline(ANTI_SOCIAL, number(anti_social), note),
    ]


page = Page(
    title="London crime",
    summary="Street crime and anti-social behaviour, as the police recorded it.",
    reads=[*MONTHLY, LSOAS, OUTLINES],
    credits=[
        Credit("Street-level crime, data.police.uk", LICENCE),
        Credit("LSOA look-up and 2021 census, Office for National Statistics", LICENCE),
        Credit(
            "Boundaries, Office for National Statistics. Contains OS data © Crown copyright and "
            "database right",
            LICENCE,
        ),
    ],
    content=content,
)
