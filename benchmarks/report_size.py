"""What the report adds to the job, and writing, opening and exporting it for 10,000 photos.

Run `python -m benchmarks.report_size [PHOTO_COUNT]`, with chromium on PATH.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import simplejpeg

from crackdist import export, write_report
from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.imaging.decode import decode_photo
from crackdist.imaging.photo import PhotoMetadata
from crackdist.measure.cracks import Measurement, MeasureSettings, measure_cracks
from crackdist.models.files import read_model
from crackdist.segment.loading import open_segmenter, prepare_model
from crackdist.segment.segmenter import Segmenter
from crackdist.storage import Location
from crackdist.store.pictures import PICTURES_FOLDER, draw_pictures, store_pictures
from crackdist.store.tables import CENTRE_LINE_PX_PER_PART
from tests.support.browser import launched_chromium
from tests.support.results import Shot, write_results

PHOTOS_WITH_PICTURES = 12  # as many as opening the page loads; empty files make up the listing


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def inspect_photo(jpeg: bytes, segmenter: Segmenter) -> Measurement:
    rgb = decode_photo(jpeg, "photo.jpg").rgb
    probability = segmenter.probability(rgb)
    return measure_cracks(rgb, segmenter.to_mask(probability), MeasureSettings(), probability)


def print_picture_share(rgb: np.ndarray, segmenter: Segmenter, result: Location) -> float:
    """Returns the seconds that one photo takes without a report."""
    jpeg = simplejpeg.encode_jpeg(rgb, 92)
    measurement = inspect_photo(jpeg, segmenter)
    job_s = cpu_seconds(lambda: inspect_photo(jpeg, segmenter))
    pictures_s = cpu_seconds(lambda: store_pictures(result, draw_pictures(rgb, measurement)))
    print(
        f"{rgb.shape[1]}×{rgb.shape[0]}, {len(measurement.cracks)} cracks: job {job_s:.3f} s, "
        f"pictures {pictures_s:.4f} s ({pictures_s / job_s:.1%})"
    )
    return job_s


def write_survey(folder: Path, count: int, rgb: np.ndarray, mask: np.ndarray) -> None:
    """Every photo has these cracks, with a scale and a position of its own."""
    cracks = measure_cracks(rgb, mask, MeasureSettings()).cracks
    length_px = sum(crack.length_px for crack in cracks)
    print(f"{count:,} photos, each with {len(cracks)} cracks of {length_px:,.0f} px in all")
    shots = [
        Shot(
            f"span-{number // 500}/DJI_{number:05}.JPG",
            cracks,
            mm_per_px=0.2 - 0.18 * number / count,
            metadata=PhotoMetadata(latitude=46 + 1e-5 * (number % 50), longitude=7 + 1e-5 * (number // 50)),
            has_pictures=number < PHOTOS_WITH_PICTURES,
            rgb=rgb,
        )
        for number in range(count)
    ]
    per_part = int(CENTRE_LINE_PX_PER_PART // length_px)
    write_results(folder, *(shots[start : start + per_part] for start in range(0, count, per_part)))
    for number in range(PHOTOS_WITH_PICTURES, count):
        (folder / PICTURES_FOLDER / f"{number:024x}.js").touch()


def print_opening(file: Path) -> None:
    """From the request to a painted frame with the worst photo's close-up."""
    painted = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
    with launched_chromium() as browser:
        for _ in range(3):
            page = browser.new_page()
            session = page.context.new_cdp_session(page)
            session.send("Performance.enable")
            page.goto(file.as_uri())
            page.wait_for_selector("#crack .close-up")
            clock_s = page.evaluate(painted) / 1000
            metrics = {
                each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]
            }
            print(f"opening: {clock_s:.2f} s by the clock, {metrics['ProcessTime']:.2f} s of the tab's CPU")
            page.close()


def main(count: int = 10_000) -> None:
    cv2.setNumThreads(1)
    segmenter = open_segmenter(prepare_model(read_model(), "cpu"), threads=1)
    rgb, mask = draw_photo((6000, 4000), seed=0, crack_count=4)
    with tempfile.TemporaryDirectory() as name:
        folder, result = Path(name), Location.parse(name)
        print_picture_share(draw_photo((320, 240), seed=0)[0], segmenter, result)
        job_s = print_picture_share(rgb, segmenter, result)
        write_survey(folder, count, rgb, mask)
        page_s = cpu_seconds(lambda: write_report(folder))
        print(f"page: {page_s:.1f} s ({page_s / (count * job_s):.2%} of the job)")
        print(f"page, with nothing changed: {cpu_seconds(lambda: write_report(folder)):.1f} s")
        print_opening(folder / "report/index.html")
        for format in ("csv", "geojson", "dxf"):
            print(f"{format}: {cpu_seconds(lambda format=format: export(folder, format)):.1f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
