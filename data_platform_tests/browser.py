"""Headless Chromium, for tests marked `browser`. Import `chromium` and `tab` into a conftest."""

import shutil
from urllib.parse import urlsplit

import pytest

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


class Tab:
    """A page that records its errors, and stops and records requests that leave this machine."""

    def __init__(self, browser, width=1360, height=900):
        self.context = browser.new_context(viewport={"width": width, "height": height})
        self.page = self.context.new_page()
        self.errors = []
        self.requests = []
        self.outside_requests = []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.context.route(_is_outside, self._stop)

    def _stop(self, route):
        self.outside_requests.append(route.request.url)
        route.abort()


def _is_outside(url):
    return urlsplit(url).hostname not in (None, "127.0.0.1")


# For one module only: while Playwright is open, its event loop disturbs runs in this process.
@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "Browser tests need chromium on PATH."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def tab(chromium):
    opened = Tab(chromium)
    yield opened
    opened.context.close()
