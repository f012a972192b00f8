"""Names, parameters and reasons never become SQL, paths or markup."""

import json
import os
import zipfile

import dagster as dg
import duckdb
import polars as pl
import pytest
from markdown_it import MarkdownIt

from data_platform.reports.site import write_site
from data_platform.tables.dagster.keys import asset_key
from data_platform_tests.faults.processes import command

TEXT = "x'); DROP VIEW items; -- \"`\\ $1 ? @note {0} %s <img src=x> [a](b) *é"
ITEMS = """
    items = Source(
        "shop_bronze.items",
        "Items.",
        columns=[Field("id", "INT64", headers=("^id$",))],
        find=lambda files: [Arrival(files)],
        checks=Checks(max_change={"COUNT(*)": "5%"}),
    )

    @polars_model("shop_gold.copy", inputs={"rows": Input(items.name, passes_through=True)})
    def copy(rows):
        "A copy."
        return rows
"""


@pytest.fixture
def shop(workshop, monkeypatch):
    monkeypatch.chdir(workshop.folder)
    workshop.python("items", ITEMS)
    return workshop


def cli(shop, *arguments, ok=True):
    worked, output = command(shop.settings.home, *arguments)
    assert worked == ok, output
    return output


def client(shop, sql):
    with duckdb.connect(shop.settings.home / "warehouse.duckdb", read_only=True) as connection:
        return connection.sql(sql).fetchall()


def test_file_names_headers_parameters_and_reasons_are_kept_as_they_are(shop):
    header = (
        "columns: {note: {type: STRING}}\nparameters: {note: {type: text, default: a, doc: A.}}"
    )
    shop.model("shop_gold.noted", header, "SELECT id, @note AS note FROM shop_bronze.items")
    config = {"ops": {"shop_gold__noted": {"config": {"note": TEXT}}}}
    quoted = TEXT.replace('"', '""')
    shop.land(f"shop/{TEXT}.csv", f'id,"{quoted}"\n1,a\n')
    shop.run()
    shop.land(f"shop/{TEXT}.csv", f'id,"{quoted}"\n1,a\n2,b\n')
    shop.run(config=config, accept_change=TEXT)
    assert client(shop, "FROM shop_gold.noted ORDER BY id") == [(1, TEXT), (2, TEXT)]
    latest = json.loads(cli(shop, "log", "shop_bronze.items", "--json").splitlines()[0])
    assert latest["changes"][0]["accepted_change"] == TEXT
    for table in ("shop_bronze.items", "shop_gold.noted"):
        records = shop.instance.fetch_materializations(asset_key(table), limit=1).records
        for entry in records[0].asset_materialization.metadata.values():
            if isinstance(entry, dg.MarkdownMetadataValue):
                assert "<img" not in MarkdownIt().render(entry.value)
    with shop.warehouse() as warehouse:
        folder = write_site(warehouse, shop.settings, shop.project().tables).folder
    pages = "".join(page.read_text() for page in folder.rglob("*.html"))
    assert "&lt;img src=x&gt;" in pages and "<img src=x>" not in pages
    cli(shop, "forget", f"{TEXT}.csv")
    assert client(shop, "FROM shop_bronze.items") == []


def test_a_stored_column_name_is_never_a_pattern(shop):
    pl.DataFrame({"^id$": [7]}).write_parquet(shop.land("shop/items.parquet", ""))
    shop.run()
    assert client(shop, "FROM shop_bronze.items, shop_gold.copy") == [(7, 7)]


def test_a_plain_assets_columns_can_have_any_name(workshop):
    workshop.python(
        "odd",
        f"""
        @dg.asset(key=["notes", "odd"])
        def odd():
            return pl.DataFrame({{{TEXT!r}: [1]}})
        """,
    )
    workshop.run()
    assert client(workshop, "SELECT column_name FROM (DESCRIBE notes.odd)") == [(TEXT,)]


def test_a_zip_members_path_is_only_a_label(shop):
    with zipfile.ZipFile(shop.land("shop/items.zip", ""), "w") as archive:
        archive.writestr(f"{shop.folder}/outside.csv", "id\n1\n")
    shop.run()
    assert shop.sql("FROM shop_bronze.items") == [(1,)]
    assert not (shop.folder / "outside.csv").exists()


def test_a_file_name_that_is_not_unicode_is_named_in_the_refusal(shop):
    shop.land(os.fsdecode(b"shop/caf\xe9.csv"), "id\n1\n")
    error = shop.run(ok=False).error
    assert "caf" in error and "Rename" in error


@pytest.mark.parametrize("name", ["../outside", "/outside", "..", "a/b", "dev\n", "", TEXT])
def test_no_argument_becomes_a_path(site, name):
    def files():
        return {path for path in site.folder.rglob("*") if path.is_file() and path.stat().st_size}

    before = files()
    for verb in ("branch create", "branch delete", "merge", "diff", "rollback", "forget"):
        site.cli(*verb.split(), name, ok=False)
    site.cli("query", "--at", name, "SELECT 1", ok=False)
    assert files() == before
