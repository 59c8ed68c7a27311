"""What a model file adds to measuring: links along faint lines, and the judge."""

import numpy as np
import pytest

from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.measure.cracks import MeasureSettings, measure_cracks
from crackdist.models.files import ModelInfo
from crackdist.models.judge import TRAITS, Judge

PLAIN = ModelInfo(architecture="pointrend", preset="steady", network={}, tile_px=256, halo_px=32)
LINKING = PLAIN.model_copy(update={"link_threshold": 0.15})
# It believes in cracks over 150 px long.
BY_LENGTH = Judge(hidden=[[float(name == "length") for name in (*TRAITS, "bias")]], output=(9, 0))


def measure(stretches, model, valid=None, **settings):
    """`stretches` are (row, first column, last column, probability level)."""
    probability = np.zeros((120, 700), np.uint8)
    for row, first, last, level in stretches:
        probability[row : row + 5, first:last] = level
    rgb = np.where(probability, 60, 170).astype(np.uint8)[..., None].repeat(3, axis=2)
    return measure_cracks(rgb, probability > 127, MeasureSettings(**settings), probability, valid, model)


def lengths(measurement):
    return [round(crack.length_px, -1) for crack in measurement.cracks]


BROKEN = [(50, 20, 420, 60), (50, 20, 120, 250), (50, 200, 300, 250)]


def test_a_faint_line_joins_two_pieces_but_does_not_lengthen_an_end():
    assert lengths(measure(BROKEN, LINKING)) == [280]


def test_pieces_stay_apart_without_a_line_between_them_or_leave_to_join():
    no_data = np.ones((120, 700), bool)
    no_data[:, 150:160] = False
    assert lengths(measure(BROKEN[1:], LINKING)) == [100, 100]
    assert lengths(measure(BROKEN, PLAIN)) == [100, 100]
    assert lengths(measure(BROKEN, LINKING, max_gap_px=0)) == [100, 100]
    assert lengths(measure(BROKEN, LINKING, no_data)) == [100, 100]
    assert lengths(measure([(50, 20, 620, 60), BROKEN[1], (50, 520, 620, 250)], LINKING)) == [100, 100]


def test_doubted_pieces_stay_in_the_list_and_out_of_the_mask():
    stretches = [(20, 20, 420, 150), (60, 20, 120, 250), (100, 20, 60, 250)]
    judged = measure(stretches, PLAIN.model_copy(update={"judge": BY_LENGTH}), min_doubtful_length_px=60)
    assert lengths(judged) == [400, 100]
    assert [crack.doubtful for crack in judged.cracks] == [False, True]
    assert judged.mask[:40].any() and not judged.mask[40:].any()


@pytest.mark.parametrize("seed", range(3))
def test_traits_hardly_change_when_a_photo_is_turned_and_dimmed(seed):
    rgb, mask = draw_photo((400, 300), seed, crack_count=1)

    def traits(rgb, mask):
        cracks = measure_cracks(rgb, mask, MeasureSettings(), mask * np.uint8(200), model=PLAIN).cracks
        return np.array(max(cracks, key=lambda crack: crack.length_px).traits)

    changed = traits(np.uint8(np.rot90(rgb) * 0.7).copy(), np.rot90(mask).copy())
    assert np.abs(changed - traits(rgb, mask)).max() < 0.35
