"""Jobs that work out their own months. Each builds them in asset runs, inside its own process,
so that they need no daemon and every month has its own materialization."""

from collections.abc import Collection, Iterable, Sequence

import dagster as dg
from pydantic import Field

from data_platform.automation.backlog import Backlog
from data_platform.automation.due import Item, Why, describe, missing, stale, unloaded
from data_platform.automation.plan import Plan
from data_platform.automation.runs import INTERRUPTION, STARTED_BY, Runs
from data_platform.automation.survey import survey

LOAD_JOB = "load_landed"
RESOURCES = {"warehouse", "landing", "options"}


class Domains(dg.Config):
    domains: list[str] = Field(default=[], description="Only these domains. By default, all.")


def load_landed_job(runs: Runs) -> dg.JobDefinition:
    @dg.op(required_resource_keys=RESOURCES, out=dg.Out(dg.Nothing))
    def load(context: dg.OpExecutionContext, config: Domains) -> None:
        fail_for(load_domains(context, runs, _chosen(config, runs)))

    @dg.job(name=LOAD_JOB)
    def job() -> None:
        """Loads every new or corrected file, and builds all that is downstream."""
        load()

    return job


def rebuild_stale_job(runs: Runs) -> dg.JobDefinition:
    @dg.op(required_resource_keys=RESOURCES, out=dg.Out(dg.Nothing))
    def rebuild(context: dg.OpExecutionContext, config: Domains) -> None:
        published = context.resources.warehouse.published()
        due = [*stale(runs.project, published), *missing(runs.project, published)]
        items = _within(_chosen(config, runs), (one.item for one in due), runs)
        fail_for(_build(context, runs, items))

    @dg.job
    def rebuild_stale() -> None:
        """Rebuilds what a change of code, input or parameter has left out of date."""
        rebuild()

    return rebuild_stale


def load_domains(context: dg.OpExecutionContext, runs: Runs, domains: Sequence[str]) -> list[str]:
    """Loads all that can be loaded, and returns what went wrong."""
    project, landing = runs.project, context.resources.landing
    published = context.resources.warehouse.published()
    new, problems = [], []
    for domain in domains:
        found = survey(project, domain, landing.list(domain), runs.settings.first_month)
        if ignored := found.ignored():
            said = "\n".join([f"In the landing folder of {domain}:", *ignored])
            context.log.log(found.log_level, said)
        problems += [f"{domain}: {item.reason}" for item in found.unusable]
        new += [due.item for due in unloaded(found, landing, context.resources.warehouse)]
    # What an earlier load left unfinished.
    behind = [due.item for due in stale(project, published) if due.why is Why.INPUTS]
    behind += [due.item for due in missing(project, published, new)]
    return _build(context, runs, _within(domains, new + behind, runs)) + problems


def fail_for(problems: Sequence[str]) -> None:
    if problems:
        raise dg.Failure("\n\n".join(problems), allow_retries=False)


def _build(context: dg.OpExecutionContext, runs: Runs, items: Collection[Item]) -> list[str]:
    warehouse, options = context.resources.warehouse, context.resources.options
    backlog = Backlog()
    backlog.add(items)
    built: set[Item] = set()
    failed: set[Item] = set()
    errors: list[str] = []
    plan = Plan(runs.nodes, warehouse.published())
    while run := plan.next_run(backlog.owed, backlog.cuts):
        request = runs.request(run, plan.published)
        result = runs.resolved_job.execute_in_process(
            run_config={
                **request.run_config,
                "resources": {"options": {"config": options.model_dump()}},
            },
            asset_selection=request.asset_selection,
            tags={**request.tags, STARTED_BY: context.run.run_id},
            instance=context.instance,
            raise_on_error=False,
        )
        finished = context.instance.get_run_by_id(result.run_id) or result.dagster_run
        ended = runs.ended(context.instance, finished, run)
        own = context.instance.get_run_by_id(context.run.run_id) or context.run
        canceling = own.status == dg.DagsterRunStatus.CANCELING
        if canceling or ended.canceled or INTERRUPTION in ended.errors:
            # The signal was meant for this job, but reached the run inside it.
            raise dg.DagsterExecutionInterruptedError
        context.log.info(f"Run {result.run_id} built {_listed(ended.built)}.")
        plan = Plan(runs.nodes, warehouse.published())
        if given_up := backlog.settle(run, ended, plan):
            errors += ended.errors
        built.update(ended.built)
        failed = (failed | given_up) - set(ended.built)
    if waiting := backlog.owed.keys() - failed:
        context.log.warning(f"Not built, as an input is not published: {_listed(waiting)}.")
    if not items:
        context.log.info("Everything is up to date.")
    if not failed:
        return []
    return [f"Failed: {_listed(failed)}.\nPublished: {_listed(built)}.", *dict.fromkeys(errors)]


def _listed(items: Iterable[Item]) -> str:
    return "; ".join(describe(items)) or "nothing"


def _within(domains: Collection[str], items: Iterable[Item], runs: Runs) -> set[Item]:
    return {item for item in items if runs.project.tables[item.table].domain in domains}


def _chosen(config: Domains, runs: Runs) -> Sequence[str]:
    known = runs.project.domains
    if unknown := [domain for domain in config.domains if domain not in known]:
        fail_for([f"There is no domain {', '.join(unknown)}. Choose from {', '.join(known)}."])
    return config.domains or known
