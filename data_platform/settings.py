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
class Settings:
    home: Path
    landing: str
    warehouse: str = "duckdb"
    branch: str = MAIN
    first_month: str = "2010-12"

    @staticmethod
    def from_environment() -> "Settings":
        home = Path(setting("HOME", "data")).expanduser().resolve()
        return Settings(
            home=home,
            landing=setting("LANDING", str(home / "landing")),
            warehouse=setting("WAREHOUSE", "duckdb", pattern="duckdb", expected="duckdb"),
            branch=setting(
                "BRANCH",
                MAIN,
                pattern=BRANCH_PATTERN,
                expected="up to 63 lower-case letters, digits, - and _",
            ),
            first_month=setting(
                "FIRST_MONTH", "2010-12", pattern=MONTH_PATTERN, expected="a month like 2010-12"
            ),
        )
