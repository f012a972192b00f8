"""The file sensor that every domain has."""

import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass

import dagster as dg

from data_platform.automation.backlog import Ended
from data_platform.automation.due import describe, unloaded
from data_platform.automation.fetch import fetch_job_name
from data_platform.automation.jobs import LOAD_JOB
from data_platform.automation.plan import Plan
from data_platform.automation.runs import Runs
from data_platform.automation.survey import Survey, abridged, survey
from data_platform.automation.watch import PART_OF_DELIVERY_PATIENCE, Watch, deliveries
from data_platform.digest import digest
from data_platform.errors import PlatformError
from data_platform.landing.files import LandedFile, Listing
from data_platform.landing.folder import Landing
from data_platform.months import last_ended_month
from data_platform.settings import setting
from data_platform.warehouse.connect import open_warehouse, read_published
from data_platform.warehouse.records import Tables

RETRY_AFTER_SECONDS = (60, 600)
# A killed run stays "started" for ever. Not waiting for a live one is safe: tables are locked.
LOST_AFTER_SECONDS = 2 * 3600
_UNDER_WAY = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]


def file_sensor(domain: str, runs: Runs) -> dg.SensorDefinition:
    expected = "a whole number of seconds above 0"
    quiet = int(setting("QUIET_SECONDS", "15", pattern=r"[1-9]\d{0,4}", expected=expected))
    landing = Landing(runs.settings)

    @dg.sensor(
        name=f"{domain}_files",
        job=runs.job,
        # The daemon looks every 5 seconds, so 5 would mostly mean 10. Listing a bucket is billed.
        minimum_interval_seconds=min(quiet, 4 if landing.is_local else 15),
        default_status=dg.DefaultSensorStatus.RUNNING,
        description=f"Loads new and corrected files of {domain}, and all that is downstream.",
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        watch = Watch.from_cursor(context.cursor)
        decision = _Tick(context, domain, runs, landing, watch, quiet, time.time()).decide()
        context.update_cursor(watch.to_cursor())
        if isinstance(decision, str):
            return dg.SkipReason("\n".join([decision, *watch.notes()]))
        return decision

    return sensor


@dataclass(frozen=True)
class _Tick:
    context: dg.SensorEvaluationContext
    domain: str
    runs: Runs
    landing: Landing
    watch: Watch
    quiet_seconds: int
    now: float

    def decide(self) -> dg.RunRequest | str:
        """The next run, or why there is none."""
        watch = self.watch
        listing = self.landing.list(self.domain)
        self._notice_changes(listing)
        if watch.run and not self._settle_run():
            return "Waiting for the last run to end."
        if watch.compare_at is None and not watch.backlog.ready(self.now):
            return "Nothing new has landed."
        if watch.compare_at is not None and self.now < watch.compare_at:
            return "Files have changed. Waiting in case more is being written."
        if self._job_is_loading():
            return "Waiting for the job that is loading files."
        if watch.compare_at is not None and (reason := self._compare(listing)):
            return reason
        return self._next_run() or "Nothing to load."

    def _notice_changes(self, listing: Listing) -> None:
        watch, project = self.watch, self.runs.project
        # A month that ends, or new code, can make a source take a file that it did not before.
        code = {name: project.tables[name].code_version for name in project.sources}
        rules = digest(code, self.runs.settings.first_month, last_ended_month())
        seen = digest(rules, _stamps(listing.files), listing.unusable, listing.litter)
        if seen == watch.listing:
            return
        found = self._survey(listing)
        if (ignored := found.ignored()) and ignored != watch.ignored:
            self.context.log.log(found.log_level, "\n".join(ignored))
        watch.listing, watch.ignored = seen, ignored
        # By the sensor's own clock, since a file's times may come from anywhere.
        if (arrivals := digest(rules, _stamps(found.files), found.unusable)) != watch.arrivals:
            watch.arrivals, watch.changed_at = arrivals, self.now
            watch.compare_at = self.now + self.quiet_seconds

    def _compare(self, listing: Listing) -> str | None:
        """Takes up the content that the warehouse lacks, or says why that must wait."""
        watch, project = self.watch, self.runs.project
        found, published = self._survey(listing), self._published()
        try:
            with open_warehouse(self.runs.settings, self.context.log.warning) as warehouse:
                new = {due.item: due for due in unloaded(found, self.landing, warehouse)}
        except (PlatformError, OSError) as error:
            return f"Waiting for a file that cannot be read: {error}"
        patient_until = watch.changed_at + PART_OF_DELIVERY_PATIENCE * self.quiet_seconds
        watch.waiting = []
        for delivery in list(deliveries(new, found, project, published)):
            if delivery.lacking:
                watch.waiting.append(f"Waiting for {', '.join(describe(delivery.lacking))}.")
                new = {item: due for item, due in new.items() if item not in delivery.new}
            elif delivery.unchanged and self.now < patient_until:
                watch.compare_at = patient_until
                return f"Waiting in case {', '.join(describe(delivery.unchanged))} will follow."
        watch.take_up(new.values(), found, project, published)
        watch.compare_at = None
        return None

    def _next_run(self) -> dg.RunRequest | None:
        watch = self.watch
        if not (ready := watch.backlog.ready(self.now)):
            return None
        plan = Plan(self.runs.nodes, self._published())
        watch.run = plan.next_run(ready, watch.backlog.cuts)
        if not watch.run:
            # They are owed again when that input is built.
            names = abridged(describe(ready), "; ")
            watch.waiting.append(f"Not built, as an input is not published: {names}.")
            for item in ready:
                del watch.backlog.owed[item]
            return None
        watch.run_key = uuid.uuid4().hex
        request = self.runs.request(watch.run, plan.published)
        return dg.RunRequest(
            run_key=watch.run_key,
            asset_selection=request.asset_selection,
            run_config=request.run_config,
            tags=request.tags,
        )

    def _settle_run(self) -> bool:
        """Takes in how the last run went. False while it is under way."""
        watch, instance = self.watch, self.context.instance
        found = instance.get_run_records(dg.RunsFilter(tags={"dagster/run_key": watch.run_key}), 1)
        # Tables may have left the code since.
        items = {item for item in watch.run if item.table in self.runs.nodes}
        if not found:
            ended = Ended()  # Dagster did not accept the request.
        elif found[0].dagster_run.is_finished or self._is_lost(found[0]):
            ended = self.runs.ended(instance, found[0].dagster_run, items)
        else:
            return False
        plan = Plan(self.runs.nodes, self._published())
        retry_at = [self.now + seconds for seconds in RETRY_AFTER_SECONDS]
        if given_up := watch.backlog.settle(items, ended, plan, retry_at):
            self.context.log.error(f"Gave up on {'; '.join(describe(given_up))}.")
        for item in ended.built:
            watch.taken.pop(item, None)
        watch.run = set()
        return True

    def _job_is_loading(self) -> bool:
        return any(
            not self._is_lost(record)
            for name in (LOAD_JOB, fetch_job_name(self.domain))
            for record in self.context.instance.get_run_records(
                dg.RunsFilter(job_name=name, statuses=_UNDER_WAY), limit=1
            )
        )

    def _is_lost(self, record: dg.RunRecord) -> bool:
        queued = record.dagster_run.status == dg.DagsterRunStatus.QUEUED
        return not queued and self.now - record.update_timestamp.timestamp() > LOST_AFTER_SECONDS

    def _survey(self, listing: Listing) -> Survey:
        return survey(self.runs.project, self.domain, listing, self.runs.settings.first_month)

    def _published(self) -> Tables:
        return read_published(self.runs.settings, self.context.log.warning)


def _stamps(files: Iterable[LandedFile]) -> list[tuple[str, str]]:
    return [(file.name, file.stamp) for file in files]
