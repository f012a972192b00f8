"""How LSOAs, MSOAs and boroughs relate."""

import polars as pl

CITY = "City of London"
LONDON_BOROUGHS = (
    CITY,
    "Barking and Dagenham",
    "Barnet",
    "Bexley",
    "Brent",
    "Bromley",
    "Camden",
    "Croydon",
    "Ealing",
    "Enfield",
    "Greenwich",
    "Hackney",
    "Hammersmith and Fulham",
    "Haringey",
    "Harrow",
    "Havering",
    "Hillingdon",
    "Hounslow",
    "Islington",
    "Kensington and Chelsea",
    "Kingston upon Thames",
    "Lambeth",
    "Lewisham",
    "Merton",
    "Newham",
    "Redbridge",
    "Richmond upon Thames",
    "Southwark",
    "Sutton",
    "Tower Hamlets",
    "Waltham Forest",
    "Wandsworth",
    "Westminster",
)
# Camden 028B lies in the MSOA Camden 028, in Camden.
MSOA_IN_NAME = pl.col("lsoa_name").str.extract(r"^(.+)[A-Z]$")
BOROUGH_IN_NAME = pl.col("lsoa_name").str.extract(r"^(.+) \S+$")


def one_outline_each(boundaries: pl.LazyFrame) -> pl.LazyFrame:
    """Where files overlap, the most detailed outline of a code and vintage."""
    by_detail = boundaries.sort(pl.col("polygon").str.len_bytes(), "source", "polygon")
    return by_detail.unique(["lsoa_code", "vintage"], keep="last").drop("source")
