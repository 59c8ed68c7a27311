"""From a key press in `review` to the next crack on screen, in a survey of many 24 MP photos.

Run `python -m benchmarks.review_speed [PHOTO_COUNT]`, with chromium on PATH.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import simplejpeg
from playwright.sync_api import CDPSession

from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.measure.cracks import MeasureSettings, measure_cracks
from tests.support.browser import launched_chromium
from tests.support.results import Shot, write_results
from tests.support.reviews import review_server

KEY_COUNT = 12
SECONDS_A_CRACK = 3  # a hundred in five minutes
PHOTOS_WITH_FILES = KEY_COUNT + 6  # the worst, as many as the page loads
# Ends once the crack's own tiles are there, and a frame has been painted.
PRESS = """async () => {
  const start = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "a", bubbles: true }));
  do await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  while (document.querySelector("#queue-screen[aria-busy=true], #viewer[aria-busy=true]"));
  return performance.now() - start;
}"""


def write_survey(folder: Path, count: int) -> None:
    """Every photo has the same cracks, at a scale of its own, so that each key leads to another photo."""
    rgb, mask = (np.tile(each, (4, 4, 1)[: each.ndim]) for each in draw_photo((1500, 1000), 0, crack_count=1))
    cracks = measure_cracks(rgb, mask, MeasureSettings()).cracks[:8]
    cracks[0].p95_width_px *= 2
    jpeg = simplejpeg.encode_jpeg(rgb, 92)
    shots = [
        Shot(f"{n:05}.jpg", cracks, 0.2 - 0.1 * n / count, has_pictures=False, rgb=rgb) for n in range(count)
    ]
    for number, shot in enumerate(shots[:PHOTOS_WITH_FILES]):
        shot.has_pictures, shot.data = True, jpeg + bytes(number)
        (folder / shot.path).write_bytes(shot.data)
    print(f"{count:,} photos, each with {len(cracks)} cracks")
    write_results(
        folder / "out", *(shots[start : start + 500] for start in range(0, count, 500)), source=str(folder)
    )


def tab_cpu_ms(tab: CDPSession) -> float:
    metrics = tab.send("Performance.getMetrics")["metrics"]
    return next(1000 * each["value"] for each in metrics if each["name"] == "ProcessTime")


def main(count: int = 10_000) -> None:
    with tempfile.TemporaryDirectory() as name, launched_chromium() as browser:
        write_survey(Path(name), count)
        start = time.monotonic()
        with review_server(Path(name) / "out") as (process, link):
            print(f"the link came after {time.monotonic() - start:.1f} s")
            page = browser.new_page(viewport={"width": 1440, "height": 860})
            page.goto(link)
            page.wait_for_selector("#viewer[aria-busy=false]")
            tab, server = page.context.new_cdp_session(page), psutil.Process(process.pid)
            tab.send("Performance.enable")
            clock_ms, tab_ms, server_start_s = [], [], sum(server.cpu_times()[:2])
            for _ in range(KEY_COUNT):
                time.sleep(SECONDS_A_CRACK)
                before_ms = tab_cpu_ms(tab)
                clock_ms.append(page.evaluate(PRESS))
                tab_ms.append(tab_cpu_ms(tab) - before_ms)
            for name, values in (("by the clock", clock_ms), ("of the tab's CPU", tab_ms)):
                print(f"next crack, {name}: median {np.median(values):.0f} ms, slowest {max(values):.0f} ms")
            server_s = (sum(server.cpu_times()[:2]) - server_start_s) / KEY_COUNT
            print(
                f"the server: {server_s:.2f} CPU-seconds a crack, {server.memory_info().rss / 2**30:.1f} GB"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
