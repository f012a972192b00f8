"""London's outlines and each LSOA's counts, packed small enough to embed."""

import base64
import json
import zlib
from collections.abc import Sequence
from typing import Any

from data_platform.months import first_day
from data_platform.reports.page import Reader, Row

LSOAS = "crime_silver.dim_lsoa"
OUTLINES = "crime_silver.area_boundaries"
BY_LSOA = "crime_gold.lsoa_monthly"
# Each month adds about 45 kB to the page.
MOST_MONTHS = 120
# In degrees: about ten metres, which is less than a pixel until the map is zoomed far in.
GRID = 1e-4


def boroughs(reader: Reader) -> list[Row]:
    """Each with its own force, its residents, and the outline of its fullest vintage."""
    found = reader.rows(f"""
        SELECT borough AS name, MAX(local_force) AS force, SUM(population) AS population
        FROM {LSOAS} WHERE is_in_london GROUP BY borough ORDER BY name""")
    outlines = reader.rows(f"""
        SELECT name, ST_ASTEXT(polygon) AS outline FROM {OUTLINES} WHERE level = 'borough'
        ORDER BY lsoas, vintage""")
    fullest = {row["name"]: row["outline"] for row in outlines}
    shapes = _shapes([fullest.get(row["name"]) for row in found], 3 * GRID)
    return [row | {"shape": shape} for row, shape in zip(found, shapes, strict=True)]


def lsoa_layer(reader: Reader, months: Sequence[str], types: Sequence[str]) -> dict[str, Any]:
    """The areas, and for each month a grid of counts with a row for each type."""
    import numpy as np
    import polars as pl

    areas = reader.rows(f"""
        SELECT lsoa_code AS code, lsoa_name AS name, local_force AS force, population, vintage,
          ST_ASTEXT(polygon) AS outline
        FROM {LSOAS} WHERE is_in_london AND polygon IS NOT NULL ORDER BY vintage DESC, code""")
    if not areas:
        return {"areas": None, "counts": {}}
    for area, shape in zip(areas, _shapes([a.pop("outline") for a in areas], GRID), strict=True):
        area["shape"] = shape
    days = {first_day(month): month for month in months[-MOST_MONTHS:]}
    cells = (
        reader.scan(BY_LSOA)
        .filter(pl.col("month") >= min(days))
        .select(
            "month",
            "crimes",
            area=pl.col("lsoa_code").cast(pl.Enum([a["code"] for a in areas]), strict=False),
            type=pl.col("crime_type").cast(pl.Enum(types), strict=False),
        )
        .drop_nulls()
        .collect(engine="streaming")
    )
    counts = {}
    for day, month in days.items():
        found = cells.filter(pl.col("month") == day)
        grid = np.zeros((len(types), len(areas)), dtype="<u4")
        rows, columns = (found[name].to_physical().to_numpy() for name in ("type", "area"))
        grid[rows, columns] = found["crimes"].to_numpy()
        counts[month] = _packed(grid.tobytes())
    return {"areas": _packed(json.dumps(areas, separators=(",", ":")).encode()), "counts": counts}


def _shapes(outlines: Sequence[str | None], tolerance: float) -> list[Any]:
    import shapely

    # The buffer drops the stray lines that BigQuery's repair of a polygon can leave.
    exact = shapely.buffer(shapely.make_valid(shapely.from_wkt(outlines)), 0)
    rounded = shapely.set_precision(shapely.simplify(exact, tolerance), GRID)
    # To Plotly, an anticlockwise ring is the whole globe with a hole in it.
    clockwise = shapely.orient_polygons(rounded, exterior_cw=True)
    return [
        None
        if shape is None or shape.is_empty
        else json.loads(shapely.to_geojson(shape), parse_float=lambda text: round(float(text), 4))
        for shape in clockwise
    ]


def _packed(content: bytes) -> str:
    """The browser unpacks only what is looked at."""
    return base64.b64encode(zlib.compress(content, 4)).decode()
