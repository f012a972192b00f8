"""A table from a function of Polars frames."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from msgspec.structs import replace

from data_platform.columns import Column
from data_platform.errors import PlatformError
from data_platform.tables.auditing.checks import Subject, compile_checks
from data_platform.tables.code_version import reach
from data_platform.tables.contract import Checks, inherit, validate_columns
from data_platform.tables.declaring.conform import write_conformed
from data_platform.tables.declaring.model import stage_model
from data_platform.tables.declaring.steps import recording, unexplained_loss
from data_platform.tables.freshness import parse_freshness
from data_platform.tables.parameters import Parameter, validate_parameters
from data_platform.tables.table import Run, Table
from data_platform.warehouse.records import Tables, Version, visible

Transformation = Callable[..., pl.LazyFrame | pl.DataFrame]
_NO_CHECKS = Checks()


@dataclass(frozen=True)
class Input:
    table: str
    # All of them, if none is named.
    columns: Sequence[str] = ()
    # Whether these columns are also the first columns of the model's result.
    passes_through: bool = False


@dataclass(frozen=True, kw_only=True)
class PolarsModel:
    name: str
    function: Transformation
    inputs: Mapping[str, Input]
    columns: Sequence[Column]
    parameters: Mapping[str, Parameter]
    checks: Checks
    warnings: Checks = _NO_CHECKS
    monthly: bool = False
    cluster_by: Sequence[str] = ()
    volatile: bool = False
    freshness: str = ""
    made_from: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # A fitted model's columns that its materialization shows.
    scores: Sequence[str] = ()

    def __call__(self, *args: Any, **kwargs: Any) -> pl.LazyFrame | pl.DataFrame:
        return self.function(*args, **kwargs)

    @property
    def reads(self) -> list[str]:
        return sorted({source.table for source in self.inputs.values()})

    def resolve(self, upstream: Mapping[str, Table], path: Path) -> Table:
        needs: dict[str, list[str]] = {name: [] for name in self.reads}
        available: dict[str, Column] = {}
        declared: dict[str, Column] = {}
        for source in self.inputs.values():
            columns = _input_columns(source, upstream.get(source.table))
            needs[source.table] += columns
            available = {name: c for name, c in columns.items() if c} | available
            declared |= {name: Column(name) for name in columns if source.passes_through}
        declared |= {column.name: column for column in self.columns}
        contract = [inherit(column, available.get(name)) for name, column in declared.items()]
        validate_columns(contract, self.monthly)
        if not self.function.__doc__:
            raise PlatformError(f"give {self.name} a docstring; it is the table's description.")
        self._validate_arguments()
        code = reach(path)
        views = [upstream[n] for n in needs if n in upstream and upstream[n].is_view]
        subject = Subject(self.name, contract, self.monthly)
        return Table(
            name=self.name,
            kind="model" if self.scores else "polars",
            description=" ".join(self.function.__doc__.split()),
            columns=contract,
            checks=compile_checks(subject, self.checks, self.warnings),
            code_version=code.version,
            stage=partial(stage_model, self._compute, code.libraries),
            monthly=self.monthly,
            key=self.checks.key or self.checks.unique,
            cluster_by=self.cluster_by,
            freshness=parse_freshness(self.freshness),
            needs=needs,
            lineage=self._lineage(contract, needs),
            parameters=self.parameters,
            volatile=self.volatile or any(view.volatile for view in views),
        )

    def _validate_arguments(self) -> None:
        validate_parameters(self.parameters)
        if both := self.inputs.keys() & self.parameters.keys():
            raise PlatformError(f"{min(both)} names both an input and a parameter.")
        try:
            inspect.signature(self.function).bind(**self.inputs, **self.parameters)
        except TypeError as error:
            raise PlatformError(
                f"{self.name} must take its inputs and parameters as arguments: {error}."
            ) from None

    def _lineage(
        self, contract: Sequence[Column], needs: Mapping[str, Sequence[str]]
    ) -> dict[str, list[tuple[str, str]]]:
        """Python cannot be traced, so a new column may come from any input unless it says."""
        read = sorted({(table, column) for table, columns in needs.items() for column in columns})
        named = {name for names in self.made_from.values() for name in names}
        unknown = named - {column for _, column in read}
        if unknown := unknown | (self.made_from.keys() - {column.name for column in contract}):
            raise PlatformError(f"made_from names the unknown column {min(unknown)}.")
        return {
            c.name: [o for o in read if o[1] in self.made_from.get(c.name, [c.name])] or read
            for c in contract
        }

    def _compute(self, table: Table, run: Run, inputs: Mapping[str, Tables]) -> dict[str, Version]:
        arguments = {name: p.typed(run.parameters[name]) for name, p in self.parameters.items()}
        passing = [source.table for source in self.inputs.values() if source.passes_through]
        files, versions = {}, {}
        with run.warehouse.scratch() as folder:
            for number, (partition, tables) in enumerate(inputs.items()):
                frames = {}
                for argument, source in self.inputs.items():
                    frame = run.warehouse.scan(source.table, visible(tables, [source.table]))
                    frames[argument] = frame.select(source.columns) if source.columns else frame
                with recording() as steps:
                    result = self.function(**frames, **arguments).lazy()
                path = folder / f"{number}.parquet"
                files[partition] = [write_conformed(result, table.columns, partition, path)]
                written = pl.scan_parquet(path, glob=False, hive_partitioning=False)
                if len(self.inputs) == len(passing) == 1 and not tables[passing[0]].view:
                    steps += unexplained_loss(tables[passing[0]].rows, steps, written)
                scores = written.select(self.scores).collect().to_dicts()[0] if self.scores else {}
                versions[partition] = Version(run_id=run.id, steps=steps, scores=scores)
            staged = run.warehouse.stage_parquet(table.stored(), files)
        return {p: replace(versions[p], files=staged[p]) for p in staged}


def polars_model(
    name: str,
    *,
    inputs: Mapping[str, Input],
    columns: Sequence[Column] = (),
    parameters: Mapping[str, Parameter] | None = None,
    made_from: Mapping[str, Sequence[str]] | None = None,
    checks: Checks = _NO_CHECKS,
    warnings: Checks = _NO_CHECKS,
    monthly: bool = False,
    cluster_by: Sequence[str] = (),
    volatile: bool = False,
    freshness: str = "",
) -> Callable[[Transformation], PolarsModel]:
    """Declares a table. The function gets a LazyFrame for each input and a value for each
    parameter, by name. `made_from` names the input columns behind a computed column.

    A monthly model is called once for each month. Set `volatile` where the result depends on
    something other than the inputs and the code, such as the clock."""
    return lambda function: PolarsModel(
        name=name,
        function=function,
        inputs=inputs,
        columns=columns,
        parameters=parameters or {},
        made_from=made_from or {},
        checks=checks,
        warnings=warnings,
        monthly=monthly,
        cluster_by=cluster_by,
        volatile=volatile,
        freshness=freshness,
    )


def _input_columns(source: Input, table: Table | None) -> dict[str, Column | None]:
    if table is None:
        return dict.fromkeys(source.columns)
    offered = {column.name: column for column in table.columns}
    if missing := [name for name in source.columns if name not in offered]:
        raise PlatformError(f"{source.table} has no column {', '.join(missing)}.")
    return {name: offered[name] for name in source.columns or offered}
