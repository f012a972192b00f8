"""Every interface on a small input, a usual one and ten times that, none of them tuned to."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest

from benchmarks.interfaces import Domain, Timings, building_and_reading, changing, exporting, sample
from benchmarks.launches import from_ui_and_sensor
from benchmarks.sides import Home
from benchmarks.timing import WORK, heading, report
from data_platform.months import month_range
from data_platform.samples.tpch import write as write_tpch
from data_platform_tests.publishers import TaxiSite

HOME = Home("growth", WORK / "landing" / "growth")


def tpch() -> None:
    def tour(domain: Domain) -> Timings:
        yield from building_and_reading(HOME, domain)
        yield from exporting(HOME, domain)
        file = next(HOME.landing.rglob("orders.parquet"))

        def edit(original: Path, target: Path, refused: bool) -> None:
            column = "o_orderkey" if refused else "o_totalprice"
            changed = f"* REPLACE ({column} + (o_orderkey % 100 = 1)::INT AS {column})"
            duckdb.read_parquet(str(original)).select(changed).write_parquet(str(target))

        yield from changing(HOME, domain, file, edit)
        yield from from_ui_and_sensor(HOME, domain)
        HOME.empty().materialize("tpch")
        yield "`rerun`", HOME.command("rerun", HOME.last_run_id(), "--branch", "again")
        for form in ("csv", "tbl"):
            shutil.rmtree(HOME.landing)
            (HOME.landing / "tpch").mkdir(parents=True)
            write_tpch(HOME.landing / "tpch", domain.scale, form=form)
            yield f"Dagster CLI, cold from .{form}", HOME.empty().materialize("tpch")

    domain = Domain("tpch", "tpch_gold.wide_orders", "nation_name", 0)
    sizes = {f"scale {scale}": replace(domain, scale=scale) for scale in (0.03, 1.2, 12)}
    _survey(sizes, tour)


def crime() -> None:
    def tour(domain: Domain) -> Timings:
        yield from building_and_reading(HOME, domain)
        yield from exporting(HOME, domain)
        file = next(HOME.landing.rglob(f"{domain.months[-1]}-metropolitan-street.csv"))

        def edit(original: Path, target: Path, refused: bool) -> None:
            kind = b",," if refused else b",Robbery,"
            target.write_bytes(original.read_bytes().replace(b",Burglary,", kind, 20))

        yield from changing(HOME, domain, file, edit)
        yield from from_ui_and_sensor(HOME, domain)

    domain = Domain("crime", "crime_silver.crimes", "crime_type", 0)
    year = month_range("2024-01", "2024-12")
    sizes = {
        "2 months of 2,900 rows": replace(domain, scale=0.03, months=year[:2]),
        "12 of 114,000": replace(domain, scale=1.2, months=year),
        "120 of 114,000": replace(domain, scale=1.2, months=month_range("2015-01", "2024-12")),
    }
    _survey(sizes, tour)


def taxi() -> None:
    def tour(domain: Domain) -> Timings:
        yield from building_and_reading(HOME, domain)
        with pytest.MonkeyPatch.context() as patch, TaxiSite().serving(patch) as site:
            for file in (HOME.landing / "taxi/synthetic").glob("*.txt"):
                file.unlink()
            site.publish_folder(HOME.landing / "taxi/synthetic")
            shutil.rmtree(HOME.landing)
            options = ("taxi", *domain.month_options)
            yield (
                "`fetch`, over loopback",
                HOME.empty().command("fetch", *options, **site.environment),
            )

    domain = Domain("taxi", "taxi_silver.normalized_taxi_trips", "pickup_zone", 0)
    months = month_range("2025-01", "2025-10")
    sizes = {
        "60,000 trips": replace(domain, scale=0.003, months=months[:1]),
        "18 million": replace(domain, scale=0.9, months=months[:1]),
        "10 such months": replace(domain, scale=0.9, months=months),
    }
    _survey(sizes, tour)


def life_expectancy() -> None:
    domain = Domain("life_expectancy", "life_expectancy_bronze.tracts", "state", 0)
    sizes = {f"{s} of the real size": replace(domain, scale=s) for s in (0.03, 1.2, 12)}
    _survey(sizes, lambda domain: building_and_reading(HOME, domain))


def _survey(sizes: dict[str, Domain], tour: Callable[[Domain], Timings]) -> None:
    """One run of each, as these are read for their growth and compared with no peer."""
    columns = [{"`sample`": sample(HOME, size)} | dict(tour(size)) for size in sizes.values()]
    shutil.rmtree(HOME.landing)
    shutil.rmtree(HOME.folder)
    heading(next(iter(sizes.values())).name, *sizes, "tenfold: time, memory")
    for work in columns[0]:
        before, last = (column[work] for column in columns[-2:])
        factors = f"x{last.seconds / before.seconds:.1f}"
        factors += f", x{last.megabytes / before.megabytes:.1f}" if last.megabytes else ""
        report(work, *(column[work] for column in columns), factors)
