"""Drawn cracks of known size, with blur, grain and JPEG noise, and masks 4 px too wide."""

import numpy as np
import pytest
from pytest import approx

from benchmarks.drawn_cracks import FORMS, Stroke, crack_path, draw, photograph
from crackdist.measure.cracks import MeasureSettings, measure_cracks
from tests.support.measuring import SHAPE, measure_strokes, stroke


def degrees_apart(one, other):
    return abs((one - other + 90) % 180 - 90)


@pytest.mark.parametrize("square_ends", [False, True])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("width_px", [3, 4.5, 8, 15, 30])
def test_figures_hold_at_every_angle(width_px, form, square_ends):
    rng = np.random.default_rng([int(width_px), FORMS.index(form), square_ends])
    for angle_deg in (rng.choice([0, 90]), rng.choice([45, 135]), *rng.uniform(0, 180, 2)):
        drawn = Stroke(crack_path(form, 400, angle_deg, 225 + rng.random(2)), width_px, square_ends)
        grey, mask = draw([drawn], (450, 450))
        (crack,) = measure_cracks(photograph(grey, rng.integers(99)), mask, MeasureSettings()).cracks
        assert crack.mean_width_px == approx(width_px, abs=0.3, rel=0.03)
        assert crack.max_width_px == approx(width_px, abs=1, rel=0.1)
        assert crack.length_px == approx(400, rel=0.02)
        assert degrees_apart(crack.orientation_deg, drawn.orientation_deg) < 2
        assert crack.area_px == approx(400 * width_px, rel=0.08)
        assert (crack.pattern, crack.width_source, crack.below_resolution) == ("single", "profile", False)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("width_px", [3, 6, 12])
def test_a_jagged_crack_keeps_its_length(width_px, seed):
    rng = np.random.default_rng([width_px, seed])
    count = 90 // (width_px + 4)
    headings = rng.uniform(0.4, 1, count) * (-1) ** np.arange(count) + rng.uniform(0, np.pi)
    path = np.cumsum(rng.uniform(2, 4, count) * (width_px + 4) * np.exp(1j * headings))
    path += 190 + 190j - path.mean()
    drawn = stroke(width_px, *zip(path.real, path.imag, strict=True))
    (crack,) = measure_strokes(drawn)
    assert crack.length_px == approx(drawn.length_px, rel=0.015)


@pytest.mark.parametrize("width_px", [4, 12])
def test_a_round_bend_does_not_become_a_corner(width_px):
    turn, radius_px = np.linspace(0, np.pi / 2, 20), 2 * width_px + 8
    bend = 190 + radius_px * np.stack([np.cos(turn), np.sin(turn)], axis=1)
    (crack,) = measure_strokes(stroke(width_px, (190 + radius_px, 60), *bend, (60, 190 + radius_px)))
    (branch,) = crack.branches
    beyond_centre_px = np.hypot(*(np.maximum(each - 190, 0) for each in (branch.x_px, branch.y_px)))
    assert beyond_centre_px == approx(radius_px, abs=1)


def test_a_pore_beside_a_crack_is_no_corner():
    (crack,) = measure_strokes(stroke(12, (40, 190), (340, 190)), stroke(24, (190, 202), (190.1, 202)))
    assert crack.length_px == approx(300, rel=0.02)


def test_a_crack_rising_to_the_right_is_under_90_degrees():
    (crack,) = measure_strokes(stroke(6, (50, 250), (50 + 300 * 0.866, 100)))
    assert crack.orientation_deg == approx(30, abs=0.5)
    assert crack.widest_normal_deg == approx(120, abs=5)


@pytest.mark.parametrize("width_px", [2, 3, 4, 5, 6, 7])
@pytest.mark.parametrize("slope", [1, -1])
def test_exact_diagonals_keep_their_length_at_any_thickness(width_px, slope):
    y, x = np.mgrid[:200, :200]
    across = x - y if slope == 1 else x + y - 200
    mask = (across >= 0) & (across < width_px) & (y >= 30) & (y < 170)
    (crack,) = measure_cracks(np.zeros((200, 200, 3), np.uint8), mask, MeasureSettings()).cracks
    assert crack.length_px == approx(140 * 2**0.5, rel=0.02)


def test_a_crack_120_px_wide():
    grey, mask = draw([Stroke(crack_path("arc", 700, 20, (450, 300)), 120)], (600, 900))
    (crack,) = measure_cracks(photograph(grey), mask, MeasureSettings()).cracks
    assert (crack.mean_width_px, crack.max_width_px, crack.length_px) == approx((120, 120, 700), rel=0.02)


def random_fork(seed, scale=1):
    rng = np.random.default_rng(seed)
    trunk = crack_path("arc", 280, rng.uniform(0, 180), (190, 190))
    along = trunk[21] - trunk[19]
    side = np.array([-along[1], along[0]]) / np.hypot(*along) + rng.uniform(-0.4, 0.4, 2)
    twig = np.array([trunk[20], trunk[20] + 90 * side])
    strokes = [Stroke(trunk * scale, rng.uniform(6, 14) * scale), Stroke(twig * scale, 4 * scale)]
    grey, mask = draw(strokes, (round(SHAPE[0] * scale),) * 2)
    return photograph(grey, seed), mask


def sizes(crack):
    return np.array([crack.length_px, crack.mean_width_px, crack.p95_width_px, crack.max_width_px])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("move", "turn"),
    [(np.rot90, lambda deg: deg + 90), (np.fliplr, lambda deg: -deg), (np.flipud, lambda deg: -deg)],
    ids=["turned", "mirrored", "upside down"],
)
def test_turning_and_mirroring_change_only_the_orientation(seed, move, turn):
    rgb, mask = random_fork(seed)
    (crack,) = measure_cracks(rgb, mask, MeasureSettings()).cracks
    (moved,) = measure_cracks(move(rgb), move(mask), MeasureSettings()).cracks
    assert sizes(moved) == approx(sizes(crack), rel=0.02)
    assert degrees_apart(moved.orientation_deg, turn(crack.orientation_deg)) < 1
    assert len(moved.branches) == len(crack.branches) == 3


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("scale", [0.8, 2])
def test_scaling_scales_every_size(seed, scale):
    (crack,) = measure_cracks(*random_fork(seed), MeasureSettings()).cracks
    (scaled,) = measure_cracks(*random_fork(seed, scale), MeasureSettings()).cracks
    assert sizes(scaled) == approx(scale * sizes(crack), rel=0.03)
    assert degrees_apart(scaled.orientation_deg, crack.orientation_deg) < 1
