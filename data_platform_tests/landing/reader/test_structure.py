"""A cut-off, misshapen or oversized file is refused, and no row goes missing in silence."""

import gzip
import io
import zipfile

import pytest
from openpyxl import Workbook

from data_platform.errors import PlatformError
from data_platform.landing.reader import Field, Layout, clean_text, delimited, limits, read_cells
from data_platform_tests.landing.reader.shapes import STREET, TRACTS, layout_of, rows_of

ABC = layout_of(a="INT64", b="STRING", c="STRING")


def workbook(**sheets):
    book, content = Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def with_sheet_xml(content, rewrite):
    changed = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in old.namelist():
            new.writestr(name, rewrite(old.read(name)) if "sheet1" in name else old.read(name))
    return changed.getvalue()


ONE_ROW = [["a", "b", "c"], [1, "x", "y"]]
REFUSED = [
    ("t.csv", "", "t.csv is empty"),
    ("t.csv", "\ufeff\n \n", "t.csv is empty"),
    ("t.tbl", "\n", "t.tbl is empty"),
    ("t.xls", "a", "no known format"),
    ("t.csv", "Title\na;b;d\n1;x;y\n", "missing column c. The file has a, b, d"),
    ("t.csv", "a,b,c,B\n1,x,y,z\n", r"columns 2 \(b\) and 4 \(B\) could both be b"),
    ("t.csv", "a,b,c\n1,x,y\n2,x", "line 3: 2 fields where 3"),
    ("t.csv", "a,b,c\n1,x\n2,x,y\n", "line 2: 2 fields where 3"),
    ("t.csv", 'a,b,c\n1,"x,x",\n2,x\n3,x,\n', "line 3: 2 fields where 3"),
    ("t.csv", "a,b,c,extra\n1,x,y,z\n2,x,y\n", "line 3: 3 fields where 4"),
    ("t.csv", "a,b,c,extra\n1,x,y,z\n2,x,y,z,z\n3,x,y\n", "line 3: 5 fields where 4"),
    ("t.csv", "a,b,c\n1,x,\n2,x, y,\n", "line 3: 4 fields where 3.*needs quotes"),
    ("t.csv", "a,b,c\n1,x,y,\n2,x,y,z\n", "line 3: 4 fields where 3"),
    ("t.csv", 'a,b,c\n1,x,y\n2,x,"y\nz', "line 3: a quoted value does not end"),
    ("t.csv", "a,b,c\n1,x,y\nSource: us\n", "line 3: 1 fields where 3"),
    ("t.csv", "b,a,c\nx,1,y\nTotal,1,\n", "looks like a total or a note"),
    ("t.csv", "a,b,c\n1,x,y\n2,x\n\n", "line 3: 2 fields where 3"),
    ("t.csv", 'a,b,c\n1,x,y\n2,"a "b" c",y\n', "line 3: a quoted value does not end"),
    ("t.csv", "1,x,y\na,b,c\n2,x,y\n", "line 1 looks like data"),
    ("t.csv", b"a,b,c\n1,x,\x81\xff\n", "not UTF-8, UTF-16 or Windows-1252"),
    ("t.tbl", "1|x|y|\n2|x|y", "line 2: 3 fields where 4"),
    ("t.tbl", "1|x|y|\n2|x|\n3|x|y|\n", "line 2: 3 fields where 4"),
    ("t.tbl", "1|x|\n2|x|\n", "missing column"),
    ("t.tbl", "1|x|y|z|\n", "line 1: 5 fields"),
    ("t.csv.gz", gzip.compress(b"a,b,c\n1,x,y\n")[:-4], "cut off, damaged or not a gzip"),
    ("t.xlsx", workbook(s=ONE_ROW)[:-40], "cut off, damaged"),
    ("t.xlsx", with_sheet_xml(workbook(s=ONE_ROW), lambda xml: xml[:-200]), "cut off, damaged"),
    ("t.xlsx", workbook(s=ONE_ROW, t=ONE_ROW), "several sheets: s, t"),
    ("t.xlsx", workbook(s=[*ONE_ROW, [], ["#DIV/0!"]]), 'sheet "s", row 4: a is "#DIV/0!"'),
    ("t.xlsx", workbook(s=[*ONE_ROW, ["=A2+1"]]), "formula in A3 has no saved result"),
    ("t.xlsx", workbook(s=[*ONE_ROW, [1.2345678901234567e17]]), "not a whole number"),
]


@pytest.mark.parametrize(("name", "content", "message"), REFUSED, ids=[r[2] for r in REFUSED])
def test_a_misshapen_file_is_refused_with_the_cause(name, content, message, read):
    with pytest.raises(PlatformError, match=message):
        read(content, ABC, name)


@pytest.mark.parametrize(
    ("text", "extra", "skipped"),
    [
        ('a,b,c\n1,x,y,\n2,5" nail,,\n', [], {}),
        ('a,b,c,\n1,x,y\n2,5" nail,\n', [], {}),
        (',a,b,c\n0,1,x,y\n1,2,5" nail,\n', ["column 1"], {}),
        ('a,b,c,,\n1,x,y,,\n2,5" nail,,,check\n', ["column 5"], {}),
        ('a, b, c\n1, x, "y"\n2, 5" nail, \n', [], {}),
        ('sep=;\na;b;c\n1;x;y\n2;5" nail;\n', [], {"title rows": 1}),
        ('a,b,c\n1,x,y\na,b,c\n2,5" nail,\n', [], {"repeated headers": 1}),
        ('a,b,c\r\r\n1,x,y\r\r\n2,5" nail,\r\r\n', [], {"blank rows": 3}),
    ],
)
def test_what_is_left_out_is_reported(text, extra, skipped, read):
    reading = read(text, layout_of(a="STRING", b="STRING", c="STRING"))
    assert rows_of(reading) == [("1", "x", "y"), ("2", '5" nail', None)]
    assert (reading.extra_columns, reading.skipped) == (extra, skipped)


def test_a_header_alone_is_a_typed_table_without_rows(read):
    frame = read("a,b,c\n", ABC).frame.collect()
    assert (frame.height, [str(t) for t in frame.dtypes]) == (0, ["Int64", "String", "String"])


@pytest.mark.parametrize("end", ["Iowa,Polk,1.00,7", "A note\nIowa,Polk,1.00,70,"])
def test_declared_footnotes_do_not_excuse_a_cut_off_row(end, read):
    with pytest.raises(PlatformError, match=r"line 3: \d fields where 5"):
        read(f"Area,County,Tract,LEB,SE\nIowa,Polk,1.00,70,1\n{end}", TRACTS)


def test_a_note_below_a_sheet_is_no_row_of_data(read):
    rows = [[field.name for field in STREET.fields], ["id", "2024-01"], [], ["Source: the police"]]
    with pytest.raises(PlatformError, match="looks like a total or a note"):
        read(workbook(s=rows), STREET, "t.xlsx")


@pytest.mark.parametrize("last", ["y", ""])
def test_empty_lines_at_the_end_are_counted_on_the_fast_path(last, read, monkeypatch):
    monkeypatch.delattr(delimited, "read_body")
    reading = read(f"a,b,c\r\n1,x,{last}\r\n\r\n\r\n", ABC)
    assert (rows_of(reading), reading.skipped) == ([(1, "x", last or None)], {"blank rows": 2})


def test_polars_never_sees_a_large_file_whose_quote_stays_open(read, monkeypatch):
    monkeypatch.delattr(clean_text, "write")
    with pytest.raises(PlatformError, match="line 3: a quoted value does not end"):
        read('a,b,c\n1,x,y\n2,"x,y\n' + "3,x,y\n" * 2_000_000, ABC)


def test_the_named_sheet_is_read_and_no_other(read):
    content = workbook(old=ONE_ROW, new=[["a", "b", "c"], [2.0, 201, True]])
    assert rows_of(read(content, Layout(ABC.fields, "New"), "t.xlsx")) == [(2, "201", "True")]
    with pytest.raises(PlatformError, match='no sheet "newer", only old, new'):
        read(content, Layout(ABC.fields, "newer"), "t.xlsx")


def test_a_formula_gives_its_saved_result_whatever_size_the_sheet_claims(read):
    def saved(xml):
        xml = xml.replace(b"<sheetData>", b'<dimension ref="A1:A1"/><sheetData>')
        return xml.replace(b"<v></v>", b"<v>2</v>").replace(b"<v />", b"<v>2</v>")

    content = with_sheet_xml(workbook(notes=[*ONE_ROW, ["=A2+1", "z"]], other=[["hi"]]), saved)
    assert rows_of(read(content, ABC, "t.xlsx")) == [(1, "x", "y"), (2, "z", None)]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_raw_cells_are_parsed_like_any_table(separator, folder):
    lines = ["GDP, by county||", "|2017|2018", 'Iowa|"1,234,567"|(NA)', "||", "Polk|12|x"]
    text = "\n".join(lines).replace("GDP, by county", '"GDP, by county"').replace("|", separator)
    (folder / "gdp.csv").write_text(text)
    cells = read_cells(folder / "gdp.csv")
    assert cells.rows[1] == (2, ["", "2017", "2018"])
    fields = {at: Field(name=f"y{at}", type="INT64", null_values=("(NA)",)) for at in (1, 2)}
    assert cells.parse(cells.rows[2:3], fields).rows() == [(1234567, None)]
    with pytest.raises(PlatformError, match=r'gdp\.csv, line 5: y2 is "x"'):
        cells.parse(cells.rows[4:], fields)


PAST_LIMITS = {
    "longer than 4 MiB": ("t.csv", lambda: "a,b,c\n1,x," + "y" * 5 * limits.MIB),
    "2,003 columns": ("t.csv", lambda: "a,b,c" + ",x" * 2000),
    "2,001 columns": ("t.xlsx", lambda: workbook(s=[*ONE_ROW, [None] * 2000 + [1]])),
    "gz unpacks to more than 100 times": (
        "t.csv.gz",
        lambda: gzip.compress(b"\n" * limits.MIB) * 5000,
    ),
    "xlsx unpacks to more than 100 times": (
        "t.xlsx",
        lambda: with_sheet_xml(workbook(s=ONE_ROW), lambda xml: xml + b" " * 65 * limits.MIB),
    ),
}


@pytest.mark.parametrize("message", PAST_LIMITS)
def test_a_file_past_a_limit_is_refused(message, read):
    name, content = PAST_LIMITS[message]
    with pytest.raises(PlatformError, match=message):
        read(content(), ABC, name)
