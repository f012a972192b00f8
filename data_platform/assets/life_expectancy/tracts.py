import polars as pl

from data_platform.assets.life_expectancy import _measures as cdc
from data_platform.assets.life_expectancy._recognition import TRACTS
from data_platform.tables import Arrival, Checks, Column, Field, LandedFile, Layout, Source

NUMBER, BAND = "Census Tract Number", "Life Expectancy Range"


def tract_rows(rows: pl.LazyFrame, arrival: Arrival, file: LandedFile) -> pl.LazyFrame:
    rows = cdc.trimmed(rows)
    # Excel saves 0201.00 as 201, and 0201.10 as 201.1 or 201,1.
    parts = pl.col("tract_number").str.extract_groups(r"^([0-9]{1,4})(?:[.,]([0-9]{1,2}))?$").struct
    padded = parts[0].str.zfill(4) + "." + parts[1].fill_null("").str.pad_end(2, "0")
    cdc.require(rows, "tract_number", padded.is_not_null(), NUMBER, "a number such as 0201.00")
    cdc.require(rows, "tract_number", pl.col("county").is_not_null(), NUMBER, "in any county")
    return cdc.with_band_ends(rows, BAND).with_columns(tract_number=padded)


tracts = Source(
    "life_expectancy_bronze.tracts",
    "Life expectancy in 2010-2015. One row per census tract, and one per state for its total.",
    columns=[
        Column("state", "STRING", "The state's name."),
        Column("county", "STRING", "The county's name. Null on a state's total."),
        Column("tract_number", "STRING", "Such as 0201.00. Null on a state's total."),
        *cdc.MEASURES,
        Column("source_row", "INT64", "Its place among the file's rows of data, from 1."),
    ],
    find=TRACTS.find,
    layout=Layout(
        [
            Field("state", "STRING"),
            Field("county", "STRING"),
            Field("tract_number", "STRING", headers=(NUMBER,)),
            Field("life_expectancy", "FLOAT64", null_values=cdc.NO_VALUE),
            Field("band", "STRING", headers=(BAND,)),
            Field(
                "standard_error",
                "FLOAT64",
                headers=("Life Expectancy Standard Error",),
                null_values=cdc.NO_VALUE,
            ),
        ],
        row_number="source_row",
    ),
    transform=tract_rows,
    checks=Checks(
        unique=["state", "county", "tract_number"],
        range=cdc.PLAUSIBLE,
        # Whether the totals come last or among the tracts, a cut-off file lacks some.
        failing_rows={
            "every_state_has_one_total": f"""
                SELECT state, totals, states_in_file
                FROM (
                  SELECT
                    state,
                    COUNTIF(county IS NULL AND tract_number IS NULL) AS totals,
                    COUNT(*) OVER () AS states_in_file
                  FROM life_expectancy_bronze.tracts
                  GROUP BY state
                ) AS states
                WHERE state IS NULL OR totals != 1 OR states_in_file < {cdc.STATE_COUNT}
            """
        },
        max_change={"COUNT(*)": "5%", "COUNT(life_expectancy)": "5%"},
    ),
)
