"""A module here that is named after a domain, and has a `page`, is that domain's page."""

import importlib
import pkgutil

from data_platform.reports.page import Page


def domain_pages() -> dict[str, Page]:
    names = sorted(m.name for m in pkgutil.iter_modules(__path__) if not m.name.startswith("_"))
    return {name: importlib.import_module(f"{__name__}.{name}").page for name in names}
