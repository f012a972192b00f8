"""The jobs that a run asks of BigQuery, counted on the emulator. Its speed says nothing."""

from collections import Counter

from benchmarks.interfaces import Domain, sample
from benchmarks.sides import Home
from benchmarks.timing import WORK, heading, report
from data_platform.months import month_range
from data_platform.warehouse.bigquery.service import Service
from data_platform_tests.emulators import bigquery_emulator, own_datasets, variables

YEARS = month_range("2023-01", "2024-08")
INPUTS = {
    "tpch, scale 0.003": ("tpch", 0.003, []),
    "tpch, scale 0.03": ("tpch", 0.03, []),
    "life_expectancy, 0.01 of the real size": ("life_expectancy", 0.01, []),
    "life_expectancy, 0.1": ("life_expectancy", 0.1, []),
    "taxi, 2 months": ("taxi", 0.0002, YEARS[:2]),
    "taxi, 20 months": ("taxi", 0.0002, YEARS),
}


def job_counts() -> None:
    home = Home("bigquery", WORK / "landing" / "bigquery").empty()
    heading("BigQuery jobs", "cold", "nothing changed")
    with bigquery_emulator(Home("emulator", home.landing).empty().folder) as server:
        for label, (name, scale, months) in INPUTS.items():
            domain = Domain(name, "", "", scale, months)
            sample(home, domain)
            with own_datasets(server) as settings:
                client, counts = Service(settings).client, []
                for _ in range(2):
                    before = {job.job_id for job in client.list_jobs()}
                    home.materialize(name, domain.span, **variables(settings))
                    jobs = (job for job in client.list_jobs() if job.job_id not in before)
                    counts.append(Counter(job.job_type for job in jobs if not job.parent_job_id))
            report(label, *(", ".join(f"{n} {kind}" for kind, n in c.items()) or 0 for c in counts))
