"""GeoJSON boundaries of 2011 or 2021 LSOAs, in one file or many."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from data_platform.assets.crime.geography import geography_files
from data_platform.errors import PlatformError
from data_platform.landing.reader import Reading
from data_platform.tables import Arrival, Column, LandedFile, Layout, Source

GEOJSON_NAME = re.compile(r"(.+?)( ?\(\d+\))?\.(geo)?json", re.IGNORECASE)
CODE_PROPERTY = re.compile(rb'"lsoa(11|21)cd"', re.IGNORECASE)
SCHEMA = {"lsoa_code": pl.String, "vintage": pl.Int64, "lsoa_name": pl.String, "polygon": pl.String}


def find_boundaries(files: Sequence[LandedFile]) -> Iterator[Arrival]:
    for file in geography_files(files):
        if (name := GEOJSON_NAME.fullmatch(file.name)) and _names_lsoas(file):
            yield Arrival([file], part=name[1].lower())


@lru_cache(maxsize=1024)
def _names_lsoas(file: LandedFile) -> bool:
    with file.opened() as path, path.open("rb") as content:
        # Far enough to pass the first feature's coordinates.
        return any(CODE_PROPERTY.search(content.read(size)) for size in (1 << 16, 1 << 24))


def read_boundaries(
    path: Path, layout: Layout, scratch: Path, *, name: str, month: str | None = None
) -> Reading:
    try:
        features = list(json.loads(path.read_bytes())["features"])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise PlatformError(
            f"{name} is not a whole GeoJSON FeatureCollection ({error}). Download it again."
        ) from None
    rows = [_row(one, f"{name}, feature {number}") for number, one in enumerate(features, 1)]
    return Reading(pl.LazyFrame(rows, SCHEMA, orient="row"))


def _row(feature: Any, place: str) -> tuple[str, int, str | None, str]:
    import shapely

    try:
        properties = {key.upper(): value for key, value in feature["properties"].items()}
        shape = shapely.force_2d(shapely.geometry.shape(feature["geometry"]))
    except (AttributeError, LookupError, TypeError, ValueError, shapely.errors.ShapelyError):
        raise PlatformError(
            f"{place} lacks its properties or a readable geometry. Export the file again."
        ) from None
    year = "21" if "LSOA21CD" in properties else "11"
    code, name = properties.get(f"LSOA{year}CD"), properties.get(f"LSOA{year}NM")
    if not (code and isinstance(code, str) and isinstance(name, str | None)):
        raise PlatformError(f"{place} needs its code as text in LSOA21CD or LSOA11CD. Add it.")
    if not shape.is_valid:
        # Some published outlines cross themselves. BigQuery refuses those, and none can be merged.
        shape = shapely.make_valid(shape, method="structure", keep_collapsed=False)
    if shape.is_empty or shape.geom_type not in ("Polygon", "MultiPolygon"):
        raise PlatformError(f"{place} ({code}) is not a polygon. Land boundaries, not centroids.")
    west, south, east, north = shape.bounds
    if max(-west, east) > 180 or max(-south, north) > 90:
        raise PlatformError(
            f"{place} ({code}) is not in longitude and latitude. "
            "Export it in WGS 84 (EPSG:4326), not the British National Grid."
        )
    return code, 2000 + int(year), name, shapely.to_wkt(shape, rounding_precision=-1)


lsoa_boundaries = Source(
    "crime_bronze.lsoa_boundaries",
    "Each feature of the landed boundary files. Outlines that cross themselves are repaired.",
    columns=[
        Column("lsoa_code", "STRING", "The area. Most codes are in both vintages."),
        Column("vintage", "INT64", "The census that drew it: 2011 or 2021."),
        Column("lsoa_name", "STRING", "Its name in that vintage."),
        Column("polygon", "GEOGRAPHY", "Its outline."),
        Column("source", "STRING", "The landed file, less its extension."),
    ],
    find=find_boundaries,
    read=read_boundaries,
    transform=lambda rows, arrival, file: rows.with_columns(source=pl.lit(arrival.part)),
    part_column="source",
    optional=True,
)
