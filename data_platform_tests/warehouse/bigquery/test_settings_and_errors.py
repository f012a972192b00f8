"""These need no emulator: the service is a local server that only refuses."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from data_platform.errors import PlatformError
from data_platform.settings import BigQuerySettings, Settings
from data_platform.warehouse.connect import open_warehouse


@pytest.mark.parametrize(
    "variables, says",
    [
        ({"BIGQUERY_PROJECT": ""}, "BIGQUERY_PROJECT is '', but must be the id"),
        ({"BIGQUERY_PROJECT": "a`b"}, "BIGQUERY_PROJECT"),
        ({"DATASET_PREFIX": "dev-"}, "DATASET_PREFIX"),
        ({"BIGQUERY_MAX_BYTES_BILLED": "0"}, "a number of bytes"),
        ({"BIGQUERY_ENDPOINT": "http://127.0.0.1:1"}, "BIGQUERY_READ_ENDPOINT"),
        ({"BRANCH": "trial"}, "no branches.*DATASET_PREFIX"),
        ({"LANDING": "s3://bucket"}, "a folder or gs://bucket/prefix"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, variables, says):
    monkeypatch.delenv("GOOGLE_CLOUD_PROJECT", raising=False)
    for name, value in ({"WAREHOUSE": "bigquery", "BIGQUERY_PROJECT": "p-1"} | variables).items():
        monkeypatch.setenv(f"DATA_PLATFORM_{name}", value)
    with pytest.raises(PlatformError, match=says):
        Settings.from_environment()


@pytest.mark.parametrize("landing", [False, True])
def test_missing_credentials_say_what_to_set(monkeypatch, tmp_path, landing):
    from data_platform.landing.folder import Landing

    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "missing.json"))
    monkeypatch.delenv("STORAGE_EMULATOR_HOST", raising=False)
    settings = Settings(tmp_path, "gs://bucket", "bigquery", bigquery=BigQuerySettings("p-1"))
    with (
        pytest.raises(PlatformError, match="Set GOOGLE_APPLICATION_CREDENTIALS") as refusal,
        open_warehouse(settings, print) as warehouse,
    ):
        Landing(settings).list("tpch") if landing else warehouse.prepare()
    assert len(str(refusal.value)) < 200


@pytest.mark.parametrize(
    "status, reason, says",
    [
        (403, "accessDenied", "p-1: Refused. Grant the account roles/bigquery.user"),
        (403, "quotaExceeded", "p-1: Refused.$"),
        (404, "notFound", "project p-1: Refused."),
        (400, "bytesBilledLimitExceeded", "raise DATA_PLATFORM_BIGQUERY_MAX_BYTES_BILLED"),
    ],
)
def test_a_refusal_is_short_and_not_retried(tmp_path, status, reason, says):
    asked = []

    class Refusing(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status)
            self.end_headers()
            errors = [{"reason": reason, "message": "Refused."}]
            self.wfile.write(json.dumps({"error": {"message": "No", "errors": errors}}).encode())

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        local = BigQuerySettings("p-1", endpoint=f"http://127.0.0.1:{server.server_port}")
        with (
            open_warehouse(Settings(tmp_path, "", "bigquery", bigquery=local), print) as warehouse,
            pytest.raises(PlatformError, match=says),
        ):
            warehouse.service.rows("SELECT 1")
        server.shutdown()
    assert len(asked) == 1


def test_loading_the_definitions_imports_no_google_client(deployment):
    deployment.env |= {
        "DATA_PLATFORM_WAREHOUSE": "bigquery",
        "DATA_PLATFORM_BIGQUERY_PROJECT": "p-1",
        "DATA_PLATFORM_LANDING": "gs://bucket",
        "GOOGLE_APPLICATION_CREDENTIALS": str(deployment.folder / "missing.json"),
    }
    code = "import sys, data_platform.definitions; print(*sys.modules)"
    loaded = deployment.run(sys.executable, "-c", code).stdout.split()
    assert "data_platform.definitions" in loaded
    assert not [m for m in loaded if m.startswith(("google.cloud.", "google.auth", "dagster_gcp"))]
