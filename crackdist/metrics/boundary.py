"""Mean boundary accuracy (mBA), as defined in "CascadePSP" (Cheng et al., CVPR 2020)."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.masks.labels import Ignored
from crackdist.metrics.pixels import LEVELS, count_at_or_above

_BLOCK_PX = 192


def band_radii_px(shape_hw: tuple[int, ...]) -> list[int]:
    return [max(1, 1 + step * (sum(shape_hw) - 300) // 1500) for step in range(5)]


def boundary_bands(truth: NDArray[np.bool_], ignored: Ignored = None) -> list[NDArray[np.intp]]:
    """For each radius, the flat indices of the truth's morphological gradient under an elliptical kernel."""
    radii_px = band_radii_px(truth.shape)
    bands = {radius_px: [np.empty(0, np.intp)] for radius_px in radii_px}
    for top, left, window, block in _blocks_near_cracks(truth, reach_px=radii_px[-1]):
        inside = window  # a wider kernel never erodes less, so thin cracks need only the first erosions
        for radius_px, parts in bands.items():
            kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius_px + 1,) * 2)
            if inside[block].any():
                inside = np.asarray(cv2.erode(window, kernel))
            rows, columns = np.nonzero(cv2.dilate(window, kernel)[block] > inside[block])
            parts.append((rows + top) * truth.shape[1] + columns + left)
    whole = [np.concatenate(bands[radius_px]) for radius_px in radii_px]
    return whole if ignored is None else [band[~ignored.ravel()[band]] for band in whole]


def boundary_accuracy(
    probability: NDArray[np.uint8], truth: NDArray[np.bool_], ignored: Ignored
) -> NDArray[np.float64] | None:
    """One photo's mBA at every level; None if its truth has no boundary."""
    bands = boundary_bands(truth, ignored)
    if bands[0].size == 0:
        return None
    accuracy = np.zeros(LEVELS)
    for band in bands:
        levels, is_crack = probability.ravel()[band], truth.ravel()[band]
        background = count_at_or_above(levels[~is_crack])
        accuracy += (count_at_or_above(levels[is_crack]) + background[0] - background) / band.size
    return accuracy / len(bands)


def _blocks_near_cracks(
    truth: NDArray[np.bool_], reach_px: int
) -> Iterator[tuple[int, int, NDArray[np.uint8], tuple[slice, slice]]]:
    """Each block's corner, its surroundings and its place in them. A 24 MP photo's widest kernel is 51 px."""
    for top in range(0, truth.shape[0], _BLOCK_PX):
        for left in range(0, truth.shape[1], _BLOCK_PX):
            above, before = min(top, reach_px), min(left, reach_px)
            window = truth[
                top - above : top + _BLOCK_PX + reach_px, left - before : left + _BLOCK_PX + reach_px
            ]
            if window.any():
                block = (slice(above, above + _BLOCK_PX), slice(before, before + _BLOCK_PX))
                yield top, left, window.astype(np.uint8), block
