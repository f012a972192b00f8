"""Sheets of an .xlsx workbook, read as the same text that a CSV file would hold."""

import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from data_platform.errors import PlatformError
from data_platform.landing.reader import limits
from data_platform.landing.reader.body import Body, read_body, skip_titles
from data_platform.landing.reader.cells import Cells
from data_platform.landing.reader.conversion import Origin
from data_platform.landing.reader.header import (
    count_fields,
    find_header,
    match_header,
    missing_fields,
    name_key,
)
from data_platform.landing.reader.layout import Layout, Reading, Row

# Its warnings are about styles and extensions that it would drop on saving, which we never do.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


@dataclass(frozen=True)
class _Workbook:
    name: str
    # One opening shows which cells are formulas, the other their last saved results.
    formulas: Any
    results: Any

    def sheets(self, wanted: str | None) -> list[str]:
        """The wanted sheet, or all of them. A workbook's only sheet may have any name."""
        titles = [sheet.title for sheet in self.results.worksheets]
        if named := [title for title in titles if wanted and name_key(title) == name_key(wanted)]:
            return named
        titles = [t for t in titles if any(row.cells for row in self.rows(t))] or titles[:1]
        if not titles or (wanted and len(titles) > 1):
            raise PlatformError(
                f'{self.name} has no sheet "{wanted}", only {", ".join(titles)}. '
                "Rename the right sheet and land the file again."
            )
        return titles

    def rows(self, title: str) -> Iterator[Row]:
        """Rows end at their last filled cell."""
        with _refusing_damage(self.name):
            sheet, saved = self.formulas[title], self.results[title]
            # Some programs record too small a size, and rows beyond it would go unread.
            sheet.reset_dimensions()
            saved.reset_dimensions()
            results = enumerate(saved.iter_rows(), 1)
            for line, cells in enumerate(sheet.iter_rows(), 1):
                where = f'{self.name}, sheet "{title}", row {line}'
                if line > limits.MAX_SHEET_ROWS:
                    raise PlatformError(f"{where} is past Excel's last row. Land a CSV file.")
                if formulas := [at for at, cell in enumerate(cells) if cell.data_type == "f"]:
                    cells = next(row for number, row in results if number == line)
                    _require_results([cells[at] for at in formulas], where)
                texts = [_text(cell.value) for cell in cells]
                while texts and not texts[-1]:
                    texts.pop()
                limits.require_few_columns(len(texts), where)
                yield Row(line, texts)

    def origin(self, title: str, month: str | None = None) -> Origin:
        return Origin(f'{self.name}, sheet "{title}", row', month)


def read(path: Path, layout: Layout, scratch: Path, name: str, month: str | None) -> Reading:
    with _opened(path, name) as book:
        tops = {title: find_header(book.rows(title), layout) for title in book.sheets(layout.table)}
        fitting = [title for title, top in tops.items() if not missing_fields(top.cells, layout)]
        if len(fitting) > 1:
            raise PlatformError(
                f"{name} has this table on several sheets: {', '.join(fitting)}. Keep only one."
            )
        title = max(fitting or tops, key=lambda each: count_fields(tops[each].cells, layout))
        header = match_header(tops[title].cells, layout, f'{name}, sheet "{title}"')
        rows, origin = book.rows(title), book.origin(title, month)
        titles = skip_titles(rows, tops[title], origin)
        return read_body(rows, Body(header, origin, titles), layout, scratch)


def has_fields(path: Path, layout: Layout, name: str) -> bool:
    with _opened(path, name) as book:
        tops = (find_header(book.rows(title), layout) for title in book.sheets(None))
        return any(not missing_fields(top.cells, layout) for top in tops)


def read_cells(path: Path, name: str, sheet: str | None) -> Cells:
    with _opened(path, name) as book:
        title = book.sheets(sheet)[0]
        rows = list(book.rows(title))
    width = max((len(row.cells) for row in rows), default=0)
    if width * len(rows) > limits.MAX_RAW_CELLS:
        raise PlatformError(
            f'{name}, sheet "{title}" spans more than {limits.MAX_RAW_CELLS:,} cells, '
            "which is the limit. Remove what lies outside the table."
        )
    for row in rows:
        row.cells.extend([""] * (width - len(row.cells)))
    return Cells(rows, book.origin(title))


@contextmanager
def _opened(path: Path, name: str) -> Iterator[_Workbook]:
    from openpyxl import load_workbook

    with ExitStack() as stack:
        # Given a path, openpyxl would insist on its extension.
        file = stack.enter_context(path.open("rb"))
        with _refusing_damage(name):
            unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            if unpacked > limits.MAX_WORKBOOK_BYTES:
                raise PlatformError(
                    f"{name} unpacks to more than {limits.MAX_WORKBOOK_BYTES // limits.MIB:,} MiB, "
                    "which is the limit for a workbook. Save the table as CSV."
                )
            limits.require_sane_unpacking(unpacked, path.stat().st_size, name)
            books = [
                load_workbook(file, read_only=True, data_only=results, keep_links=False)
                for results in (False, True)
            ]
        yield _Workbook(name, *(stack.enter_context(closing(book)) for book in books))


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    # openpyxl has no error of its own for a part that is missing or malformed.
    broken = (LookupError, SyntaxError, TypeError, ValueError, OSError, EOFError, RuntimeError)
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, *broken) as error:
        raise PlatformError(
            f"{name} is cut off, damaged, locked by a password or not an .xlsx workbook "
            f"({error}). Save it again and land it."
        ) from error


def _require_results(cells: list[Any], where: str) -> None:
    for cell in cells:
        # A formula whose result is empty text has another type.
        if cell.value is None and cell.data_type == "n":
            raise PlatformError(
                f"{where}: the formula in {cell.coordinate} has no saved result. "
                "Open the workbook in a spreadsheet program and save it."
            )


def _text(value: object) -> str:
    if isinstance(value, float) and abs(value) < 1e15:
        # No exponent and no ".0". Beyond 15 digits the exponent stays, to show that some are lost.
        return format(Decimal(repr(value)).normalize(), "f")
    return "" if value is None else str(value)
