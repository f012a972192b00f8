"""A home of its own, driven through the real `dagster` and `data-platform` commands."""

import json
import os
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import dagster as dg
import duckdb

CHECKOUT = Path(__file__).parent.parent
SCRIPTS = sysconfig.get_path("scripts")


def copy_project(source, target):
    for folder in ("data_platform", "sql"):
        shutil.copytree(source / folder, target / folder)
    shutil.copy(source / "workspace.yaml", target)
    return target


@dataclass
class Ran:
    code: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr


class Deployment:
    def __init__(self, folder, project):
        self.folder = folder
        self.project = project
        self.home = folder / "home"
        self.env = {"DATA_PLATFORM_HOME": str(self.home)}
        self.use_instance(self.home / "dagster")

    def use_instance(self, folder):
        """Another DAGSTER_HOME, or none."""
        self.env.pop("DAGSTER_HOME", None)
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "dagster.yaml").write_text("telemetry:\n  enabled: false\n")
            self.env["DAGSTER_HOME"] = str(folder)

    def write(self, path, text):
        """Adds or changes a file, in a copy of the project that only this deployment uses."""
        if self.project != self.folder / "project":
            self.project = copy_project(self.project, self.folder / "project")
        (self.project / path).parent.mkdir(parents=True, exist_ok=True)
        (self.project / path).write_text(text)

    def edit(self, path, old, new):
        text = (self.project / path).read_text()
        assert old in text
        self.write(path, text.replace(old, new))

    def landing(self, domain):
        folder = self.home / "landing" / domain
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def start(self, *command, **options):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("DATA_PLATFORM_", "DAGSTER_", "PYTHONDONTWRITE"))
        }
        fixed = {
            "PATH": SCRIPTS + os.pathsep + os.environ["PATH"],
            "PYTHONPATH": str(self.project),
            "DAGSTER_DISABLE_TELEMETRY": "1",
            "NO_GCE_CHECK": "true",
        }
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        return subprocess.Popen(
            command, cwd=self.folder, env=inherited | fixed | self.env, **options
        )

    def run(self, *command, ok=True):
        process = self.start(*command)
        try:
            stdout, stderr = process.communicate(timeout=300)
        finally:
            process.kill()
        assert ok is None or (process.returncode == 0) == ok, (stdout + stderr)[-6000:]
        return Ran(process.returncode, stdout, stderr)

    def cli(self, *arguments, ok=True):
        return self.run("data-platform", *arguments, ok=ok)

    def materialize_command(self, select, months=None, config=None, **options):
        command = ["dagster", "asset", "materialize", "-m", "data_platform.definitions"]
        command += ["--select", select]
        if months:
            command += ["--partition-range" if "..." in months else "--partition", months]
        if options:
            config = (config or {}) | {"resources": {"options": {"config": options}}}
        return command + (["--config-json", json.dumps(config)] if config else [])

    def materialize(self, select, months=None, *, ok=True, config=None, **options):
        return self.run(*self.materialize_command(select, months, config, **options), ok=ok)

    def sql(self, query):
        """As an analyst's client reads it."""
        with duckdb.connect(self.home / "warehouse.duckdb", read_only=True) as connection:
            return connection.sql(query).fetchall()

    def contents(self):
        """Every published table's row count and a hash of its rows."""
        if not (self.home / "warehouse.duckdb").exists():
            return {}
        with duckdb.connect(self.home / "warehouse.duckdb", read_only=True) as connection:
            listed = "SELECT table_schema || '.' || table_name FROM information_schema.tables"
            return {
                name: connection.sql(f"SELECT count(*), sum(hash(t)) FROM {name} AS t").fetchall()
                for (name,) in connection.sql(listed).fetchall()
            }

    def instance(self):
        return dg.DagsterInstance.from_config(self.env["DAGSTER_HOME"])

    def history(self, table, month=None):
        """The metadata of each materialization, the latest first."""
        with self.instance() as instance:
            return materializations(instance, table, month)

    def checks(self, table):
        """The latest evaluation of each of the table's checks, by name."""
        kind = dg.DagsterEventType.ASSET_CHECK_EVALUATION
        with self.instance() as instance:
            evaluations = [
                entry.dagster_event.event_specific_data
                for run in reversed(instance.get_runs())
                for entry in instance.all_logs(run.run_id, of_type=kind)
            ]
        return {e.check_name: e for e in evaluations if e.asset_key.path == table.split(".")}


def materializations(instance, table, month=None):
    wanted = dg.AssetRecordsFilter(
        dg.AssetKey(table.split(".")), asset_partitions=month and [month]
    )
    return [
        {label: entry.value for label, entry in record.asset_materialization.metadata.items()}
        for record in instance.fetch_materializations(wanted, limit=1000).records
    ]
