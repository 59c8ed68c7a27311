"""Cracks that were labelled with a line, drawn where and as wide as the photo shows them."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from crackdist.imaging.photo import Photo
from crackdist.masks.labels import CRACK, IGNORED, Label
from crackdist.measure.groups import Flags, Floats, Points
from crackdist.measure.profiles import read_profiles

_MIN_SLACK_PX = 6  # how far a line may stray from its crack
_SLACK_SHARE = 1 / 400  # of the long side: large photos are labelled zoomed out
_SEARCH_SLACKS = (1.5, 3, 6)
_MIN_DEPTH = 8  # grey levels
_MUCH_DEEPER = 1.3
_NEIGHBOURS = 7  # points that must agree
_EDGE_PX = 3
_SUBPIXEL_BITS = 4


def trace_lines(label: Label, lines: Iterable[NDArray[np.float64]], photo: Photo) -> None:
    """Add the lines, each (N, 2), to `label`.

    Where no dark line shows, the crack is one pixel wide. Either way, its flanks are ignored.
    """
    slack_px = max(_MIN_SLACK_PX, _SLACK_SHARE * max(label.shape))
    traced = np.zeros_like(label)
    strokes = []
    for line in lines:
        xy, normal = _walk(line[:, 0] + 1j * line[:, 1], slack_px / 4)
        offset_px, width_px, is_seen = _find_crack(photo, xy, normal, slack_px)
        centre = xy + normal * offset_px
        _stroke(traced, centre, np.where(is_seen, width_px / 2 + _EDGE_PX, 0), IGNORED)
        _stroke(traced, xy, np.full(len(xy), slack_px), IGNORED)
        strokes.append((centre, width_px / 2))
    for centre, radius_px in strokes:
        _stroke(traced, centre, radius_px, CRACK)
    np.maximum(label, traced, out=label)


def _walk(corners: Points, step_px: float) -> tuple[Points, Points]:
    """Evenly spaced points along the line, and the normal at each."""
    along_px = np.r_[0, np.abs(np.diff(corners)).cumsum()]
    xy = np.interp(np.linspace(0, along_px[-1], int(along_px[-1] / step_px) + 2), along_px, corners)
    return xy, 1j * np.exp(1j * np.angle(np.gradient(xy)))


def _find_crack(photo: Photo, xy: Points, normal: Points, slack_px: float) -> tuple[Floats, Floats, Flags]:
    """At each point, the offset and width of the dark line beside it, and whether there is one."""
    height, width = photo.rgb.shape[:2]
    inside = np.clip(xy.real, 0, width - 1) + 1j * np.clip(xy.imag, 0, height - 1)
    offset_px, width_px, depth = np.zeros((3, len(xy)))
    for slacks in _SEARCH_SLACKS:  # a wide crack's floor fills the narrower searches
        found = read_profiles(photo.rgb, photo.valid, inside, normal, np.full(len(xy), slacks * slack_px))
        is_near = np.abs(found.centre_px) <= np.maximum(slack_px, found.width_px / 2)
        better = is_near & (found.depth > np.maximum(_MUCH_DEEPER * depth, _MIN_DEPTH))
        offset_px[better], width_px[better] = found.centre_px[better], found.width_px[better]
        depth[better] = found.depth[better]
    is_seen = _running_median(depth) > 0
    return _running_median(offset_px) * is_seen, _running_median(width_px) * is_seen, is_seen


def _running_median(values: Floats) -> Floats:
    return np.median(sliding_window_view(np.pad(values, _NEIGHBOURS // 2, "reflect"), _NEIGHBOURS), axis=1)


def _stroke(canvas: Label, xy: Points, radius_px: Floats, value: int) -> None:
    """A band along the points, at least one pixel wide."""
    fixed = np.rint(np.stack([xy.real, xy.imag], axis=1) * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(canvas, [fixed], False, value, shift=_SUBPIXEL_BITS)
    for centre, radius in zip(xy, radius_px, strict=True):
        top, left = (max(int(part - radius), 0) for part in (centre.imag, centre.real))
        window = canvas[
            top : max(int(centre.imag + radius) + 2, 0), left : max(int(centre.real + radius) + 2, 0)
        ]
        y, x = np.ogrid[top : top + window.shape[0], left : left + window.shape[1]]
        window[np.hypot(x - centre.real, y - centre.imag) <= radius] = value
