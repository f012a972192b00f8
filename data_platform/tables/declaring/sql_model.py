"""A table from one .sql file: a YAML header in a comment, then a GoogleSQL query."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

import msgspec
import yaml
from sqlglot import exp

from data_platform.columns import Column
from data_platform.digest import digest
from data_platform.errors import PlatformError
from data_platform.tables.auditing.checks import Subject, compile_checks
from data_platform.tables.contract import Checks, Strict, inherit, validate_columns
from data_platform.tables.declaring.lineage import Traced, trace
from data_platform.tables.declaring.model import stage_model
from data_platform.tables.declaring.sql_steps import sql_steps
from data_platform.tables.freshness import parse_freshness
from data_platform.tables.googlesql import parse_query, tables_read, without_semicolon
from data_platform.tables.parameters import TYPES, Parameter, validate_parameters
from data_platform.tables.table import Run, Table
from data_platform.warehouse.interface import Query
from data_platform.warehouse.records import WHOLE, Tables, Version

_HEADER = re.compile(r"\s*/\*(.*?)\*/", re.DOTALL)
_PLAIN_VALUE = re.compile(r"true|false|[-+]?(0|[1-9][\d_]*)", re.IGNORECASE)
_VOLATILE = (
    exp.CurrentDate,
    exp.CurrentDatetime,
    exp.CurrentTime,
    exp.CurrentTimestamp,
    exp.Rand,
    exp.TableSample,
    exp.Uuid,
)


class _HeaderColumn(Strict, frozen=True, kw_only=True):
    type: str = ""
    doc: str = ""


class _Header(Strict, frozen=True, kw_only=True):
    description: str
    materialize: Literal["table", "monthly", "view"] = "table"
    columns: dict[str, _HeaderColumn] = {}
    parameters: dict[str, Parameter] = {}
    checks: Checks = Checks()
    warnings: Checks = Checks()
    cluster_by: list[str] = []
    freshness: str = ""


class _HeaderLoader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False):  # type: ignore[no-untyped-def]
        # YAML keeps the last of two equal keys, which would drop a check in silence.
        keys = [key.value for key, _ in node.value]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise yaml.YAMLError(f"{twice[0]} appears twice")
        return super().construct_mapping(node, deep)

    def construct_object(self, node: yaml.Node, deep: bool = False):  # type: ignore[no-untyped-def]
        # YAML would take the country NO for false, the code 010 for 8, and 12:30 for 750.
        if node.tag.endswith((":bool", ":int")) and not _PLAIN_VALUE.fullmatch(str(node.value)):
            return node.value
        return super().construct_object(node, deep)


@dataclass(frozen=True)
class SqlModel:
    name: str
    header: _Header
    sql: str
    query: exp.Query

    @staticmethod
    def read(path: Path) -> "SqlModel":
        """The file is sql/<domain>/<layer>/<table>.sql."""
        text = path.read_text(encoding="utf-8-sig")
        comment = _HEADER.match(text)
        if comment is None:
            raise PlatformError("start the file with a /* header */ that has a description.")
        try:
            header = msgspec.convert(yaml.load(comment[1], _HeaderLoader), _Header)
        except (yaml.YAMLError, msgspec.ValidationError) as error:
            raise PlatformError(f"in the header: {error}") from None
        query = parse_query(text)
        sql = without_semicolon(text[comment.end() :])
        name = f"{path.parent.parent.name}_{path.parent.name}.{path.stem}"
        return SqlModel(name, header, sql, query)

    @cached_property
    def reads(self) -> list[str]:
        return tables_read(self.query)

    def resolve(self, upstream: Mapping[str, Table], path: Path) -> Table:
        header, reads = self.header, self.reads
        self._validate_parameters()
        lineage = trace(
            self.query, {n: upstream[n].columns if n in upstream else None for n in reads}
        )
        if unused := header.columns.keys() - dict(lineage.outputs).keys():
            raise PlatformError(
                f"the query does not return {', '.join(sorted(unused))}. "
                f"It returns {', '.join(dict(lineage.outputs))}."
            )
        columns = [self._column(name, traced, upstream) for name, traced in lineage.outputs]
        monthly, is_view = header.materialize == "monthly", header.materialize == "view"
        validate_columns(columns, monthly)
        checks = compile_checks(
            Subject(self.name, columns, monthly), header.checks, header.warnings
        )
        if is_view and any(check.blocking or check.variance for check in checks):
            raise PlatformError(
                "a view shows whatever its inputs have published, so it can neither block nor "
                "measure change. Make it a table, or move the check under warnings or upstream."
            )
        views = [upstream[name] for name in reads if name in upstream and upstream[name].is_view]
        return Table(
            name=self.name,
            kind="sql",
            description=header.description,
            columns=columns,
            checks=checks,
            code_version=digest(
                self.sql,
                [(column.name, column.type) for column in columns],
                header.materialize,
                {name: parameter.type for name, parameter in header.parameters.items()},
                header.checks,
                header.warnings,
            ),
            stage=partial(stage_model, self._verify if is_view else self._run, frozenset()),
            monthly=monthly,
            key=header.checks.key or header.checks.unique,
            cluster_by=header.cluster_by,
            freshness=parse_freshness(header.freshness),
            needs=lineage.needs,
            lineage={name: sorted(traced.origins) for name, traced in lineage.outputs},
            parameters=header.parameters,
            sql=self.sql,
            is_view=is_view,
            volatile=bool(self.query.find(*_VOLATILE)) or any(view.volatile for view in views),
        )

    def _validate_parameters(self) -> None:
        declared = self.header.parameters
        used = {node.name for node in self.query.find_all(exp.Parameter)}
        if self.header.materialize == "view" and (used or declared):
            raise PlatformError("a view is read outside any run, so it cannot take parameters.")
        if unknown := used - declared.keys():
            raise PlatformError(f"declare @{min(unknown)} under parameters in the header.")
        if unused := declared.keys() - used:
            raise PlatformError(f"the query does not use the parameter @{min(unused)}.")
        validate_parameters(declared)

    def _column(self, name: str, traced: Traced, upstream: Mapping[str, Table]) -> Column:
        declared = self.header.columns.get(name, _HeaderColumn())
        origins = [
            column
            for table, origin in sorted(traced.origins)
            if table in upstream
            for column in upstream[table].columns
            if column.name == origin
        ]
        one_type = len({column.type for column in origins}) == 1
        passes_through = traced.unchanged and one_type and len(origins) == len(traced.origins)
        return inherit(
            Column(name, declared.type, declared.doc), origins[0] if passes_through else None
        )

    def _run(self, table: Table, run: Run, inputs: Mapping[str, Tables]) -> dict[str, Version]:
        bound = {
            name: (TYPES[parameter.type][0], parameter.typed(run.parameters[name]))
            for name, parameter in table.parameters.items()
        }
        queries = {p: Query(table.sql, tables, bound) for p, tables in inputs.items()}
        staged = run.warehouse.stage_query(table.stored(), queries)
        steps = sql_steps(self.query)
        return {p: Version(run_id=run.id, files=files, steps=steps) for p, files in staged.items()}

    def _verify(self, table: Table, run: Run, inputs: Mapping[str, Tables]) -> dict[str, Version]:
        run.warehouse.verify_view(table.stored(), inputs[WHOLE])
        return {WHOLE: Version(run_id=run.id, steps=sql_steps(self.query))}
