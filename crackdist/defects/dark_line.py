"""Whether a photo shows a dark line where another has a crack. Two looks never give the same mask."""

import math
from enum import IntEnum
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.matching.links import Homography, Points, mapped

_SMOOTHING_PX = 1.0
_MOST_POINTS = 48
_TRACE_SHARE = 0.3  # of the expected darkness: what is as dark as this is the same crack
_FAINTEST = 0.03  # in the logarithm of the pixel values
_SHADOW = 0.4  # likewise
_SAME_SHARE = 0.7
_LIKELY_NOISES, _TELLING_NOISES, _PLAIN_NOISES = 1.5, 3, 5


class Finding(IntEnum):
    """Of a stretch of one visit's crack, in the other visit."""

    UNSEEN = 0  # no photo covers it, or none could have shown it
    ABSENT = 1
    PRESENT = 2


class Evidence(NamedTuple):
    """Darkness along a piece of a crack, in the other photo."""

    found: float
    expected: float  # if the crack was there
    noise: float  # of lines drawn beside it


class Look(NamedTuple):
    rgb: NDArray[np.uint8]
    blur_px: float


def read_line(
    own: Look, xy: Points, width_px: float, other: Look, to_other: Homography, slack_px: float
) -> Evidence:
    """`xy` runs along a crack in `own`. `to_other` is right to within `slack_px` of the other's pixels."""
    centre = xy.mean(axis=0)
    there = mapped(to_other, centre + np.array([[0, 0], [1, 0], [0, 1]]))
    axes = (there[1:] - there[0]).T
    zoom = math.sqrt(abs(np.linalg.det(axes)))
    # Both are compared on one grid, as coarse as the coarser photo, or as a wide crack allows.
    step_px = max(1, 1 / zoom, width_px / 6)
    blurs = own.blur_px / step_px, other.blur_px / zoom / step_px
    blur = math.hypot(max(blurs), _SMOOTHING_PX)
    flank, search = width_px / step_px / 2 + 2.2 * blur, math.ceil(slack_px / zoom / step_px) + 2
    line = (xy - centre) / step_px
    aside = math.ceil(4 * flank)  # so that most shifts miss any line, and show what chance gives
    half = math.ceil(np.abs(line).max() + flank + search + aside + 2)

    def patch(look: Look, at: Points, steps: np.ndarray, own_blur: float) -> NDArray[np.float32]:
        return _patch(look.rgb, at, steps * step_px, half, math.sqrt(blur**2 - own_blur**2))

    here, elsewhere = patch(own, centre, np.eye(2), blurs[0]), patch(other, there[0], axes, blurs[1])
    darkness = _darkness(here, line + half, flank, 2).max()
    around = _darkness(elsewhere, line + half, flank, search + aside)
    found, noise = around[aside:-aside, aside:-aside], 1.48 * np.median(np.abs(around - np.median(around)))
    # Light and a lens's softness lower the grain's contrast as they do the crack's.
    expected = darkness * np.clip(_grain(elsewhere) / _grain(here), 0.15, 1)
    x, y = np.round(line + half).astype(int).T
    if np.median(elsewhere) - elsewhere[y, x].mean() > max(_SHADOW, expected / 2):
        expected = 0  # a hole or a shadow would have hidden it
    return Evidence(float(found.max()), float(expected), float(noise))


def findings(pieces: list[Evidence]) -> list[Finding]:
    """For the pieces of one stretch. Those that are too faint to tell alone may tell together."""
    alone = [_finding(*each) for each in pieces]
    lacking = [at for at, each in enumerate(pieces) if alone[at] != Finding.PRESENT]
    if Finding.ABSENT in alone:
        found, expected, noise = np.mean([pieces[at] for at in lacking], axis=0)
        if found < _TRACE_SHARE * expected and expected > _TELLING_NOISES * noise / math.sqrt(len(lacking)):
            return [Finding.ABSENT if at in lacking else each for at, each in enumerate(alone)]
    return alone


def _finding(found: float, expected: float, noise: float) -> Finding:
    is_as_dark = found > max(_SAME_SHARE * expected, _LIKELY_NOISES * noise, _FAINTEST)
    if is_as_dark or found > max(_PLAIN_NOISES * noise, _FAINTEST):
        return Finding.PRESENT
    if expected < max(_TELLING_NOISES * noise, _FAINTEST):
        return Finding.UNSEEN
    return Finding.PRESENT if found >= _TRACE_SHARE * expected else Finding.ABSENT


def _patch(
    rgb: NDArray[np.uint8], centre: Points, axes: np.ndarray, half: int, blur: float
) -> NDArray[np.float32]:
    """The logarithm of the grey around `centre`, on a grid whose steps are the columns of `axes`."""
    fineness, side = math.ceil(np.abs(axes).sum(axis=0).max() - 0.45) or 1, 2 * half + 1
    reach = np.abs(axes).sum(axis=1) * (half + 1) + 2
    left, top = np.clip(centre - reach, 0, np.subtract(rgb.shape[1::-1], 1)).astype(int)
    right, bottom = np.maximum(centre + reach, (left, top)).astype(int) + 1
    origin = centre - (left, top) - axes.sum(axis=1) * (side * fineness - 1) / (2 * fineness)
    fine = cv2.warpAffine(
        cv2.cvtColor(rgb[top:bottom, left:right], cv2.COLOR_RGB2GRAY).astype(np.float32),
        np.column_stack([axes / fineness, origin]),
        (side * fineness, side * fineness),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    grey = cv2.GaussianBlur(cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA), (0, 0), blur)
    return np.log(grey + 8, dtype=np.float32)


def _darkness(patch: NDArray[np.float32], line: Points, flank: float, search: int) -> NDArray[np.float32]:
    """For each shift of the line: by how much it is darker than its darker side, so that no edge counts."""
    along = np.pad(np.cumsum(np.hypot(*np.diff(line, axis=0).T)), (1, 0))
    places = np.linspace(0, along[-1], min(_MOST_POINTS, int(along[-1] / 1.5) + 2))
    points = np.interp(places, along, line[:, 0] + 1j * line[:, 1])
    steps = np.gradient(points)
    normals = 1j * steps / np.maximum(np.abs(steps), 1e-6)
    size = (2 * search + 1, 2 * search + 1)
    left, middle, right = (
        np.mean(
            [
                cv2.getRectSubPix(patch, size, (each.real, each.imag))
                for each in (points + side * normals).tolist()
            ],
            axis=0,
        )
        for side in (-flank, 0, flank)
    )
    return np.asarray(np.minimum(left, right) - middle, np.float32)


def _grain(patch: NDArray[np.float32]) -> float:
    return float(np.median(np.abs(patch - cv2.GaussianBlur(patch, (0, 0), 2)))) + 1e-6
