"""With a model that takes every dark line for a crack."""

import cv2
import numpy as np
import pytest

from benchmarks.drawn_cracks import photograph
from benchmarks.slanted_shots import camera_view
from crackdist.imaging.photo import Photo, PhotoMetadata
from crackdist.measure.cracks import MeasureSettings
from crackdist.models.files import read_model
from crackdist.pipeline.photo import Finder, find_cracks
from crackdist.scale.marker_search import find_markers

FINDER = Finder(read_model(), lambda rgb: (rgb[..., 1] < 100) * np.uint8(255))
CENTRE = 300


def wall(
    side_px,
    margin_px,
    turn_deg=0,
    family=cv2.aruco.DICT_5X5_100,
    level=170,
    crack_y=30,
    width=600,
    tilt_deg=0,
):
    """A marker on a sheet that casts a shadow, and a level crack of 400 px."""
    grey = np.full((600, width), level, np.uint8)
    start = CENTRE - side_px // 2
    sheet = start - margin_px, start + side_px + margin_px
    if margin_px:
        grey[sheet[0] + 5 : sheet[1] + 5, sheet[0] + 5 : sheet[1] + 5] = 60
    grey[slice(*sheet), slice(*sheet)] = 235
    marker = cv2.aruco.generateImageMarker(cv2.aruco.getPredefinedDictionary(family), 7, side_px)
    grey[start : start + side_px, start : start + side_px] = 30 + marker // 255 * 205
    grey = cv2.warpPerspective(
        grey, camera_view((600, 600), tilt_deg, turn_deg), (width, 600), borderValue=level
    )
    grey[crack_y - 2 : crack_y + 2, 100:500] = 50
    return Photo(photograph(grey.astype(float), grain=3), None, PhotoMetadata())


def lengths_px(photo, marker_search=None):
    return [crack.length_px for crack in find_cracks(photo, FINDER, MeasureSettings(), marker_search).cracks]


@pytest.mark.parametrize(
    ("side_px", "margin_px", "turn_deg", "width"),
    [(28, 10, 0, 600), (70, 120, 20, 600), (140, 30, 45, 600), (280, 40, 5, 600), (49, 14, 10, 6000)],
)
def test_neither_a_marker_nor_its_sheet_is_a_crack(side_px, margin_px, turn_deg, width):
    assert lengths_px(wall(side_px, margin_px, turn_deg, width=width)) == [pytest.approx(400, abs=10)]


@pytest.mark.parametrize(("side_px", "margin_px", "turn_deg"), [(140, 90, 30), (70, 120, 70), (210, 60, 0)])
def test_nor_at_a_slant(side_px, margin_px, turn_deg):
    assert lengths_px(wall(side_px, margin_px, turn_deg, tilt_deg=40)) == [pytest.approx(400, abs=10)]


def test_a_named_dictionary_is_left_out_too():
    photo = wall(120, 30, family=cv2.aruco.DICT_APRILTAG_25H9)
    assert len(lengths_px(photo)) > 1
    assert lengths_px(photo, "APRILTAG_25H9") == [pytest.approx(400, abs=10)]


def test_a_crack_beside_a_marker_on_a_white_wall_is_no_edge_of_its_sheet():
    assert lengths_px(wall(140, 0, level=235, crack_y=200)) == [pytest.approx(400, abs=10)]


def test_a_faint_pattern_that_spells_a_code_is_no_marker():
    grey = wall(140, 30).rgb[..., 1]
    assert len(find_markers(grey, 1, "usual")) == 1
    assert not find_markers(212 + grey // 6, 1, "usual")
