"""kill -9 leaves every table wholly old or wholly new, and needs no repair."""

import random
import shutil
import sys
import time

import pytest

from data_platform.warehouse.duckdb.catalog import Catalog
from data_platform_tests.faults import shop
from data_platform_tests.faults.processes import command, run

GC = ("gc", "--keep-days", "0", "--reader-hours", "0")


def before_a_run(site):
    shop.land(site.home, 2)
    return (run,), 1, 2


def before_a_merge(site):
    site.cli("branch", "create", "dev")
    shop.land(site.home, 2)
    site.run(branch="dev")
    return (command, "merge", "dev"), 1, 2


def before_a_rollback(site):
    shop.land(site.home, 2)
    return (command, "rollback", site.run()), 2, 1


def before_gc(site):
    site.cli("branch", "create", "gone")
    site.cli("branch", "delete", "gone")
    shop.land(site.home, 2)
    site.run()
    return (command, *GC), 2, 2


SCENES = [before_a_run, before_a_merge, before_a_rollback, before_gc]


@pytest.mark.parametrize(
    ("scene", "kills"),
    [(before_a_run, 1), *(pytest.param(scene, 50, marks=pytest.mark.soak) for scene in SCENES)],
)
def test_a_kill_at_any_moment_leaves_whole_tables_and_the_next_run_works(site, scene, kills):
    action, old, new = scene(site)
    saved = shutil.copytree(site.home, site.folder / "saved", symlinks=True)
    site.copy_from(saved)
    unharmed = site.start(*action).wait()
    assert unharmed.ok, unharmed.output
    site.assert_holds(new)
    moments = random.Random(f"{scene.__name__} {kills}")
    outcomes = []
    while len(outcomes) < kills:
        site.copy_from(saved)
        # Between two file operations, or a little later: in a write, or in an engine.
        moment = moments.randrange(unharmed.file_operations), moments.choice([0, 0, 0.001, 0.005])
        if site.start(*action, kill_at=moment).wait().ok:
            continue
        print("killed at", moment)
        for seen in (site.seen_by_platform(), shop.seen_by_client(site.home)):
            assert all(months in (shop.whole(old), shop.whole(new)) for months in seen.values())
            assert scene is before_a_run or seen in (shop.everywhere(old), shop.everywhere(new))
        outcomes.append(seen[shop.BRONZE] == shop.whole(new))
        if scene is not before_a_run and len(outcomes) % 2:
            site.cli(*action[1:])
            site.assert_holds(new)
        shop.land(site.home, 3)
        site.run()
        site.cli(*GC)
        site.assert_holds(3)
    assert kills == 1 or old == new or set(outcomes) == {False, True}


def cut_off(site, monkeypatch, *arguments):
    """Ends a command where the head has moved, but clients still see the old snapshot."""
    with monkeypatch.context() as patch:
        patch.setattr(Catalog, "point_to", lambda *_: sys.exit(9))
        site.cli(*arguments, ok=False)
    assert shop.seen_by_client(site.home)[shop.BRONZE].keys() == set(shop.MONTHS)


def test_a_cut_off_rollback_of_the_first_load_is_finished_by_repeating_it(site, monkeypatch):
    first_run = site.cli("log", "--json").split('"run_id": "')[1][:8]
    cut_off(site, monkeypatch, "rollback", first_run)
    site.cli("rollback", first_run)
    with pytest.raises(Exception, match="does not exist"):
        shop.seen_by_client(site.home)


def test_a_cut_off_forget_is_finished_by_repeating_it(site, monkeypatch):
    cut_off(site, monkeypatch, "forget", "2024-01.csv")
    assert "No published table" in site.cli("forget", "2024-01.csv", ok=False)
    assert shop.seen_by_client(site.home)[shop.BRONZE] == {"2024-02": 1}


def test_a_branch_whose_merge_was_cut_off_can_be_merged_again_later(site, monkeypatch):
    before_a_merge(site)
    cut_off(site, monkeypatch, "merge", "dev")
    site.cli("merge", "dev")
    shop.land(site.home, 3)
    site.run(branch="dev")
    site.cli("merge", "dev")
    site.assert_holds(3)


@pytest.mark.soak
def test_the_real_commands_survive_kills_too(deployment):
    shop.deploy(deployment)
    home, materialize = deployment.home, deployment.materialize_command("group:shop", shop.BOTH)
    shop.land(home, 1)
    deployment.run(*materialize)
    for delivery, folder in enumerate(["data", "tables", "snapshots"], 2):
        shop.land(home, delivery)
        before = set((home / "store" / folder).iterdir())
        with deployment.start(*materialize, stdout=None, stderr=None) as process:
            while set((home / "store" / folder).iterdir()) == before:
                assert process.poll() is None
                time.sleep(0.002)
            process.kill()
        for months in shop.seen_by_client(home).values():
            assert months in (shop.whole(delivery - 1), shop.whole(delivery))
        deployment.run(*materialize)
        assert shop.seen_by_client(home) == shop.everywhere(delivery)
