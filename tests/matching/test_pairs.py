import cv2
import numpy as np
import pytest

from benchmarks.overlapping import relit
from crackdist.imaging.photo import Photo
from crackdist.matching.features import take_features
from crackdist.matching.links import grid_over, is_inside, mapped
from crackdist.matching.overlaps import Overlaps
from crackdist.matching.pairs import link_pair
from crackdist.storage import Location
from crackdist.store.features import FeatureFiles, read_features
from tests.support.walls import bare_wall

SIZE_WH = (400, 300)


def links_of(one, other):
    return link_pair(("a", "b"), take_features(Photo(one)), take_features(Photo(other)))


@pytest.mark.parametrize("seed", range(4))
def test_points_are_carried_to_within_a_pixel_whatever_the_pose_and_light(seed):
    rng, wall = np.random.default_rng(seed), bare_wall(0, (800, 600))
    pose = np.vstack(
        [cv2.getRotationMatrix2D((300, 220), rng.uniform(0, 360), rng.uniform(0.8, 1.6)), [0, 0, 1]]
    )
    pose[:2, 2] -= (100, 70)
    pose[2, :2] = rng.uniform(-2e-4, 2e-4, 2)
    other = relit(cv2.warpPerspective(wall, pose, SIZE_WH, borderMode=cv2.BORDER_CONSTANT), rng)
    overlaps, xy = Overlaps(links_of(wall[:300, :400].copy(), other)), grid_over(SIZE_WH, 20)
    placed, truth = overlaps.place("a", xy)["b"], mapped(pose, xy)
    assert placed.is_shown.sum() > 0.9 * is_inside(truth, SIZE_WH, 2).sum() > 30
    assert np.median(np.hypot(*(placed.xy - truth)[placed.is_shown].T)) < 0.5
    back = overlaps.place("b", truth[placed.is_shown])["a"]
    assert np.nanmedian(np.hypot(*(back.xy - xy[placed.is_shown]).T)) < 0.5


def formwork(wall):
    for x in range(30, 400, 130):
        cv2.line(wall, (x, 0), (x, 300), (70, 70, 70), 2)
    for x, y in np.random.default_rng(0).uniform(10, (390, 290), (25, 2)).astype(int):
        cv2.ellipse(wall, (x, y), (4 + x % 5, 3 + y % 4), x, 0, 360, (40, 40, 40), -1, cv2.LINE_AA)


def brickwork(wall):
    for row in range(12):
        for column in range(-1, 8):
            left = 60 * column + 23 * (row % 3)
            cv2.rectangle(wall, (left, 26 * row), (left + 60, 26 * row + 26), (235, 235, 235), 3)


def gauge(wall):
    wall[100:200, 130:270] = bare_wall(9, (140, 100))
    cv2.putText(wall, "No 47", (135, 160), cv2.FONT_HERSHEY_SIMPLEX, 1.3, (20, 20, 20), 3)


@pytest.mark.parametrize("repeat", [formwork, brickwork, gauge])
def test_what_two_walls_have_in_common_does_not_link_them(repeat):
    one, other = bare_wall(1, SIZE_WH).copy(), bare_wall(2, SIZE_WH).copy()
    repeat(one), repeat(other)
    assert links_of(one, other) == []
    assert links_of(one, relit(one[20:, 35:], np.random.default_rng(0)))


@pytest.mark.parametrize("size_hw", [(300, 400), (1, 1), (20, 3000)])
def test_featureless_walls_and_slivers_link_to_nothing(size_hw):
    rng, blank = np.random.default_rng(0), np.full((*size_hw, 3), 180, np.uint8)
    assert links_of(blank, blank) == links_of(relit(blank, rng), relit(blank, rng)) == []


def test_each_plane_moves_by_its_own_link_and_a_hidden_one_by_none():
    wall, pier = bare_wall(0, (800, 600)), bare_wall(3, (800, 600))
    one, other = wall[:400, :600].copy(), wall[10:410, 20:620].copy()
    one[:, 400:], other[:, 330:530] = pier[:400, :200], pier[:400, :200]
    one[:150, :200] = bare_wall(4, (200, 150))  # a sign that is gone from the other photo
    xy = np.array([[150.0, 300], [500, 200], [90, 60]])
    placed = Overlaps(links_of(one, other)).place("a", xy)["b"]
    assert placed.xy[:2] == pytest.approx(np.array([[130, 290], [430, 200]]), abs=1)
    assert not placed.is_shown[2]


def test_stored_features_keep_the_points_and_where_there_is_no_data(tmp_path):
    valid = np.ones(SIZE_WH[::-1], bool)
    valid[:, :100] = False
    features = take_features(Photo(bare_wall(1, SIZE_WH), valid))
    FeatureFiles.of(features).write(Location.parse(tmp_path), "content")
    stored = read_features(Location.parse(tmp_path), "content")
    assert np.array_equal(stored.thumbnail > 0, valid) and stored.points[:, 0].min() > 100
    assert np.array_equal(stored.descriptors, features.descriptors) and stored.size_wh == SIZE_WH
