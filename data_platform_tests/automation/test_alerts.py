import shutil
import time
import traceback
from types import SimpleNamespace

import dagster as dg
import pytest

from data_platform.automation import alerts
from data_platform.automation.webhook import message, post
from data_platform.errors import PlatformError
from data_platform.months import last_ended_month
from data_platform.samples import crime
from data_platform_tests.automation.conftest import REVENUE, REVENUE_HEADER
from data_platform_tests.automation.test_daemon import daemon
from data_platform_tests.receiver import SECRET, Receiver


@pytest.fixture
def receiver(monkeypatch):
    with Receiver() as receiver:
        monkeypatch.setenv("DATA_PLATFORM_ALERT_WEBHOOK", receiver.url)
        yield receiver


@pytest.fixture
def tick(workshop, receiver, monkeypatch):
    """Evaluates the sensor twice, as if that many hours from now, and gives what is new."""

    def tick(hours=0):
        clock = SimpleNamespace(time=lambda: time.time() + hours * 3600)
        monkeypatch.setattr(alerts, "time", clock)
        before = len(receiver.messages)
        for _ in range(2):
            sensor = alerts.alert_sensor(workshop.project(), workshop.settings)
            sensor.evaluate_tick(dg.build_sensor_context(workshop.instance))
        return receiver.messages[before:]

    return tick


def stock(workshop, header="", source=""):
    declared = f"'shop_bronze.stock', 'Stock.', [Field('units', 'INT64')], {source}"
    workshop.python("stock", f"stock = Source({declared})")
    workshop.model("shop_gold.stock", header, "SELECT units FROM shop_bronze.stock")
    workshop.land("shop/stock.csv", "units\n100\n")


def test_a_bad_file_is_one_alert_through_all_retries_and_one_recovery(shop, tick):
    shop.sell("2024-01"), shop.sell("2024-02", "12x"), shop.sell("2024-03")
    runs = shop.watch(after=700)
    assert sum(run.startswith("failed") for run in runs) >= 3
    (alert,) = tick()
    first = shop.instance.get_runs(ascending=True, limit=1)[0]
    assert alert.startswith("*Run failed*") and "shop_bronze.sales 2024-02" in alert
    assert "12x" in alert and alert.endswith(f"http://127.0.0.1:3000/runs/{first.run_id}")

    shop.sell("2024-02", "13y")
    shop.watch()
    assert ["13y" in text for text in tick()] == [True]

    shop.sell("2024-02", 5)
    shop.watch()
    (recovery,) = tick()
    assert recovery.startswith("*Recovered*") and "shop_bronze.sales 2024-02\n" in recovery


def test_a_job_does_not_repeat_the_alert_of_the_run_that_it_started(shop, tick, receiver):
    shop.sell("2024-01"), shop.sell("2024-02", "12x")
    shop.job("load_landed", ok=False)
    assert len(tick()) == 1
    shop.sell("2024-02")
    shop.job("load_landed")
    tick()
    assert receiver.titles == ["Run failed", "Recovered"]


def test_a_failed_check_gives_its_numbers(workshop, tick):
    stock(workshop, "checks: {max_change: {SUM(units): 5%}}")
    workshop.run()
    assert tick() == []
    workshop.land("shop/stock.csv", "units\n125\n")
    workshop.run(ok=False), workshop.run(ok=False)
    (alert,) = tick()
    assert all(part in alert for part in ("shop_gold.stock", "100", "125", "25"))


def test_a_warning_is_sent_once_and_recovers_with_its_month(shop, workshop, tick):
    warning = "\nwarnings: {range: {revenue: {max: 10}}}"
    workshop.model("shop_silver.revenue", REVENUE_HEADER + warning, REVENUE)
    shop.sell("2024-01"), shop.sell("2024-02", 11)
    workshop.run(months="2024-01...2024-02"), workshop.run(months="2024-02")
    (alert,) = tick()
    assert alert.startswith("*Warning*") and "2024-02: 1 row" in alert
    workshop.run(months="2024-01")
    assert tick() == []
    shop.sell("2024-02", 10)
    workshop.run(months="2024-02")
    assert [text.split("\n")[0] for text in tick()] == ["*Recovered*"]


def test_a_crash_a_plain_check_and_a_killed_run_are_each_one_alert(workshop, tick):
    @dg.asset(key=["shop_gold", "crash"])
    def crash():
        raise ValueError(f"at {time.time()}")

    @dg.asset(key=["shop_gold", "plain"])
    def plain():
        pass

    @dg.asset_check(asset=plain, blocking=True)
    def enough():
        return dg.AssetCheckResult(passed=False, metadata={"found": 7})

    for assets in [[crash], [plain, enough]] * 2:
        dg.materialize(assets, instance=workshop.instance, raise_on_error=False)
    job = dg.Definitions([plain], jobs=[dg.define_asset_job("one")]).resolve_job_def("one")
    workshop.instance.report_run_failed(workshop.instance.create_run_for_job(job), "It died.")
    crashed, checked, killed = tick()
    assert "shop_gold.crash" in crashed and "ValueError" in crashed
    assert "shop_gold.plain check enough" in checked and "found 7" in checked
    assert "It died." in killed


def test_a_missed_freshness_promise_alerts_once_and_recovers(workshop, tick):
    stock(workshop, "freshness: 12 hours", "freshness='2 days'")
    workshop.run()
    assert tick(hours=11.9) == []
    (alert,) = tick(hours=13.1)
    assert alert.startswith("*Freshness promise missed*")
    assert "shop_gold.stock: refreshed 13 hours ago (limit 12 hours)" in alert
    assert tick(hours=20) == []
    (warning,) = tick(hours=49)
    assert warning.startswith("*Warning*") and "shop_bronze.stock: last new content" in warning
    workshop.run()
    assert [text.split("\n")[0] for text in tick()] == ["*Recovered*"] * 2


@pytest.mark.parametrize("status", [500, 302, None])
def test_a_webhook_that_is_down_loses_nothing_and_is_never_named(workshop, tick, receiver, status):
    stock(workshop)
    workshop.land("shop/stock.csv", "units\nmany\n")
    workshop.run(ok=False)
    workshop.land("shop/stock.csv", "units\n1\n")
    workshop.run()
    receiver.status = status
    with pytest.raises(Exception, match="Messages waiting: 2") as error:
        tick()
    assert SECRET not in "".join(traceback.format_exception(error.value))
    assert SECRET not in (workshop.settings.home / "alerts" / "state.json").read_text()
    receiver.status = 200
    tick()
    assert receiver.titles == ["Run failed", "Recovered"]


@pytest.mark.parametrize("form", ["{0} x", "{0}é", "http://127.0.0.1:port/{1}", "127.0.0.1/{1}"])
def test_a_mistyped_address_is_not_quoted(receiver, form):
    with pytest.raises(PlatformError, match="DATA_PLATFORM_ALERT_WEBHOOK") as error:
        post(form.format(receiver.url, SECRET), "Hello")
    assert error.value.__context__ is None and SECRET not in str(error.value)


def test_data_in_a_message_stays_text():
    text = message("Title", ["<!channel> ``` *A&B* <http://127.0.0.1|here>"], "link")
    escaped = "&lt;!channel&gt; ''' *A&amp;B* &lt;http://127.0.0.1|here&gt;"
    assert text == f"*Title*\n```\n{escaped}\n```\nlink"
    assert len(message("Title", ["<" * 10**6], "link")) < 2000


def test_the_daemon_sends_one_alert_for_a_bad_file_and_one_recovery(deployment, receiver):
    crime.write(deployment.folder / "sample", 0.001, [month := last_ended_month()])
    (good,) = (deployment.folder / "sample").rglob("*-metropolitan-street.csv")
    landed = deployment.landing("crime") / good.name
    landed.write_text(good.read_text().replace(",51.", ",north.", 1))
    deployment.env |= {
        "DATA_PLATFORM_ALERT_WEBHOOK": receiver.url,
        "DATA_PLATFORM_QUIET_SECONDS": "1",
        "DATA_PLATFORM_ALERT_SECONDS": "1",
    }
    deployment.materialize("crime_bronze/street", month, ok=False)
    failed = dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE])
    with deployment.instance() as instance, daemon(deployment) as (wait_until, log):
        # The command's run, and then the sensor's for the same file.
        wait_until(lambda: instance.get_runs_count(failed) == 2)
        shutil.copy(good, landed)
        wait_until(lambda: "Recovered" in receiver.titles)
        wait_until(lambda: "sent: 0. Problems: 0" in log.read_text().rpartition("sent: 1")[2])
    assert receiver.titles == ["Run failed", "Recovered"]
    assert f"crime_bronze.street {month}" in receiver.messages[0]
    files = [log, *(path for path in deployment.home.rglob("*") if path.is_file())]
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []
