"""Where the dashboard is written, and where a browser finds it."""

from pathlib import Path

from data_platform.settings import MAIN, Settings, setting


def report_folder(settings: Settings) -> Path:
    return settings.home.joinpath("reports", *_subfolder(settings))


def report_url(settings: Settings) -> str:
    """The folder's address, ending in a slash. Empty unless somebody serves it."""
    served = setting(
        "REPORTS_URL",
        pattern=r"(https?://[^\s?#]+)?",
        expected="the address at which the reports folder is served, like https://host/reports",
    )
    return "/".join([served.rstrip("/"), *_subfolder(settings), ""]) if served else ""


def _subfolder(settings: Settings) -> list[str]:
    """Work on a branch, or in datasets of one's own, never overwrites the main dashboard."""
    if settings.branch != MAIN:
        return ["branches", settings.branch]
    return ["datasets", settings.bigquery.prefix] if settings.bigquery.prefix else []
