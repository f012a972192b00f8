"""Random commands, on the warehouse and on a model that is only dictionaries."""

import itertools
import random
import subprocess
import sys
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field

import duckdb
import polars as pl
import pytest

from data_platform.columns import Column
from data_platform.errors import PlatformError
from data_platform.warehouse.duckdb import runs
from data_platform.warehouse.duckdb.branches import create_branch, delete_branch
from data_platform.warehouse.duckdb.gc import collect
from data_platform.warehouse.duckdb.merge import merge
from data_platform.warehouse.duckdb.store import Store
from data_platform.warehouse.duckdb.warehouse import DuckDBWarehouse
from data_platform.warehouse.interface import Change, Publication
from data_platform.warehouse.parquet import write_parquet
from data_platform.warehouse.records import StoredTable, Version

SOURCE, MODEL = "a_bronze.source", "a_gold.model"
COLUMNS = [Column("key", "STRING"), Column("value", "INT64")]
MONTHS = ["2024-01", "2024-02"]
READ = f"SELECT '{SOURCE}', * FROM {SOURCE} UNION ALL SELECT '{MODEL}', * FROM {MODEL}"


def opened(home, branch="main"):
    return closing(DuckDBWarehouse(home, branch, print))


def publish(warehouse, run_id, name, month, value):
    table = StoredTable(name=name, columns=COLUMNS, monthly=True)
    with warehouse.scratch() as folder:
        rows = pl.LazyFrame({"key": [month], "value": [value]})
        file = write_parquet(rows, folder / "rows.parquet", COLUMNS)
        files = warehouse.stage_parquet(table, {month: [file]})[month]
    read = warehouse.published()[SOURCE].versions[month].id if name == MODEL else None
    inputs = {SOURCE: {month: read}} if read else {}
    version = Version(run_id=run_id, files=files, rows=1, inputs=inputs)
    warehouse.publish(Publication(run_id, [Change(table.with_versions({month: version}))]))


@dataclass
class Branch:
    # By table and month.
    values: dict
    base: dict = field(default_factory=dict)
    failed: set = field(default_factory=set)
    # The id of each run, merge and rollback, and the values before and after it.
    steps: list = field(default_factory=list)

    def become(self, run_id, values):
        self.steps.append((run_id, self.values, values))
        self.values = values


def differences(one, other):
    return {cell for cell in {*one, *other} if one.get(cell) != other.get(cell)}


def with_cells(values, source, cells):
    return {c: v for c, v in values.items() if c not in cells} | {
        c: source[c] for c in cells if c in source
    }


class Machine:
    def __init__(self, home, seed):
        self.home, self.random = home, random.Random(seed)
        self.numbers = itertools.count(1)
        self.built_from, self.collected, self.seen = {}, set(), Counter()
        with opened(home) as warehouse:
            for name in (SOURCE, MODEL):
                publish(warehouse, "first", name, "2023-12", 0)
        self.branches = {"main": Branch({(SOURCE, "2023-12"): 0, (MODEL, "2023-12"): 0})}

    def publish(self, warehouse, branch, fails=False):
        month, run_id = self.random.choice(MONTHS), f"run-{next(self.numbers):08}"
        names = self.random.choice([[SOURCE], [SOURCE, MODEL], [MODEL]])
        if branch.failed and self.random.random() < 0.8:
            month, names = min(branch.failed)[1], [SOURCE, MODEL]
        if (SOURCE, month) not in branch.values:
            names = [SOURCE, MODEL]
        store, done = warehouse.store, names[:-1] if fails else names
        head = store.head(warehouse.branch).id
        record = runs.RunRecord(id=run_id, branch=warehouse.branch, snapshot=head, tables={})
        runs.begin(store, record, {name: [month] for name in names})
        values = dict(branch.values)
        for name in done:
            values[name, month] = value = next(self.numbers)
            self.built_from[value] = values[SOURCE, month]
            publish(warehouse, run_id, name, month, value)
        runs.settle(store, warehouse.branch, run_id, {name: [month] for name in done})
        branch.failed -= {(name, month) for name in done}
        if fails and warehouse.branch != "main":
            branch.failed.add((names[-1], month))
            branch.values = values
        elif done:
            branch.become(run_id, values)

    def fail(self, warehouse, branch):
        self.publish(warehouse, branch, fails=True)

    def branch(self, warehouse, _):
        name, main = self.random.choice("ab"), self.branches["main"].values
        if name in self.branches:
            delete_branch(warehouse, name)
        create_branch(warehouse, name)
        self.branches[name] = Branch(main, base=main)

    def merge(self, warehouse, branch):
        if warehouse.branch == "main":
            return
        main = self.branches["main"]
        own = differences(branch.base, branch.values) & differences(main.values, branch.values)
        merged = with_cells(main.values, branch.values, own)
        inputs = {(SOURCE, month) for name, month in own & merged.keys() if name == MODEL}
        clash = own & differences(branch.base, main.values)
        if branch.failed or clash or inputs & differences(merged, branch.values):
            with pytest.raises(PlatformError, match="failed" if branch.failed else "on main"):
                merge(warehouse, warehouse.branch)
            self.seen["merge refused"] += 1
            return
        snapshot, is_new = merge(warehouse, warehouse.branch)
        assert is_new == bool(own)
        if own:
            main.become(snapshot.run_id, merged)
            self.branches[warehouse.branch] = Branch(merged, base=merged)
            self.seen["merged"] += 1

    def rollback(self, warehouse, branch):
        if not branch.steps:
            return
        index = self.random.randrange(max(0, len(branch.steps) - 3), len(branch.steps))
        run_id, before, after = branch.steps[index]
        own = differences(before, after)
        restored = with_cells(branch.values, before, own)
        going = {branch.values.get(cell) for cell in differences(branch.values, restored)}
        replaced = any(branch.values.get(c) not in (before.get(c), after.get(c)) for c in own)
        later = {cell for _, a, b in branch.steps[index + 1 :] for cell in differences(a, b)}
        built_on = any(
            name == MODEL and self.built_from[restored[name, month]] in going
            for name, month in later & restored.keys()
        )
        try:
            snapshot, is_new = warehouse.history.rollback(run_id, with_later=False)
        except PlatformError:
            assert replaced or built_on or not going or run_id in self.collected
            self.seen["rollback refused"] += 1
            return
        assert not (replaced or built_on) and is_new == bool(going)
        if is_new:
            branch.become(snapshot.run_id, restored)
            self.seen["rolled back"] += 1

    def gc(self, warehouse, _):
        collect(warehouse.store, days=0, reader_hours=0)
        self.collected |= {step[0] for b in self.branches.values() for step in b.steps}
        held = {
            (cell, value)
            for branch in self.branches.values()
            for cell, value in [*branch.values.items(), *branch.base.items()]
        }
        assert len(list(self.home.glob("store/data/*"))) == len(held)
        self.seen["collected"] += 1

    def step(self):
        commands = [self.publish, self.fail, self.branch, self.merge, self.rollback, self.gc]
        (command,) = self.random.choices(commands, [7, 1, 2, 6, 5, 1])
        name = self.random.choice(list(self.branches))
        with opened(self.home, name) as warehouse:
            command(warehouse, self.branches[name])
        for read in self.branches if command == self.gc else {name, "main"}:
            file = "warehouse.duckdb" if read == "main" else f"branches/{read}.duckdb"
            with duckdb.connect(self.home / file, read_only=True) as client:
                rows = client.sql(READ).fetchall()
            assert sorted(((t, m), v) for t, m, v in rows) == sorted(
                self.branches[read].values.items()
            )


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(seed, marks=pytest.mark.soak) for seed in range(2, 12))]
)
def test_the_warehouse_agrees_with_a_model_of_dictionaries(tmp_path, seed):
    machine = Machine(tmp_path, seed)
    for count in range(400):
        machine.step()
        if count >= 80 and len(machine.seen) == 5:
            return
    pytest.fail(f"Some outcome never came up: {machine.seen}")


POLL = f"""
import duckdb, pathlib, sys
home = pathlib.Path(sys.argv[1])
while not (home / "stop").exists():
    with duckdb.connect(home / "warehouse.duckdb", read_only=True) as client:
        print(*(client.sql("SELECT value FROM " + t).fetchall()[0][0] for t in {[SOURCE, MODEL]}),
              flush=True)
"""


def test_a_reader_polling_during_merges_and_rollbacks_never_sees_a_mix(tmp_path):
    def release(warehouse, value):
        for name in (SOURCE, MODEL):
            publish(warehouse, f"run-{value}", name, "2024-01", value)

    def wait_for(value):
        for line in reader.stdout:
            seen.add(tuple(line.split()))
            if line.split()[0] == str(value):
                return
        pytest.fail("The reader could not read.")

    seen = set()
    with opened(tmp_path) as main, opened(tmp_path, "dev") as dev:
        release(main, 0)
        create_branch(main, "dev")
        command = [sys.executable, "-c", POLL, tmp_path]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as reader:
            try:
                wait_for(0)
                for value in range(1, 7):
                    release(dev, value)
                    merged, _ = merge(main, "dev")
                    wait_for(value)
                main.history.rollback(merged.run_id, with_later=False)
                wait_for(5)
            finally:
                (tmp_path / "stop").touch()
                reader.communicate()
    assert seen == {(str(value), str(value)) for value in range(7)}
    # No state in between exists for a luckier reader to find.
    store = Store(tmp_path)
    steps = [s for s in store.history(store.head("main")) if s.action != "run"]
    assert [len(snapshot.changes) for snapshot in steps] == [2] * 7
