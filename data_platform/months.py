"""Months as partition keys, like 2024-01."""

from collections.abc import Iterable
from datetime import date, datetime
from zoneinfo import ZoneInfo

TIMEZONE = "Europe/London"


def month_of(day: date) -> str:
    return f"{day:%Y-%m}"


def first_day(month: str) -> date:
    return date.fromisoformat(f"{month}-01")


def add_months(month: str, count: int) -> str:
    year, index = divmod(int(month[:4]) * 12 + int(month[5:]) - 1 + count, 12)
    return f"{year:04}-{index + 1:02}"


def month_range(first: str, last: str) -> list[str]:
    count = (int(last[:4]) - int(first[:4])) * 12 + int(last[5:]) - int(first[5:]) + 1
    return [add_months(first, offset) for offset in range(count)]


def last_ended_month(timezone: str = TIMEZONE) -> str:
    return add_months(month_of(datetime.now(ZoneInfo(timezone))), -1)


def stretches(months: Iterable[str]) -> list[tuple[str, str]]:
    """The first and last month of each unbroken stretch."""
    found: list[tuple[str, str]] = []
    for month in sorted(set(months)):
        if found and add_months(found[-1][1], 1) == month:
            found[-1] = (found[-1][0], month)
        else:
            found.append((month, month))
    return found


def describe_months(months: Iterable[str]) -> str:
    """As `--partition` and `--partition-range` take them."""
    return ", ".join(a if a == b else f"{a}...{b}" for a, b in stretches(months))
