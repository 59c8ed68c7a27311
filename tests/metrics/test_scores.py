import math

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from skimage.morphology import skeletonize

from crackdist.metrics.boundary import band_radii_px
from crackdist.metrics.counts import Counts, count_photo
from crackdist.metrics.overlay import FALSE_RGB, FOUND_RGB, MISSED_RGB, draw_errors
from crackdist.metrics.scores import best_threshold, score


def rows(*levels_by_row, shape=(40, 10)):
    probability = np.zeros(shape, np.uint8)
    for row, level in levels_by_row:
        probability[row] = level
    return probability


def scores_of(probability, truth, threshold=0.5):
    return score(count_photo(probability, truth, threshold), threshold)


def test_scores_of_a_hand_worked_photo():
    truth = rows((10, 1), (20, 1)) > 0
    scores = scores_of(rows((10, 200), (22, 150), (30, 140), (20, 50)), truth)
    # Levels 200, 150, 140, 50 give (precision, recall) of (1, 1/2), (1/2, 1/2), (1/3, 1/2), (1/2, 1).
    expected = {"dice": 20 / 50, "iou": 10 / 40, "ods": 2 / 3, "ap": 1 / 2 + 1 / 4, "cliou": 20 / 30}
    expected |= {"precision_2px": 2 / 3, "recall_2px": 1, "f1_2px": 0.8, "ods_2px": 1, "ap_2px": 1}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    assert 140 < scores["ods_threshold_2px"] * 255 <= 150


def test_boundary_accuracy_of_a_hand_worked_photo():
    truth = rows((10, 1)) > 0  # so small a photo has only radius 1: the band is rows 9 to 11
    assert scores_of(rows((10, 255), (11, 255), (30, 255)), truth)["mba"] == pytest.approx(2 / 3)
    assert band_radii_px((4000, 6000)) == [1, 7, 13, 20, 26]


@pytest.mark.parametrize(
    ("step", "f1_2px", "cliou"), [((2, 0), 1, 1), ((2, 1), 0, 1), ((0, 4), 0, 1), ((3, 3), 0, 0)]
)
def test_tolerances_are_euclidean(step, f1_2px, cliou):
    truth = np.zeros((12, 12), bool)
    truth[4, 4] = True
    scores = scores_of(np.roll(truth, step, (0, 1)) * np.uint8(255), truth)
    assert (scores["f1_2px"], scores["cliou"]) == (f1_2px, cliou)


def test_ois_takes_each_photos_own_threshold():
    truth = rows((10, 1)) > 0
    counts = count_photo(rows((10, 60), (20, 40)), truth) + count_photo(rows((10, 200), (20, 100)), truth)
    counts += count_photo(rows((20, 30)), np.zeros_like(truth))
    scores = score(counts, 0.5)
    assert (scores["ods"], scores["ois"]) == pytest.approx((0.8, 1))


def test_undefined_scores_are_nan_and_an_empty_prediction_scores_zero():
    assert all(math.isnan(value) for value in scores_of(rows(), rows() > 0).values())
    scores = scores_of(rows(), rows((10, 1)) > 0)
    assert [scores[name] for name in ("dice", "iou", "cliou", "ods", "ois", "ap")] == [0] * 6
    uncounted = score(count_photo(rows((10, 255)), rows((10, 1)) > 0, with_mba=False), 0.5)
    assert math.isnan(uncounted["mba"]) and math.isnan(uncounted["cliou"])


def test_best_threshold_for_cliou_is_among_those_counted():
    counts = count_photo(rows((10, 150), (30, 100)), rows((10, 1)) > 0, (0.2, 0.4, 0.6))
    assert best_threshold(counts, "cliou") == pytest.approx(0.4)


def test_counts_stay_exact_past_the_range_of_float32():
    probability = np.full((4097, 4097), 7, np.uint8)
    counts = count_photo(probability, np.zeros(probability.shape, bool), with_mba=False)
    assert counts.matches[0, 7, 1] == 4097**2


def random_case(seed, shape):
    rng = np.random.default_rng(seed)
    truth, probability = np.zeros((2, *shape), np.uint8)
    for thickness in (1, 4, 11):
        ends = rng.integers(-5, np.add(shape[::-1], 5), (2, 2))
        cv2.line(truth, *ends.tolist(), 1, thickness)
        for level in rng.choice([40, 90, 128, 200, 255], 2):
            cv2.line(probability, *(ends + rng.integers(-7, 8, (2, 2))).tolist(), int(level), 3)
    return probability, truth > 0


def near(a, b, distance_px):
    return (cdist(np.argwhere(a), np.argwhere(b)) <= distance_px).any(axis=1)


def literal_precision_and_recall(cases, level, tolerance_px):
    right = np.concatenate([near(p >= level, t, tolerance_px) for p, t in cases])
    found = np.concatenate([near(t, p >= level, tolerance_px) for p, t in cases])
    return right.mean() if right.size else 0.0, found.mean()


def literal_mba(mask, truth):
    accuracies = []
    for step in range(5):
        radius = 1 + math.floor(step * (sum(truth.shape) / 300 - 1) / 5)
        kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
        band = cv2.morphologyEx(truth.astype(np.uint8), cv2.MORPH_GRADIENT, kernel) > 0
        accuracies.append((mask == truth)[band].mean())
    return np.mean(accuracies)


@pytest.mark.parametrize("seed", range(4))
def test_pooled_scores_equal_their_literal_definitions(seed):
    cases = [random_case([seed, index], shape) for index, shape in enumerate([(50, 70), (64, 33)])]
    counts = sum((count_photo(*case, 0.5) for case in cases), Counts.zero())
    scores = score(Counts.from_array(counts.to_array()), 0.5)
    for suffix, tolerance_px in (("", 0), ("_2px", 2)):
        curve = [
            literal_precision_and_recall(cases, level, tolerance_px) for level in (255, 200, 128, 90, 40)
        ]
        precision, recall = np.transpose(curve)
        f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
        assert scores[f"f1{suffix}"] == pytest.approx(f1[2])
        assert scores[f"ods{suffix}"] == pytest.approx(f1.max())
        assert scores[f"ap{suffix}"] == pytest.approx(np.sum(precision * np.diff(recall, prepend=0)))
    assert scores["iou"] == pytest.approx(scores["dice"] / (2 - scores["dice"]))
    lines = [(skeletonize(p >= 128), skeletonize(t)) for p, t in cases]
    hits = np.concatenate([near(true, line, 4) for line, true in lines])
    false = sum((~near(line, true, 4)).sum() for line, true in lines)
    assert scores["cliou"] == pytest.approx(hits.sum() / (hits.size + false))


@pytest.mark.parametrize("seed", range(3))
def test_mba_by_blocks_equals_the_literal_one_averaged_over_photos_with_cracks(seed):
    cases = [random_case(seed, (700, 1500)), random_case(seed, (193, 385))]
    counts = sum((count_photo(*case) for case in cases), count_photo(rows((3, 255)), rows() > 0))
    for level in (40, 200):
        expected = np.mean([literal_mba(probability >= level, truth) for probability, truth in cases])
        assert score(counts, level / 255)["mba"] == pytest.approx(expected)


def test_a_shrunk_overlay_keeps_hairlines_and_leaves_the_photo_alone():
    rgb = np.zeros((40, 10, 3), np.uint8)
    mask, truth = rows((5, 1), (17, 1)) > 0, rows((5, 1), (33, 1)) > 0
    picture = draw_errors(rgb, mask, truth, long_side_px=10)
    assert [tuple(picture[row, 0]) for row in (1, 4, 8, 9)] == [FOUND_RGB, FALSE_RGB, MISSED_RGB, (0, 0, 0)]
    assert draw_errors(rgb, mask, truth).shape == rgb.shape and not rgb.any()
