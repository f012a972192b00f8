"""Where things lie in a BigQuery project, and how names and text are written in SQL."""

import uuid
from dataclasses import dataclass

from sqlglot import exp

from data_platform.settings import BigQuerySettings


def identifier(name: str) -> str:
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def literal(text: str) -> str:
    return exp.Literal.string(text).sql("bigquery")


def path(table_id: str) -> str:
    return ".".join(identifier(part) for part in table_id.rsplit(".", 2))


def expiring(days: int) -> str:
    moment = f"TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL {days} DAY)"
    return f"OPTIONS (expiration_timestamp = {moment})"


def unique(kind: str) -> str:
    return f"{kind}_{uuid.uuid4().hex}"


@dataclass(frozen=True)
class Names:
    settings: BigQuerySettings

    def of(self, name: str) -> str:
        """The full id of a dataset like tpch_gold, or of a table like tpch_gold.wide_orders."""
        return f"{self.settings.project}.{self.settings.prefix}{name}"

    @property
    def records(self) -> str:
        return self.of("data_platform")

    @property
    def staging(self) -> str:
        return self.of("data_platform_staging")

    def staged(self, table: str) -> str:
        return f"{self.staging}.{table}"
