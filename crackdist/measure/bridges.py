"""Join the pieces of one crack across small gaps, by drawing into the mask."""

import cv2
import numpy as np

from crackdist.measure.ends import FreeEnds
from crackdist.measure.groups import Flags, Floats, Indices, Points, expand_ranges
from crackdist.measure.lines import unit
from crackdist.measure.skeleton import Skeleton

_MIN_ALIGNMENT = np.cos(np.radians(40))
_MIN_PIECE_PX = 6  # a speck has no direction
_GAP_PER_LENGTH = 1.5  # of the shorter piece, so that scattered specks do not chain into a crack


def draw_bridges(
    canvas: Flags, skeleton: Skeleton, ends: FreeEnds, max_gap_px: float, valid: Flags | None
) -> bool:
    """Link ends of different pieces that point at each other, nearest first. True if the mask changed."""
    piece = skeleton.piece[ends.line]
    piece_px = np.bincount(skeleton.piece, skeleton.lines.lengths_px)[piece]
    one, other, gap_px = _near_pairs(ends.tip_xy, max_gap_px)
    link = unit(ends.inner_xy[other] - ends.inner_xy[one])
    alignment = np.minimum((ends.outward[one] / link).real, -(ends.outward[other] / link).real)
    shorter_px = np.minimum(piece_px[one], piece_px[other])
    fits = (piece[one] < piece[other]) & (alignment > _MIN_ALIGNMENT)
    fits &= (shorter_px >= _MIN_PIECE_PX) & (gap_px <= _GAP_PER_LENGTH * shorter_px)
    used: set[int] = set()
    for pair in np.stack([one, other], axis=1)[fits][np.argsort(gap_px[fits], kind="stable")].tolist():
        if used.isdisjoint(pair) and _draw(canvas, ends.inner_xy[pair], ends.radius_px[pair].min(), valid):
            used.update(pair)
    return bool(used)


def _near_pairs(xy: Points, max_px: float) -> tuple[Indices, Indices, Floats]:
    """Every ordered pair of points at most that far apart, found in bands of rows."""
    band_length = xy.real.max(initial=0) + 2 * max_px + 4
    key = xy.imag // max_px * band_length + xy.real
    order = np.argsort(key, kind="stable")
    wanted = (key + band_length * np.array([[-1], [0], [1]])).ravel()
    found, source = expand_ranges(*np.searchsorted(key[order], [wanted - max_px - 1, wanted + max_px + 1]))
    one, other = source % max(len(xy), 1), order[found]
    distance_px = np.abs(xy[one] - xy[other])
    near = distance_px <= max_px
    return one[near], other[near], distance_px[near]


def _draw(canvas: Flags, ends_xy: Points, radius_px: float, valid: Flags | None) -> bool:
    ends = np.rint([ends_xy.real, ends_xy.imag]).astype(int).T
    corner = np.maximum(ends.min(axis=0) - int(radius_px) - 1, 0)
    far_corner = np.minimum(ends.max(axis=0) + int(radius_px) + 2, np.subtract(canvas.shape[::-1], 2))
    window = np.s_[corner[1] : far_corner[1], corner[0] : far_corner[0]]
    in_canvas = np.s_[corner[1] + 1 : far_corner[1] + 1, corner[0] + 1 : far_corner[0] + 1]
    pixels = canvas[in_canvas]
    start, stop = (ends - corner).tolist()
    bridge = (
        cv2.line(np.zeros(pixels.shape, np.uint8), start, stop, 1, max(1, int(2 * radius_px) - 1)) > pixels
    )
    if valid is not None and not valid[window][bridge].all():
        return False
    canvas[in_canvas] = pixels | bridge
    return bool(bridge.any())
