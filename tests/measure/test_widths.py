"""What could make a width an artefact."""

import numpy as np
import pytest
from pytest import approx

from benchmarks.drawn_cracks import CRACK_GREY, SURFACE_GREY, Stroke, crack_path, draw, photograph
from crackdist.measure.cracks import MeasureSettings, measure_cracks
from tests.support.measuring import SHAPE, measure_strokes, only_crack, stroke

LEVEL = [(40, 190.3), (340, 190.3)]


def assert_width(crack, width_px):
    assert crack.mean_width_px == approx(width_px, abs=0.3, rel=0.03)
    assert crack.max_width_px == approx(width_px, abs=1, rel=0.1)


@pytest.mark.parametrize("width_px", [4, 12])
@pytest.mark.parametrize(
    "other", [[(190, 190), (190, 340)], [(150, 190), (330, 270)], [(90, 60), (290, 320)]]
)
def test_junctions_do_not_widen_a_crack(width_px, other):
    (crack,) = measure_strokes(stroke(width_px, *LEVEL), stroke(width_px, *other))
    assert_width(crack, width_px)
    assert crack.width_source == "profile"


def test_sharp_corners_do_not_widen_a_crack():
    (crack,) = measure_strokes(stroke(14, (30, 150), (110, 230), (190, 150), (270, 230), (350, 150)))
    assert_width(crack, 14)


def test_many_hairlines_do_not_hide_the_wide_crack_that_they_leave():
    twigs = [stroke(3, (x, 190), (x + 10, 350)) for x in range(60, 340, 60)]
    (crack,) = measure_strokes(stroke(30, *LEVEL), *twigs)
    assert crack.max_width_px == approx(30, abs=1)


@pytest.mark.parametrize("in_mask", [True, False])
@pytest.mark.parametrize(
    "pore",
    [
        stroke(12, (190, 190), (190.1, 190)),
        stroke(30, (190, 190), (190.1, 190)),
        stroke(20, (190, 200), (190.1, 200)),
        stroke(16, (185, 190), (195, 190)),
        stroke(20, (340, 190), (340.1, 190)),
        stroke(16, (330, 190), (340, 190)),
    ],
    ids=["small", "large", "beside", "oval", "at the end", "oval at the end"],
)
def test_a_pore_is_not_the_widest_point(pore, in_mask):
    grey, mask = draw([stroke(5, *LEVEL), pore], SHAPE)
    assert_width(only_crack(grey, mask if in_mask else draw([stroke(5, *LEVEL)], SHAPE)[1]), 5)


@pytest.mark.parametrize(("start_x", "stop_x"), [(160, 210), (290, 340)])
def test_a_real_widening_is_the_widest_point(start_x, stop_x):
    (crack,) = measure_strokes(stroke(5, *LEVEL), stroke(15, (start_x, 190.3), (stop_x, 190.3)))
    assert crack.max_width_px == approx(15, abs=0.5)
    assert crack.p95_width_px == approx(15, abs=0.5)
    assert start_x <= crack.widest_xy_px[0] <= stop_x
    assert crack.widest_xy_px[1] == approx(190.3, abs=0.3)


def test_a_widening_that_leaves_the_photo_is_not_taken_for_a_pore():
    (crack,) = measure_strokes(stroke(5, *LEVEL), stroke(20, (355, 190.3), (400, 190.3)))
    assert crack.max_width_px == approx(20, rel=0.1)


def test_a_wedge_is_widest_near_its_wide_end():
    y, x = np.mgrid[: SHAPE[0], : SHAPE[1]]
    outside_px = np.maximum(np.abs(y - 190.3) - np.interp(x, [20, 360], [2, 10]), np.abs(x - 190) - 170)
    crack = only_crack(SURFACE_GREY - 120 * np.clip(0.5 - outside_px, 0, 1), outside_px < 2)
    assert crack.mean_width_px == approx(12, abs=0.3)
    assert crack.max_width_px == approx(20, rel=0.07)


@pytest.mark.parametrize("angle_deg", [0, 30, 135, 250])
@pytest.mark.parametrize("pore_px", [0, 24], ids=["plain", "with a pore at its thin end"])
def test_a_steep_taper_is_followed_to_its_wide_end(angle_deg, pore_px):
    path = crack_path("straight", 300, angle_deg, (190, 190.3))
    steps = np.linspace(*path, 101)
    strokes = [Stroke(steps[i : i + 2], width_px) for i, width_px in enumerate(np.linspace(3, 30, 100))]
    (crack,) = measure_strokes(*strokes, stroke(pore_px, steps[0], steps[0] + 0.1))
    assert 27.3 < crack.max_width_px < 30
    assert np.hypot(*(crack.widest_xy_px - path[-1])) < 35


@pytest.mark.parametrize("edge", ["across", "slanting", "on the crack", "beside"])
def test_a_shadow_edge_does_not_change_the_width(edge):
    grey, mask = draw([stroke(6, *LEVEL)], SHAPE)
    y, x = np.mgrid[: SHAPE[0], : SHAPE[1]]
    shaded = {
        "across": x > 190,
        "slanting": y - 190 > (x - 190) / 5,
        "on the crack": y > 190,
        "beside": y > 203,
    }
    crack = only_crack(grey * np.where(shaded[edge], 0.55, 1), mask)
    assert crack.mean_width_px == approx(6, abs=0.5)
    assert crack.max_width_px == approx(6, abs=1)


def test_a_faint_stain_along_a_crack_is_not_its_widest_point():
    grey, mask = draw([stroke(4, (40, 190), (240, 190))], SHAPE)
    stain, stain_mask = draw([stroke(12, (240, 190), (340, 190))], SHAPE)
    crack = only_crack(np.minimum(grey, SURFACE_GREY - (SURFACE_GREY - stain) / 5), mask | stain_mask)
    assert crack.max_width_px == approx(4, abs=1)


@pytest.mark.parametrize(
    ("width_px", "mask_px", "off_centre_px"),
    [(3, 19, 0), (3, 19, 6), (8, 8, 3), (8, 5, 0), (30, 22, 0), (30, 15, 0), (6, 1.2, 0), (20, 1.2, 2)],
)
def test_the_mask_only_says_where_to_look(width_px, mask_px, off_centre_px):
    path = crack_path("arc", 300, 0, (190, 190))
    mask = draw([Stroke(path + np.array([0, off_centre_px]), mask_px)], SHAPE, 0)[1]
    crack = only_crack(draw([Stroke(path, width_px)], SHAPE)[0], mask)
    assert_width(crack, width_px)
    (branch,) = crack.branches
    assert np.median(np.abs(branch.y_px - np.interp(branch.x_px, *path.T))) < 0.4


def test_a_close_neighbour_is_not_taken_in():
    cracks = measure_strokes(stroke(4, *LEVEL), stroke(10, (40, 207), (340, 207)))
    assert [crack.mean_width_px for crack in cracks] == approx([4, 10], abs=0.3)


@pytest.mark.parametrize("width_px", [6, 12, 24])
def test_two_cracks_side_by_side_keep_their_own_widths(width_px):
    beside = [(x, y + width_px + 6) for x, y in LEVEL]
    one, other = measure_strokes(stroke(width_px, *LEVEL), stroke(width_px, *beside))
    assert_width(one, width_px)
    assert_width(other, width_px)


def test_a_crack_between_two_others_does_not_take_them_in():
    rows = [190.3 + side * 17.5 for side in (-1, 0, 1)]
    cracks = measure_strokes(*(stroke(12, (40, y), (340, y)) for y in rows))
    assert [crack.max_width_px < 17 for crack in cracks] == [True] * 3


@pytest.mark.parametrize("crack_grey", [SURFACE_GREY, 240], ids=["invisible", "sealed in white"])
@pytest.mark.parametrize("angle_deg", [0, 30])
def test_the_mask_stands_in_where_the_photo_shows_no_dark_crack(crack_grey, angle_deg):
    grey, mask = draw([Stroke(crack_path("straight", 300, angle_deg, (190, 190.3)), 8)], SHAPE)
    crack = only_crack(np.interp(grey, [CRACK_GREY, SURFACE_GREY], [crack_grey, SURFACE_GREY]), mask)
    assert (crack.width_source, crack.measured_share) == ("mask", 0)
    assert not crack.branches[0].width_measured.any()
    assert_width(crack, 12)


@pytest.mark.parametrize("seed", range(6))
def test_grain_does_not_bend_a_crack_that_only_the_mask_shows(seed):
    grey, mask = draw([stroke(20, *LEVEL)], SHAPE)
    blank = photograph(np.full_like(grey, SURFACE_GREY), seed, grain=8)
    (crack,) = measure_cracks(blank, mask, MeasureSettings()).cracks
    assert crack.width_source == "mask"
    assert crack.length_px == approx(300, rel=0.02)
    assert np.ptp(crack.branches[0].y_px) < 1


def test_mask_widths_do_not_set_the_figures_of_a_measured_crack():
    grey, mask = draw([stroke(4, *LEVEL)], SHAPE, mask_excess_px=10)
    grey[:, 190:] = SURFACE_GREY
    crack = only_crack(grey, mask)
    assert_width(crack, 4)
    assert (crack.width_source, crack.measured_share) == ("mixed", approx(0.5, abs=0.05))
    (branch,) = crack.branches
    assert branch.width_measured[branch.x_px < 185].all()
    assert not branch.width_measured[branch.x_px > 205].any()
    assert branch.width_px[~branch.width_measured] == approx(14, abs=1)


@pytest.mark.parametrize(("width_px", "blur_px"), [(0.5, 0.8), (1, 0.8), (2, 0.7), (0.5, 1.6)])
def test_a_hairline_is_flagged_and_its_width_is_an_upper_bound(width_px, blur_px):
    grey, mask = draw([Stroke(crack_path("arc", 300, 20, (190, 190)), width_px)], SHAPE)
    (crack,) = measure_cracks(photograph(grey, blur_px=blur_px, grain=3), mask, MeasureSettings()).cracks
    assert crack.below_resolution
    assert width_px <= crack.mean_width_px < 4.5


@pytest.mark.parametrize("blur_px", [1, 1.2, 1.5, 2])
@pytest.mark.parametrize("width_px", [3, 4, 5, 8])
def test_a_soft_photo_gives_the_right_width_or_a_flagged_upper_bound(width_px, blur_px):
    grey, mask = draw([Stroke(crack_path("arc", 300, 20, (190, 190)), width_px)], SHAPE)
    (crack,) = measure_cracks(photograph(grey, blur_px=blur_px), mask, MeasureSettings()).cracks
    if crack.below_resolution:
        assert width_px < crack.mean_width_px and width_px < 3.5 * blur_px
    else:
        assert crack.mean_width_px == approx(width_px, abs=0.3)


def test_a_faint_crack_with_sharp_edges_is_resolved():
    grey, mask = draw([Stroke(crack_path("arc", 300, 20, (190, 190)), 7)], SHAPE)
    faint = SURFACE_GREY - (SURFACE_GREY - grey) / 6
    (crack,) = measure_cracks(photograph(faint, grain=2), mask, MeasureSettings()).cracks
    assert_width(crack, 7)
    assert not crack.below_resolution


def test_pixels_without_data_are_neither_crack_nor_surface():
    grey, mask = draw([stroke(6, *LEVEL)], SHAPE)
    valid = np.ones(SHAPE, bool)
    valid[:, 300:] = valid[192:, 200:] = False
    (crack,) = measure_cracks(
        photograph(np.where(valid, grey, 255)), mask, MeasureSettings(), valid=valid
    ).cracks
    assert crack.length_px == approx(260, abs=5)
    assert_width(crack, 6)
    (branch,) = crack.branches
    assert not branch.width_measured[branch.x_px > 220].any()


def test_a_crack_with_one_edge_outside_the_photo_is_not_measured():
    (crack,) = measure_strokes(stroke(12, (40, 2), (340, 2)))
    assert crack.width_source == "mask"
