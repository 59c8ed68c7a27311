import math

import numpy as np
import pytest

from crackdist.evaluation.rows import count_rows, row_scores
from crackdist.measure.cracks import MeasureSettings, measure_cracks


def bars(*each):
    """Of (row, height, first column, last column)."""
    mask = np.zeros((400, 500), bool)
    for row, height, first, last in each:
        mask[row : row + height, first:last] = True
    return mask


def cracks_of(mask):
    rgb = np.where(mask, 40, 180).astype(np.uint8)[..., None].repeat(3, axis=2)
    return measure_cracks(rgb, mask, MeasureSettings()).cracks


def test_scores_worked_out_by_hand():
    truth = bars((50, 5, 50, 450), (150, 5, 50, 250), (250, 5, 50, 250), (380, 3, 10, 20))
    # The first label in two pieces; the second, doubted; and a wide row where there is no label.
    cracks = cracks_of(bars((50, 5, 50, 200), (50, 5, 300, 450), (150, 5, 50, 250), (320, 20, 100, 400)))
    cracks[2].doubtful = True
    clean = bars((50, 16, 50, 450))
    photos = [count_rows(cracks, truth), count_rows(cracks_of(clean), clean)]
    photos += [count_rows(cracks[:1], bars()), count_rows([], bars())]
    assert row_scores(photos) == {
        "rows": 5,
        "rows_real": 3 / 5,
        "widest_rows_real": 0,
        "severe_rows": 2,
        "severe_rows_real": 1 / 2,
        "worst_row_real": 1 / 3,
        "doubtful_rows": 1,
        "labelled_cracks": 4,
        "missed_cracks": 2,
        "rows_per_crack": 3 / 2,
        "length_found": pytest.approx((316 + 200 + 390) / 1200, abs=0.02),
        "false_rows_per_sound_photo": 1 / 2,
    }


@pytest.mark.parametrize(("labelled_px", "share"), [(220, 1), (160, 0)])
def test_a_row_is_real_from_half_its_length(labelled_px, share):
    rows = count_rows(cracks_of(bars((50, 5, 50, 450))), bars((56, 5, 50, 50 + labelled_px)))
    assert row_scores([rows])["rows_real"] == share


def test_a_share_of_nothing_is_undefined():
    assert math.isnan(row_scores([count_rows([], bars())])["rows_real"])


@pytest.mark.parametrize(
    ("labelled_px", "ignored_px", "real"), [(220, 180, [True]), (100, 150, []), (0, 150, [False])]
)
def test_a_row_counts_only_if_ignored_pixels_cannot_change_its_verdict(labelled_px, ignored_px, real):
    truth, ignored = bars((50, 5, 50, 50 + labelled_px)), bars((40, 25, 450 - ignored_px, 450))
    rows = count_rows(cracks_of(bars((50, 5, 50, 450))), truth, ignored).rows
    assert [row.is_real for row in rows] == real
