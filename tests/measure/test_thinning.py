import cv2
import numpy as np
import pytest
from skimage.morphology import skeletonize

from crackdist.measure.thinning import thin


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5, 0.7, 0.9])
@pytest.mark.parametrize("grain_px", [0.1, 1, 4])
def test_equals_scikit_image(share, grain_px):
    noise = cv2.GaussianBlur(np.random.default_rng(0).random((150, 211)), (0, 0), grain_px)
    mask = noise < np.quantile(noise, share)
    assert np.array_equal(thin(mask), skeletonize(mask))


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (2, 2), (37, 500)])
@pytest.mark.parametrize("value", [False, True])
def test_full_and_empty_masks_equal_scikit_image(shape, value):
    mask = np.full(shape, value)
    assert np.array_equal(thin(mask), skeletonize(mask))


def test_a_large_mask_is_thinned_everywhere_and_left_unchanged():
    drawn = cv2.line(np.zeros((1500, 1500), np.uint8), (0, 0), (1100, 1499), 1, 9)
    mask = drawn > 0
    assert np.array_equal(thin(mask), skeletonize(mask))
    assert np.array_equal(mask, drawn)
