"""From the whole mosaic to its own pixels, in the report and for the review."""

import base64

import cv2
import numpy as np
import pytest
import simplejpeg
from playwright.sync_api import expect

from crackdist import InputError, inspect
from crackdist.imaging.boxes import Box
from crackdist.imaging.photo import Photo
from crackdist.reviewing.pixels import Pixels
from crackdist.storage import Location
from crackdist.store.mosaic_pictures import MosaicPictures, draw_overview, draw_window
from crackdist.store.pictures import store_pictures
from crackdist.store.scripts import as_script
from tests.support.browser import PATIENCE_MS
from tests.support.mosaics import TILED, write_geotiff
from tests.support.surveys import photo_rows


def textured(width, height, grain_px):
    noise = np.random.default_rng(0).integers(90, 230, (height // grain_px, width // grain_px), np.uint8)
    return np.dstack([cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)] * 3)


def assert_alike(shown, true):
    """Any other part of the texture differs by over 30."""
    assert shown.shape == true.shape and cv2.absdiff(shown, true).mean() < 7


def test_the_page_and_the_review_reach_the_mosaics_own_pixels(tmp_path, by_windows, browser):
    by_windows()
    rgb = textured(16_500, 64, 3)
    file = write_geotiff(tmp_path / "photos/a.tif", rgb, **TILED)
    inspect(file.parent, tmp_path / "out", workers=1)

    page = browser.new_page(offline=True)
    page.set_default_timeout(PATIENCE_MS)
    page.goto((tmp_path / "out/report/index.html").as_uri())
    finer = page.locator("#viewer .finer image")
    expect(page.locator("#viewer > image")).to_have_count(1)
    assert finer.count() == 0
    for _ in range(8):
        page.press("#viewer", "+")
    expect(finer.first).to_be_attached()
    shown = finer.first.evaluate(
        "image => [image.x.baseVal.value + 0.5, image.width.baseVal.value, image.href.baseVal]"
    )
    left, width = int(shown[0]), int(shown[1])
    assert_alike(
        simplejpeg.decode_jpeg(base64.b64decode(shown[2].partition(",")[2])), rgb[:, left : left + width]
    )
    page.press("#viewer", "0")
    expect(finer).to_have_count(0)

    row, places = (
        photo_rows(tmp_path / "out")["a.tif"],
        (Location.parse(tmp_path / "out"), Location.parse(file.parent)),
    )
    window = Pixels(*places).window(row, (9000, -5, 9100, 50))
    assert window.origin_xy == (9000, 0) and (window.rgb == rgb[:50, 9000:9100]).all()
    assert_alike(simplejpeg.decode_jpeg(Pixels(*places).tile(row, 0, 3, 0)), rgb[:, 1536:2048])
    file.unlink()
    assert_alike(simplejpeg.decode_jpeg(Pixels(*places).tile(row, 0, 3, 0)), rgb[:, 1536:2048])
    with pytest.raises(InputError, match="is gone"):
        Pixels(*places).window(row, (0, 0, 9, 9))


@pytest.mark.parametrize("reduction", [1, 2, 4, 8, 16, 32])
def test_any_box_is_composed_from_the_windows_pictures(tmp_path, reduction):
    rgb, result, whole = textured(2700, 700, 100), Location.parse(tmp_path), Box(0, 0, 2700, 700)
    pictures, parts = [], []
    for core in (Box(0, 0, 2320, 700), Box(2320, 0, 2700, 700)):
        drawn, part = draw_window(Photo(rgb[core.slices_in(whole)]), core, 16, result / "report/zoom/a")
        pictures, parts = pictures + drawn, [*parts, (core, part)]
    script = {"overview": draw_overview(whole, 16, parts), "zoom": {"folder": "a", "pictures": pictures}}
    box = Box(1024, 128, 2560, 640)
    composed = MosaicPictures(result, store_pictures(result, as_script(script))).compose(box, reduction)
    size_wh = 1536 // reduction, 512 // reduction
    assert_alike(composed, cv2.resize(rgb[box.slices_in(whole)], size_wh, interpolation=cv2.INTER_AREA))
