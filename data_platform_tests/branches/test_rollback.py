import zipfile

import pytest

from data_platform.automation.due import unloaded
from data_platform.automation.survey import survey
from data_platform.landing.folder import Landing
from data_platform_tests.branches.shop import BRONZE, GOLD, SILVER
from data_platform_tests.branches.test_merge import DELIVERY


def due(shop):
    """What the file sensor would ask to load."""
    landing = Landing(shop.workshop.settings)
    found = survey(shop.workshop.project(), "shop", landing.list("shop"), "2010-12")
    with shop.workshop.warehouse() as warehouse:
        return [one.item for one in unloaded(found, landing, warehouse)]


def test_a_rolled_back_file_stays_out_under_any_name_until_a_rebuild(shop):
    bad = shop.land("2024-01", 104)
    shop.cli("rollback", shop.run()[:8])
    bad.rename(bad.with_name("2024-01-north again.csv"))
    assert due(shop) == []
    shop.land("2024-01", 7, "south")
    assert due(shop) == [(BRONZE, "2024-01")]
    shop.run()
    assert (shop.units(), shop.units(GOLD)) == ([7, 100, 200], [614])
    shop.run(rebuild=True)
    shop.run()
    assert shop.units() == [7, 104, 200]


def test_a_rebuild_does_not_put_the_bad_file_over_its_correction(shop):
    shop.land("2024-01", 104)
    shop.cli("rollback", shop.run())
    shop.land("2024-01", 101, suffix=" fixed")
    shop.run()
    shop.run(rebuild=True)
    assert shop.units() == [101, 200]


def test_the_baseline_moves_back(shop):
    shop.land("2024-01", 500)
    shop.cli("rollback", shop.run(accept_change="a sale"))
    assert shop.json("log", BRONZE)[1]["changes"][0]["accepted_change"] == "a sale"
    shop.land("2024-01", 501)
    shop.run(ok=False)
    assert "from 100 to 501" in shop.error


def test_rolled_back_code_is_refused_even_on_new_data(shop):
    shop.doubling("units * 20")
    shop.cli("rollback", shop.run())
    shop.land("2024-01", 101)
    shop.run(ok=False)
    assert f"{SILVER} 2024-01: this code was rolled back" in shop.error
    assert shop.units(SILVER) == [200, 400]
    shop.doubling("units * 2")
    shop.run()
    assert shop.units(SILVER) == [202, 400]


def test_later_runs_are_named_or_taken_along_and_it_can_be_undone(shop):
    shop.land("2024-01", 101)
    loaded = shop.run(BRONZE)
    built, summed = shop.run(SILVER), shop.run(GOLD, months=None)
    shop.land("2024-02", 201)
    unrelated = shop.run(BRONZE, months="2024-02")
    refusal = shop.refused("rollback", loaded)
    assert built in refusal and summed in refusal and unrelated not in refusal
    (undone,) = shop.json("rollback", loaded, "--with-later")
    assert (shop.units(), shop.units(GOLD)) == ([100, 201], [600])
    assert shop.json("rollback", loaded) == [undone]
    shop.cli("rollback", undone["run_id"])
    assert (shop.units(), shop.units(GOLD)) == ([101, 201], [602])
    with shop.workshop.warehouse() as warehouse:
        assert warehouse.history.withheld() == []


def test_a_first_load_is_rolled_back_to_nothing(shop):
    shop.land("2024-03", 300)
    shop.cli("rollback", shop.run(months="2024-03"))
    assert shop.units(SILVER) == [200, 400]
    shop.run(months="2024-03", ok=False)
    assert "2024-03-north.csv was rolled back" in shop.error


def test_half_of_a_rolled_back_delivery_is_not_published_beside_the_old_half(shop):
    tables = ("club_bronze.people", "club_bronze.visits")
    shop.workshop.python("club", DELIVERY)
    for people, visits in (("1\n2", "1"), ("1\n2\n3", "3")):
        shop.workshop.land("club/people.csv", f"id\n{people}\n")
        shop.workshop.land("club/visits.csv", f"id\n{visits}\n")
        run = shop.run(*tables, months=None)
    shop.cli("rollback", run)
    shop.run(*tables, months=None)
    shop.workshop.land("club/visits.csv", "id\n2\n")
    shop.run(*tables, months=None, ok=False)
    assert "people.csv was rolled back" in shop.error
    assert shop.workshop.sql("FROM club_bronze.visits") == [(1,)]


@pytest.mark.parametrize("run_id", ["", "nope", "../heads/main", "*" * 8])
def test_an_unknown_run_is_refused(shop, run_id):
    assert "No run" in shop.refused("rollback", run_id)
    assert "No run" in shop.refused("rerun", run_id, "--branch", "again")


def test_a_forgotten_file_stays_out_while_it_lies_in_landing(shop):
    south = shop.land("2024-01", 7, "south")
    shop.run()
    forgot = shop.cli("forget", south)
    assert f"{GOLD}, {SILVER}" in forgot.stderr
    assert (shop.units(), due(shop)) == ([100, 200], [])
    shop.run()
    assert (shop.units(), shop.units(GOLD)) == ([100, 200], [600])
    assert "No published table" in shop.refused("forget", south)
    shop.land("2024-01", 8, "south")
    shop.run()
    assert shop.units() == [8, 100, 200]


def test_forgetting_a_months_only_file_removes_the_month_and_can_be_undone(shop):
    (forgot,) = shop.json("forget", "2024-02-north.csv")
    assert (shop.units(), shop.units(SILVER)) == ([100], [200])
    shop.run(GOLD, months=None)
    assert shop.units(GOLD) == [200]
    shop.cli("rollback", forgot["run_id"], "--with-later")
    shop.run(months="2024-02")
    assert (shop.units(), shop.units(GOLD)) == ([100, 200], [600])


def test_one_file_of_a_folder_and_a_whole_zip_can_be_forgotten(shop):
    shop.workshop.python(
        "items", 'i = Source("club_bronze.items", "I.", [Field("units", "INT64")])'
    )
    for number in (1, 2, 3):
        shop.workshop.land(f"club/items/{number}.csv", f"units\n{number}\n")
    with zipfile.ZipFile(shop.workshop.folder / "landing/shop/more.zip", "w") as archive:
        for store in ("east", "west"):
            archive.writestr(f"2024-01-{store}.csv", "month,units\n2024-01-01,5\n")
    shop.run()
    assert shop.units() == [5, 5, 100, 200]
    shop.cli("forget", "club/items/2.csv")
    shop.cli("forget", "more.zip")
    assert (shop.units("club_bronze.items"), shop.units()) == ([1, 3], [100, 200])
    shop.workshop.land("club/items/4.csv", "units\n4\n")
    shop.run()
    assert (shop.units("club_bronze.items"), shop.units()) == ([1, 3, 4], [100, 200])
