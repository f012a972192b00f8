"""HTTP with timeouts and bounded retries. The libraries are imported on first use."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import IncompleteRead
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from data_platform.errors import PlatformError
from data_platform.landing.partial_files import (
    FileFormat,
    Incomplete,
    move_into_place,
    partial_file,
)
from data_platform.landing.zips import DamagedZip
from data_platform.settings import setting

if TYPE_CHECKING:
    import requests
    import tenacity

ATTEMPTS = 5
MAX_WAIT_SECONDS = 120
MAX_BYTES = 8 * 2**30
CHUNK_BYTES = 2**18
PROGRESS_EVERY_SECONDS = 10
PASSING_STATUSES = (408, 429)

Report = Callable[[str], None]
T = TypeVar("T")


class Refused(PlatformError):
    """The server said no, and would say so again."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class TryAgain(PlatformError):
    """A failure that may pass."""

    def __init__(self, message: str, after_seconds: int = 0) -> None:
        super().__init__(message)
        self.after_seconds = after_seconds


def base_address(name: str, default: str) -> str:
    expected = f"an address like {default}"
    return setting(name, default, pattern=r"https?://[^\s/]\S*", expected=expected).rstrip("/")


def shown(url: str) -> str:
    """The address without a password or signature, for messages and logs."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


@dataclass(frozen=True)
class Client:
    session: "requests.Session"
    report: Report
    timeout_seconds: float
    wait_seconds: float

    def retrying(self, attempt: Callable[[], T]) -> T:
        """Calls `attempt` until it works, doubling the wait between tries."""
        import tenacity

        passing = (TryAgain, Incomplete, DamagedZip)
        try:
            return tenacity.Retrying(
                retry=tenacity.retry_if_exception_type(passing),
                stop=tenacity.stop_after_attempt(ATTEMPTS),
                wait=self._back_off,
                before_sleep=lambda state: self.report(
                    f"{_error_of(state)} Trying again in {state.upcoming_sleep:g} s."
                ),
                reraise=True,
            )(attempt)
        except passing as error:
            raise PlatformError(f"{error} Gave up after {ATTEMPTS} attempts.") from error

    def _back_off(self, state: "tenacity.RetryCallState") -> float:
        error = _error_of(state)
        asked = error.after_seconds if isinstance(error, TryAgain) else 0
        doubled = self.wait_seconds * 2.0 ** (state.attempt_number - 1)
        return min(MAX_WAIT_SECONDS, max(asked, doubled))

    @contextmanager
    def request(
        self, method: str, url: str, *, retry_on: Collection[int] = (), **options: Any
    ) -> Iterator["requests.Response"]:
        """One attempt. A connection lost while the body is read counts as its failure too."""
        import requests

        try:
            with self.session.request(
                method, url, stream=True, timeout=self.timeout_seconds, **options
            ) as response:
                status = response.status_code
                answer = f"{shown(url)} answered {status} {response.reason}."
                if status >= 500 or status in (*PASSING_STATUSES, *retry_on):
                    after = response.headers.get("Retry-After", "")
                    raise TryAgain(answer, int(after) if after.isdecimal() else 0)
                if status >= 300:
                    raise Refused(answer, status)
                yield response
        except requests.JSONDecodeError as error:
            raise TryAgain(f"{shown(url)} did not answer with JSON.") from error
        except requests.RequestException as error:
            raise TryAgain(f"{shown(url)} {_in_plain_words(error)}.") from error

    def save(self, response: "requests.Response", path: Path, file_format: FileFormat) -> None:
        """Streams a body to `path`, and proves that it is the whole file."""
        source, headers = shown(response.url), response.headers
        length = headers.get("Content-Length", "")
        total = int(length) if length.isdecimal() else None
        chunked = "chunked" in headers.get("Transfer-Encoding", "").lower()
        reported = time.monotonic()
        with path.open("wb") as file:
            for chunk in response.iter_content(CHUNK_BYTES):
                file.write(chunk)
                if max(file.tell(), total or 0) > MAX_BYTES:
                    raise PlatformError(f"{source} is over the limit of {MAX_BYTES:,} bytes.")
                if time.monotonic() - reported >= PROGRESS_EVERY_SECONDS:
                    reported = time.monotonic()
                    of_total = f" of {total / 1e6:,.1f}" if total else ""
                    self.report(f"{source}: {response.raw.tell() / 1e6:,.1f}{of_total} MB")
        file_format.require(path, source)
        if total is None and not chunked and not file_format.marks_its_end:
            raise Incomplete(f"{source} came without a length, so it may be cut off.")

    def download(self, url: str, target: Path, file_format: FileFormat) -> bool:
        """Lands `url` at `target`. False if the same content was there already."""

        def attempt() -> bool:
            with self.request("GET", url) as response, partial_file(target) as partial:
                self.save(response, partial, file_format)
                return move_into_place(partial, target)

        self.report(f"Downloading {shown(url)}")
        return self.retrying(attempt)


@contextmanager
def connect(report: Report) -> Iterator[Client]:
    import requests

    timeout = _seconds("DOWNLOAD_TIMEOUT_SECONDS", "60")
    wait = _seconds("DOWNLOAD_WAIT_SECONDS", "2")
    with requests.Session() as session:
        session.headers["User-Agent"] = "data-platform"
        yield Client(session, report, timeout, wait)


def _seconds(name: str, default: str) -> float:
    positive = r"(?=.*[1-9])\d{1,5}(\.\d+)?"
    return float(setting(name, default, pattern=positive, expected="a number of seconds above 0"))


def _error_of(state: "tenacity.RetryCallState") -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _in_plain_words(error: BaseException) -> str:
    """requests wraps the reason in several layers, which repeat the full address."""
    while (cause := error.__cause__ or error.__context__) and not isinstance(cause, PlatformError):
        error = cause
    if isinstance(error, TimeoutError):
        return "timed out"
    if isinstance(error, IncompleteRead):
        return "was cut off"
    return f"failed: {error}"
