"""Small synthetic files in the shape of each domain's, with the rows that they mean."""

from datetime import date
from decimal import Decimal

from data_platform.landing.reader import Field, Layout


def layout_of(**types):
    return Layout([Field(name=name, type=kind) for name, kind in types.items()])


def rows_of(reading):
    return reading.frame.collect().rows()


def _field(name, kind, header, **more):
    return Field(name=name, type=kind, headers=(header,), **more)


ORDERS = Layout(
    [
        _field("order_key", "INT64", "o_orderkey"),
        _field("total_price", "NUMERIC(15, 2)", "o_totalprice"),
        _field("order_date", "DATE", "o_orderdate"),
        _field("comment", "STRING", "o_comment"),
    ],
    table="orders",
)
STREET = Layout(
    [
        _field("crime_id", "STRING", "Crime ID"),
        Field(name="month", type="DATE", is_month=True),
        Field(name="longitude", type="FLOAT64"),
        Field(name="location", type="STRING"),
        Field(name="context", type="STRING"),
    ],
    row_number="source_row",
)
TRACTS = Layout(
    [
        _field("state", "STRING", "Area"),
        Field(name="county", type="STRING", null_values=("(blank)",)),
        _field("tract", "STRING", "Census Tract Number"),
        _field("life_expectancy", "FLOAT64", "LEB", null_values=("*",)),
    ],
    footnotes=True,
)

# File name, layout, month, clean text, rows.
SHAPES = {
    "tpch": (
        "orders.csv",
        ORDERS,
        None,
        "o_orderkey,o_totalprice,o_orderdate,o_comment\n"
        '1,172799.49,1996-01-02," sly, ""bold""; a|b "\n'
        "1234567,-1000.00,1996-12-13,crème brûlée\n",
        [
            (1, Decimal("172799.49"), date(1996, 1, 2), ' sly, "bold"; a|b '),
            (1234567, Decimal("-1000"), date(1996, 12, 13), "crème brûlée"),
        ],
    ),
    "crime": (
        "2024-02-city-of-london-street.csv",
        STREET,
        "2024-02",
        "Crime ID,Month,Longitude,Location,Context\n"
        '00e5,2024-02,-0.111497,"On or near St Paul\u2019s, Café",\n'
        ",2024-02,,N/A,\n"
        ",2024-02,,N/A,\n",
        [
            ("00e5", date(2024, 2, 1), -0.111497, "On or near St Paul\u2019s, Café", None, 1),
            (None, date(2024, 2, 1), None, "N/A", None, 2),
            (None, date(2024, 2, 1), None, "N/A", None, 3),
        ],
    ),
    "life_expectancy": (
        "tracts.csv",
        TRACTS,
        None,
        "State,County,Census Tract Number,LEB\n"
        "New Mexico,Doña Ana County,0201.00,73.1\n"
        "Iowa,O'Brien County,4901.02,*\n"
        "Iowa,(blank),,79\n",
        [
            ("New Mexico", "Doña Ana County", "0201.00", 73.1),
            ("Iowa", "O'Brien County", "4901.02", None),
            ("Iowa", None, None, 79.0),
        ],
    ),
}
