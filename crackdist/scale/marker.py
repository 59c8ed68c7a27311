"""Scale from ArUco markers of known size that lie flat on the surface."""

import cv2
import numpy as np

from crackdist.imaging.photo import NoScale
from crackdist.scale.marker_search import coarse_factor, find_markers, fit_corners, sides_px

_MIN_SIDE_PX = 40
_SIDE_NOISE_PX = 0.15
_MAX_SQUASH = 0.03  # a tilt of 14°
_MAX_DRIFT = 0.10  # of the scale, from the marker to the photo's farthest corner
_MAX_DISAGREEMENT = 0.05


def marker_side_px(rgb: np.ndarray, dictionary: str) -> float | None:
    """None where the photo shows no marker."""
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
    for corners in markers:
        _require_square_on(corners, grey.shape)
    sizes_px = [sides_px(corners).mean() for corners in markers]
    if max(sizes_px) > min(sizes_px) * (1 + _MAX_DISAGREEMENT):
        raise NoScale(
            f"The markers are {min(sizes_px):.0f} to {max(sizes_px):.0f} px wide: "
            "they differ in size or distance."
        )
    return float(np.mean(sizes_px))


def _require_square_on(corners: np.ndarray, shape: tuple[int, ...]) -> None:
    """A tilt squashes the marker, and makes its far side shorter than its near side."""
    axes = np.array(
        [corners[1] + corners[2] - corners[0] - corners[3], corners[2] + corners[3] - corners[0] - corners[1]]
    )
    longest, shortest = np.linalg.svd(axes, compute_uv=False)
    sides = sides_px(corners)
    taper = max(np.hypot(sides[0] - sides[2], sides[1] - sides[3]) - _SIDE_NOISE_PX, 0) / sides.mean()
    centre = corners.mean(axis=0)
    farthest_px = np.linalg.norm(np.maximum(centre, np.array(shape[::-1]) - centre))
    if shortest < longest * (1 - _MAX_SQUASH) or taper * farthest_px / sides.mean() > _MAX_DRIFT:
        raise NoScale(
            "The marker is seen at a slant, so no one scale holds across the photo. Shoot square-on."
        )
