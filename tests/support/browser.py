"""The system's Chromium and Firefox, driven by Playwright, and what tests do in a page."""

import shutil
from contextlib import contextmanager

import pytest

QUIET_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
PATIENCE_MS = 60_000  # on a busy machine


def find_browser(name):
    return next(filter(None, map(shutil.which, PROGRAMS[name])), None)


@contextmanager
def launched(name):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    # This channel speaks WebDriver BiDi to an ordinary Firefox, in place of Playwright's own build.
    options = {"args": QUIET_FLAGS} if name == "chromium" else {"channel": "moz-firefox"}
    with sync_playwright() as playwright:
        browser = getattr(playwright, name).launch(executable_path=find_browser(name), **options)
        yield browser
        browser.close()


# Not for the session: Playwright's event loop would stay running in the thread of later tests.
@pytest.fixture(scope="module")
def browser(request):
    """Chromium, unless the test's indirect parameter names another."""
    name = getattr(request, "param", "chromium")
    if not find_browser(name):
        pytest.skip(f"needs {name} on PATH")
    with launched(name) as running:
        yield running


def click_at(page, selector, x, y):
    """x and y are in the drawing's own coordinates."""
    page.locator(selector).scroll_into_view_if_needed()
    place = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
    at = page.locator(selector).evaluate(place, [float(x), float(y)])
    page.mouse.click(at["x"], at["y"])
