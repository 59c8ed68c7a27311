"""The scale of a slanted photo without a marker. Each function raises NoScale, with the cause and the fix."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from crackdist.imaging.photo import NoScale
from crackdist.scale.marker_search import UNIT_SQUARE, sides_px
from crackdist.scale.plane import Plane, photo_centre_px
from crackdist.scale.plane_fit import fit_plane, small_changes
from crackdist.scale.sources import Scale

_CLICK_NOISE_PX = 1
_MIN_SIDE_PX = 40
_LINK_ERROR = 0.005  # between two photos of a surface that is never quite flat


def scale_from_rectangle(
    corners_px: ArrayLike, sides_mm: tuple[float, float], size_wh: tuple[int, int]
) -> Scale:
    """The four (x, y) go round it either way. `sides_mm` are first to second, and second to third."""
    corners = np.asarray(corners_px, float)
    if not (np.isfinite(sides_mm).all() and min(sides_mm) > 0):
        raise NoScale("Give the rectangle's two sides in millimetres, above zero.")
    is_four = corners.shape == (4, 2) and np.isfinite(corners).all()
    if not is_four or not cv2.isContourConvex(corners.astype(np.float32)):
        raise NoScale("Mark the rectangle's four corners in turn, going round it.")
    if sides_px(corners).min() < _MIN_SIDE_PX:
        raise NoScale(f"A side of the rectangle is under {_MIN_SIDE_PX} px long. Use a larger one.")
    turning = np.sign(cv2.contourArea(corners.astype(np.float32), oriented=True))
    shape_mm = UNIT_SQUARE * sides_mm * (1, turning)
    if plane := fit_plane(corners[None], shape_mm, _CLICK_NOISE_PX, max(size_wh)):
        return Scale.on(plane, size_wh, "rectangle")
    raise NoScale("Those corners are no view of such a rectangle. Check them, and which side is which.")


def scale_from_neighbour(neighbour: Scale, to_neighbour: ArrayLike, size_wh: tuple[int, int]) -> Scale:
    """`to_neighbour` is the 3×3 homography from this photo's pixels to those of the photo with that scale.

    A neighbour without a plane is taken to be square-on. Its error carries over, and grows with each link.
    """
    if not neighbour.mm_per_px:
        raise NoScale("The overlapping photo has no scale.")
    known, link = neighbour.plane or Plane.square_on(neighbour.mm_per_px), np.asarray(to_neighbour, float)
    matrix = known.matrix @ link
    own = matrix @ small_changes(photo_centre_px(size_wh)[0], max(size_wh)) * _LINK_ERROR
    return Scale.on(Plane.of(matrix, np.vstack([known.deviation_matrices @ link, own])), size_wh, "neighbour")
