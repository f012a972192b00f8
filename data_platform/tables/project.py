"""Finds every table of every domain, and resolves them in dependency order."""

import importlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from types import ModuleType

from data_platform.errors import PlatformError
from data_platform.tables.code_version import PACKAGE, reach
from data_platform.tables.contract import split_name
from data_platform.tables.declaring.across_months import require_own_month
from data_platform.tables.declaring.polars_model import PolarsModel
from data_platform.tables.declaring.source import Source
from data_platform.tables.declaring.sql_model import SqlModel
from data_platform.tables.table import Table

Declaration = Source | PolarsModel | SqlModel
# The wheel carries sql/ inside the package; a checkout has it beside.
SQL_FOLDER = PACKAGE / "sql" if (PACKAGE / "sql").is_dir() else PACKAGE.parent / "sql"


@dataclass(frozen=True)
class Project:
    # Inputs come before the tables that read them.
    tables: Mapping[str, Table]
    sources: Mapping[str, Source]

    @property
    def domains(self) -> list[str]:
        return sorted({table.domain for table in self.tables.values()})

    def steps(self) -> list[list[Table]]:
        """The tables that are built together: a delivery, or else one table."""
        steps: dict[str, list[Table]] = {}
        for table in self.tables.values():
            steps.setdefault(table.delivery or table.name, []).append(table)
        return list(steps.values())

    def ancestors(self, name: str) -> set[str]:
        """The tables whose rows this one is made from."""
        found: set[str] = set()
        waiting = [name]
        while waiting:
            table = self.tables.get(waiting.pop())
            new = table.needs.keys() - found if table else set()
            found |= new
            waiting += new
        return found


def domains() -> list[str]:
    """By their folders, without loading them."""
    folders = [*(PACKAGE / "assets").iterdir(), *SQL_FOLDER.iterdir()]
    return sorted({f.name for f in folders if f.is_dir() and not f.name.startswith(("_", "."))})


def domain_modules() -> list[ModuleType]:
    files = sorted((PACKAGE / "assets").rglob("*.py"))
    paths = (file.relative_to(PACKAGE.parent).with_suffix("") for file in files)
    return [
        importlib.import_module(".".join(path.parts).removesuffix(".__init__"))
        for path in paths
        if not any(part.startswith(".") for part in path.parts)
    ]


def load_project(
    modules: Collection[ModuleType], sql_folder: Path = SQL_FOLDER, plain: Collection[str] = ()
) -> Project:
    """`plain` names the tables of ordinary Dagster assets, which models may read too."""
    declared: dict[str, tuple[Declaration, Path]] = {}
    reads = {}
    for declaration, path in [*_python_tables(modules), *_sql_tables(sql_folder)]:
        with _in_file(path):
            split_name(declaration.name)
            if declaration.name in declared or declaration.name in plain:
                raise PlatformError(f"{declaration.name} is already defined in another file.")
            declared[declaration.name] = (declaration, path)
            reads[declaration.name] = declaration.reads
    defined = {*declared, *plain}
    tables: dict[str, Table] = {}
    for name in _in_order(reads):
        if name in declared:
            declaration, path = declared[name]
            with _in_file(path):
                _require_defined(reads[name], defined)
                table = tables[name] = declaration.resolve(tables, path)
                require_own_month(table, tables)
                _require_defined(table.parents, defined)
    # A check may read a table that its query does not, and that can close a circle too.
    step_of = {name: table.delivery or name for name, table in tables.items()}
    waits_for: dict[str, set[str]] = {step: set() for step in step_of.values()}
    for name, table in tables.items():
        waits_for[step_of[name]] |= {step_of.get(p, p) for p in table.parents} - {step_of[name]}
    _in_order(waits_for)
    sources = {name: d for name, (d, _) in declared.items() if isinstance(d, Source)}
    return Project(_with_borrowed_checks(Project(tables, sources)), sources)


def _python_tables(modules: Collection[ModuleType]) -> Iterator[tuple[Declaration, Path]]:
    holders: dict[int, tuple[Declaration, list[Path]]] = {}
    for module in modules:
        for value in vars(module).values():
            if isinstance(value, Source | PolarsModel):
                holders.setdefault(id(value), (value, []))[1].append(Path(str(module.__file__)))
    for declaration, paths in holders.values():
        # A module that merely imports the table reaches more than the one that defines it.
        yield declaration, min(paths, key=lambda path: len(reach(path).files))


def _sql_tables(folder: Path) -> Iterator[tuple[Declaration, Path]]:
    for path in sorted(folder.rglob("[!.]*.sql")):
        with _in_file(path):
            if len(path.relative_to(folder).parts) != 3:
                raise PlatformError("a model belongs at sql/<domain>/<layer>/<table>.sql.")
            model = SqlModel.read(path)
        yield model, path


def _with_borrowed_checks(project: Project) -> dict[str, Table]:
    """A check across two tables also guards the other one, unless that one is its input."""
    tables = dict(project.tables)
    for owner in project.tables.values():
        for check in owner.checks:
            for name in check.reads:
                other = tables.get(name)
                if other is None or other.is_view or name in project.ancestors(owner.name):
                    continue
                if other.delivery and other.delivery == owner.delivery:
                    continue
                borrowed = replace(
                    check,
                    name=f"{owner.name.replace('.', '_')}_{check.name}",
                    description=f"For {owner.name}: {check.description}",
                    reads=[owner.name, *(read for read in check.reads if read != name)],
                    owner=owner.name,
                )
                tables[name] = replace(other, checks=[*other.checks, borrowed])
    return tables


def _require_defined(names: Collection[str], defined: Collection[str]) -> None:
    if unknown := [name for name in names if name not in defined]:
        raise PlatformError(f"it reads {', '.join(sorted(unknown))}, which no file defines.")


def _in_order(parents: Mapping[str, Collection[str]]) -> list[str]:
    try:
        return list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        circle = " -> ".join(error.args[1])
        raise PlatformError(f"These tables or their checks read each other: {circle}.") from None


@contextmanager
def _in_file(path: Path) -> Iterator[None]:
    try:
        yield
    except (PlatformError, UnicodeDecodeError) as error:
        raise PlatformError(f"{path}: {error}") from None
