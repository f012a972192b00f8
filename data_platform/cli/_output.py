"""Prints rows for people or for programs."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any

import click

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def warn(message: str) -> None:
    click.echo(message, err=True)


def print_line(text: str) -> None:
    click.echo(_cell(text))


def print_table(names: Sequence[str], rows: Iterable[Sequence[Any]], limit: int = 0) -> None:
    # Commands that print no table start faster without it.
    from tabulate import tabulate

    shown = list(islice(rows, limit + 1) if limit else rows)
    numeric = [
        any(isinstance(row[i], int | float | Decimal) for row in shown) for i in range(len(names))
    ]
    click.echo(
        tabulate(
            [[_cell(value) for value in row] for row in shown[: limit or None]],
            headers=[_cell(name) for name in names],
            disable_numparse=True,
            colalign=["right" if is_number else "left" for is_number in numeric] if shown else None,
        )
    )
    if limit and len(shown) > limit:
        warn(f"Only the first {limit:,} rows are shown. Use --limit 0 for all.")


def print_json(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print_records(dict(zip(names, row, strict=True)) for row in rows)


def print_records(records: Iterable[Mapping[str, Any]]) -> None:
    """One object a line. Decimals and dates are text, so that no digit is lost."""
    for record in records:
        click.echo(json.dumps(record, default=str))


def _cell(value: object) -> str:
    # Control characters in data would otherwise drive the terminal.
    text = "NULL" if value is None else f"{value:f}" if isinstance(value, Decimal) else str(value)
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
