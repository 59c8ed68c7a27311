"""Where markers and their sheets cover the surface. Their lines and edges look like cracks."""

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.scale.marker_search import (
    MIN_LEGIBLE_PX,
    UNIT_SQUARE,
    coarse_factor,
    find_markers,
    fit_corners,
    sample_grey,
    sides_px,
)

_WIDEST_MARGIN = 3  # in sides of the marker: one of 50 mm on A4 has 2.5
_LEAST_STEP = 0.08  # of the paper's brightness
_RIM_PX = 12  # for the sheet's shadow
_OUTWARDS = np.array([[0, -1], [1, 0], [0, 1], [-1, 0]])


def find_sheets(rgb: np.ndarray, lines: NDArray[np.bool_], dictionary: str) -> NDArray[np.bool_] | None:
    """True on each sheet that could have drawn one of the `lines`; None if there is none."""
    if not lines.any():
        return None
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    factor = coarse_factor(grey)
    markers = find_markers(grey, factor, dictionary)
    if factor > 2:
        markers += _small_markers(grey, lines, 2 * MIN_LEGIBLE_PX * factor, dictionary)
    if not markers:
        return None
    covered = np.zeros(grey.shape, np.uint8)
    for corners in markers:
        cv2.fillConvexPoly(covered, _sheet(grey, fit_corners(grey, corners)).round().astype(np.int32), (1,))
    return covered.view(bool)


def _small_markers(
    grey: np.ndarray, lines: NDArray[np.bool_], reach_px: int, dictionary: str
) -> list[np.ndarray]:
    """A closer look, which is slow, and so taken only around lines that are small enough to be one."""
    markers = []
    for outline in cv2.findContours(lines.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(outline)
        if MIN_LEGIBLE_PX / 2 <= max(width, height) <= 2 * reach_px:
            x, y = max(left - reach_px, 0), max(top - reach_px, 0)
            window = grey[y : top + height + reach_px, x : left + width + reach_px]
            markers += [corners + np.array([x, y]) for corners in find_markers(window, 2, dictionary)]
    return markers


def _sheet(grey: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The corners of the paper. On a wall as white, a line beside the marker is a crack, and not its edge.

    They are sought in the marker's own frame, where the paper's edges are parallel to it at any slant.
    """
    side_px = sides_px(corners).mean()
    to_photo = cv2.getPerspectiveTransform(UNIT_SQUARE.astype(np.float32), corners.astype(np.float32))
    offsets = np.arange(max(1 / 20, 3 / side_px), _WIDEST_MARGIN, max(1 / 200, 1 / side_px))
    outward, along = _OUTWARDS[:, None, None], _OUTWARDS[:, None, None, ::-1]
    places = outward * (0.5 + offsets[:, None]) + along * np.linspace(-0.4, 0.4, 33)[:, None, None]
    margins = np.zeros(4)
    for at, side in enumerate(places):
        points = np.clip(cv2.perspectiveTransform(side, to_photo), 0, np.array(grey.shape[::-1]) - 1)
        profile = np.median(sample_grey(grey, points), axis=0)
        steps = np.flatnonzero(abs(profile[4:] - profile[:-4]) > _LEAST_STEP * profile[0])
        margins[at] = offsets[steps[0] + 4] if len(steps) else 0
    top, right, bottom, left = 0.5 + margins * (np.count_nonzero(margins) >= 3) + _RIM_PX / side_px
    sheet = np.array([[[-left, -top], [right, -top], [right, bottom], [-left, bottom]]])
    return np.asarray(cv2.perspectiveTransform(sheet, to_photo)[0])
