"""Keeps everything readable when a table's columns change."""

from collections import ChainMap
from collections.abc import Collection

from data_platform.columns import widens
from data_platform.errors import PlatformError
from data_platform.months import describe_months
from data_platform.tables.declaring.model import require_columns
from data_platform.tables.table import Run
from data_platform.warehouse.interface import Change
from data_platform.warehouse.records import WHOLE, StoredTable, Tables, Version, visible


def require_readable_files(table: StoredTable) -> None:
    """Rows that stay as they were stored must fit the new types."""
    for column in table.columns:
        stale = {
            partition: file.types[column.name]
            for partition, version in table.versions.items()
            for file in version.files
            if not widens(file.types.get(column.name, column.type), column.type)
        }
        if stale:
            where = f"of {describe_months(stale)}" if table.monthly else "whose files have left"
            raise PlatformError(
                f"column {column.name} is now {column.type}, but the published rows {where} hold "
                f"{next(iter(stale.values()))}. Load all of them in one run, from their files."
            )


def follow_views(
    reshaped: Collection[str], candidate: Tables, run: Run
) -> tuple[list[Change], list[str]]:
    """The views that the new columns would break: those to publish along in their current
    definition, and those to drop because they no longer have one."""
    replaced: dict[str, StoredTable] = {}
    dropped: list[str] = []
    tables = ChainMap(replaced, dict(candidate))
    for name, view in visible(candidate, candidate).items():
        inputs = visible(candidate, view.needs)
        if not inputs.keys() & reshaped or not _problem(view, tables, dropped, run):
            continue
        if name not in run.project:
            dropped.append(name)
            continue
        table = run.project[name]
        version = Version(run_id=run.id, code_version=table.code_version)
        current = table.stored().with_versions({WHOLE: version})
        if (
            problem := _problem(current, tables, dropped, run)
            if table.is_view
            else "it is a table now."
        ):
            raise PlatformError(
                f"the new columns would leave the view {name} unreadable: {problem} To go on, "
                "move the view's file away for one run, which drops the view."
            )
        replaced[name] = current
    return [Change(view) for view in replaced.values()], dropped


def _problem(view: StoredTable, tables: Tables, dropped: Collection[str], run: Run) -> str | None:
    try:
        inputs = visible({n: t for n, t in tables.items() if n not in dropped}, view.needs)
        require_columns(view.name, view.needs, inputs)
        run.warehouse.verify_view(view, inputs)
    except PlatformError as error:
        return str(error)
    return None
