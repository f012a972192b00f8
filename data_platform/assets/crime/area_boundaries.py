import polars as pl

from data_platform.assets.crime.areas import MSOA_IN_NAME, one_outline_each
from data_platform.tables import Checks, Column, Input, polars_model

KEY = ["level", "name", "vintage"]
# Neighbours that were simplified one by one leave thousands of thin gaps between them.
# In square degrees: about 1,500 square metres, well below the smallest LSOA.
LARGEST_SLIVER = 2e-7


@polars_model(
    "crime_silver.area_boundaries",
    inputs={
        "boundaries": Input("crime_bronze.lsoa_boundaries"),
        "lsoas": Input("crime_silver.dim_lsoa", ["lsoa_code", "borough"]),
    },
    columns=[
        Column("level", "STRING", "msoa or borough."),
        Column("name", "STRING", "As in the column of that name in dim_lsoa."),
        Column("vintage"),
        Column("lsoas", "INT64", "How many LSOAs were merged. Only landed ones count."),
        Column("polygon"),
    ],
    checks=Checks(key=KEY),
)
def area_boundaries(boundaries: pl.LazyFrame, lsoas: pl.LazyFrame) -> pl.DataFrame:
    """The outline of each MSOA and borough in each vintage, dissolved from its LSOAs."""
    areas = (
        one_outline_each(boundaries)
        .join(lsoas, on="lsoa_code", how="left")
        .with_columns(msoa=MSOA_IN_NAME)
        .unpivot(
            ["msoa", "borough"],
            index=["lsoa_code", "vintage", "polygon"],
            variable_name="level",
            value_name="name",
        )
        .drop_nulls("name")
        .group_by(KEY)
        .agg(pl.col("polygon").sort_by("lsoa_code"), lsoas=pl.len())
        .sort(KEY)
        .collect()
    )
    outlines = [_dissolved(parts) for parts in areas["polygon"].to_list()]
    return areas.with_columns(polygon=pl.Series(outlines, dtype=pl.String))


def _dissolved(outlines: list[str]) -> str:
    import shapely

    pieces = shapely.get_parts(shapely.union_all(shapely.from_wkt(outlines)))
    filled = []
    for piece in pieces:
        holes = shapely.get_rings(piece)[1:]
        kept = holes[shapely.area(shapely.polygons(holes)) > LARGEST_SLIVER]
        filled.append(shapely.Polygon(piece.exterior, list(kept)))
    return shapely.to_wkt(shapely.union_all(filled), rounding_precision=-1)
