import base64
import json

import numpy as np
import pytest
import simplejpeg

from crackdist.measure.cracks import Measurement
from crackdist.storage import Location
from crackdist.store.pictures import (
    MAX_OVERVIEW_PIXELS,
    draw_pictures,
    remove_unused_pictures,
    store_pictures,
    stored_pictures,
)
from tests.support.results import painted, straight_crack


def pictures_of(rgb, cracks):
    script = draw_pictures(rgb, Measurement(cracks, np.zeros((1, 1), bool)))
    return json.loads(script.removeprefix(b"receiveData(").removesuffix(b");\n"))


def pixels_of(picture):
    return simplejpeg.decode_jpeg(base64.b64decode(picture["jpeg"]))


@pytest.mark.parametrize("seed", range(3))
def test_close_ups_hold_the_photos_own_pixels_about_the_widest_point(seed):
    rng = np.random.default_rng(seed)
    places = [(0, 0), (3600, 2000), *rng.uniform(0, 2000, (4, 2))]
    cracks = [straight_crack(at, np.add(at, rng.uniform(-90, 90, 2)), rng.uniform(3, 60)) for at in places]
    for crack, at in zip(cracks, places, strict=True):
        crack.widest_xy_px = tuple(at)
    rgb = painted(cracks, (3601, 2001))

    pictures = pictures_of(rgb, cracks)

    assert pictures["overview"]["reduction"] == 2
    for crack_id, crack in enumerate(cracks, start=1):
        close_up = pictures["close_ups"][str(crack_id)]
        left, top, width, height = close_up["box_xywh"]
        assert left <= crack.widest_xy_px[0] < left + width and top <= crack.widest_xy_px[1] < top + height
        assert width >= 4 * crack.max_width_px
        assert (
            np.abs(pixels_of(close_up) - rgb[top : top + height, left : left + width].astype(int)).max() < 25
        )


@pytest.mark.parametrize("size_wh", [(1, 1), (37, 5000), (70_000, 1), (6000, 4000)])
def test_overview_covers_a_photo_of_any_shape(size_wh):
    overview = pictures_of(painted([], size_wh), [])["overview"]
    assert pixels_of(overview)[..., 0].size <= MAX_OVERVIEW_PIXELS
    assert np.abs(np.subtract(overview["box_xywh"][2:], size_wh)).max() < overview["reduction"]


def test_of_thousands_of_cracks_the_widest_500_get_close_ups():
    cracks = [straight_crack((10, 10), (40, 10), 3 + number / 1000) for number in range(2000)]
    assert set(map(int, pictures_of(painted([]), cracks)["close_ups"])) == set(range(1501, 2001))


def test_only_unused_pictures_are_removed(tmp_path):
    result = Location.parse(tmp_path)
    used, unused = store_pictures(result, b"one"), store_pictures(result, b"two")
    own_file = tmp_path / "report/pictures/mine.js"
    own_file.write_text("")
    assert stored_pictures(result) == {used, unused}

    remove_unused_pictures(result, [used, None])

    assert stored_pictures(result) == {used}
    assert own_file.exists()
