"""What the Dagster UI shows of a table, a materialization and a check."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg

from data_platform.columns import Column
from data_platform.months import describe_months
from data_platform.story import facts
from data_platform.tables.auditing.audit import Audited
from data_platform.tables.auditing.checks import Check
from data_platform.tables.auditing.variance import metrics_of
from data_platform.tables.dagster.keys import asset_key
from data_platform.tables.table import Table
from data_platform.warehouse.records import WHOLE, Version

_MOST_FILES_SHOWN = 20


def description(table: Table) -> str:
    if not table.sql:
        return table.description
    return f"{table.description}\n\n{_fenced(table.sql.rstrip(), 'sql')}"


def _fenced(text: str, language: str = "") -> str:
    """A Markdown code block that nothing in the text can close."""
    fence = "`" + max([*re.findall("`+", text), "``"], key=len)
    return f"{fence}{language}\n{text}\n{fence}"


def _described(column: Column, table: Table) -> str | None:
    # Open-source Dagster does not draw column lineage, so the description says it.
    origins = [
        f"{name.partition('.')[2]}.{origin}" for name, origin in table.lineage.get(column.name, ())
    ]
    return (f"{column.doc} From {', '.join(origins)}." if origins else column.doc).strip() or None


def definition_metadata(table: Table) -> dict[str, Any]:
    columns = [
        dg.TableColumn(c.name, c.type, description=_described(c, table)) for c in table.columns
    ]
    metadata: dict[str, Any] = {
        "dagster/column_schema": dg.TableSchema(columns),
        "dagster/table_name": table.name,
    }
    if table.lineage:
        metadata["dagster/column_lineage"] = dg.TableColumnLineage(
            {
                column: [dg.TableColumnDep(asset_key(name), origin) for name, origin in origins]
                for column, origins in table.lineage.items()
            }
        )
    if table.monthly:
        metadata["partition_expr"] = "month"
    return metadata


def version_metadata(version: Version, partition: str, reused: bool) -> dict[str, Any]:
    rows = "dagster/row_count" if partition == WHOLE else "dagster/partition_row_count"
    optional = {
        "accepted_change": version.accepted_change,
        "synthetic": version.synthetic,
        "absent": version.absent,
        "files": version.hashes,
        "parameters": version.parameters,
        "story": dg.MetadataValue.md(_fenced("\n".join(facts(version, _MOST_FILES_SHOWN)))),
        "steps": "\n".join(step.text for step in version.steps),
    }
    return {
        rows: version.rows,
        **version.metrics,
        **version.scores,
        "version": version.id,
        "reused": reused,
        **{label: value for label, value in optional.items() if value},
    }


def check_result(
    audited: Audited, check: Check, sample: Sequence[Mapping[str, Any]] = (), kept_in: str = ""
) -> dg.AssetCheckResult:
    failed = audited.failed(check)
    shown = failed or {p: version.outcomes[check.name] for p, version in audited.versions.items()}
    by_summary: dict[str, list[str]] = {}
    for partition, outcome in shown.items():
        by_summary.setdefault(outcome.summary, []).append(partition)
    summary = "\n".join(
        f"{describe_months(partitions)}: {text}" if audited.table.monthly else text
        for text, partitions in by_summary.items()
    )
    metadata: dict[str, Any] = {"result": summary}
    if check.variance and shown:
        # As numbers, so that the check's page plots them, a rejected value too.
        metrics = audited.versions[max(shown)].metrics
        for aggregate in check.variance.limits:
            metadata |= metrics_of(aggregate, check.variance.per, metrics)
    if check.conditions or check.queries:
        metadata["failing_rows"] = sum(outcome.failing_rows for outcome in failed.values())
    if sample:
        metadata["sample"] = dg.MetadataValue.table(
            [
                dg.TableRecord({c: None if v is None else str(v) for c, v in row.items()})
                for row in sample
            ],
            dg.TableSchema([dg.TableColumn(column) for column in sample[0]]),
        )
    if failed and kept_in:
        metadata["rejected_rows"] = dg.MetadataValue.path(kept_in)
    return dg.AssetCheckResult(
        asset_key=asset_key(audited.table.name),
        check_name=check.name,
        passed=not failed,
        severity=dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
        metadata=metadata,
    )
