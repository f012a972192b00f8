"""What the CDC's tract file and state files have in common."""

import polars as pl

from data_platform.errors import PlatformError
from data_platform.tables import Bounds, Column

# The 50 states and the District of Columbia.
STATE_COUNT = 51
NO_VALUE = ("*", "(blank)")
MEASURES = [
    Column("life_expectancy", "FLOAT64", "Life expectancy at birth, in years."),
    Column("standard_error", "FLOAT64", "Its standard error, in years."),
    Column("band_low", "FLOAT64", "Start of the quantile band that the value falls in."),
    Column("band_high", "FLOAT64", "End of that band. It is not the place's own range."),
]
PLAUSIBLE = {"life_expectancy": Bounds(min=40, max=110), "standard_error": Bounds(min=0, max=20)}

_YEARS = r"([0-9]{2,3}(?:[.,][0-9]+)?)"
_BAND = rf"^{_YEARS}\s*[-\u2013\u2014]\s*{_YEARS}$"


def trimmed(rows: pl.LazyFrame) -> pl.LazyFrame:
    """A stray or non-breaking space in a state's name must not keep it from joining."""
    text = pl.col(pl.String).str.replace_all(r"\s+", " ").str.strip_chars()
    return rows.with_columns(text.replace(["", *NO_VALUE], None))


def with_band_ends(rows: pl.LazyFrame, header: str) -> pl.LazyFrame:
    low, high = (
        pl.col("band").str.extract(_BAND, end).str.replace(",", ".").cast(pl.Float64)
        for end in (1, 2)
    )
    require(rows, "band", low <= high, header, "a band such as 74.4 - 77.2")
    return rows.with_columns(band_low=low, band_high=high).drop("band")


def require(rows: pl.LazyFrame, column: str, valid: pl.Expr, header: str, expected: str) -> None:
    """Refuses the first value of a text column that is neither null nor valid."""
    wrong = rows.filter(pl.col(column).is_not_null() & ~valid.fill_null(False)).head(1)
    for row in wrong.collect().iter_rows(named=True):
        raise PlatformError(
            f"row {row['source_row']} below the header ({row['state']}): {header} is "
            f'"{row[column][:80]}", not {expected}. Correct the file and land it again.'
        )
