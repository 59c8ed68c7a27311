"""Coarse-mask guidance: the older way to choose points, which the probability map is compared against."""

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.models.files import PROBABILITY_MAP, threshold_level
from crackdist.segment.segmenter import FINAL, Levels, Segmenter

COARSE_LONG_SIDE_PX = 900
BOUNDARY_INTERVAL = (0.4, 0.6)  # any would do that leaves out the mask's own 0 and 255


def coarse_guided_outputs(segmenter: Segmenter, rgb: NDArray[np.uint8]) -> dict[str, Levels]:
    """The mask of the shrunk photo, enlarged, and that mask with its boundary re-decided by the point head.

    `segmenter` is a point-rendering one, prepared with its side output and `BOUNDARY_INTERVAL`.
    """
    size_wh = rgb.shape[1], rgb.shape[0]
    scale = min(1.0, COARSE_LONG_SIDE_PX / max(size_wh))
    small = cv2.resize(rgb, [max(1, round(side * scale)) for side in size_wh], interpolation=cv2.INTER_AREA)
    mask = segmenter.to_mask(segmenter.outputs(np.asarray(small))[PROBABILITY_MAP]) * np.uint8(255)
    boundary = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    coarse = (cv2.resize(mask, size_wh, interpolation=cv2.INTER_LINEAR) > 127) * np.uint8(255)
    guidance = coarse.copy()
    on_boundary = cv2.resize(boundary, size_wh, interpolation=cv2.INTER_NEAREST_EXACT) > 0
    guidance[on_boundary] = threshold_level(BOUNDARY_INTERVAL[0])
    return {"coarse_mask": coarse, FINAL: segmenter.probability(rgb, guidance)}
