"""Tells a webhook, once, when something goes wrong and when it comes right."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg
import msgspec

from data_platform import durable
from data_platform.automation.alert_findings import ENDED, Finding, Trouble, read_run
from data_platform.automation.due import Item, describe
from data_platform.automation.freshness import ages
from data_platform.automation.webhook import message, post
from data_platform.errors import PlatformError
from data_platform.settings import Settings, setting
from data_platform.tables.project import Project
from data_platform.warehouse.connect import read_published

FIRST_LOOK_BACK_SECONDS = 24 * 3600
# A run may be stored as ended a little after one that ended later.
OVERLAP_SECONDS = 600
# Reading the warehouse is a query on BigQuery.
FRESHNESS_EVERY_SECONDS = 300
# For reading runs, and again for sending. Dagster ends a tick after 60.
BUDGET_SECONDS = 15


class _State(msgspec.Struct):
    """In a file and not the cursor, which Dagster saves only when a tick ends well."""

    # Runs that ended before this have been read. So have those in `read`, by their end times.
    read_until: float
    read: dict[str, float] = {}
    freshness_due: float = 0
    trouble: Trouble = msgspec.field(default_factory=Trouble)
    outbox: list[str] = []


def alert_sensor(project: Project, settings: Settings) -> dg.SensorDefinition:
    seconds = setting("ALERT_SECONDS", "30", pattern=r"[1-9]\d{0,4}", expected="whole seconds")
    ui = setting("UI_URL", "http://127.0.0.1:3000", pattern=r"https?://\S+", expected="an address")
    path = settings.home / "alerts" / "state.json"

    @dg.sensor(
        minimum_interval_seconds=int(seconds),
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Sends failures, warnings, missed promises and recoveries to the webhook.",
    )
    def alerts(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        if not (address := setting("ALERT_WEBHOOK").strip()):
            return dg.SkipReason("Set DATA_PLATFORM_ALERT_WEBHOOK to receive alerts.")
        with durable.lock(path.with_name("lock")):
            tick = _Tick(_load(path), path, context.instance, ui.rstrip("/"))
            try:
                tick.read_runs()
                tick.read_freshness(project, settings, context)
            finally:
                # A warehouse that is down must not silence the runs that failed because of it.
                sent = tick.send(address)
        return dg.SkipReason(f"Messages sent: {sent}. Problems: {len(tick.state.trouble.open)}.")

    return alerts


def _load(path: Path) -> _State:
    if not path.exists():
        return _State(read_until=time.time() - FIRST_LOOK_BACK_SECONDS)
    try:
        return msgspec.json.decode(path.read_bytes(), type=_State)
    except msgspec.DecodeError as error:
        raise PlatformError(f"{path} is damaged ({error}). Restore or delete it.") from None


@dataclass(frozen=True)
class _Tick:
    state: _State
    path: Path
    instance: dg.DagsterInstance
    ui: str

    def read_runs(self) -> None:
        state, started = self.state, time.time()
        since = datetime.fromtimestamp(state.read_until, UTC)
        records = self.instance.get_run_records(dg.RunsFilter(statuses=ENDED, updated_after=since))
        ended = [(r.end_time or r.update_timestamp.timestamp(), r.dagster_run) for r in records]
        for end, run in sorted(ended, key=lambda pair: pair[0]):
            if end < state.read_until or run.run_id in state.read:
                continue
            self._report(*read_run(self.instance, run), run.run_id, "Run failed")
            state.read[run.run_id] = end
            state.read_until = max(state.read_until, end - OVERLAP_SECONDS)
            state.freshness_due = 0
            if time.time() > started + BUDGET_SECONDS:
                break
        state.read = {run: end for run, end in state.read.items() if end >= state.read_until}

    def read_freshness(
        self, project: Project, settings: Settings, context: dg.SensorEvaluationContext
    ) -> None:
        if (now := time.time()) < self.state.freshness_due:
            return
        self._save()  # In case the warehouse hangs.
        published = read_published(settings, context.log.warning)
        for age in ages(project, published, self.instance, datetime.fromtimestamp(now, UTC)):
            item, is_model = Item(f"{age.table} freshness"), age.table not in project.sources
            finding = Finding(frozenset([item]), f"{age.table}: {age.text}", is_model)
            late, fine = ([finding], set()) if age.is_late else ([], {item})
            self._report(late, fine, age.run_id, "Freshness promise missed")
        self.state.freshness_due = now + FRESHNESS_EVERY_SECONDS

    def _report(
        self, findings: Sequence[Finding], fine: set[Item], run_id: str, error_title: str
    ) -> None:
        trouble, link = self.state.trouble, f"{self.ui}/runs/{run_id}"
        if recovered := trouble.clear(fine):
            lines = describe({item for finding in recovered for item in finding.items})
            self.state.outbox.append(message("Recovered", lines, link))
        if news := [finding for finding in findings if trouble.add(finding)]:
            title = error_title if any(finding.is_error for finding in news) else "Warning"
            self.state.outbox.append(message(title, [finding.text for finding in news], link))

    def send(self, address: str) -> int:
        """In order. A message leaves the file only once the webhook has accepted it."""
        outbox, started, sent = self.state.outbox, time.time(), 0
        self._save()
        while outbox and time.time() < started + BUDGET_SECONDS:
            try:
                post(address, outbox[0])
            except PlatformError as error:
                raise PlatformError(f"{error} Messages waiting: {len(outbox)}.") from None
            del outbox[0]
            sent += 1
            self._save()
        return sent

    def _save(self) -> None:
        durable.write_atomically(self.path, msgspec.json.encode(self.state))
