"""Pixel matches at every threshold, from histograms. A pixel is crack at a level if it is at or above it."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.masks.labels import Ignored

LEVELS = 256
TOLERANCES_PX = (0, 2)
_EXACT_IN_FLOAT32 = 2**24


def count_at_or_above(levels: NDArray[np.uint8]) -> NDArray[np.int64]:
    """For each level, how many of the values reach it."""
    flat = levels.ravel()
    histogram = np.zeros(LEVELS, np.int64)
    # OpenCV counts without widening the image, but answers in float32, which a 24 MP photo would outgrow.
    for start in range(0, flat.size, _EXACT_IN_FLOAT32):
        part = flat[start : start + _EXACT_IN_FLOAT32].reshape(1, -1)
        histogram += cv2.calcHist([part], [0], None, [LEVELS], [0, LEVELS]).ravel().astype(np.int64)
    return histogram[::-1].cumsum()[::-1]


def max_within(image: NDArray[Any], radius_px: int) -> NDArray[Any]:
    """The largest value within a Euclidean distance of each pixel of a bool or uint8 image."""
    if radius_px == 0:
        return image
    y, x = np.ogrid[-radius_px : radius_px + 1, -radius_px : radius_px + 1]
    disc = (x * x + y * y <= radius_px**2).astype(np.uint8)  # OpenCV's own ellipse is fatter than this
    return cv2.dilate(image.view(np.uint8), disc).view(image.dtype)


def count_matches(
    probability: NDArray[np.uint8], truth: NDArray[np.bool_], ignored: Ignored
) -> NDArray[np.int64]:
    """[tolerance, level] -> right, predicted, found and true pixels.

    An ignored pixel is neither right nor predicted, but it can find a true one within the tolerance.
    """
    predicted = count_at_or_above(probability if ignored is None else probability[~ignored])
    matches = []
    for tolerance_px in TOLERANCES_PX:
        is_right = max_within(truth, tolerance_px)
        right = count_at_or_above(probability[is_right if ignored is None else is_right & ~ignored])
        found = count_at_or_above(max_within(probability, tolerance_px)[truth])
        matches.append(np.stack([right, predicted, found, np.full(LEVELS, found[0])], axis=1))
    return np.stack(matches)


def ratio(part: Any, whole: Any, if_empty: float = np.nan) -> NDArray[np.float64]:
    return np.divide(part, whole, out=np.full(np.shape(part), if_empty), where=np.asarray(whole) > 0)


def precision_and_recall(matches: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """NaN where nothing was predicted, and where nothing is true."""
    right, predicted, found, true = np.moveaxis(matches, -1, 0)
    return ratio(right, predicted), ratio(found, true)


def f1(matches: NDArray[Any]) -> NDArray[np.float64]:
    """NaN only where there is neither a true nor a predicted pixel."""
    precision, recall = precision_and_recall(matches)
    harmonic_mean = ratio(2 * precision * recall, precision + recall, if_empty=0.0)
    return np.where(np.isnan(precision) & np.isnan(recall), np.nan, harmonic_mean)


def at_best_level(matches: NDArray[Any]) -> NDArray[Any]:
    """The row from level 1 up with the best F1. Ties go to the highest, which has the fewest false pixels."""
    highest_first = matches[:0:-1]
    return highest_first[np.argmax(np.nan_to_num(f1(highest_first)))]
