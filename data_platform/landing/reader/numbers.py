"""Numbers in text, with thousands separators and either decimal mark."""

from collections.abc import Mapping

import polars as pl

from data_platform.columns import decimal_digits
from data_platform.landing.reader.conversion import Origin
from data_platform.landing.reader.layout import Field
from data_platform.polars_types import dtype_of

AMBIGUOUS_POINT = r"^[-+\u2212]?[1-9][0-9]{0,2}\.[0-9]{3}$"
_AMBIGUOUS_COMMA = AMBIGUOUS_POINT.replace(r"\.", ",")
_MARK_NAMES = {".": "point", ",": "comma"}
# What may stand between thousands, by decimal mark.
_GROUPING = {".": r"[, '\u2019\u00a0\u202f]", ",": r"[. '\u2019\u00a0\u202f]"}


def is_number(field: Field) -> bool:
    return field.type in ("INT64", "FLOAT64") or decimal_digits(field.type) is not None


def plain_number(text: pl.Expr, field: Field) -> pl.Expr:
    value = text.cast(dtype_of(field.type), strict=False)
    if digits := decimal_digits(field.type):
        # The cast rounds in silence.
        return pl.when(~text.str.contains(rf"\.[0-9]{{{digits[1]}}}0*[1-9]|[eE]")).then(value)
    return pl.when(value.is_finite()).then(value) if field.type == "FLOAT64" else value


def number_conversions(
    rows: pl.LazyFrame, texts: Mapping[Field, pl.Expr], origin: Origin
) -> dict[Field, tuple[pl.Expr, str]]:
    """Each field's value, and in words what it must be."""
    if not texts:
        return {}
    shown = _shown_mark(rows, texts)
    # In a sheet, a text cell "1,5" must not turn the number cell 1.234 into 1234.
    if shown == "," and not origin.separator:
        shown = None
    mark = shown or ("," if origin.separator == ";" else ".")
    conversions = {}
    for field, text in texts.items():
        value, expected = _number(text, field, mark), _described(field)
        if shown:
            expected += f" (this file has a decimal {_MARK_NAMES[mark]})"
        else:
            value = pl.when(~_is_ambiguous(text, field, mark)).then(value)
            expected += " that can be read in only one way (write 1234 or 1.2340, not 1,234)"
        conversions[field] = value, expected
    return conversions


def _shown_mark(rows: pl.LazyFrame, texts: Mapping[Field, pl.Expr]) -> str | None:
    """The decimal mark under which more values are numbers. Values of the other kind then fail."""
    counts = rows.select(
        pl.sum_horizontal(_fits(text, mark).cast(pl.Int64).sum() for text in texts.values()).alias(
            mark
        )
        for mark in ".,"
    )
    points, commas = counts.collect(engine="streaming").row(0)
    return None if points == commas else "." if points > commas else ","


def _fits(text: pl.Expr, mark: str) -> pl.Expr:
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}(?:{_GROUPING[mark]}[0-9]{{3}})+"
    return text.str.contains(rf"^[-+\u2212]?(?:{whole})(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]+)?$")


def _number(text: pl.Expr, field: Field, mark: str) -> pl.Expr:
    plain = text.str.replace_all(_GROUPING[mark], "").str.replace_many([",", "\u2212"], [".", "-"])
    if field.type == "INT64":
        plain = plain.str.replace(r"\.0*$", "")
    value = plain_number(plain, field)
    if digits := decimal_digits(field.type):
        value = value.fill_null(_scientific(plain, *digits))
    return pl.when(_fits(text, mark)).then(value)


def _scientific(text: pl.Expr, precision: int, scale: int) -> pl.Expr:
    """2.5E-01 is exact, but Excel's 1.23457E+11 has lost digits."""
    parts = text.str.extract_groups(r"(?:\.([0-9]*))?[eE](.+)$").struct
    decimals, exponent = parts[0].fill_null(""), parts[1].cast(pl.Int32, strict=False)
    reaches_units = decimals.str.len_bytes() >= exponent
    fits_scale = decimals.str.strip_chars_end("0").str.len_bytes() - exponent <= scale
    return pl.when(reaches_units & fits_scale).then(
        text.cast(pl.Decimal(precision, scale), strict=False)
    )


def _is_ambiguous(text: pl.Expr, field: Field, usual_mark: str) -> pl.Expr:
    """For a file that does not show its decimal mark. A whole number has no use for one."""
    comma, point = text.str.contains(_AMBIGUOUS_COMMA), text.str.contains(AMBIGUOUS_POINT)
    if field.type == "INT64":
        return comma & (usual_mark == ",")
    return comma | (point & (usual_mark == ","))


def _described(field: Field) -> str:
    if digits := decimal_digits(field.type):
        return f"a number of at most {digits[0] - digits[1]} digits and {digits[1]} decimals"
    return "a whole number" if field.type == "INT64" else "a number"
