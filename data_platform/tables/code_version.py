"""Fingerprints of code: what a Python table can reach, and the engines that run it."""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import duckdb
import polars
import sqlglot

from data_platform.digest import digest

PACKAGE = Path(__file__).resolve().parent.parent
_PLATFORM = [PACKAGE / folder for folder in ("tables", "warehouse", "landing")]
_INSTALLED = [Path(sysconfig.get_path(kind)).resolve() for kind in ("purelib", "platlib")]
_ENGINES = {"duckdb": duckdb, "polars": polars, "sqlglot": sqlglot}


@dataclass(frozen=True)
class Reach:
    """A module and all that it imports, in functions too, up to the installed libraries."""

    files: frozenset[Path]
    libraries: frozenset[str]

    @property
    def version(self) -> str:
        return digest(sorted(_parsed(file)[0] for file in self.files))


@cache
def reach(module_file: Path) -> Reach:
    files: set[Path] = set()
    libraries: set[str] = set()
    waiting = [module_file.resolve()]
    while waiting:
        file = waiting.pop()
        if file in files or any(file.is_relative_to(folder) for folder in _PLATFORM):
            continue
        files.add(file)
        own, installed = _imports(file)
        waiting += own
        libraries |= installed
    return Reach(frozenset(files), frozenset(libraries))


@cache
def engine_version(libraries: frozenset[str] = frozenset()) -> str:
    return digest(
        _platform_version(),
        [engine.__version__ for engine in _ENGINES.values()],
        [_library_version(name) for name in sorted(libraries - _ENGINES.keys())],
    )


@cache
def _platform_version() -> str:
    return digest([file.read_bytes() for top in _PLATFORM for file in sorted(top.rglob("*.py"))])


def _library_version(module: str) -> list[str]:
    try:
        return [metadata.version(module)]
    except metadata.PackageNotFoundError:
        # Slow, so only for the few libraries that are not named after their module.
        return [
            metadata.version(name) for name in metadata.packages_distributions().get(module, [])
        ]


@cache
def _parsed(file: Path) -> tuple[str, ast.Module]:
    # The tree, not the text: comments and formatting change no result.
    tree = ast.parse(file.read_bytes())
    return digest(ast.dump(tree)), tree


@cache
def _imports(file: Path) -> tuple[list[Path], set[str]]:
    own: list[Path] = []
    installed: set[str] = set()
    for level, name in _imported_names(_parsed(file)[1]):
        top = name.partition(".")[0]
        if level:
            own += _module_files(file.parents[level - 1], name)
        elif top not in sys.stdlib_module_names:
            for folder in _folders_holding(top):
                if top != PACKAGE.name and any(folder.is_relative_to(d) for d in _INSTALLED):
                    installed.add(top)
                else:
                    own += _module_files(folder, name)
    return own, installed


def _imported_names(tree: ast.Module) -> Iterator[tuple[int, str]]:
    waiting: list[ast.AST] = [tree]
    for node in waiting:
        # Imports are statements, so the expressions, which are most of a tree, are passed over.
        waiting += (
            child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)
        )
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            yield from ((node.level, prefix + alias.name) for alias in node.names)


@cache
def _folders_holding(top: str) -> list[Path]:
    spec = find_spec(top)
    if spec is None:
        return []
    places = spec.submodule_search_locations or ([spec.origin] if spec.origin else [])
    return [Path(place).resolve().parent for place in places]


def _module_files(folder: Path, dotted: str) -> Iterator[Path]:
    for part in dotted.split("."):
        folder /= part
        yield from (f for f in (folder.with_suffix(".py"), folder / "__init__.py") if f.is_file())
