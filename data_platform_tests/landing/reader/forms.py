"""Saves a clean CSV file again in each form that people and spreadsheets give it.

    @pytest.mark.parametrize("form", FORMS)
    def test_every_form_gives_the_same_table(form, tmp_path):
        landed = resave(clean_csv, tmp_path / "landing", layout, form)

The layout tells which columns hold numbers and dates; text is never rewritten.
"""

import csv
import gzip
import io
import re
from dataclasses import dataclass, replace
from datetime import date

from openpyxl import Workbook

from data_platform.landing.reader.header import match_header


@dataclass(frozen=True)
class Saved:
    name: str
    header: list
    rows: list
    # For each column: "number", "date", "month" or "text".
    kinds: list
    above: tuple = ()
    below: tuple = ()
    separator: str = ","
    line_end: str = "\n"
    quoting: int = csv.QUOTE_MINIMAL
    encoding: str = "utf-8"
    padded: bool = False
    final_line_end: bool = True


def resave(clean, folder, layout, *forms):
    """Applies the named forms in turn, writes the file into the folder and returns its path."""
    with clean.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    fields = {at: f for f, at in match_header(header, layout, clean.name).positions.items()}
    saved = Saved(clean.name, header, rows, [_kind(fields.get(at)) for at in range(len(header))])
    for form in forms:
        saved = (FORMS | FOOTNOTE_FORMS)[form](saved)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / saved.name).write_bytes(_content(saved))
    return folder / saved.name


def _kind(field):
    if field is None:
        return "text"
    if field.type == "DATE":
        return "month" if field.is_month else "date"
    return "number" if field.type.startswith(("INT64", "FLOAT64", "NUMERIC")) else "text"


def _content(saved):
    rows = [*saved.above, saved.header, *saved.rows, *saved.below]
    if saved.name.lower().endswith(".xlsx"):
        return _workbook(rows)
    if saved.padded:
        rows = [[*row, *[""] * (len(saved.header) - len(row))] for row in rows]
    text = "".join(_line(row, saved) for row in rows)
    text = text if saved.final_line_end else text.removesuffix(saved.line_end)
    content = text.encode(saved.encoding)
    return gzip.compress(content, 1) if saved.name.lower().endswith(".gz") else content


def _line(row, saved):
    # The csv module quotes a line break only if it is part of its own line ending.
    line = io.StringIO()
    csv.writer(line, delimiter=saved.separator, quoting=saved.quoting).writerow(row)
    return line.getvalue().removesuffix("\r\n") + saved.line_end


def _workbook(rows):
    book, content = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet("Sheet1")
    for row in rows:
        sheet.append([None if cell == "" else cell for cell in row])
    book.save(content)
    return content.getvalue()


def _set(**changes):
    return lambda saved: replace(saved, **changes)


def _renamed(rename):
    return lambda saved: replace(saved, name=rename(saved.name))


def _headers(rewrite):
    return lambda saved: replace(saved, header=[rewrite(name) for name in saved.header])


def _rewritten(saved, **by_kind):
    """Cells without a digit are the publisher's marks for no value, and stay."""
    rows = [
        [
            by_kind[kind](cell) if kind in by_kind and re.search(r"\d", cell) else cell
            for kind, cell in zip(saved.kinds, row, strict=False)
        ]
        for row in saved.rows
    ]
    return replace(saved, rows=rows)


def _day(text):
    return date.fromisoformat(text if len(text) == 10 else f"{text}-01")


def _dates(day_form, month_form):
    return lambda saved: _rewritten(
        saved,
        date=lambda text: day_form.format(_day(text)),
        month=lambda text: month_form.format(_day(text)),
    )


def _numbers(thousands, mark, separator):
    def rewrite(text):
        whole, point, decimals = text.partition(".")
        return re.sub(r"(?<=\d)(?=(\d{3})+$)", thousands, whole) + (point and mark) + decimals

    return lambda saved: replace(_rewritten(saved, number=rewrite), separator=separator)


def _as_workbook(saved):
    typed = _rewritten(saved, number=float, date=_day, month=_day)
    return replace(typed, name=re.sub(r"(?i)\.csv$", ".xlsx", saved.name))


def _reversed_columns(saved):
    rows = [row[::-1] for row in saved.rows]
    return replace(saved, header=saved.header[::-1], kinds=saved.kinds[::-1], rows=rows)


def _extra_column(saved):
    rows = [row and [row[0], "seen", *row[1:]] for row in saved.rows]
    header, kinds = saved.header, saved.kinds
    return replace(
        saved,
        header=[header[0], "Checked", *header[1:]],
        kinds=[kinds[0], "text", *kinds[1:]],
        rows=rows,
    )


def _blank_rows(saved):
    return replace(saved, rows=[*saved.rows[:1], [], *saved.rows[1:], [], []])


_TITLES = (["Monthly export, final"], ["Café team's copy"], [])
_NOTES = ([], ["1. Provisional, and rounded."], ["Source: the publisher"])

FORMS = {
    "byte-order mark": _set(encoding="utf-8-sig"),
    "utf-16": _set(encoding="utf-16", separator="\t", line_end="\r\n"),
    "windows-1252": _set(encoding="cp1252"),
    "crlf": _set(line_end="\r\n"),
    "cr": _set(line_end="\r"),
    "no final line end": _set(final_line_end=False),
    "semicolons": _set(separator=";"),
    "tabs": _set(separator="\t"),
    "pipes": _set(separator="|"),
    "all quoted": _set(quoting=csv.QUOTE_ALL),
    "upper-case header": _headers(str.upper),
    "spaced header": _headers(lambda name: f" {name.replace('_', ' ')}  "),
    "reversed columns": _reversed_columns,
    "extra column": _extra_column,
    "title rows": _set(above=_TITLES),
    "padded title rows": _set(above=_TITLES, padded=True),
    "blank rows": _blank_rows,
    "padded blank rows": lambda saved: replace(_blank_rows(saved), padded=True),
    "thousands separators": _numbers(",", ".", ","),
    "decimal commas": _numbers("", ",", ";"),
    "decimal commas and thousands": _numbers(".", ",", ";"),
    "day first": _dates("{:%d/%m/%Y}", "{:%d/%m/%Y}"),
    "month first": _dates("{0.month}/{0.day}/{0.year}", "{0.month}/{0.day}/{0.year}"),
    "month names": _dates("{:%d-%b-%Y}", "{:%b-%y}"),
    "xlsx": _as_workbook,
    "gzip": _renamed(lambda name: f"{name}.gz"),
    "upper-case extension": _renamed(lambda name: re.sub(r"\.\w+$", lambda m: m[0].upper(), name)),
    "second download": _renamed(lambda name: re.sub(r"(\.\w+)$", r" (1)\1", name)),
}
# Only for layouts that declare footnotes.
FOOTNOTE_FORMS = {
    "footnotes": _set(below=_NOTES),
    "padded footnotes": _set(below=_NOTES, padded=True),
}
