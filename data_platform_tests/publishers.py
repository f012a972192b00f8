"""Local servers that play the publishers' protocols.

    with PoliceSite().serving(monkeypatch) as site:
        site.publish("2024-01", "metropolitan", content)
        site.fail("/data/", 403, "drop")

`site.environment` holds the same settings for a subprocess. They point every base address at the
server, so that no test can reach a real publisher.
"""

import io
import json
import re
import threading
import uuid
import zipfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote

ADDRESS_SETTINGS = ("CRIME_URL", "TAXI_URL", "CDC_URL", "BEA_URL", "CENSUS_REGIONS_URL")
ERROR_PAGE = b"<!DOCTYPE html>\n<html><body>Something went wrong</body></html>\n"


@dataclass
class Answer:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)


class FileSite:
    """Serves `files`, a dict from path to content."""

    missing_status = 404

    def __init__(self):
        self.files = {}
        self.serves_ranges = True
        self.requests = []
        self.bytes_sent = 0
        self._faults = {}
        self._closing = threading.Event()

    def fail(self, path_prefix, *faults):
        """Spoils the next requests under a path, one fault each.

        A fault is None (no fault), a status, an `Answer`, or one of: "page" (an HTML page with
        status 200), "drop" (the connection closes mid-body), "unsized" (the same, with no length
        announced), "short" (half of the file with a length to match), "hang" (no answer).
        """
        self._faults[path_prefix] = list(faults)

    def asked(self, path_prefix):
        return [path for path in self.requests if path.startswith(path_prefix)]

    @property
    def environment(self):
        return {
            **{f"DATA_PLATFORM_{name}": self.address for name in ADDRESS_SETTINGS},
            "DATA_PLATFORM_DOWNLOAD_WAIT_SECONDS": "0.001",
            "no_proxy": "127.0.0.1",
        }

    @contextmanager
    def serving(self, monkeypatch):
        with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
            server.site = self
            self.address = f"http://127.0.0.1:{server.server_port}"
            for name, value in self.environment.items():
                monkeypatch.setenv(name, value)
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            try:
                yield self
            finally:
                self._closing.set()
                server.shutdown()

    def answer(self, path, headers, form):
        if path not in self.files:
            return Answer(self.missing_status, ERROR_PAGE)
        content = self.files[path]
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", headers.get("Range", ""))
        if not (wanted and self.serves_ranges):
            return Answer(body=content)
        first, last = int(wanted[1]), int(wanted[2])
        part = {"Content-Range": f"bytes {first}-{last}/{len(content)}"}
        return Answer(206, content[first : last + 1], part)

    def next_fault(self, path):
        for prefix, faults in self._faults.items():
            if path.startswith(prefix) and faults:
                return faults.pop(0)
        return None


class TaxiSite(FileSite):
    missing_status = 403

    def publish_folder(self, folder):
        """Publishes the files of a taxi sample."""
        for path in folder.iterdir():
            section = "misc" if path.suffix == ".csv" else "trip-data"
            self.files[f"/{section}/{path.name}"] = path.read_bytes()


class LifeExpectancySite(FileSite):
    def publish_folder(self, folder):
        """Publishes the files of a life expectancy sample."""
        for pattern, path in {
            "U.S.*": "/api/views/5h56-n989/rows.csv",
            "*_2018.csv": "/api/views/a5a8-jsrq/rows.csv",
            "*_2019.csv": "/api/views/ncvk-7amm/rows.csv",
            "*_2020.csv": "/api/views/ss2j-8ajj/rows.csv",
            "*_2021.csv": "/api/views/it4f-frdc/rows.csv",
            "*.xlsx": "/sites/default/files/2021-12/lagdp1221.xlsx",
            "us census*": "/us census bureau regions and divisions.csv",
        }.items():
            for file in folder.glob(pattern):
                self.files[path] = file.read_bytes()


class PoliceSite(FileSite):
    """The form offers the 36 months up to the latest one published."""

    forces = frozenset({"metropolitan", "city-of-london", "kent", "btp"})

    def __init__(self):
        super().__init__()
        self.street_files = {}
        self.polls_until_ready = 1
        self.orders = []
        self._polls_left = {}
        self._token = None

    def publish(self, month, force, content):
        self.street_files[month, force] = content

    def publish_folder(self, folder):
        """Publishes every street file under a folder, such as a crime sample."""
        for path in folder.rglob("*-street.csv"):
            self.publish(
                path.name[:7], path.name[8:].removesuffix("-street.csv"), path.read_bytes()
            )

    def archive(self, name, members):
        """Offers `<name>.zip`, as the publisher does, by a redirect to its file store."""
        self.files[f"/store/archive/{name}.zip"] = zipped(members)

    def answer(self, path, headers, form):
        if path == "/data/":
            return self._order(headers, form) if form else self._form()
        if path.startswith("/data/fetch/"):
            return Answer(body=b"<html>Your download is being prepared</html>")
        if path.startswith("/data/progress/"):
            return self._progress(path.split("/")[3])
        if path.startswith("/data/archive/"):
            return Answer(302, headers={"Location": path.replace("/data/", "/store/")})
        return super().answer(path, headers, form)

    def _offered(self):
        latest = max(month for month, _ in self.street_files)
        last = int(latest[:4]) * 12 + int(latest[5:]) - 1
        return [f"{index // 12}-{index % 12 + 1:02}" for index in range(last - 35, last + 1)]

    def _form(self):
        self._token = uuid.uuid4().hex
        options = "".join(f'<option value="{month}">{month}</option>' for month in self._offered())
        page = (
            f'<html><form method="post"><select name="date_from">{options}</select></form></html>'
        )
        return Answer(200, page.encode(), {"Set-Cookie": f"csrftoken={self._token}; Path=/"})

    def _order(self, headers, form):
        if (
            form.get("csrfmiddlewaretoken") != [self._token]
            or headers.get("Cookie") != f"csrftoken={self._token}"
            or headers.get("Referer") != f"{self.address}/data/"
        ):
            return Answer(403, ERROR_PAGE)
        (first,), (last,), forces = form["date_from"], form["date_to"], form["forces"]
        valid = {first, last} <= set(self._offered()) and self.forces.issuperset(forces)
        if not valid or form.get("include_crime") != ["on"]:
            return self._form()
        self.orders.append((first, last))
        order = str(uuid.uuid4())
        self._polls_left[order] = self.polls_until_ready
        self.files[f"/store/download/{order}.zip"] = zipped(
            {
                street_path(month, force): content
                for (month, force), content in self.street_files.items()
                if first <= month <= last and force in forces
            }
        )
        return Answer(302, headers={"Location": f"/data/fetch/{order}/"})

    def _progress(self, order):
        self._polls_left[order] -= 1
        ready = {"status": "ready", "url": f"{self.address}/store/download/{order}.zip"}
        state = ready if self._polls_left[order] < 0 else {"status": "pending", "url": ""}
        return Answer(body=json.dumps(state).encode())


def street_path(month, force):
    return f"{month}/{month}-{force}-street.csv"


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, path = self.server.site, unquote(self.path.partition("?")[0])
        form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        site.requests.append(path)
        match fault := site.next_fault(path):
            case "hang":
                site._closing.wait()
                return
            case "page":
                answer = Answer(body=ERROR_PAGE)
            case int():
                answer = Answer(fault, ERROR_PAGE)
            case Answer():
                answer = fault
            case _:
                answer = site.answer(path, self.headers, form)
        body = answer.body
        if fault in ("drop", "unsized", "short"):
            body = body[: len(body) // 2]
        site.bytes_sent += len(body)
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in answer.headers.items():
                self.send_header(name, value)
            if fault != "unsized":
                self.send_header("Content-Length", len(answer.body if fault == "drop" else body))
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
