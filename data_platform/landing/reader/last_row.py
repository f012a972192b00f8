"""A total or a note that someone typed below a table parses well enough to pass for data."""

import re

from data_platform.errors import PlatformError
from data_platform.landing.reader.layout import Layout, Reading
from data_platform.landing.reader.numbers import is_number

_TOTAL = re.compile(r"\s*(grand )?(totals?|sum):?\s*", re.IGNORECASE)


def refuse_trailer(reading: Reading, layout: Layout, name: str) -> None:
    for last in reading.frame.tail(1).collect().iter_rows(named=True):
        filled = [field for field in layout.fields if last[field.name] is not None]
        labels = [str(last[field.name]) for field in filled if not is_number(field)]
        if len(labels) != 1:
            return
        # With one label column, "Total" may well be a label like any other.
        total = _TOTAL.fullmatch(labels[0]) and sum(not is_number(f) for f in layout.fields) > 1
        note = len(filled) == 1 and len(layout.fields) > 3 and " " in labels[0].strip()
        if total or note:
            raise PlatformError(
                f'{name}: the last row, "{labels[0][:80]}", looks like a total or a note, '
                "not like data. Remove it and land the file again."
            )
