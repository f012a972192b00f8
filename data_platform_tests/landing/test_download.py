import gzip
import os
import subprocess
import sys
import time

import pytest

from data_platform.errors import PlatformError
from data_platform.landing import download, partial_files
from data_platform_tests.publishers import Answer, FileSite

ROWS = b"id,name\n" + b"1234,a\n" * 100_000 + b"2345,plum\n"
FAULTS = [500, 503, 429, "page", "drop", "unsized", "short", Answer(body=b"")]


@pytest.fixture
def site(monkeypatch):
    with FileSite().serving(monkeypatch) as site:
        site.files["/fruit.csv"] = ROWS
        yield site


@pytest.fixture
def target(tmp_path):
    target = tmp_path / "fruit.csv"
    target.write_text("old")
    return target


def fetch(address, target, report=print):
    with download.connect(report) as client:
        return client.download(
            f"{address}/fruit.csv?key=secret", target, partial_files.csv_with("name")
        )


@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_a_passing_fault_is_retried(site, target, fault):
    site.fail("/", fault, fault)
    assert fetch(site.address, target)
    assert (target.read_bytes(), len(site.requests)) == (ROWS, 3)


@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_a_lasting_fault_leaves_the_old_file_and_nothing_else(site, target, fault):
    site.fail("/", *[fault] * 9)
    with pytest.raises(PlatformError, match=r"/fruit\.csv .*Gave up after 5 attempts"):
        fetch(site.address, target)
    assert (target.read_text(), len(site.requests)) == ("old", 5)
    assert list(target.parent.iterdir()) == [target]


def test_an_unsized_body_cut_between_rows_is_not_landed(site, target):
    site.files["/fruit.csv"] = b"id,name\n1,apple\n2,melon\n3,lemon\n"
    site.fail("/", *["unsized"] * 5)
    with pytest.raises(PlatformError, match="without a length"):
        fetch(site.address, target)


def test_a_compressed_body_is_landed_plain(site, target):
    site.fail("/", Answer(200, gzip.compress(ROWS), {"Content-Encoding": "gzip"}))
    fetch(site.address, target)
    assert (target.read_bytes(), len(site.requests)) == (ROWS, 1)


def test_a_refusal_is_not_retried(site, target):
    site.fail("/", 404)
    with pytest.raises(PlatformError, match="404 Not Found"):
        fetch(site.address, target)
    assert len(site.requests) == 1


def test_a_silent_server_times_out(site, target, monkeypatch):
    monkeypatch.setenv("DATA_PLATFORM_DOWNLOAD_TIMEOUT_SECONDS", "0.05")
    site.fail("/", *["hang"] * 5)
    with pytest.raises(PlatformError, match="timed out"):
        fetch(site.address, target)


def test_waits_double_and_honour_retry_after_up_to_a_limit(site, target, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    monkeypatch.delenv("DATA_PLATFORM_DOWNLOAD_WAIT_SECONDS")
    site.fail("/", 500, 500, *(Answer(429, headers={"Retry-After": s}) for s in ("30", "9999")))
    fetch(site.address, target)
    assert waits == [2, 4, 30, 120]


def test_identical_content_is_left_untouched(site, target):
    fetch(site.address, target)
    before = target.stat()
    assert not fetch(site.address, target)
    assert (target.stat().st_ino, target.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_progress_is_reported_while_the_old_file_is_still_in_place(site, target, monkeypatch):
    monkeypatch.setattr(download, "PROGRESS_EVERY_SECONDS", 0)
    seen = []

    def report(line):
        seen.append((line, target.read_text(), {path.suffix for path in target.parent.iterdir()}))

    fetch(site.address, target, report)
    assert seen[1] == (f"{site.address}/fruit.csv: 0.3 of 0.7 MB", "old", {".csv", ".part"})


def test_a_body_past_the_limit_is_refused_at_once(site, target, monkeypatch):
    monkeypatch.setattr(download, "MAX_BYTES", 1000)
    with pytest.raises(PlatformError, match="over the limit of 1,000"):
        fetch(site.address, target)
    assert (target.read_text(), len(site.requests)) == ("old", 1)


def test_messages_hold_no_password_or_signature(site, target):
    site.fail("/", 500, "drop", "page", 404)
    lines = []
    with pytest.raises(PlatformError) as failure:
        fetch(site.address.replace("//", "//user:secret@"), target, lines.append)
    assert len(lines) == 4
    assert "secret" not in f"{lines} {failure.value}"


def test_only_old_partial_downloads_are_cleared(tmp_path):
    names = [".download-old.part", "browser.csv.part", ".download-running.part"]
    for name, modified in zip(names, (0, 0, time.time()), strict=True):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (modified, modified))
    partial_files.remove_abandoned(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == set(names[1:])


def test_declaring_publishers_imports_no_http_library():
    imports = [f"data_platform.assets.{name}.download" for name in ("crime", "taxi")]
    code = f"import sys, {', '.join(imports)}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "data_platform.landing.download" in loaded
    assert not loaded & {"requests", "tenacity"}
