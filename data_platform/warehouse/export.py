"""Writes rows to files that stand on their own: a DuckDB database, Parquet or CSV."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path

import duckdb

from data_platform.warehouse.duckdb.statements import identifier, literal, qualified
from data_platform.warehouse.records import Tables

_MONTH = (
    "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    "|oct(ober)?|nov(ember)?|dec(ember)?)"
)
# Text that a spreadsheet would not leave as it is. The apostrophe that guards it is among them,
# so that taking one off always gives the original.
_NOT_LEFT_AS_TEXT = "|".join(
    [
        r"\s*[=+\-@\x{FF1D}\x{FF0B}\x{FF0D}\x{FF20}]",
        r"['\t\r\n]",
        r"\s*[($£€]*[\d.,]*\d[\d.,]*(e[+-]?\d+)?\s*[%)]?\s*$",
        r"\s*\d{1,4}([-/.:]\d{1,4}){1,2}([ t][\d:.]+z?)?( ?[ap]m)?\s*$",
        rf"\s*(\d{{1,4}}[-/ ]?{_MONTH}([-/ ]?\d{{1,4}})?|{_MONTH}[-/ ]?\d[\d, ]*)\s*$",
        r"\s*(true|false|#[a-z/0]+[!?]?)\s*$",
    ]
)


def write_database(
    cursor: duckdb.DuckDBPyConnection, selects: Mapping[str, str], tables: Tables, path: Path
) -> None:
    cursor.execute(f"ATTACH {literal(str(path))} AS exported (STORAGE_VERSION 'v1.5.0')")
    for name, select in selects.items():
        target = f"exported.{qualified(name)}"
        cursor.execute(f"CREATE SCHEMA IF NOT EXISTS exported.{identifier(name.split('.')[0])}")
        cursor.execute(f"CREATE TABLE {target} AS {select}")
        cursor.execute(f"COMMENT ON TABLE {target} IS {literal(tables[name].description)}")
        for column in (column for column in tables[name].columns if column.doc):
            described = f"{target}.{identifier(column.name)}"
            cursor.execute(f"COMMENT ON COLUMN {described} IS {literal(column.doc)}")
    cursor.execute("DETACH exported")


def write_parquet(cursor: duckdb.DuckDBPyConnection, select: str, path: Path) -> None:
    cursor.execute(f"COPY ({select}) TO {literal(str(path))} (FORMAT parquet, COMPRESSION zstd)")


def write_csv(cursor: duckdb.DuckDBPyConnection, select: str, path: Path) -> None:
    """UTF-8 with the mark that tells a spreadsheet so."""
    names, cells = [], []
    for name, kind, *_ in cursor.execute(f"DESCRIBE {select}").fetchall():
        cell = identifier(name)
        is_text = kind in ("VARCHAR", "BLOB") or kind.startswith("ENUM")
        cells.append(_guarded(f"CAST({cell} AS VARCHAR)") if is_text else cell)
        names.append(_guarded(literal(name)))
    header = io.StringIO()
    csv.writer(header).writerow(cursor.execute(f"SELECT {', '.join(names)}").fetchall()[0])
    # DuckDB's own header cannot start with the mark.
    start = "\ufeff" + header.getvalue().removesuffix("\r\n") + "\n"
    options = f"FORMAT csv, HEADER false, PREFIX {literal(start)}, SUFFIX '\n'"
    rows = f"SELECT {', '.join(cells)} FROM ({select})"
    if cursor.execute(f"COPY ({rows}) TO {literal(str(path))} ({options})").fetchall() == [(0,)]:
        path.write_text(start, encoding="utf-8")  # The suffix would read as a row.


def _guarded(text: str) -> str:
    # With one anchor for all, the search ends at the first letter that rules them out.
    matches = f"regexp_matches({text}, {literal(f'(?i)^(?:{_NOT_LEFT_AS_TEXT})')})"
    return f"CASE WHEN {matches} THEN '''' || {text} ELSE {text} END"


WRITERS = {"parquet": write_parquet, "csv": write_csv}
