"""A home of an earlier version opens whole, and one of a later format is left alone."""

import io
import json
import os
import subprocess
import tarfile

import pytest

from data_platform.warehouse.records import FORMAT
from data_platform_tests.deployment import CHECKOUT, Deployment
from data_platform_tests.faults import shop


def test_a_newer_format_is_refused_and_left_as_it_is(site):
    store = site.home / "store"
    head = store / "snapshots" / f"{(store / 'heads' / 'main').read_text()}.json"
    head.write_text(json.dumps({"format": FORMAT + 1, "tables": ["in some new way"]}))

    def stored():
        return {p: p.read_bytes() for p in store.rglob("*") if p.is_file() and p.stat().st_size}

    before = stored()
    commands = ["query SELECT(1)", "log", "branch create dev", "rollback 12345678", "forget x"]
    commands += ["gc --keep-days 0 --reader-hours 0"]
    for refusal in [site.run(ok=False), *(site.cli(*c.split(), ok=False) for c in commands)]:
        assert f"has format {FORMAT + 1}" in refusal and "Upgrade data-platform" in refusal
    assert stored() == before


def git(*arguments):
    return subprocess.run(["git", "-C", CHECKOUT, *arguments], capture_output=True).stdout


@pytest.fixture
def earlier(tmp_path):
    """The code of EARLIER_COMMIT, or else of the previous release, or else of HEAD."""
    release = git("describe", "--tags", "--abbrev=0", "HEAD^").decode().strip()
    named = os.environ.get("EARLIER_COMMIT")
    archive = git("archive", named or release or "HEAD")
    if not archive:
        assert not named, f"git does not know {named}"
        pytest.skip("this is no git checkout")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(tmp_path / "earlier" / "project", filter="data")
    return Deployment(tmp_path / "earlier", tmp_path / "earlier" / "project")


def write_history(deployment):
    """Leaves every kind of record. Gives the id of the run whose rows main holds."""
    home = deployment.home
    for delivery in (1, 2, 3):
        shop.land(home, delivery)
        deployment.materialize("group:shop", shop.BOTH)
        if delivery == 1:
            deployment.cli("branch", "create", "dev")
    log = deployment.cli("log", shop.BRONZE, "--json").stdout.splitlines()
    third, second, _ = (json.loads(line)["run_id"] for line in log)
    deployment.cli("rollback", third)
    (home / "landing/shop/2024-03.csv").write_text(
        "month,sale_id,delivery" + "\n2024-03-01,1,1" * 2
    )
    deployment.materialize("group:shop", "2024-03", ok=False)
    return second


def history(deployment):
    listings = [("log",), ("branch", "list"), ("rejected",), ("rejected", shop.BRONZE)]
    outputs = (deployment.cli(*listing, "--json").stdout for listing in listings)
    return [json.loads(line) for output in outputs for line in output.splitlines()]


@pytest.mark.soak
def test_a_home_that_an_earlier_commit_wrote_opens_whole(earlier, deployment, empty_site):
    shop.deploy(earlier)
    imported = earlier.run("python", "-c", "import data_platform as p; print(p.__file__)").stdout
    assert imported.startswith(str(earlier.project))
    second_run = write_history(earlier)
    written = history(earlier)

    site = empty_site
    site.copy_from(earlier.home)
    shop.deploy(deployment)
    deployment.cli("init")
    for then, now in zip(written, history(deployment), strict=True):
        assert then.items() <= now.items()
    site.assert_holds(2)
    assert site.seen_by_platform("dev") == shop.everywhere(1)
    assert "rolled back" in deployment.materialize("group:shop", shop.BOTH).output
    deployment.cli("rollback", second_run, "--with-later")
    site.assert_holds(1)
    shop.land(site.home, 4)
    deployment.materialize("group:shop", shop.BOTH)
    deployment.cli("gc", "--keep-days", "0", "--reader-hours", "0")
    site.assert_holds(4)
    assert shop.seen_by_client(site.home, "branches/dev.duckdb") == shop.everywhere(1)
