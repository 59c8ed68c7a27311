"""A prediction's errors, drawn over its photo."""

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.masks.labels import Ignored

# Blue, orange and magenta stay apart for colour-blind readers, and from grey concrete.
FOUND_RGB = (0, 150, 255)
MISSED_RGB = (255, 170, 0)
FALSE_RGB = (255, 0, 170)


def draw_errors(
    rgb: NDArray[np.uint8],
    mask: NDArray[np.bool_],
    truth: NDArray[np.bool_],
    ignored: Ignored = None,
    long_side_px: int = 1600,
) -> NDArray[np.uint8]:
    """Found pixels in blue, missed ones in orange and false ones in magenta; large photos are shrunk."""
    mask = mask if ignored is None else mask & ~ignored
    height, width = truth.shape
    scale = min(1.0, long_side_px / max(height, width))
    size_wh = max(1, round(width * scale)), max(1, round(height * scale))
    picture = np.asarray(cv2.resize(rgb, size_wh, interpolation=cv2.INTER_AREA), np.uint8)
    for pixels, colour in ((mask > truth, FALSE_RGB), (truth > mask, MISSED_RGB), (mask & truth, FOUND_RGB)):
        rows, columns = np.divmod(np.flatnonzero(pixels), width)  # each one shows, however thin its crack
        picture[rows * size_wh[1] // height, columns * size_wh[0] // width] = colour
    return picture
