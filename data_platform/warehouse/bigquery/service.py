"""The official clients, with labels, a limit on the bill, retries and short errors."""

import re
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import requests
import tenacity
from google.api_core.exceptions import Conflict, GoogleAPICallError, NotFound, ServerError
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery

from data_platform.errors import PlatformError
from data_platform.google_errors import explained, message_of, reason_of
from data_platform.settings import BigQuerySettings

Parameters = Mapping[str, tuple[str, object]]
Job = TypeVar("Job", bigquery.QueryJob, bigquery.LoadJob)

_ROLES = "roles/bigquery.user and roles/bigquery.dataEditor on the project"
_PASSING_REASONS = {
    "backendError",
    "internalError",
    "jobBackendError",
    "jobInternalError",
    "jobRateLimitExceeded",
    "rateLimitExceeded",
}
ATTEMPTS = 8
PAUSE = tenacity.wait_random_exponential(multiplier=1, max=30)


class Service:
    def __init__(self, settings: BigQuerySettings, run_id: str = "") -> None:
        self.settings = settings
        self.bytes_billed: list[int] = []
        self._labels = {"tool": "data-platform", "run": _label(run_id)}

    @cached_property
    def client(self) -> bigquery.Client:
        project, location = self.settings.project, self.settings.location
        if self.settings.endpoint:
            return bigquery.Client(
                project,
                credentials=AnonymousCredentials(),  # type: ignore[no-untyped-call]
                location=location,
                client_options={"api_endpoint": self.settings.endpoint},
            )
        from dagster_gcp import BigQueryResource

        resource = BigQueryResource(project=project, location=location)
        with self.explained(), resource.get_client() as client:
            return client

    def explained(self) -> AbstractContextManager[None]:
        return explained(f"BigQuery project {self.settings.project}", _ROLES)

    def work_for(self, asset: str) -> None:
        """Labels the jobs that follow, and starts counting their bytes."""
        self._labels = self._labels | {"asset": _label(asset)}
        self.bytes_billed = []

    def query(
        self, sql: str, parameters: Parameters | None = None, *, limited: bool = True
    ) -> bigquery.QueryJob:
        """Runs a statement that is safe to run again after it has failed."""
        config = self._config(parameters or {})
        if limited:
            config.maximum_bytes_billed = self.settings.max_bytes_billed
        job = self._run(
            lambda job_id: self.client.query(sql, config, job_id=job_id, job_retry=None)
        )
        self.bytes_billed.append(job.total_bytes_billed or 0)
        return job

    def rows(self, sql: str, parameters: Parameters | None = None) -> list[dict[str, Any]]:
        with self.explained():
            return [dict(row.items()) for row in self.query(sql, parameters).result()]

    def dry_run(self, sql: str, parameters: Parameters | None = None) -> bigquery.QueryJob:
        config = self._config(parameters or {})
        config.dry_run = True
        with self.explained():
            return self.client.query(sql, config)

    def load(self, path: Path, table_id: str, schema: Sequence[bigquery.SchemaField]) -> None:
        """Replaces the table's rows, so that a second attempt never loads them twice."""
        config = bigquery.LoadJobConfig(
            source_format=bigquery.SourceFormat.PARQUET,
            schema=schema,
            write_disposition=bigquery.WriteDisposition.WRITE_TRUNCATE,
            labels=self._labels,
        )

        def start(job_id: str) -> bigquery.LoadJob:
            with path.open("rb") as file:
                return self.client.load_table_from_file(
                    file, table_id, job_id=job_id, job_config=config
                )

        self._run(start)

    def table(self, table_id: str) -> bigquery.Table | None:
        with self.explained(), suppress(NotFound):
            return self.client.get_table(table_id)
        return None

    def delete_staging(self, table_id: str) -> None:
        # It expires anyway.
        with suppress(PlatformError), self.explained():
            self.client.delete_table(table_id, not_found_ok=True)

    def ensure_dataset(self, dataset_id: str, expiry_days: int = 0) -> None:
        """Looks first, because datasets allow only five updates in ten seconds."""
        wanted = bigquery.Dataset(dataset_id)
        wanted.location = self.settings.location
        wanted.default_table_expiration_ms = expiry_days * 86_400_000 or None
        with self.explained():
            try:
                found = self.client.get_dataset(dataset_id)
            except NotFound:
                found = self.client.create_dataset(wanted, exists_ok=True)
            if found.location.lower() != wanted.location.lower():
                raise PlatformError(
                    f"The dataset {dataset_id} is in {found.location}, but "
                    f"DATA_PLATFORM_BIGQUERY_LOCATION is {wanted.location}. Make them agree."
                )
            if expiry_days and not found.default_table_expiration_ms:
                self.client.update_dataset(wanted, ["default_table_expiration_ms"])

    def _config(self, parameters: Parameters) -> bigquery.QueryJobConfig:
        return bigquery.QueryJobConfig(
            labels=self._labels,
            query_parameters=[
                bigquery.ScalarQueryParameter(name, kind, cast(Any, value))
                for name, (kind, value) in parameters.items()
            ],
        )

    def _run(self, start: Callable[[str], Job]) -> Job:
        def attempt() -> Job:
            job_id = f"data_platform_{uuid.uuid4().hex}"
            try:
                job = start(job_id)
            except Conflict:
                # The request arrived, its answer was lost, and the client sent it again.
                job = cast(Job, self.client.get_job(job_id))
            job.result()
            return job

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_will_pass),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=PAUSE,
            reraise=True,
        )
        with self.explained():
            try:
                return retrying(attempt)
            except GoogleAPICallError as error:
                if reason_of(error) != "bytesBilledLimitExceeded":
                    raise
                raise PlatformError(
                    f"{message_of(error)} Nothing was billed for it. If the query should be this "
                    "large, raise DATA_PLATFORM_BIGQUERY_MAX_BYTES_BILLED."
                ) from None


def _will_pass(error: BaseException) -> bool:
    if isinstance(error, GoogleAPICallError):
        # The client gives a reason that it does not know, such as the byte limit's, status 500.
        reason = reason_of(error)
        return reason in _PASSING_REASONS if reason else isinstance(error, ServerError)
    return isinstance(error, requests.ConnectionError | requests.Timeout)


def _label(text: str) -> str:
    return re.sub(r"[^a-z0-9_-]", "-", text.lower())[:63]
