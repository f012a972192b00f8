"""The dashboard as assets: one a domain, so that no domain waits for another to be loaded."""

import dagster as dg

from data_platform.reports.location import report_folder, report_url
from data_platform.reports.pages import domain_pages
from data_platform.settings import Settings
from data_platform.tables.dagster.keys import asset_key
from data_platform.tables.project import Project

GROUP = "reports"


def report_assets(project: Project, settings: Settings) -> list[dg.AssetsDefinition]:
    with_page = domain_pages()
    return [
        _asset(domain, domain if domain in with_page else "quality", project, settings)
        for domain in project.domains
    ]


def _asset(domain: str, page: str, project: Project, settings: Settings) -> dg.AssetsDefinition:
    tables = [table for table in project.tables.values() if table.domain == domain]
    gold = [table for table in tables if table.layer == "gold"]

    spec = dg.AssetSpec(
        asset_key(f"{GROUP}.{domain}"),
        deps=[asset_key(table.name) for table in gold or tables],
        description=f"Brings the dashboard up to date with the tables of {domain}.",
        group_name=GROUP,
        kinds={"plotly"},
        metadata=_links(settings, page),
    )

    @dg.multi_asset(
        name=f"{GROUP}__{domain}",
        specs=[spec],
        backfill_policy=dg.BackfillPolicy.single_run(),
        required_resource_keys={"warehouse"},
    )
    def report(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        from data_platform.reports.site import write_site

        site = write_site(context.resources.warehouse, settings, project.tables)
        if domain in site.problems:
            raise dg.Failure(site.problems[domain], allow_retries=False)
        shown = domain in site.shown
        links = _links(settings, domain if shown else "quality")
        return dg.MaterializeResult(metadata={**links, "has_page": shown})

    return report


def _links(settings: Settings, page: str) -> dict[str, dg.MetadataValue[str | None]]:
    """A page that is served over HTTP may not open a file, so the path is there to be copied."""
    links: dict[str, dg.MetadataValue[str | None]] = {
        "path": dg.MetadataValue.path(report_folder(settings) / "index.html")
    }
    if url := report_url(settings):
        links["dashboard"] = dg.MetadataValue.url(f"{url}index.html")
        links["page"] = dg.MetadataValue.url(f"{url}{page}.html")
    return links
