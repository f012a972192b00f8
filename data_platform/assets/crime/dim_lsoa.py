import polars as pl

from data_platform.assets.crime.areas import (
    BOROUGH_IN_NAME,
    CITY,
    LONDON_BOROUGHS,
    MSOA_IN_NAME,
    one_outline_each,
)
from data_platform.tables import Checks, Column, Input, polars_model


@polars_model(
    "crime_silver.dim_lsoa",
    inputs={
        "lookup": Input("crime_bronze.lsoa_lookup"),
        "boundaries": Input("crime_bronze.lsoa_boundaries"),
        "census": Input("crime_bronze.lsoa_population"),
    },
    columns=[
        Column("lsoa_code", doc="A code of 2011, of 2021 or of both."),
        Column("vintage", doc="Of the name and polygon: the latest with a polygon, or the latest."),
        Column("lsoa_name"),
        Column("msoa", "STRING", "The name of its Middle layer Super Output Area."),
        Column("borough", "STRING", "Its borough, or its district outside London."),
        Column("is_in_london", "BOOL", "Whether that is the City or one of the 32 boroughs."),
        Column("local_force", "STRING", "The force that polices it. Null outside London."),
        Column("population", doc="Residents in the 2021 census. Null for a code retired in 2021."),
        Column("polygon"),
    ],
    checks=Checks(key=["lsoa_code"]),
    cluster_by=["lsoa_code"],
)
def dim_lsoa(lookup: pl.LazyFrame, boundaries: pl.LazyFrame, census: pl.LazyFrame) -> pl.LazyFrame:
    """One row per LSOA code of either vintage, from whichever geography files have landed."""
    listed = pl.concat([_listed(lookup, 2011), _listed(lookup, 2021)])
    counted = census.select("lsoa_code", vintage=pl.lit(2021, pl.Int64))
    areas = (
        pl.concat([one_outline_each(boundaries), listed.drop("district"), counted], how="diagonal")
        .sort(
            pl.col("polygon").is_not_null(),
            pl.col("lsoa_name").is_not_null(),
            "vintage",
            "lsoa_name",
        )
        .unique("lsoa_code", keep="last")
    )
    # An old area that was shared between two districts stays in the one that it is named after.
    districts = (
        listed.sort("vintage", pl.col("district") == BOROUGH_IN_NAME, "district")
        .unique("lsoa_code", keep="last")
        .select("lsoa_code", "district")
    )
    borough = pl.coalesce("district", "district_name", BOROUGH_IN_NAME)
    in_london = borough.is_in(LONDON_BOROUGHS)
    return (
        areas.join(districts, on="lsoa_code", how="left")
        .join(census, on="lsoa_code", how="left")
        .select(
            "lsoa_code",
            "vintage",
            "lsoa_name",
            "population",
            "polygon",
            msoa=MSOA_IN_NAME,
            borough=borough,
            is_in_london=in_london,
            local_force=pl.when(borough == CITY)
            .then(pl.lit("city-of-london"))
            .when(in_london)
            .then(pl.lit("metropolitan")),
        )
        .sort("lsoa_code")
    )


def _listed(lookup: pl.LazyFrame, vintage: int) -> pl.LazyFrame:
    return lookup.select(
        lsoa_code=f"lsoa_{vintage}_code",
        vintage=pl.lit(vintage, pl.Int64),
        lsoa_name=f"lsoa_{vintage}_name",
        district="district_name",
    )
