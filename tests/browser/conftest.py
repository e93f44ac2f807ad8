import os

import pytest
from playwright.sync_api import expect

from tests import driving

expect.set_options(timeout=60_000)  # as long as a page's own waits, since the machine may be busy


@pytest.fixture(scope="package")
def browser():
    if not driving.CHROMIUM:
        reason = "no Chromium: put `chromium` on PATH, or name a browser in RISKVIZ_CHROMIUM"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with driving.chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def server(browser):
    with driving.serving("riskviz") as server:
        yield server


def watched(page):
    """A page on which a script error, or a request to another machine, fails the test."""
    faults, local = [], ("http://127.0.0.1:", "file:", "blob:", "data:")
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    page.on("pageerror", lambda error: faults.append(error.stack))
    yield page
    seen = list(faults)
    driving.close_page(page)
    assert seen == []


@pytest.fixture
def page(browser):
    yield from watched(driving.new_page(browser))


@pytest.fixture
def phone(browser):
    yield from watched(driving.new_page(browser, driving.PHONE, has_touch=True, is_mobile=True))
