"""What holds for any mask."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from pytest import approx

from benchmarks.drawn_cracks import draw, photograph
from crackdist.errors import InputError
from crackdist.measure.cracks import MeasureSettings, measure_cracks
from tests.support.measuring import SHAPE, measure_scene, stroke


def random_scene(seed):
    """Blots, ridges or speckle of any coarseness, with a photo that shows some of them."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 140, 2)
    noise = cv2.GaussianBlur(rng.normal(size=shape), (0, 0), rng.choice([0.3, 1, 3, 8]))
    field = np.abs(noise) if seed % 2 else noise
    mask = field <= np.quantile(field, rng.uniform(0.03, 0.6))
    grey = 170.0 - 100 * (mask & (np.arange(shape[1]) < rng.integers(200)))
    settings = MeasureSettings(min_length_px=rng.choice([0, 10, 30]))
    return photograph(grey, seed, grain=rng.choice([0, 6, 40])), mask, settings


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(60))
def test_figures_agree_with_the_branches_and_the_mask(seed):
    rgb, mask, settings = random_scene(seed)
    measurement = measure_cracks(rgb, mask, settings)
    boxed = np.zeros_like(mask)
    for crack in measurement.cracks:
        x, y, width_px, measured = (
            np.concatenate(each) for each in zip(*(vars(b).values() for b in crack.branches), strict=True)
        )
        length_px = sum(np.hypot(np.diff(b.x_px), np.diff(b.y_px)).sum() for b in crack.branches)
        assert settings.min_length_px <= crack.length_px == approx(length_px, rel=1e-4, abs=1e-3)
        assert 0 < crack.mean_width_px <= crack.max_width_px >= crack.p95_width_px > 0
        assert crack.max_width_px == approx(width_px[measured | (crack.width_source == "mask")].max())
        assert 0 <= crack.orientation_deg < 180
        assert 0 <= x.min() <= x.max() < mask.shape[1] and 0 <= y.min() <= y.max() < mask.shape[0]
        left, top, right, bottom = crack.box_xyxy_px
        boxed[top:bottom, left:right] = True
    assert not (measurement.mask & ~boxed).any()


@pytest.mark.parametrize("seed", range(60))
def test_measuring_the_returned_mask_gives_the_same_cracks(seed):
    rgb, mask, settings = random_scene(seed)
    first = measure_cracks(rgb, mask, settings)
    again = measure_cracks(rgb, first.mask, settings)
    assert np.array_equal(again.mask, first.mask)
    assert [replace(crack, branches=[]) for crack in again.cracks] == [
        replace(crack, branches=[]) for crack in first.cracks
    ]


def test_short_cracks_leave_the_mask_and_the_rest_come_from_the_top_down():
    lower, upper = stroke(4, (20, 300), (300, 300)), stroke(4, (250, 50), (350, 90))
    grey, mask = draw([lower, stroke(4, (30, 30), (50, 30)), upper], SHAPE)
    given = mask.copy()
    measurement = measure_scene(grey, mask)
    assert [crack.box_xyxy_px for crack in measurement.cracks] == [(247, 47, 355, 95), (17, 297, 304, 304)]
    assert np.array_equal(measurement.mask, draw([lower, upper], SHAPE)[1])
    assert np.array_equal(mask, given)
    assert len(measure_scene(grey, mask, min_length_px=10).cracks) == 3


def test_confidence_is_the_mean_probability_along_the_crack():
    grey, mask = draw([stroke(4, (40, 190), (340, 190))], SHAPE)
    probability = np.where(np.arange(SHAPE[1]) < 190, 255, 153).astype(np.uint8) * mask
    (crack,) = measure_cracks(photograph(grey), mask, MeasureSettings(), probability).cracks
    assert crack.confidence == approx(0.8, abs=0.01)
    assert measure_scene(grey, mask).cracks[0].confidence is None


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (1, 20)])
@pytest.mark.parametrize("value", [False, True])
def test_tiny_photos_have_no_cracks(shape, value):
    measurement = measure_cracks(np.zeros((*shape, 3), np.uint8), np.full(shape, value), MeasureSettings())
    assert measurement.cracks == []
    assert measurement.mask.shape == shape and not measurement.mask.any()


@pytest.mark.parametrize("length_px", [5000, 40_000])
@pytest.mark.parametrize("upright", [False, True])
def test_a_strip_is_measured_along_its_whole_length(length_px, upright):
    rgb, mask = np.full((37, length_px, 3), 170, np.uint8), np.zeros((37, length_px), bool)
    rgb[15:21], mask[13:23] = 40, True
    if upright:
        rgb, mask = rgb.swapaxes(0, 1).copy(), mask.T
    (crack,) = measure_cracks(rgb, mask, MeasureSettings()).cracks
    assert (crack.length_px, crack.mean_width_px) == (approx(length_px, abs=2), approx(6, abs=0.1))
    assert (crack.orientation_deg, crack.width_source) == (approx(90 * upright), "profile")


@pytest.mark.parametrize(("share", "cause"), [(1, "100% of the photo"), (0.5, "speckle")])
def test_a_mask_that_cannot_be_cracks_is_refused(share, cause):
    mask = np.random.default_rng(0).random((600, 800)) < share
    with pytest.raises(InputError, match=cause):
        measure_cracks(np.zeros((600, 800, 3), np.uint8), mask, MeasureSettings())


@pytest.mark.parametrize("upright", [False, True])
def test_stripes_too_dense_to_be_cracks_are_refused(upright):
    mask = np.broadcast_to(np.arange(600) % 4 == 0, (600, 600))
    with pytest.raises(InputError, match="every 16 px"):
        measure_cracks(np.zeros((600, 600, 3), np.uint8), mask if upright else mask.T, MeasureSettings())


def test_a_dense_network_is_measured():
    y, x = np.mgrid[:600, :600] % 40
    mask = (np.abs(x - 20) < 4) | (np.abs(y - 20) < 4)
    (crack,) = measure_scene(np.where((np.abs(x - 20) < 2) | (np.abs(y - 20) < 2), 50.0, 170), mask).cracks
    assert (crack.pattern, len(crack.branches)) == ("network", 2 * 15 * 16)
    assert crack.length_px == approx(30 * 600, rel=0.01)
    assert (crack.mean_width_px, crack.max_width_px) == (approx(3, abs=0.3), approx(3, abs=1))


def test_a_mask_of_another_size_is_refused():
    with pytest.raises(InputError, match=r"\(4, 5\).*\(5, 4\)"):
        measure_cracks(np.zeros((5, 4, 3), np.uint8), np.ones((4, 5), bool), MeasureSettings())
