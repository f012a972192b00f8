"""The DATA_PLATFORM_* environment variables."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from data_platform.errors import PlatformError

MAIN = "main"
MONTH_PATTERN = r"\d{4}-(0[1-9]|1[0-2])"
BRANCH_PATTERN = r"[a-z0-9][a-z0-9_-]{0,62}"


def setting(name: str, default: str = "", *, pattern: str = ".*", expected: str = "") -> str:
    """The value of DATA_PLATFORM_<name>. An empty variable counts as unset."""
    value = os.environ.get(f"DATA_PLATFORM_{name}") or default
    if not re.fullmatch(pattern, value, re.DOTALL):
        raise PlatformError(f"DATA_PLATFORM_{name} is {value!r}, but must be {expected}.")
    return value


@dataclass(frozen=True)
class BigQuerySettings:
    project: str = ""
    location: str = "US"
    # Goes before the name of every dataset.
    prefix: str = ""
    max_bytes_billed: int = 500 * 10**9
    # An emulator's addresses. With them, no credentials are looked for or sent.
    endpoint: str = ""
    read_endpoint: str = ""

    @staticmethod
    def from_environment() -> "BigQuerySettings":
        endpoint = setting("BIGQUERY_ENDPOINT", pattern="(https?://.+)?", expected="an address")
        return BigQuerySettings(
            project=setting(
                "BIGQUERY_PROJECT",
                os.environ.get("GOOGLE_CLOUD_PROJECT", ""),
                pattern=r"[a-z][a-z0-9.:-]+",
                expected="the id of the Google Cloud project that holds the warehouse",
            ),
            location=setting(
                "BIGQUERY_LOCATION",
                BigQuerySettings.location,
                pattern=r"[A-Za-z0-9-]+",
                expected="a location like EU or europe-west2",
            ),
            prefix=setting(
                "DATASET_PREFIX",
                pattern=r"([A-Za-z][A-Za-z0-9_]{0,99})?",
                expected="a letter and then letters, digits and _, like dev_",
            ),
            max_bytes_billed=int(
                setting(
                    "BIGQUERY_MAX_BYTES_BILLED",
                    str(BigQuerySettings.max_bytes_billed),
                    pattern=r"[1-9]\d{0,17}",
                    expected="a number of bytes above 0",
                )
            ),
            endpoint=endpoint,
            read_endpoint=setting(
                "BIGQUERY_READ_ENDPOINT",
                pattern=r".+:\d+" if endpoint else "",
                expected="host:port, and set only together with DATA_PLATFORM_BIGQUERY_ENDPOINT",
            ),
        )


@dataclass(frozen=True)
class Settings:
    home: Path
    landing: str
    warehouse: str = "duckdb"
    branch: str = MAIN
    first_month: str = "2010-12"
    bigquery: BigQuerySettings = BigQuerySettings()

    @staticmethod
    def from_environment() -> "Settings":
        home = Path(setting("HOME", "data")).expanduser().resolve()
        warehouse = setting(
            "WAREHOUSE", "duckdb", pattern="duckdb|bigquery", expected="duckdb or bigquery"
        )
        on_bigquery = warehouse == "bigquery"
        if on_bigquery and setting("BRANCH", MAIN) != MAIN:
            raise PlatformError(
                "BigQuery has no branches. Unset DATA_PLATFORM_BRANCH, and set "
                "DATA_PLATFORM_DATASET_PREFIX to work in datasets of your own."
            )
        return Settings(
            home=home,
            landing=setting(
                "LANDING",
                str(home / "landing"),
                pattern=r"gs://[a-z0-9][a-z0-9._-]+(/.*)?|(?!\w+://).*",
                expected="a folder or gs://bucket/prefix",
            ),
            warehouse=warehouse,
            bigquery=BigQuerySettings.from_environment() if on_bigquery else BigQuerySettings(),
            branch=setting(
                "BRANCH",
                MAIN,
                pattern=BRANCH_PATTERN,
                expected="up to 63 lower-case letters, digits, - and _",
            ),
            first_month=setting(
                "FIRST_MONTH",
                Settings.first_month,
                pattern=MONTH_PATTERN,
                expected="a month like 2010-12",
            ),
        )
