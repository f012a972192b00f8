"""Text to typed values. Every expression gives null for text that it cannot read exactly."""

import polars as pl

from data_platform.columns import decimal_digits
from data_platform.landing.reader.layout import Field
from data_platform.polars_types import dtype_of


def without_null_values(text: pl.Expr, field: Field) -> pl.Expr:
    return pl.when(~text.is_in(field.null_values)).then(text) if field.null_values else text


def plain_value(text: pl.Expr, field: Field) -> pl.Expr:
    """Reads values as programs write them: 1234.5 and 2024-01-31."""
    value = text.cast(dtype_of(field.type), strict=False)
    if digits := decimal_digits(field.type):
        # The cast rounds in silence.
        return pl.when(~text.str.contains(rf"\.[0-9]{{{digits[1]}}}0*[1-9]|[eE]")).then(value)
    if field.type == "FLOAT64":
        return pl.when(value.is_finite()).then(value)
    if field.type == "DATE":
        return pl.when(text.str.len_bytes() == 10).then(text.str.to_date("%F", strict=False))
    if field.type == "DATETIME":
        return text.str.replace("T", " ").str.to_datetime("%F %T%.f", time_unit="us", strict=False)
    if field.type == "BOOL":
        return text.str.to_lowercase().replace_strict({"true": True, "false": False}, default=None)
    return value
