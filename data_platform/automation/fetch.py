"""A job and a schedule for each domain that has a publisher: download, then load."""

from collections.abc import Collection, Iterable
from types import ModuleType

import dagster as dg
from pydantic import Field

from data_platform.automation.jobs import RESOURCES, fail_for, load_domains
from data_platform.automation.runs import Runs
from data_platform.automation.survey import survey
from data_platform.errors import PlatformError
from data_platform.landing.publisher import FetchFailed, Publisher
from data_platform.months import add_months, month_range
from data_platform.settings import MONTH_PATTERN
from data_platform.tables.table import versions_of
from data_platform.warehouse.records import WHOLE

# Publishers are up to two months behind, so a first fetch of these finds something.
FIRST_FETCH_MONTHS = 4
# An older gap was more likely left on purpose than missed.
GAP_MONTHS = 12
_OPTIONAL_MONTH = f"^({MONTH_PATTERN})?$"


class Months(dg.Config):
    first_month: str = Field(
        default="",
        pattern=_OPTIONAL_MONTH,
        description="Like 2024-01. By default, the months that are new, missed or recent.",
    )
    last_month: str = Field(
        default="", pattern=_OPTIONAL_MONTH, description="By default, the latest month."
    )


def publishers(modules: Iterable[ModuleType]) -> list[Publisher]:
    downloads = [module for module in modules if module.__name__.endswith(".download")]
    return [module.publisher for module in downloads if hasattr(module, "publisher")]


def fetch_job_name(domain: str) -> str:
    return f"fetch_{domain}"


def months_to_fetch(known: Collection[str], last: str, refetch: int) -> list[str]:
    """Every month after the latest known one, recent gaps, and those that may be corrected."""
    if not known:
        return month_range(add_months(last, 1 - FIRST_FETCH_MONTHS), last)
    settled = add_months(max(known), -refetch)
    first = max(min(known), min(settled, add_months(max(known), -GAP_MONTHS)))
    return [month for month in month_range(first, last) if month > settled or month not in known]


def fetch_job(publisher: Publisher, runs: Runs) -> dg.JobDefinition:
    domain = publisher.domain

    @dg.op(name=f"download_{domain}", required_resource_keys=RESOURCES, out=dg.Out(dg.Nothing))
    def download_and_load(context: dg.OpExecutionContext, config: Months) -> None:
        problems = []
        try:
            months = _months(context, config, publisher, runs)
            with context.resources.landing.receiving(domain) as folder:
                context.log.info(f"{publisher.fetch(folder, months, context.log.info)}.")
        except FetchFailed as error:
            problems.append(str(error))  # What did arrive is loaded all the same.
        except PlatformError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        fail_for(problems + load_domains(context, runs, [domain]))

    @dg.job(name=fetch_job_name(domain))
    def job() -> None:
        """Downloads what is new or corrected at the publisher, and loads it."""
        download_and_load()

    return job


def fetch_schedule(publisher: Publisher, job: dg.JobDefinition) -> dg.ScheduleDefinition:
    return dg.ScheduleDefinition(
        job=job,
        cron_schedule=publisher.cron,
        execution_timezone=publisher.timezone,
        default_status=dg.DefaultScheduleStatus.STOPPED,
        description="Downloads from the publisher, so it runs only once you start it.",
    )


def _months(
    context: dg.OpExecutionContext, config: Months, publisher: Publisher, runs: Runs
) -> list[str]:
    domain = publisher.domain
    if not publisher.monthly:
        if config.first_month or config.last_month:
            raise PlatformError(f"{domain} is not monthly. Leave out first_month and last_month.")
        return []
    last = config.last_month or publisher.last_ended_month()
    if config.first_month > last:
        raise PlatformError(f"first_month {config.first_month} is after the last month, {last}.")
    if config.first_month:
        return month_range(config.first_month, last)
    published = context.resources.warehouse.published()
    listing = context.resources.landing.list(domain)
    arrivals = survey(runs.project, domain, listing, runs.settings.first_month).arrivals
    loaded = {month for source in arrivals for month in versions_of(published, source)} - {WHOLE}
    landed = {arrival.month for own in arrivals.values() for arrival in own} - {WHOLE}
    months = months_to_fetch(loaded | landed, last, publisher.refetch_months)
    return [month for month in months if month >= runs.settings.first_month]
