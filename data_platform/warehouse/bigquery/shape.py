"""The schema, partitioning and clustering that a stored table has in BigQuery."""

from collections.abc import Sequence
from dataclasses import dataclass

from google.cloud import bigquery

from data_platform.columns import PLAIN_TYPES, Column, decimal_digits
from data_platform.warehouse.bigquery.names import identifier, literal, path
from data_platform.warehouse.records import WHOLE, StoredTable

# Holds each row's partition key in a partitioned plain asset, whose own columns may not tell.
PARTITION_KEY = "dagster_partition"
LABELS = {"tool": "data-platform"}
_STANDARD_NAMES = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL"}
_MAX_COLUMN_DOC, _MAX_DESCRIPTION, _MAX_CLUSTER_COLUMNS = 1024, 16_384, 4


def stored_type(column_type: str) -> str:
    """Contracts hold values to their digits. A plain asset's other Polars types become text."""
    if column_type in PLAIN_TYPES:
        return column_type
    if (digits := decimal_digits(column_type)) and digits[1] <= 9:
        return "NUMERIC"
    if column_type.startswith("Duration"):
        return "INT64"
    return "TIME" if column_type == "Time" else "STRING"


def field_type(field: bigquery.SchemaField) -> str:
    name = _STANDARD_NAMES.get(field.field_type, str(field.field_type))
    return f"ARRAY<{name}>" if field.mode == "REPEATED" else name


def stored_columns(table: StoredTable) -> list[Column]:
    keyed = not table.has_contract and WHOLE not in table.versions
    return [*table.columns, *([Column(PARTITION_KEY, "STRING")] if keyed else [])]


def schema_of(columns: Sequence[Column]) -> list[bigquery.SchemaField]:
    return [
        bigquery.SchemaField(c.name, stored_type(c.type), description=c.doc[:_MAX_COLUMN_DOC])
        for c in columns
    ]


@dataclass(frozen=True)
class Shape:
    """What no transaction can change."""

    columns: list[tuple[str, str]]
    partitioning: tuple[str, str] | None
    clustering: list[str]

    @staticmethod
    def wanted(table: StoredTable) -> "Shape":
        columns = [(column.name, stored_type(column.type)) for column in stored_columns(table)]
        by_month = table.monthly and ("month", "DATE") in columns
        keys = [PARTITION_KEY] if len(columns) > len(table.columns) else table.cluster_by
        return Shape(columns, ("month", "MONTH") if by_month else None, keys[:_MAX_CLUSTER_COLUMNS])

    @staticmethod
    def found(table: bigquery.Table) -> "Shape":
        by_time = table.time_partitioning
        return Shape(
            [(field.name, field_type(field)) for field in table.schema],
            (by_time.field, by_time.type_) if by_time else None,
            table.clustering_fields or [],
        )


def create_table(verb: str, table_id: str, table: StoredTable, select: str = "") -> str:
    shape = Shape.wanted(table)
    columns = ", ".join(f"{identifier(name)} {kind}" for name, kind in shape.columns)
    clauses = [f"{verb} {path(table_id)}" + ("" if select else f" ({columns})")]
    if shape.partitioning:
        clauses.append("PARTITION BY DATE_TRUNC(month, MONTH)")
    if shape.clustering:
        clauses.append(f"CLUSTER BY {', '.join(map(identifier, shape.clustering))}")
    labels = ", ".join(f"({literal(key)}, {literal(value)})" for key, value in LABELS.items())
    clauses.append(f"OPTIONS (labels = [{labels}])")
    return "\n".join(clauses) + (f"\nAS {select}" if select else "")


def describe(found: bigquery.Table, table: StoredTable) -> list[str]:
    """Puts the descriptions on `found`, keeping all else, and names the properties changed."""
    docs = {column.name: column.doc[:_MAX_COLUMN_DOC] for column in table.columns}
    changed = []
    if (found.description or "") != table.description[:_MAX_DESCRIPTION]:
        found.description = table.description[:_MAX_DESCRIPTION]
        changed.append("description")
    if any((field.description or "") != docs.get(field.name, "") for field in found.schema):
        found.schema = [
            field.to_api_repr() | {"description": docs.get(field.name, "")}
            for field in found.schema
        ]
        changed.append("schema")
    return changed
