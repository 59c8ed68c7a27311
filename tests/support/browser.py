"""Chromium from PATH, driven by Playwright."""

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
PATIENCE_MS = 60_000  # on a busy machine


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def launched_chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET_FLAGS)
        yield browser
        browser.close()


# Not for the session: Playwright's event loop would stay running in the thread of later tests.
@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        pytest.skip("needs chromium on PATH")
    with launched_chromium() as launched:
        yield launched


def click_at(page, selector, x, y):
    """x and y are in the drawing's own coordinates."""
    drawing = f"document.querySelector({selector!r})"
    page.evaluate(f"{drawing}.scrollIntoView({{block: 'nearest'}})")
    at = page.evaluate(f"new DOMPoint({x}, {y}).matrixTransform({drawing}.getScreenCTM()).toJSON()")
    page.mouse.click(at["x"], at["y"])
