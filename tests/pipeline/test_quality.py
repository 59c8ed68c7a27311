import cv2
import numpy as np
import pytest

from benchmarks.drawn_cracks import Stroke, crack_path, draw, photograph
from benchmarks.spoiled_photos import SPOILERS, as_jpeg, defocused, grainy, stamped
from crackdist.imaging.photo import Photo, PhotoMetadata
from crackdist.pipeline.quality import image_fault

SHAPE = (600, 800)


def fault(rgb, valid=None):
    return image_fault(Photo(np.ascontiguousarray(rgb), valid, PhotoMetadata()))


def plain(level, shape=SHAPE):
    return np.full((*shape, 3), level, np.uint8)


def cracked_wall(width_px):
    return photograph(draw([Stroke(crack_path("wave", 600, 20, (400, 300)), width_px)], SHAPE)[0])


WALL = cracked_wall(8)
NOISE = np.random.default_rng(0).integers(0, 256, (*SHAPE, 3), np.uint8)


@pytest.mark.parametrize(
    ("rgb", "cause"),
    [
        (plain(0), "too_dark"),
        (plain(255), "overexposed"),
        (plain(128), "blank"),
        (plain(128, (1, 1)), "too_small"),
        (WALL[:20], "too_small"),
        (NOISE, "noise"),
        (as_jpeg(NOISE), "noise"),
        (NOISE[:64, :64], "noise"),
        (grainy(plain(128), 40), "noise"),
    ],
)
def test_a_picture_of_nothing_names_its_cause(rgb, cause):
    assert fault(rgb) == cause


@pytest.mark.parametrize(
    ("way", "cause"),
    [
        ("3% brightness", "too_dark"),
        ("3% in linear light", "too_dark"),
        ("eightfold", "overexposed"),
        ("eightfold in linear light", "overexposed"),
        ("blur 12", "blurred"),
        ("blur 12, then grain 4", "blurred"),
        ("blur 24", "blurred"),
    ],
)
def test_a_spoiled_photo_of_a_crack_names_its_cause(way, cause):
    assert fault(as_jpeg(SPOILERS[way](WALL))) == cause


def test_a_date_stamp_does_not_vouch_for_a_blurred_photo():
    assert fault(stamped(np.tile(defocused(WALL, 12), (2, 2, 1)))) == "blurred"


@pytest.mark.parametrize("width_px", [1, 3, 8, 30, 80])
def test_a_sharp_crack_of_any_width_is_not_blurred(width_px):
    assert fault(cracked_wall(width_px)) is None


@pytest.mark.parametrize("grain", [1.5, 3, 10])
@pytest.mark.parametrize("level", [70, 170, 230])
def test_a_smooth_wall_in_uneven_light_is_not_blurred(level, grain):
    y, x = np.indices(SHAPE)
    light = level * (1 + x / 16_000 - 0.2 * ((x - 400) ** 2 + (y - 300) ** 2) / 500**2)
    assert fault(as_jpeg(grainy(np.dstack([light] * 3), grain))) is None


def test_no_data_is_neither_dark_nor_blurred():
    valid = np.zeros(SHAPE, bool)
    valid[200:400, 300:500] = True
    for outside in (plain(0), cv2.GaussianBlur(WALL, (0, 0), 12)):
        assert fault(np.where(valid[..., None], WALL, outside), valid) is None
    assert fault(WALL, np.zeros(SHAPE, bool)) == "blank"


def test_any_size_gets_an_answer():
    rng = np.random.default_rng(0)
    for height, width in rng.integers(48, 600, (30, 2)):
        assert fault(WALL[:height, :width], np.ones((height, width), bool)) is None
