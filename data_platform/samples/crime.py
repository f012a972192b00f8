"""Synthetic street crime in the format of data.police.uk, with geography to match."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from data_platform.samples import _london

DEFAULT_SCALE = 0.01
RESIDENTS_PER_MONTHLY_CRIME = 90
CITY_RESIDENTS_PER_MONTHLY_CRIME = 12
FIRST_MONTH_OF_2021_CODES = "2023-06"
ANTI_SOCIAL = "Anti-social behaviour"
CRIME_TYPES = {
    ANTI_SOCIAL: 20,
    "Bicycle theft": 2,
    "Burglary": 5,
    "Criminal damage and arson": 5,
    "Drugs": 4,
    "Other crime": 1,
    "Other theft": 11,
    "Possession of weapons": 1,
    "Public order": 5,
    "Robbery": 3,
    "Shoplifting": 6,
    "Theft from the person": 7,
    "Vehicle crime": 8,
    "Violence and sexual offences": 22,
}
# What a type was called before each regrouping, latest first.
TYPES_BEFORE = {
    "2013-05": {
        "Bicycle theft": "Other theft",
        "Theft from the person": "Other theft",
        "Possession of weapons": "Public disorder and weapons",
        "Public order": "Public disorder and weapons",
        "Violence and sexual offences": "Violent crime",
    },
    "2011-09": {
        "Criminal damage and arson": "Other crime",
        "Drugs": "Other crime",
        "Other theft": "Other crime",
        "Public disorder and weapons": "Other crime",
        "Shoplifting": "Other crime",
    },
}
OUTCOMES = {
    "Investigation complete; no suspect identified": 55,
    "Unable to prosecute suspect": 20,
    "Under investigation": 12,
    "Status update unavailable": 5,
    "Awaiting court outcome": 4,
    "Local resolution": 3,
    "Offender given a caution": 1,
}
PLACES = ("Supermarket", "Parking Area", "Nightclub", "Petrol Station", "St Sample's Road")


@dataclass(frozen=True)
class Force:
    slug: str
    name: str
    rows_at_scale_1: int
    fewest_rows: int
    unlocated_share: float
    # Shares of the located rows. None stands for every other London borough.
    boroughs: Mapping[str | None, float]

    def usual_rows(self, scale: float) -> int:
        return max(self.fewest_rows, round(self.rows_at_scale_1 * scale))


METROPOLITAN = Force(
    slug="metropolitan",
    name="Metropolitan Police Service",
    rows_at_scale_1=95_000,
    fewest_rows=100,
    unlocated_share=0.01,
    boroughs={None: 0.91, "Westminster": 0.085, _london.OUTSIDE: 0.005},
)
CITY_POLICE = Force(
    slug="city-of-london",
    name="City of London Police",
    rows_at_scale_1=750,
    fewest_rows=50,
    unlocated_share=0.08,
    boroughs={_london.CITY: 0.94, "Tower Hamlets": 0.04, "Camden": 0.02},
)


def write(folder: Path, scale: float, months: Sequence[str]) -> None:
    london = _london.invent(scale)
    _london.write_geography(
        folder / "geography",
        london,
        residents=METROPOLITAN.usual_rows(scale) * RESIDENTS_PER_MONTHLY_CRIME,
        city_residents=CITY_POLICE.usual_rows(scale) * CITY_RESIDENTS_PER_MONTHLY_CRIME,
    )
    old_spots, new_spots = _spots(london, 2011), _spots(london, 2021)
    for month in months:
        (folder / month).mkdir()
        for force in (METROPOLITAN, CITY_POLICE):
            street = _street(force, month, scale, old_spots, new_spots)
            street.write_csv(folder / month / f"{month}-{force.slug}-street.csv", float_precision=6)
            if force is CITY_POLICE:
                _outcomes(street).write_csv(folder / month / f"{month}-{force.slug}-outcomes.csv")


def _spots(london: _london.London, vintage: int) -> pl.DataFrame:
    spots = [(area, *spot) for area in london.areas(vintage) for spot in london.spots(area)]
    return pl.DataFrame(
        [
            (x, y, f"On or near {PLACES[number % len(PLACES)]}", area.code, area.name, area.borough)
            for number, (area, x, y) in enumerate(spots)
        ],
        schema=["Longitude", "Latitude", "Location", "LSOA code", "LSOA name", "borough"],
        orient="row",
    )


def _street(
    force: Force, month: str, scale: float, old_spots: pl.DataFrame, new_spots: pl.DataFrame
) -> pl.DataFrame:
    year, month_number = map(int, month.split("-"))
    chance = np.random.default_rng([year, month_number, force.rows_at_scale_1])
    season = 1 - 0.02 * math.cos(month_number / 6 * math.pi) + chance.uniform(-0.005, 0.005)
    rows = round(force.usual_rows(scale) * season)
    unlocated = round(rows * force.unlocated_share)
    located = rows - unlocated
    with_old_codes = located if month < FIRST_MONTH_OF_2021_CODES else located // 50
    places = pl.concat(
        [
            _scatter(chance, force, old_spots, with_old_codes),
            _scatter(chance, force, new_spots, located - with_old_codes),
            pl.DataFrame({"Location": ["No Location"] * unlocated}, {"Location": pl.String}),
        ],
        how="diagonal",
    )
    crime_types = _draw(chance, CRIME_TYPES, rows)
    for regrouped, names in TYPES_BEFORE.items():
        if month < regrouped:
            crime_types = crime_types.replace(names)
    ids = np.frombuffer(chance.bytes(32 * rows).hex().encode(), "S64").copy()
    recorded = np.flatnonzero((crime_types != ANTI_SOCIAL).to_numpy())
    ids[recorded[1::100]] = ids[recorded[:-1:100]]
    is_recorded = pl.lit(crime_types) != ANTI_SOCIAL
    return places.select(
        pl.when(is_recorded).then(pl.Series(ids).cast(pl.String)).alias("Crime ID"),
        pl.lit(month).alias("Month"),
        pl.lit(force.name).alias("Reported by"),
        pl.lit(force.name).alias("Falls within"),
        pl.exclude("borough"),
        crime_types.alias("Crime type"),
        pl.when(is_recorded).then(_draw(chance, OUTCOMES, rows)).alias("Last outcome category"),
        pl.lit(None, pl.String).alias("Context"),
    ).sort("LSOA name", "Crime type", nulls_last=True, maintain_order=True)


def _scatter(
    chance: np.random.Generator, force: Force, spots: pl.DataFrame, rows: int
) -> pl.DataFrame:
    others = ~pl.col("borough").is_in([_london.CITY, *filter(None, force.boroughs)])
    weights = np.zeros(spots.height)
    for borough, share in force.boroughs.items():
        inside = spots.select(pl.col("borough") == borough if borough else others).to_series()
        weights += share * inside.to_numpy() / inside.sum()
    return spots[chance.choice(spots.height, rows, p=weights / weights.sum())]


def _draw(chance: np.random.Generator, percentages: Mapping[str, int], rows: int) -> pl.Series:
    """Shuffles fixed shares, so that small months do not swing by chance."""
    hundred = pl.Series([name for name, share in percentages.items() for _ in range(share)])
    return hundred.gather(chance.permutation(rows) * 100 // rows)


def _outcomes(street: pl.DataFrame) -> pl.DataFrame:
    """The file that lies beside a street file and must not be taken for one."""
    return (
        street.drop_nulls("Crime ID")
        .drop("Crime type", "Context")
        .rename({"Last outcome category": "Outcome type"})
    )
