"""Column types as Polars holds them."""

import polars as pl

from data_platform.columns import decimal_digits

_DTYPES: dict[str, pl.DataType] = {
    "INT64": pl.Int64(),
    "FLOAT64": pl.Float64(),
    "STRING": pl.String(),
    "BOOL": pl.Boolean(),
    "DATE": pl.Date(),
    "DATETIME": pl.Datetime("us"),
    "TIMESTAMP": pl.Datetime("us", "UTC"),
    "BYTES": pl.Binary(),
    "GEOGRAPHY": pl.String(),
}


def dtype_of(column_type: str) -> pl.DataType:
    digits = decimal_digits(column_type)
    return pl.Decimal(*digits) if digits else _DTYPES[column_type]


def type_of(dtype: pl.DataType) -> str:
    """The column type for a Polars type, or Polars' own name where contracts have none."""
    if dtype.is_integer():
        return "INT64"
    if dtype.is_float():
        return "FLOAT64"
    if isinstance(dtype, pl.Decimal):
        return f"NUMERIC({dtype.precision}, {dtype.scale})"
    if isinstance(dtype, pl.Datetime):
        return "TIMESTAMP" if dtype.time_zone else "DATETIME"
    if isinstance(dtype, pl.Categorical | pl.Enum):
        return "STRING"
    return next((name for name, known in _DTYPES.items() if known == dtype), str(dtype))
