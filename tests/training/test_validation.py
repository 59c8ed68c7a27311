from types import SimpleNamespace

import numpy as np
import pytest

from crackdist.metrics.counts import count_photo
from crackdist.training.recipes import resolve_settings
from crackdist.training.validation import choose_threshold, scored_sets


def counts_of(crack_level, background_level, side_px=20):
    truth = np.zeros((side_px, side_px), bool)
    truth[5:8] = True
    return count_photo(np.where(truth, crack_level, background_level).astype(np.uint8), truth, (0.5, 0.6))


@pytest.mark.parametrize("objective", ["iou", "dice", "mba", "ods", "ap_2px"])
def test_one_threshold_suits_all_sets_whatever_their_size(objective):
    counts = [counts_of(250, 150, side_px=200), counts_of(160, 30)]
    assert choose_threshold(counts, objective) * 255 == pytest.approx(156)


def test_cliou_takes_a_threshold_that_was_counted():
    assert choose_threshold([counts_of(200, 140)], "cliou") == 0.6


def test_a_network_that_knows_nothing_does_not_call_everything_a_crack():
    assert choose_threshold([counts_of(8, 8)], "iou") > 0.3


def test_sets_that_cannot_show_the_objective_are_left_out():
    def labelled(crack_px, thin):
        return SimpleNamespace(photos=[SimpleNamespace(crack_px=crack_px)], has_centre_line_labels=thin)

    wide, thin, sound = labelled(9, False), labelled(9, True), labelled(0, False)
    tolerant = resolve_settings({"crops": {"centre_line_tolerance_px": 4}})
    assert scored_sets([wide, thin, sound], resolve_settings({})) == [wide, thin]
    assert scored_sets([wide, thin, sound], tolerant) == [wide]
    assert scored_sets([thin, sound], tolerant) == [thin]
