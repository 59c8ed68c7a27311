"""One crack is one row, with the branches that a person would count."""

import numpy as np
import pytest
from pytest import approx

from benchmarks.drawn_cracks import Stroke, crack_path, draw
from crackdist.measure.cracks import MeasureSettings, measure_cracks
from tests.support.measuring import SHAPE, measure_scene, measure_strokes, only_crack, stroke

TRUNK = stroke(6, (40, 190), (340, 190))


def test_spurs_and_pinholes_leave_one_plain_branch():
    bumps = [
        stroke(2, (x, 190), (x + 2, 190 + 8 * side)) for x, side in [(80, 1), (150, -1), (152, 1), (330, 1)]
    ]
    mask = draw([TRUNK, *bumps], SHAPE)[1]
    mask[190, 100] = mask[188:192, 200:206] = False
    crack = only_crack(draw([TRUNK], SHAPE)[0], mask)
    assert (crack.pattern, len(crack.branches)) == ("single", 1)
    assert crack.length_px == approx(300, rel=0.02)


@pytest.mark.parametrize(
    ("others", "pattern", "branch_count"),
    [
        ([[(190, 190), (190, 230)]], "branched", 3),
        ([[(190, 60), (190, 320)]], "branched", 4),
        ([[(130, 70), (250, 310)]], "branched", 4),
        ([[(120, 190), (140, 260), (240, 260), (260, 190)]], "branched", 4),
        ([[(40, 100), (340, 100)], [(120, 40), (120, 340)], [(260, 40), (260, 340)]], "network", 12),
    ],
    ids=["twig", "cross", "slanting cross", "island", "grid"],
)
def test_patterns_and_their_lengths(others, pattern, branch_count):
    strokes = [TRUNK, *(stroke(6, *points) for points in others)]
    (crack,) = measure_strokes(*strokes)
    assert (crack.pattern, len(crack.branches)) == (pattern, branch_count)
    assert crack.length_px == approx(sum(each.length_px for each in strokes), rel=0.02)


def test_branches_meet_at_their_junction():
    (crack,) = measure_strokes(TRUNK, stroke(6, (130, 70), (250, 310)))
    ends = [(branch.x_px[end], branch.y_px[end]) for branch in crack.branches for end in (0, -1)]
    meeting = max(ends, key=ends.count)
    assert ends.count(meeting) == 4
    assert meeting == approx((190, 190), abs=2)


def test_a_ring_is_one_closed_branch():
    turn = np.linspace(0, 2 * np.pi, 90)
    (crack,) = measure_strokes(Stroke(190 + 100 * np.stack([np.cos(turn), np.sin(turn)], axis=1), 6))
    (branch,) = crack.branches
    assert (branch.x_px[0], branch.y_px[0]) == (branch.x_px[-1], branch.y_px[-1])
    assert crack.length_px == approx(200 * np.pi, rel=0.01)
    assert crack.mean_width_px == approx(6, abs=0.3)


@pytest.mark.parametrize("width_px", [3, 10, 30])
@pytest.mark.parametrize("angle_deg", [0, 20, 40, 60])
def test_a_crack_across_the_photo_ends_at_its_borders(width_px, angle_deg):
    grey, mask = draw([Stroke(crack_path("straight", 2000, angle_deg, (400, 100)), width_px)], (200, 800))
    crack, angle = only_crack(grey, mask), np.radians(angle_deg)
    assert crack.length_px == approx(min(800 / np.cos(angle), 200 / max(np.sin(angle), 0.1)), rel=0.02)
    assert crack.max_width_px == approx(width_px, abs=1)


def broken(gap_px):
    grey, mask = draw([Stroke(crack_path("arc", 300, 10, (190, 190)), 4)], SHAPE)
    for x in (110, 190, 260):
        mask[:, x : x + gap_px] = False
    return grey, mask


@pytest.mark.parametrize("gap_px", [1, 6, 15])
def test_small_gaps_are_bridged_in_the_mask_too(gap_px):
    measurement = measure_scene(*broken(gap_px))
    (crack,) = measurement.cracks
    assert (crack.pattern, crack.length_px) == ("single", approx(300, rel=0.02))
    assert measurement.mask[:, 60:320].any(axis=0).all()


def test_gaps_over_the_setting_are_not_bridged():
    assert len(measure_scene(*broken(25)).cracks) == 4
    assert len(measure_scene(*broken(25), max_gap_px=35).cracks) == 1
    assert len(measure_scene(*broken(6), max_gap_px=0).cracks) == 4


def test_a_gap_without_data_is_not_bridged():
    mask = broken(10)[1]
    valid = np.ones(SHAPE, bool)
    valid[:, 193:196] = False
    assert (
        len(measure_cracks(np.zeros((*SHAPE, 3), np.uint8), mask, MeasureSettings(), valid=valid).cracks) == 2
    )


@pytest.mark.parametrize(
    "other", [[(40, 205), (340, 205)], [(355, 205), (355, 350)]], ids=["beside", "square"]
)
def test_ends_that_do_not_face_each_other_stay_apart(other):
    assert len(measure_strokes(stroke(6, (40, 190), (352, 190)), stroke(6, *other))) == 2


def test_specks_in_a_row_do_not_become_a_crack():
    assert measure_strokes(*(stroke(3, (x, 190), (x + 2, 190)) for x in range(40, 340, 22))) == []
