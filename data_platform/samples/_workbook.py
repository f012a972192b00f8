"""Writes the workbooks of the samples."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

import xlsxwriter

Row = Sequence[object]


def write_workbook(path: Path, sheets: Mapping[str, Sequence[Row]]) -> None:
    with xlsxwriter.Workbook(path, {"in_memory": True}) as workbook:
        # With a fixed date the same rows give the same bytes, so nothing is loaded again.
        workbook.set_properties({"title": "Synthetic sample", "created": datetime(2020, 1, 1)})
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
