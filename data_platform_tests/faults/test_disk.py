"""A disk that is full or read-only, and landed files that change in mid-read."""

import os
import resource
import subprocess

import pytest

from data_platform.landing.reader import delimited
from data_platform_tests.faults import shop
from data_platform_tests.faults.processes import command, run

KB = 1024


@pytest.fixture
def small_disk(site):
    saved = site.home.rename(site.folder / "saved")
    site.home.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", site.home]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this user may not mount a tmpfs")
    try:
        site.copy_from(saved)
        yield saved
    finally:
        subprocess.run(["umount", "--lazy", site.home], check=True)


def leave_free(home, size):
    status = os.statvfs(home)
    (home / "ballast").write_bytes(bytes(status.f_bavail * status.f_frsize - size))


def assert_whole(site):
    seen = site.seen_by_platform()
    assert seen == shop.seen_by_client(site.home)
    assert all(months in (shop.whole(1), shop.whole(2)) for months in seen.values())


@pytest.mark.parametrize("step", [300, pytest.param(12, marks=pytest.mark.soak)])
def test_a_run_on_a_full_disk_says_so_and_loses_nothing(site, small_disk, step):
    for free in range(0, 4096, step):
        site.copy_from(small_disk)
        shop.land(site.home, 2)
        leave_free(site.home, free * KB)
        ended = site.start(run).wait()
        assert_whole(site)
        if ended.ok:
            break
        assert "No space left on device" in ended.output, (free, ended.output)
        assert "damaged" not in ended.output
        (site.home / "ballast").unlink()
        site.run()
        site.assert_holds(2)
    assert free and ended.ok


def test_commands_on_a_full_disk_change_nothing_and_gc_makes_room(site, small_disk):
    shop.land(site.home, 2)
    second = site.run()
    for free in range(0, 1024, 8):
        leave_free(site.home, free * KB)
        worked, output = command(site.home, "rollback", second)
        (site.home / "ballast").unlink()
        site.assert_holds(1 if worked else 2)
        if worked:
            break
        assert "No space left on device" in output
    assert free and worked
    leave_free(site.home, 0)
    site.cli("gc", "--keep-days", "0", "--reader-hours", "0")
    assert os.statvfs(site.home).f_bavail
    site.assert_holds(1)


@pytest.mark.parametrize("size", [1, pytest.param(20, marks=pytest.mark.soak)])
def test_a_file_that_cannot_grow_loses_nothing(site, size):
    shop.land(site.home, 2)
    assert "File too large" in site.run(ok=False, limits=[(resource.RLIMIT_FSIZE, size * KB)])
    site.assert_holds(1)


@pytest.fixture
def make_read_only(site, request):
    """Permissions do not hold for root, who can mount instead."""
    if os.geteuid():
        yield lambda: subprocess.run(["chmod", "-R", "a-w", site.home], check=True)
        subprocess.run(["chmod", "-R", "u+w", site.home], check=True)
    else:
        request.getfixturevalue("small_disk")
        yield lambda: subprocess.run(["mount", "-o", "remount,ro", site.home], check=True)


def test_a_read_only_home_can_be_read_and_refuses_changes(site, make_read_only):
    shop.land(site.home, 2)
    make_read_only()
    for refusal in (site.run(ok=False), site.cli("branch", "create", "dev", ok=False)):
        assert "Read-only file system" in refusal or "Permission denied" in refusal
        assert str(site.home) in refusal
    site.assert_holds(1)
    assert shop.GOLD in site.cli("log")
    site.cli("export", "gold.csv", shop.GOLD)


CHANGES = {
    "replaced": lambda home, path: shop.land(home, 3),
    "deleted": lambda home, path: path.unlink(),
    "cut short": lambda home, path: os.truncate(path, 14 * 1000),
}


def changing(home, how):
    """Changes the file between the reading of its header and of its rows."""

    def read(text, *arguments, **options):
        header = original(text, *arguments, **options)
        CHANGES[how](home, text.path)
        return header

    original, delimited.find_dialect = delimited.find_dialect, read
    return run(home, "2024-01")


@pytest.mark.parametrize("how", CHANGES)
def test_a_file_that_changes_while_it_is_read_is_not_published(site, how):
    shop.land(site.home, 2)
    ended = site.start(changing, how).wait()
    assert "2024-01.csv was changed or removed while it was being read" in ended.output
    site.assert_holds(1)
