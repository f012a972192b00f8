"""A value is read exactly or refused by name; it is never guessed and never made null."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from data_platform.errors import PlatformError
from data_platform.landing.reader import Field, Layout
from data_platform_tests.landing.reader.shapes import layout_of, rows_of

MONEY = "NUMERIC(15, 2)"


@pytest.fixture
def read_column(read):
    def read_column(kind, texts, separator=",", month=None):
        is_month = kind == "month"
        field = Field(name="v", type="DATE" if is_month else kind, is_month=is_month)
        text = f"k{separator}v\n" + "".join(f'x{separator}"{text}"\n' for text in texts)
        return [value for (value,) in rows_of(read(text, Layout([field]), month=month))]

    return read_column


@pytest.mark.parametrize(
    ("kind", "texts", "context", "values"),
    [
        ("INT64", ["1,234", " 7 ", "3.00", "", "\u22125"], {}, [1234, 7, 3, None, -5]),
        ("INT64", ["1.234", "12"], {"separator": ";"}, [1234, 12]),
        ("INT64", ["1 234 567", "1'000", str(2**63 - 1)], {}, [1234567, 1000, 2**63 - 1]),
        (MONEY, ["1.5000", "1,234", ".5"], {}, [Decimal("1.5"), 1234, Decimal("0.5")]),
        (MONEY, ["2.471035E+04", "5e-2"], {}, [Decimal("24710.35"), Decimal("0.05")]),
        ("FLOAT64", ["1.234", "1e-3"], {}, [1.234, 0.001]),
        ("FLOAT64", ["1.234", "0,5"], {"separator": ";"}, [1234, 0.5]),
        ("FLOAT64", ["1.234", "0.5"], {"separator": ";"}, [1.234, 0.5]),
        ("FLOAT64", ["1,234", "0,125"], {}, [1.234, 0.125]),
        ("BOOL", ["TRUE", "no", "1"], {}, [True, False, True]),
        ("STRING", ["0201.00", "N/A", " null ", ""], {}, ["0201.00", "N/A", " null ", None]),
        ("DATE", ["01/02/2024"], {"month": "2024-02"}, [date(2024, 2, 1)]),
        ("DATE", ["01/02/24"], {"month": "2024-01"}, [date(2024, 1, 2)]),
        ("DATE", ["1.2.2024", "13.2.2024"], {}, [date(2024, 2, 1), date(2024, 2, 13)]),
        ("DATE", ["02/02/2024", "20240202", "Feb 2, 2024"], {}, [date(2024, 2, 2)] * 3),
        ("DATE", ["2024/02/03", "2024-02-03 00:00:00"], {}, [date(2024, 2, 3)] * 2),
        ("month", ["2024-01", "Jan-24", "01/01/2024", "January 2024"], {}, [date(2024, 1, 1)] * 4),
        ("DATETIME", ["2024-01-02T03:04:05.25"], {}, [datetime(2024, 1, 2, 3, 4, 5, 250000)]),
        (
            "DATETIME",
            ["1/13/2024 1:05 PM", "1/2/2024 0:30", "1/2/2024"],
            {},
            [datetime(2024, 1, 13, 13, 5), datetime(2024, 1, 2, 0, 30), datetime(2024, 1, 2)],
        ),
        (
            "TIMESTAMP",
            ["2024-01-02T03:00:00Z", "2024-01-02 04:00:00+01:00", "2024-01-02 03:00:00+00"],
            {},
            [datetime(2024, 1, 2, 3, tzinfo=UTC)] * 3,
        ),
    ],
)
def test_values_are_read_as_people_write_them(kind, texts, context, values, read_column):
    assert read_column(kind, texts, **context) == values


@pytest.mark.parametrize(
    ("kind", "texts", "context"),
    [
        *[("INT64", ["1", bad], {}) for bad in ("1.5", "1.005", "x", "1,23", "-", "1.23E+11")],
        ("INT64", [str(2**63)], {}),
        ("INT64", ["1,500"], {"separator": ";"}),
        *[
            (MONEY, ["1.25", bad], {})
            for bad in ("1.005", "12,3x", "1e-3", "1.2E+11", "1" * 14, "1,2,3")
        ],
        *[("FLOAT64", [bad], {}) for bad in ("NaN", "inf", "1e999", "N/A", "1,234", "5%", ".")],
        ("FLOAT64", ["1.234"], {"separator": ";"}),
        ("FLOAT64", ["1,234"], {"separator": ";"}),
        ("FLOAT64", ["1.5", "2.5", "3,5"], {}),
        ("BOOL", ["maybe"], {}),
        *[("DATE", [bad], {}) for bad in ("01/02/2024", "2024-02-30", "24-01-05", "3/13/96")],
        *[
            ("DATE", [bad], {})
            for bad in ("2024-01", "-024-01-02", "45292", "2024-01-05 10:00", "10:00")
        ],
        ("DATE", ["01/02/2024"], {"month": "2024-03"}),
        ("DATE", ["13/01/2024", "14/01/2024", "01/15/2024"], {}),
        *[("month", [bad], {}) for bad in ("2024-01-15", "2024-13", "2024")],
        ("DATETIME", ["2024-01-02 03:04:05.1234567"], {}),
        ("DATETIME", ["2024-01-02 03:04:05+01:00"], {}),
        ("DATETIME", ["2024-01-02 25:00"], {}),
        ("TIMESTAMP", ["2024-01-02 03:04:05"], {}),
    ],
)
def test_a_wrong_or_ambiguous_value_is_refused_by_name(kind, texts, context, read_column):
    with pytest.raises(PlatformError) as refusal:
        read_column(kind, texts, **context)
    assert str(refusal.value).startswith(f't.csv, line {len(texts) + 1}: v is "{texts[-1]}", not ')


def test_the_line_in_a_message_is_the_one_an_editor_shows(read):
    text = 'Title\n\nnote,n\n"two\nlines",1\n\nb,oops\nc,worse\n'
    with pytest.raises(PlatformError, match='line 7: n is "oops"'):
        read(text, layout_of(n="INT64", note="STRING"))
