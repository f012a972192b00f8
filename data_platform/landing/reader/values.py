"""Text to typed values. Every expression gives null for text that it cannot read exactly."""

from collections.abc import Mapping

import polars as pl

from data_platform.landing.reader.conversion import Conversion, Origin
from data_platform.landing.reader.dates import (
    date_conversions,
    is_date,
    plain_date,
    plain_timestamp,
)
from data_platform.landing.reader.layout import Field
from data_platform.landing.reader.numbers import is_number, number_conversions, plain_number
from data_platform.polars_types import dtype_of

_TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0"), False),
}
_EXPECTED = {
    "BOOL": "true or false",
    "TIMESTAMP": "a time with its zone, like 2024-01-31 14:30:00+00:00",
}
_TEXT_TYPES = ("STRING", "GEOGRAPHY", "BYTES")


def without_null_values(text: pl.Expr, field: Field) -> pl.Expr:
    return pl.when(~text.is_in(field.null_values)).then(text) if field.null_values else text


def plain_value(text: pl.Expr, field: Field) -> pl.Expr:
    """Reads values as programs write them: 1234.5 and 2024-01-31."""
    if is_number(field):
        return plain_number(text, field)
    if is_date(field):
        return plain_date(text, field)
    if field.type == "TIMESTAMP":
        return plain_timestamp(text)
    if field.type == "BOOL":
        return text.str.to_lowercase().replace_strict(_TRUTH, default=None)
    return text.cast(dtype_of(field.type))


def text_conversions(
    rows: pl.LazyFrame, texts: Mapping[Field, tuple[str, pl.Expr]], origin: Origin
) -> dict[Field, Conversion]:
    """Reads values as people and spreadsheets write them. `texts` gives each label and column.

    The whole file settles the decimal mark and the order of day and month.
    """
    found = {field: _present(text, field) for field, (_, text) in texts.items()}
    read = {
        **number_conversions(rows, {f: text for f, text in found.items() if is_number(f)}, origin),
        **date_conversions(rows, {f: text for f, text in found.items() if is_date(f)}, origin),
    }
    conversions = {}
    for field, text in found.items():
        value, expected = read.get(field) or (plain_value(text, field), _EXPECTED.get(field.type))
        conversions[field] = Conversion(texts[field][0], text, value, expected or "text")
    return conversions


def _present(text: pl.Expr, field: Field) -> pl.Expr:
    if field.type not in _TEXT_TYPES:
        text = text.str.strip_chars().replace("", None)
    return without_null_values(text, field)
