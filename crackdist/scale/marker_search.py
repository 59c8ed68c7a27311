"""Finding ArUco markers in a grey photo, as (4, 2) corners that run clockwise as seen."""

from functools import cache

import cv2
import numpy as np

USUAL_MARKERS = "usual"  # in place of a dictionary's name
UNIT_SQUARE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])

# Each contains the smaller dictionaries of its family. 4X4_1000 is so dense that it would match stains.
_USUAL_DICTIONARIES = ("4X4_250", "5X5_1000", "6X6_1000", "7X7_1000", "ARUCO_ORIGINAL", "APRILTAG_36H11")
_SEARCH_PX = 1600
_LEAST_CONTRAST = 1.25
MIN_LEGIBLE_PX = 14  # OpenCV reads codes into specks of a few pixels


def dictionary_name(text: str) -> str:
    name = text.strip().upper().removeprefix("DICT_")
    known = sorted({name[5:].upper() for name in dir(cv2.aruco) if name.startswith("DICT_")})
    if name not in known:
        raise ValueError(f"{text!r} is not a marker dictionary; choose from {', '.join(known)}")
    return name


def coarse_factor(grey: np.ndarray) -> int:
    """Searching 24 MP of concrete unshrunk would take seconds."""
    return -(-max(grey.shape) // _SEARCH_PX)


def find_markers(grey: np.ndarray, factor: int, dictionary: str) -> list[np.ndarray]:
    """Rough corners, from a copy shrunk by `factor`."""
    if min(grey.shape) < MIN_LEGIBLE_PX * factor:
        return []
    small = cv2.resize(grey, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    found = [corners.reshape(4, 2) for corners in _detector(dictionary).detectMarkersMultiDict(small)[0]]
    legible = [(each + 0.5) * factor - 0.5 for each in found if sides_px(each).min() >= MIN_LEGIBLE_PX]
    return [corners for corners in legible if _is_black_on_white(grey, corners)]


def _is_black_on_white(grey: np.ndarray, corners: np.ndarray) -> bool:
    """Coarse asphalt can spell a code too."""
    offsets_px = np.array([-1, 1]) * sides_px(corners).mean() / 14
    sides = np.array([_profiles_across(grey, corners[at - 1], corners[at], offsets_px)[2] for at in range(4)])
    inside, outside = np.median(sides, axis=1).T
    return bool((outside > _LEAST_CONTRAST * inside).all())


@cache
def _detector(dictionary: str) -> cv2.aruco.ArucoDetector:
    parameters = cv2.aruco.DetectorParameters()
    parameters.minMarkerPerimeterRate = 0.02
    parameters.maxErroneousBitsInBorderRate = 0.1  # strict, because a false marker is a wrong scale
    parameters.errorCorrectionRate = 0.3
    parameters.minOtsuStdDev = 15
    names = _USUAL_DICTIONARIES if dictionary == USUAL_MARKERS else (dictionary,)
    dictionaries = [cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{name}")) for name in names]
    detector = cv2.aruco.ArucoDetector(dictionaries[0], parameters)
    detector.setDictionaries(dictionaries)
    return detector


def sides_px(corners: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.roll(corners, -1, axis=0) - corners, axis=1)


def fit_corners(grey: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Where lines fitted to the four edges meet. The corners themselves are rounded off by blur."""
    side_px = sides_px(corners).mean()
    # The black border is at least a ninth of the side. The second pass is centred, and can look less far.
    for reach_px in (side_px / 12, max(side_px / 20, 3)):
        lines = [_fit_edge(grey, corners[at - 1], corners[at], reach_px) for at in range(4)]
        meetings = np.cross(lines, np.roll(lines, -1, axis=0))
        corners = meetings[:, :2] / meetings[:, 2:]
    return corners


def _fit_edge(grey: np.ndarray, start: np.ndarray, end: np.ndarray, reach_px: float) -> np.ndarray:
    """The homogeneous line along which black turns to white."""
    offsets = np.linspace(-reach_px, reach_px, 64)
    stations, outward, profiles = _profiles_across(grey, start, end, offsets)
    dark, light = np.median(profiles[:, :6]), np.median(profiles[:, -6:])
    whiteness = np.clip((profiles - (dark + light) / 2) / max(light - dark, 1) * 4 + 0.5, 0, 1)
    edge = stations + (reach_px - np.trapezoid(whiteness, offsets))[:, None] * outward
    dx, dy, x, y = cv2.fitLine(edge.astype(np.float32), cv2.DIST_HUBER, 0, 1e-3, 1e-4).ravel().astype(float)
    return np.cross([x, y, 1], [x + dx, y + dy, 1])


def _profiles_across(
    grey: np.ndarray, start: np.ndarray, end: np.ndarray, offsets_px: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Stations along one side, the way out of the marker, and the grey at each (station, offset)."""
    along = (end - start) / np.linalg.norm(end - start)
    outward = np.array([along[1], -along[0]])
    stations = start + np.linspace(0.12, 0.88, 96)[:, None] * (end - start)
    return stations, outward, sample_grey(grey, stations[:, None] + offsets_px[:, None] * outward)


def sample_grey(grey: np.ndarray, points: np.ndarray) -> np.ndarray:
    """From a crop, because remap takes no picture over 32,767 px."""
    left, top = np.maximum(points.min(axis=(0, 1)).astype(int) - 1, 0)
    right, bottom = np.maximum(points.max(axis=(0, 1)).astype(int) + 2, 1)
    crop = grey[top:bottom, left:right].astype(np.float32)
    x, y = np.moveaxis(points - (left, top), 2, 0).astype(np.float32)
    return cv2.remap(crop, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
