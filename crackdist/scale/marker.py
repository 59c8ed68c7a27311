"""Scale from ArUco markers of known size that lie flat on the surface."""

import cv2
import numpy as np

from crackdist.imaging.photo import NoScale
from crackdist.scale.marker_search import UNIT_SQUARE, coarse_factor, find_markers, fit_corners, sides_px
from crackdist.scale.plane import Plane
from crackdist.scale.plane_fit import fit_plane

_MIN_SIDE_PX = 40
_CORNER_NOISE_PX = 0.1
_UNEVENNESS = 0.001  # of the side: paper is never quite flat


def marker_plane(rgb: np.ndarray, dictionary: str) -> Plane | None:
    """For markers with a side of 1 mm. None where the photo shows no marker."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    factor = coarse_factor(grey)
    found = find_markers(grey, factor, dictionary)
    if not found and factor > 2:
        found = find_markers(grey, 2, dictionary)
    if not found:
        return None
    markers = [fit_corners(grey, corners) for corners in found if sides_px(corners).max() >= _MIN_SIDE_PX]
    if not markers:
        raise NoScale(f"The marker is under {_MIN_SIDE_PX} px wide, too small to measure. Use a larger one.")
    noise_px = _CORNER_NOISE_PX + _UNEVENNESS * np.mean([sides_px(corners) for corners in markers])
    if plane := fit_plane(np.array(markers), UNIT_SQUARE, float(noise_px), max(grey.shape)):
        return plane
    raise NoScale("The markers differ in size, or do not lie on one flat surface.")
