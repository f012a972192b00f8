"""The platform and its peers, each run through its own command in its own environment."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb

from benchmarks.timing import LAST_OUTPUT, SCRIPTS, WORK, Cost, timed
from data_platform.tables.project import domain_modules, load_project

PEERS = Path(__file__).parent / "peers"


@dataclass(frozen=True)
class Home:
    name: str
    landing: Path

    @property
    def folder(self) -> Path:
        return WORK / "homes" / self.name

    @property
    def variables(self) -> dict[str, Path]:
        return {
            "DATA_PLATFORM_HOME": self.folder,
            "DATA_PLATFORM_LANDING": self.landing,
            "DAGSTER_HOME": self.folder / "dagster",
        }

    def empty(self) -> "Home":
        shutil.rmtree(self.folder, ignore_errors=True)
        self.command("init")
        return self

    def command(self, *arguments: object, **variables: object) -> Cost:
        return timed(SCRIPTS / "data-platform", *arguments, **self.variables | variables)

    def last_run_id(self) -> str:
        self.command("log", "--json")
        return json.loads(LAST_OUTPUT.read_text().partition("\n")[0])["run_id"]

    def materialize(
        self, domain: str, months: str = "", *options: str, **variables: object
    ) -> Cost:
        partition = ["--partition-range" if "..." in months else "--partition", months]
        return timed(
            *(SCRIPTS / "dagster", "asset", "materialize", "-m", "data_platform.definitions"),
            *("--select", f"group:{domain}", *(partition if months else ()), *options),
            **self.variables | variables,
        )


def landed(name: str, domain: str, write: Callable[[Path], object]) -> Path:
    """A landing folder of generated files, which is kept for later sittings."""
    landing = WORK / "landing" / name
    if not landing.exists():
        draft = landing.with_name("draft")
        shutil.rmtree(draft, ignore_errors=True)
        (draft / domain).mkdir(parents=True)
        write(draft / domain)
        draft.rename(landing)
    return landing


def environment(name: str) -> Path:
    """The bin folder of a peer's own environment, installed on first use."""
    folder = WORK / "environments" / name
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-qqr", PEERS / f"{name}.txt"], check=True)
        (folder / "installed").touch()
    return folder / "bin"


def without_database(project: str) -> Path:
    """A working copy of a peer's project. Its parse cache stays from run to run."""
    folder = WORK / project
    if (PEERS / project).is_dir():
        shutil.copytree(PEERS / project, folder, dirs_exist_ok=True)
    folder.mkdir(exist_ok=True)
    for file in folder.glob("warehouse.duckdb*"):
        file.unlink()
    return folder


def dbt(project: str, *options: str, **variables: object) -> Cost:
    quick = ("--profiles-dir", ".", "--no-write-json", "--log-level-file", "none")
    folder = without_database(project)
    return timed(environment("dbt") / "dbt", "build", *quick, *options, cwd=folder, **variables)


def sqlmesh(**variables: object) -> Cost:
    quick = ("--auto-apply", "--no-prompts", "--skip-tests", "--skip-linter", "--no-diff")
    folder = without_database("sqlmesh_tpch")
    return timed(environment("sqlmesh") / "sqlmesh", "plan", *quick, cwd=folder, **variables)


def dagster(program: Path, module: str, *options: str, **variables: object) -> Cost:
    folder = without_database(module)
    (folder / "dagster.yaml").write_text("telemetry:\n  enabled: false\n")
    selection = ("-f", PEERS / f"{module}.py", "--select", "*", *options)
    return timed(
        program, "asset", "materialize", *selection, cwd=folder, DAGSTER_HOME=folder, **variables
    )


def empty_assets(domain: str, *options: str) -> Cost:
    """Dagster's own cost for a domain's assets, partitions and checks."""
    shape = [
        [
            table.name.replace(".", "_"),
            [parent.replace(".", "_") for parent in table.needs],
            [check.name for check in table.checks],
            table.monthly,
        ]
        for table in load_project(domain_modules()).tables.values()
        if table.domain == domain
    ]
    return dagster(SCRIPTS / "dagster", "empty_assets", *options, SHAPE=json.dumps(shape))


def rows(folder: Path, query: str) -> list[tuple[object, ...]]:
    with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as connection:
        return connection.sql(query).fetchall()
