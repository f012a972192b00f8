import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from data_platform.assets.life_expectancy import _measures as cdc
from data_platform.assets.life_expectancy._recognition import STATES
from data_platform.tables import (
    Arrival,
    Checks,
    Column,
    Field,
    LandedFile,
    Layout,
    Source,
    Unusable,
)

SEXES = ("Total", "Male", "Female")
IS_STATE = "UPPER(state) != 'UNITED STATES'"


def find_years(files: Sequence[LandedFile]) -> Iterator[Arrival | Unusable]:
    for found in STATES.find(files):
        if isinstance(found, Unusable):
            yield found
            continue
        years = set(re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", found.files[0].file_name))
        if len(years) == 1:
            yield replace(found, part=years.pop())
        else:
            yield Unusable(
                found.name,
                f"{found.name} must have exactly one year in its name, because its rows do not "
                "say their year. Rename it like life_expectancy_2018.csv.",
            )


def state_rows(rows: pl.LazyFrame, arrival: Arrival, file: LandedFile) -> pl.LazyFrame:
    rows = cdc.trimmed(rows)
    sex = pl.col("sex").str.to_titlecase()
    cdc.require(rows, "sex", sex.is_in(SEXES), "Sex", "Total, Male or Female")
    return cdc.with_band_ends(rows, "Quartile").with_columns(sex, period=pl.lit(arrival.part))


states_by_sex = Source(
    "life_expectancy_bronze.states_by_sex",
    "Life expectancy in single years. One row per year, state and sex.",
    columns=[
        Column("period", "STRING", "The year, from the file's name."),
        Column("state", "STRING", "The state's name, or United States."),
        Column("sex", "STRING", "Total, Male or Female."),
        *cdc.MEASURES,
        Column("source_row", "INT64", "Its place among the file's rows of data, from 1."),
    ],
    find=find_years,
    part_column="period",
    layout=Layout(
        [
            Field("state", "STRING", headers=("Area",)),
            Field("sex", "STRING"),
            Field("life_expectancy", "FLOAT64", headers=("LEB", "LE"), null_values=cdc.NO_VALUE),
            Field("standard_error", "FLOAT64", headers=("SE",), null_values=cdc.NO_VALUE),
            Field("band", "STRING", headers=("Quartile",)),
        ],
        row_number="source_row",
    ),
    transform=state_rows,
    checks=Checks(
        key=["period", "state", "sex"],
        range=cdc.PLAUSIBLE,
        # Rows may be in order of sex or of state. Either way, a cut-off file lacks some.
        failing_rows={
            "every_year_has_all_states": f"""
                SELECT period, totals, males, females
                FROM (
                  SELECT
                    period,
                    COUNTIF(sex = 'Total' AND {IS_STATE}) AS totals,
                    COUNTIF(sex = 'Male' AND {IS_STATE}) AS males,
                    COUNTIF(sex = 'Female' AND {IS_STATE}) AS females
                  FROM life_expectancy_bronze.states_by_sex
                  GROUP BY period
                ) AS years
                WHERE totals < {cdc.STATE_COUNT}
                  OR (males + females > 0 AND LEAST(males, females) < {cdc.STATE_COUNT})
            """
        },
        # Each year against its own last load, so that a new year needs no override.
        max_change={"COUNT(*)": "5%", "AVG(life_expectancy)": "5%"},
        per="period",
    ),
)
