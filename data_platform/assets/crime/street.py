"""The street files of data.police.uk, one for each force and month."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import polars as pl

from data_platform.assets.crime.forces import configured_forces
from data_platform.landing.reader import table_stem
from data_platform.settings import MONTH_PATTERN
from data_platform.tables import (
    Arrival,
    Bounds,
    Checks,
    Column,
    Field,
    LandedFile,
    Layout,
    Source,
    Unusable,
)

STREET_NAME = re.compile(rf"(?P<month>{MONTH_PATTERN})-(?P<force>[a-z]+(-[a-z]+)*)-street")
MEANT_AS_STREET = re.compile(r"[-_ ]street\b", re.IGNORECASE)
ARCHIVE_NAME = re.compile(r"(^|/)(\d{4}-\d\d|latest)( ?\(\d+\))?\.zip$", re.IGNORECASE)
# There are 45 forces, so a renamed archive still gives itself away.
MOST_FORCES_IN_OWN_ZIP = 20
CRIME_TYPES: list[str | int | bool] = [
    "Anti-social behaviour",
    "Bicycle theft",
    "Burglary",
    "Criminal damage and arson",
    "Drugs",
    "Other crime",
    "Other theft",
    "Possession of weapons",
    "Public disorder and weapons",  # until 2013-04
    "Public order",
    "Robbery",
    "Shoplifting",
    "Theft from the person",
    "Vehicle crime",
    "Violence and sexual offences",
    "Violent crime",  # until 2013-04
]
FIELDS = [
    Field("month", "DATE", "The first day of the month of the report.", is_month=True),
    Field("crime_id", "STRING", "Not a key: many rows have none, and some repeat."),
    Field("reported_by", "STRING", "The force that supplied the row."),
    Field("falls_within", "STRING", "The force whose area it is said to lie in."),
    Field("longitude", "FLOAT64", "Of a nearby anonymous map point, in WGS 84."),
    Field("latitude", "FLOAT64", "Of the same point."),
    Field("location", "STRING", "The street or place of that point."),
    Field("lsoa_code", "STRING", "Its Lower layer Super Output Area, of 2011 or 2021."),
    Field("lsoa_name", "STRING", "The name of that area."),
    Field("crime_type", "STRING", "The category, as it was called in that month."),
    Field("last_outcome_category", "STRING", "The latest outcome when the file was made."),
    Field("context", "STRING", "The force's remarks; nearly always empty.", optional=True),
]


def find_street_files(files: Sequence[LandedFile]) -> Iterator[Arrival | Unusable]:
    """Goes by names alone, since a sensor calls it on thousands of files."""
    zipped: dict[str, list[Arrival]] = defaultdict(list)
    for file in files:
        if not MEANT_AS_STREET.search(file.file_name):
            continue
        if name := STREET_NAME.fullmatch(table_stem(file.file_name) or ""):
            arrival = Arrival([file], month=name["month"], part=name["force"])
            if file.member is None:
                yield arrival
            else:
                zipped[file.name[: file.name.lower().index(".zip/") + 4]].append(arrival)
        else:
            yield Unusable(
                file.name,
                f"{file.name} is not named YYYY-MM-<force>-street.csv with a real month, like "
                "2024-01-metropolitan-street.csv, so it was not loaded. Rename it.",
            )
    for zip_name, arrivals in zipped.items():
        forces = {arrival.part for arrival in arrivals}
        if _is_national(zip_name, len(forces)):
            forces &= set(configured_forces())
        yield from (arrival for arrival in arrivals if arrival.part in forces)


def _is_national(zip_name: str, forces: int) -> bool:
    return forces > (1 if ARCHIVE_NAME.search(zip_name) else MOST_FORCES_IN_OWN_ZIP)


def with_origin(rows: pl.LazyFrame, arrival: Arrival, file: LandedFile) -> pl.LazyFrame:
    return rows.with_columns(force=pl.lit(arrival.part), source_file=pl.lit(file.name))


street = Source(
    "crime_bronze.street",
    "Every row of the street files as published. Identical rows are separate reports.",
    columns=[
        FIELDS[0],
        Column("force", "STRING", "The force as file names spell it, like city-of-london."),
        *FIELDS[1:],
        Column("source_file", "STRING", "The landed file that the row was read from."),
        Column("source_row", "INT64", "Its place among that file's rows, from 1."),
    ],
    find=find_street_files,
    layout=Layout(FIELDS, row_number="source_row"),
    transform=with_origin,
    monthly=True,
    # A month is published up to two months after its end, and is the newest for one more.
    freshness="95 days",
    part_column="force",
    cluster_by=["lsoa_code"],
    checks=Checks(
        key=["month", "force", "source_row"],
        not_null=["crime_type"],
        range={"longitude": Bounds(min=-180, max=180), "latitude": Bounds(min=-90, max=90)},
        max_change={"COUNT(*)": "5%"},
        per="force",
    ),
    warnings=Checks(
        accepted_values={"crime_type": CRIME_TYPES},
        # The City's real months differ by up to 22%.
        max_monthly_change={"COUNT(*)": "30%"},
        per="force",
    ),
)
