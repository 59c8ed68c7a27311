"""The system's Firefox, which Playwright cannot drive, behind a few methods of a Playwright page."""

import base64
import shutil
from contextlib import contextmanager
from types import SimpleNamespace

from tests.support.browser import PATIENCE_MS
from tests.support.s3 import free_port

_EVALUATE = "return (0, eval)(arguments[0]);"


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


class FirefoxPage:
    def __init__(self, client):
        self._client = client
        self.keyboard, self.mouse = SimpleNamespace(press=self._press), SimpleNamespace(click=self._click_at)
        self.goto = client.navigate

    def evaluate(self, expression):
        return self._client.execute_script(_EVALUATE, [expression], sandbox=None)

    def click(self, selector):
        self._client.find_element("css selector", selector).click()

    def fill(self, selector, text):
        self._client.find_element("css selector", selector).send_keys(text)

    def pdf(self):
        return base64.b64decode(self._client._send_message("WebDriver:Print", {}, key="value"))

    def _press(self, key):
        key = {"Enter": "\ue006"}.get(key, key)
        self._client.actions.sequence("key", "keyboard").key_down(key).key_up(key).perform()

    def _click_at(self, x, y):
        mouse = self._client.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(round(x), round(y)).click().perform()


@contextmanager
def firefox_page(folder):
    from marionette_driver.marionette import Marionette

    patience_s = PATIENCE_MS / 1000
    options = {"headless": True, "workspace": str(folder), "gecko_log": str(folder / "firefox.log")}
    client = Marionette(bin=find_firefox(), port=free_port(), startup_timeout=3 * patience_s, **options)
    try:
        client.start_session()
        client.timeout.script = patience_s
        client.set_window_rect(width=1280, height=880)
        yield FirefoxPage(client)
    finally:
        client.instance.close(clean=True)
