"""The jobs, sensors and schedules, for whatever domains there are."""

from collections.abc import Sequence

import dagster as dg

from data_platform.automation.alerts import alert_sensor
from data_platform.automation.fetch import fetch_job, fetch_schedule
from data_platform.automation.freshness import refresh_schedules
from data_platform.automation.jobs import load_landed_job, rebuild_stale_job
from data_platform.automation.runs import Runs
from data_platform.automation.sensors import file_sensor
from data_platform.landing.publisher import Publisher
from data_platform.settings import MAIN, Settings
from data_platform.tables.project import Project


def automation_definitions(
    tables: dg.Definitions, project: Project, publishers: Sequence[Publisher], settings: Settings
) -> dg.Definitions:
    runs = Runs(tables, project, settings)
    fetch_jobs = {publisher: fetch_job(publisher, runs) for publisher in publishers}
    jobs = [load_landed_job(runs), rebuild_stale_job(runs), *fetch_jobs.values()]
    if settings.branch != MAIN:
        # Nothing starts by itself on a branch, which shares the instance with main.
        return dg.Definitions(jobs=jobs)
    with_sources = sorted({project.tables[name].domain for name in project.sources})
    return dg.Definitions(
        jobs=jobs,
        sensors=[
            *(file_sensor(domain, runs) for domain in with_sources),
            alert_sensor(project, settings),
        ],
        schedules=[
            *(fetch_schedule(publisher, job) for publisher, job in fetch_jobs.items()),
            *refresh_schedules(runs),
        ],
    )
