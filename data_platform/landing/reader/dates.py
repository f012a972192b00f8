"""Months, dates and times in text, as programs write them and as spreadsheets rewrite them."""

import re
from collections.abc import Mapping
from datetime import date, datetime, time

import polars as pl

from data_platform.landing.reader.conversion import Origin
from data_platform.landing.reader.layout import Field
from data_platform.months import month_of

_CLOCK = r"(?:T| +)([0-9]{1,2}:[0-9]{2}.*)$"
# Polars would drop what is finer than a microsecond, and carry a 60th second over.
_INEXACT_CLOCK = r"\.[0-9]{6}0*[1-9]|:60"
_CLOCK_FORMATS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p")
# Parts are separated by single spaces here, whatever the file has between them.
_DAY_FORMATS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_MONTH_FORMATS = ("%Y %m", "%m %Y", "%b %Y", "%B %Y", "%b %y", "%B %y", "%y %b")
_ORDERS = {"day": ("%d %m %Y", "%d %m %y"), "month": ("%m %d %Y", "%m %d %y")}

# What each distinct text means, for each field.
_Days = dict[tuple[Field, str], date]


def is_date(field: Field) -> bool:
    return field.type in ("DATE", "DATETIME")


def plain_date(text: pl.Expr, field: Field) -> pl.Expr:
    if field.type == "DATETIME":
        return _plain_time(text, "%F %T%.f")
    text = text + "-01" if field.is_month else text
    day = text.str.to_date("%F", strict=False, cache=False)
    # Polars would place 24-01-05 in the year 24.
    return pl.when(day.is_between(date(1000, 1, 1), date.max)).then(day)


def plain_timestamp(text: pl.Expr) -> pl.Expr:
    return _plain_time(text.str.replace("(?:Z| UTC)$", "+00:00"), "%F %T%.f%#z", "UTC")


def date_conversions(
    rows: pl.LazyFrame, texts: Mapping[Field, pl.Expr], origin: Origin
) -> dict[Field, tuple[pl.Expr, str]]:
    """Each field's value, and in words what it must be."""
    day_texts = {field: text.str.replace(_CLOCK, "") for field, text in texts.items()}
    distinct = [
        (field, value)
        for field, text in day_texts.items()
        for value in rows.select(text.drop_nulls()).unique().collect(engine="streaming").to_series()
    ]
    days, hint = _settle_order(distinct, origin.month)
    conversions = {}
    for field, text in texts.items():
        known = {value: day for (owner, value), day in days.items() if owner is field}
        day = day_texts[field].replace_strict(known, default=None, return_dtype=pl.Date)
        clock = _clock(text)
        if field.type == "DATETIME":
            conversions[field] = day.dt.combine(clock), f"a time like 2024-01-31 14:30:00{hint}"
        else:
            expected = "a month like 2024-01" if field.is_month else "a date like 2024-01-31"
            conversions[field] = pl.when(clock == time()).then(day), expected + hint
    return conversions


def _plain_time(text: pl.Expr, form: str, zone: str | None = None) -> pl.Expr:
    value = text.str.replace("T", " ", literal=True).str.to_datetime(
        form, time_unit="us", time_zone=zone, strict=False
    )
    return pl.when(text.str.contains("^[0-9]{4}-") & ~text.str.contains(_INEXACT_CLOCK)).then(value)


def _clock(text: pl.Expr) -> pl.Expr:
    clock = text.str.extract(_CLOCK).fill_null("00:00")
    value = pl.coalesce(clock.str.to_time(form, strict=False) for form in _CLOCK_FORMATS)
    return pl.when(~clock.str.contains(_INEXACT_CLOCK)).then(value)


def _settle_order(distinct: list[tuple[Field, str]], month: str | None) -> tuple[_Days, str]:
    """The days under the order that the file shows, and a remark on that order for messages."""
    readings = {
        first: {key: day for key in distinct if (day := _day(*key, formats, month))}
        for first, formats in _ORDERS.items()
    }
    by_day, by_month = readings.values()
    if by_day == by_month:
        return by_day, ""

    def support(first: str) -> tuple[int, bool]:
        disputed = [
            day for key, day in readings[first].items() if by_day.get(key) != by_month.get(key)
        ]
        return len(disputed), all(month_of(day) == month for day in disputed)

    if support("day") == support("month"):
        agreed = {key: day for key, day in by_day.items() if by_month.get(key) == day}
        return agreed, " (nothing settles whether the day or the month comes first)"
    first = max(readings, key=support)
    return readings[first], f" (this file puts the {first} first)"


def _day(field: Field, text: str, ordered: tuple[str, ...], month: str | None) -> date | None:
    words = re.sub(r"[-/., ]+", " ", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", text))
    for form in (*ordered, *_DAY_FORMATS, *(_MONTH_FORMATS if field.is_month else ())):
        try:
            day = datetime.strptime(words, form).date()
        except ValueError:
            continue
        # Only the file's name can vouch for the century of a day.
        if "%y" in form and "%d" in form and not (month and abs(day.year - int(month[:4])) <= 1):
            return None
        return day if day.day == 1 or not field.is_month else None
    return None
