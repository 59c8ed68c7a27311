"""Scale from ArUco markers of known size that lie flat on the surface."""

from functools import cache

import cv2
import numpy as np

from crackdist.imaging.photo import NoScale

# Each contains the smaller dictionaries of its family. 4X4_1000 is so dense that it would match stains.
_USUAL_DICTIONARIES = ("4X4_250", "5X5_1000", "6X6_1000", "7X7_1000", "ARUCO_ORIGINAL", "APRILTAG_36H11")
_SEARCH_PX = 1600
_MIN_LEGIBLE_PX = 14  # OpenCV reads codes into specks of a few pixels
_MIN_SIDE_PX = 40
_SIDE_NOISE_PX = 0.15
_MAX_SQUASH = 0.03  # a tilt of 14°
_MAX_DRIFT = 0.10  # of the scale, from the marker to the photo's farthest corner
_MAX_DISAGREEMENT = 0.05


def dictionary_name(text: str) -> str:
    name = text.strip().upper().removeprefix("DICT_")
    known = sorted({name[5:].upper() for name in dir(cv2.aruco) if name.startswith("DICT_")})
    if name not in known:
        raise ValueError(f"{text!r} is not a marker dictionary; choose from {', '.join(known)}")
    return name


def marker_side_px(rgb: np.ndarray, dictionary: str | None) -> float | None:
    """None where the photo shows no marker."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    found = _detect(grey, (dictionary,) if dictionary else _USUAL_DICTIONARIES)
    if not found:
        return None
    markers = [_fit_corners(grey, corners) for corners in found if _sides_px(corners).max() >= _MIN_SIDE_PX]
    if not markers:
        raise NoScale(f"The marker is under {_MIN_SIDE_PX} px wide, too small to measure. Use a larger one.")
    for corners in markers:
        _require_square_on(corners, grey.shape)
    sides_px = [_sides_px(corners).mean() for corners in markers]
    if max(sides_px) > min(sides_px) * (1 + _MAX_DISAGREEMENT):
        raise NoScale(
            f"The markers are {min(sides_px):.0f} to {max(sides_px):.0f} px wide: "
            "they differ in size or distance."
        )
    return float(np.mean(sides_px))


@cache
def _detector(names: tuple[str, ...]) -> cv2.aruco.ArucoDetector:
    parameters = cv2.aruco.DetectorParameters()
    parameters.minMarkerPerimeterRate = 0.02
    parameters.maxErroneousBitsInBorderRate = 0.1  # strict, because a false marker is a wrong scale
    parameters.errorCorrectionRate = 0.3
    parameters.minOtsuStdDev = 15
    dictionaries = [cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{name}")) for name in names]
    detector = cv2.aruco.ArucoDetector(dictionaries[0], parameters)
    detector.setDictionaries(dictionaries)
    return detector


def _detect(grey: np.ndarray, names: tuple[str, ...]) -> list[np.ndarray]:
    """Rough (4, 2) corners, from shrunken copies: searching 24 MP of concrete would take seconds."""
    coarse = -(-max(grey.shape) // _SEARCH_PX)
    for factor in sorted({coarse, min(coarse, 2)}, reverse=True):
        if min(grey.shape) < _MIN_SIDE_PX * factor / 2:
            continue
        small = cv2.resize(grey, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
        candidates = [corners.reshape(4, 2) for corners in _detector(names).detectMarkersMultiDict(small)[0]]
        if found := [corners for corners in candidates if _sides_px(corners).min() >= _MIN_LEGIBLE_PX]:
            return [(corners + 0.5) * factor - 0.5 for corners in found]
    return []


def _sides_px(corners: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.roll(corners, -1, axis=0) - corners, axis=1)


def _fit_corners(grey: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Where lines fitted to the four edges meet. The corners themselves are rounded off by blur."""
    side_px = _sides_px(corners).mean()
    # The black border is at least a ninth of the side. The second pass is centred, and can look less far.
    for reach_px in (side_px / 12, max(side_px / 20, 3)):
        lines = [_fit_edge(grey, corners[at - 1], corners[at], reach_px) for at in range(4)]
        meetings = np.cross(lines, np.roll(lines, -1, axis=0))
        corners = meetings[:, :2] / meetings[:, 2:]
    return corners


def _fit_edge(grey: np.ndarray, start: np.ndarray, end: np.ndarray, reach_px: float) -> np.ndarray:
    """The homogeneous line along which black turns to white. Corners run clockwise as seen."""
    along = (end - start) / np.linalg.norm(end - start)
    outward = np.array([along[1], -along[0]])
    stations = start + np.linspace(0.12, 0.88, 96)[:, None] * (end - start)
    offsets = np.linspace(-reach_px, reach_px, 64)
    points = stations[:, None] + offsets[:, None] * outward
    profiles = _sample(grey, points)
    dark, light = np.median(profiles[:, :6]), np.median(profiles[:, -6:])
    whiteness = np.clip((profiles - (dark + light) / 2) / max(light - dark, 1) * 4 + 0.5, 0, 1)
    edge = stations + (reach_px - np.trapezoid(whiteness, offsets))[:, None] * outward
    dx, dy, x, y = cv2.fitLine(edge.astype(np.float32), cv2.DIST_HUBER, 0, 1e-3, 1e-4).ravel().astype(float)
    return np.cross([x, y, 1], [x + dx, y + dy, 1])


def _sample(grey: np.ndarray, points: np.ndarray) -> np.ndarray:
    """From a crop, because remap takes no picture over 32,767 px."""
    left, top = np.maximum(points.min(axis=(0, 1)).astype(int) - 1, 0)
    right, bottom = np.maximum(points.max(axis=(0, 1)).astype(int) + 2, 1)
    crop = grey[top:bottom, left:right].astype(np.float32)
    x, y = np.moveaxis(points - (left, top), 2, 0).astype(np.float32)
    return cv2.remap(crop, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _require_square_on(corners: np.ndarray, shape: tuple[int, ...]) -> None:
    """A tilt squashes the marker, and makes its far side shorter than its near side."""
    axes = np.array(
        [corners[1] + corners[2] - corners[0] - corners[3], corners[2] + corners[3] - corners[0] - corners[1]]
    )
    longest, shortest = np.linalg.svd(axes, compute_uv=False)
    sides = _sides_px(corners)
    taper = max(np.hypot(sides[0] - sides[2], sides[1] - sides[3]) - _SIDE_NOISE_PX, 0) / sides.mean()
    centre = corners.mean(axis=0)
    farthest_px = np.linalg.norm(np.maximum(centre, np.array(shape[::-1]) - centre))
    if shortest < longest * (1 - _MAX_SQUASH) or taper * farthest_px / sides.mean() > _MAX_DRIFT:
        raise NoScale(
            "The marker is seen at a slant, so no one scale holds across the photo. Shoot square-on."
        )
