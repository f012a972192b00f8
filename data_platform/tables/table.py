"""A table as the platform builds it, whichever kind of file declared it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from data_platform.columns import Column
from data_platform.landing.folder import Landing
from data_platform.tables.auditing.checks import Check
from data_platform.tables.contract import split_name
from data_platform.tables.parameters import Parameter, Value
from data_platform.warehouse.interface import Warehouse
from data_platform.warehouse.records import WHOLE, StoredTable, Tables, Version

Metrics = dict[str, int | float]


@dataclass(frozen=True)
class Staged:
    """New versions by partition. A partition that is in neither mapping is reused."""

    versions: Mapping[str, Version] = field(default_factory=dict)
    problems: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Table:
    name: str
    # "source", "sql", "polars" or "model".
    kind: str
    description: str
    columns: Sequence[Column]
    checks: Sequence[Check]
    code_version: str
    stage: Callable[["Table", "Run", Tables], Staged]
    monthly: bool = False
    key: Sequence[str] = ()
    cluster_by: Sequence[str] = ()
    # The columns that it reads of each input.
    needs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Each column's (table, column) origins.
    lineage: Mapping[str, Sequence[tuple[str, str]]] = field(default_factory=dict)
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    sql: str = ""
    is_view: bool = False
    # It reads the clock or random numbers, so it is never reused.
    volatile: bool = False
    # Sources with the same delivery are audited and published together.
    delivery: str | None = None
    part_column: str = ""
    # How long a model may go without a run, or a source without new data.
    freshness: timedelta | None = None

    @property
    def domain(self) -> str:
        return split_name(self.name)[0]

    @property
    def layer(self) -> str:
        return split_name(self.name)[1]

    @property
    def step(self) -> str:
        """The name of the op that builds it, as run config knows it."""
        return f"{self.delivery}_delivery" if self.delivery else self.name.replace(".", "__")

    @property
    def parents(self) -> set[str]:
        """The tables that must be published before this one can be built and audited."""
        checked = {name for check in self.checks if not check.owner for name in check.reads}
        return self.needs.keys() | checked

    def stored(self) -> StoredTable:
        return StoredTable(
            name=self.name,
            columns=[Column(column.name, column.type, column.doc) for column in self.columns],
            description=self.description,
            key=list(self.key),
            monthly=self.monthly,
            part_column=self.part_column,
            cluster_by=list(self.cluster_by),
            view=self.sql if self.is_view else "",
            needs={n: list(columns) for n, columns in self.needs.items()} if self.is_view else {},
            reads=sorted(self.needs),
            lineage={column: list(origins) for column, origins in self.lineage.items()},
        )


@dataclass(frozen=True, kw_only=True)
class Run:
    """What one step of a run gives to the tables that it builds."""

    id: str
    warehouse: Warehouse
    landing: Landing
    project: Mapping[str, Table]
    months: Sequence[str] = ()
    # Every table of the whole run.
    selected: Collection[str] = ()
    # The values of the step's parameters.
    parameters: Mapping[str, Value] = field(default_factory=dict)
    rebuild: bool = False
    accept_change: str = ""
    # The metrics that the materialization history holds for these versions, by partition.
    history: Callable[[str, Mapping[str, Version]], Mapping[str, Metrics]]
    warn: Callable[[str], object]
    # The versions with these fingerprints that were staged before the step began, by partition.
    staged_ahead: Callable[[Table, Mapping[str, str]], Mapping[str, Version]] = lambda *_: {}

    def partitions(self, table: Table) -> Sequence[str]:
        return self.months if table.monthly else [WHOLE]


def versions_of(tables: Tables, name: str) -> Mapping[str, Version]:
    return tables[name].versions if name in tables else {}


def version_ids(tables: Tables) -> dict[str, dict[str, str]]:
    """What decides these tables' rows. A view has none of its own, so its code stands for it."""
    return {
        name: {p: v.code_version if table.view else v.id for p, v in table.versions.items()}
        for name, table in tables.items()
    }
