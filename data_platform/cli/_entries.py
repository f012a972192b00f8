"""An entry of the history, as a table's rows and as JSON."""

import re

from msgspec.structs import asdict

from data_platform.months import describe_months
from data_platform.settings import MONTH_PATTERN
from data_platform.warehouse.history import Entry, TableChange

CHANGE_COLUMNS = ["table", "months", "rows", "change", "accepted"]


def change_row(change: TableChange) -> list[object]:
    moved = (change.rows or 0) - (change.rows_before or 0)
    shown = "dropped" if change.rows is None else "new" if change.rows_before is None else None
    return [
        change.table,
        partitions_text(change.partitions),
        change.rows or 0,
        shown or f"{moved:+,}",
        change.accepted_change,
    ]


def partitions_text(partitions: list[str]) -> str:
    monthly = all(re.fullmatch(MONTH_PATTERN, key) for key in partitions)
    return describe_months(partitions) if monthly else ", ".join(partitions)


def entry_record(entry: Entry) -> dict[str, object]:
    return {
        "snapshot": entry.id,
        "time": entry.time.isoformat(),
        "action": entry.action,
        "run_id": entry.run_id,
        "note": entry.note,
        "changes": [
            asdict(change) | {"partitions": [key for key in change.partitions if key]}
            for change in entry.changes
        ],
    }
