"""Builds the real project's tables without Dagster's event log, and reads pages back."""

import json
import uuid
from pathlib import Path

from bs4 import BeautifulSoup

from data_platform.landing.folder import Landing
from data_platform.reports.site import write_site
from data_platform.settings import Settings
from data_platform.tables.build import build
from data_platform.tables.table import Run
from data_platform.warehouse.connect import open_warehouse
from data_platform_tests.assets.crime import street_files
from data_platform_tests.assets.domain import real_project

HOSTILE = "<script>x=1</script><b>&amp;<a href='/'>%{x}"
# 2023-07 is missing, and the LSOA codes change in 2023-06.
MONTHS = ["2023-04", "2023-05", "2023-06", "2023-08"]
CITY_ONLY = "2023-04"
TAXI_MONTH = "2024-01"


class Dashboard:
    def __init__(self, folder):
        self.settings = Settings(home=folder / "home", landing=str(folder / "landing"))
        self.folder = self.settings.home / "reports"

    def landed(self, domain, pattern):
        return sorted(Path(self.settings.landing, domain).rglob(pattern))

    def street(self, month):
        return street_files.read(*self.landed("crime", f"{month}-*-street.csv"))

    def build(self, domain, months=()):
        project = real_project()
        steps = [step for step in project.steps() if step[0].domain == domain]
        with open_warehouse(self.settings, print) as warehouse:
            warehouse.prepare()
            for step in steps:
                run = Run(
                    id=str(uuid.uuid4()),
                    warehouse=warehouse,
                    landing=Landing(self.settings),
                    project=project.tables,
                    months=months if step[0].monthly else (),
                    parameters={name: p.default for name, p in step[0].parameters.items()},
                    selected=[table.name for step in steps for table in step],
                    history=lambda table, versions: {},
                    warn=print,
                )
                result = build(step, run)
                assert not result.problems, result.problems
                if result.publication:
                    warehouse.publish(result.publication)

    def write(self):
        with open_warehouse(self.settings, print) as warehouse:
            return write_site(warehouse, self.settings, real_project().tables)

    def page(self, name):
        return Written(self.folder / f"{name}.html")


class Written:
    def __init__(self, path):
        self.html = BeautifulSoup(path.read_text(), "html.parser")
        embedded = self.html.find(id="embedded")
        self.embedded = json.loads(embedded.string) if embedded else {}

    def text(self, selector):
        return " ".join(self.html.select_one(selector).get_text().split())

    def headlines(self):
        return {t.dt.text: t.dd.text for t in self.html.select(".headlines > div")}

    def rows(self, card):
        body = self.html.find(id=card).tbody
        return [[cell.text for cell in row.select("td")] for row in body.select("tr")]

    def chart(self, card, choice=None):
        labels = [option.text for option in self.html.find(id=card).select("option")]
        return self.embedded["charts"][card][labels.index(choice) if choice else 0]["traces"]
