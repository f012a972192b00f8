"""A home works again wherever it is moved or restored, and a damaged one is not made worse."""

import shutil

import pytest

from data_platform_tests.faults import shop

ODD = 'Zoë\'s "données" 100% {x} a=b *; 数据'


def without_links_or_empty_folders(source, target):
    for file in source.rglob("*"):
        if file.is_file() and not file.is_symlink():
            (target / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target / file.relative_to(source))


MOVES = {
    "moved": shutil.move,
    "links followed": shutil.copytree,
    "links dropped": without_links_or_empty_folders,
}


@pytest.mark.parametrize("how", MOVES)
def test_a_home_works_again_in_another_place(site, how):
    site.cli("branch", "create", "dev")
    old, site.home = site.home, site.folder / ODD
    MOVES[how](old, site.home)
    shutil.rmtree(old, ignore_errors=True)
    assert site.seen_by_platform() == shop.everywhere(1)
    site.cli("gc", "--keep-days", "0", "--reader-hours", "0")
    shop.land(site.home, 2)
    site.run()
    site.assert_holds(2)
    assert shop.seen_by_client(site.home, "branches/dev.duckdb") == shop.everywhere(1)
    assert not (site.home / "store" / "kept").exists()


@pytest.mark.soak
def test_init_repairs_a_home_for_the_real_commands(site, deployment):
    deployment.home = site.home = site.home.rename(site.folder / ODD)
    deployment.env = {"DATA_PLATFORM_HOME": str(site.home)}
    shop.deploy(deployment)
    deployment.cli("init")
    site.assert_holds(1)
    deployment.env["DAGSTER_HOME"] = str(site.home / "dagster")
    shop.land(site.home, 2)
    deployment.materialize("group:shop", shop.BOTH)
    site.assert_holds(2)


@pytest.mark.parametrize("name", ["what?", "back\\slash"])
def test_a_path_that_duckdb_would_misread_is_refused(empty_site, name):
    empty_site.home = empty_site.folder / name
    assert "Rename the folder" in empty_site.cli("branch", "create", "dev", ok=False)
    assert not any(empty_site.folder.iterdir())


@pytest.mark.parametrize("lost", ["heads", "snapshots"])
def test_a_partial_restore_is_not_taken_for_an_empty_warehouse(site, lost):
    shutil.rmtree(site.home / "store" / lost)
    refusal = site.cli("gc", "--keep-days", "0", "--reader-hours", "0", ok=False)
    assert f"store/{lost}" in refusal and "backup" in refusal
    assert shop.seen_by_client(site.home) == shop.everywhere(1)
