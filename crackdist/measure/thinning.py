"""Masks to centre lines one pixel wide, at a cost that follows the mask's pixels and not the photo's size."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from crackdist.measure.sparse import blank_like

_CHUNK_PX = 1 << 20
# A pixel's code has one bit for each neighbour, clockwise from the top left: (row, column) steps.
_AROUND = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))
# The codes, for each pass, at which scikit-image departs from Zhang and Suen's paper.
_DEPARTURES = (
    (10, 11, 24, 40, 48, 56, 96, 129, 130, 134, 160, 161, 192, 194, 198, 224),
    (3, 6, 10, 12, 14, 26, 40, 48, 104, 108, 129, 130, 131, 160, 176),
)


_BITS = np.arange(256) >> np.arange(8)[:, None] & 1 == 1


def _zhang_suen() -> NDArray[np.bool_]:
    """From "A fast parallel algorithm for thinning digital patterns", as scikit-image varies it."""
    north, east, south, west = _BITS[1::2]
    count = _BITS.sum(axis=0)
    on_outline = ((np.roll(_BITS, -1, axis=0) > _BITS).sum(axis=0) == 1) & (count >= 2) & (count <= 6)
    removable = on_outline & ~np.stack([east & south & (north | west), north & west & (east | south)])
    for codes, departures in zip(removable, _DEPARTURES, strict=True):
        codes[list(departures)] ^= True
    return removable


def _guo_hall() -> NDArray[np.bool_]:
    """From "Parallel thinning with two-subiteration algorithms"."""
    sides, corner_before = _BITS[1::2], _BITS[0::2]
    corner_after, next_side = np.roll(corner_before, -1, axis=0), np.roll(sides, -1, axis=0)
    is_simple = (~sides & (corner_after | next_side)).sum(axis=0) == 1
    count = np.minimum((sides | corner_before).sum(axis=0), (sides | corner_after).sum(axis=0))
    waits = (sides | corner_after | ~np.roll(corner_after, -1, axis=0)) & next_side
    return is_simple & (count >= 2) & (count <= 3) & ~waits[[2, 0]]


# (2, 256) each: whether each of the two passes removes a pixel with that code.
_ZHANG_SUEN, _GUO_HALL = _zhang_suen(), _guo_hall()


def thin(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Equal to scikit-image's `skeletonize`, so that scores compare with published ones."""
    return _peel(framed(mask), _ZHANG_SUEN)[1:-1, 1:-1]


def thin_framed(canvas: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For measuring, where `thin` will not do: it can eat a whole 45° line away from its ends."""
    return _peel(canvas.copy(), _GUO_HALL)


def framed(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """A copy inside an empty frame one pixel wide, so that each of its pixels has eight neighbours."""
    canvas: NDArray[np.bool_] = blank_like(mask, (mask.shape[0] + 2, mask.shape[1] + 2))
    if isinstance(mask, np.ndarray):
        canvas[1:-1, 1:-1] = mask
    else:
        pixels = np.flatnonzero(mask)
        canvas.reshape(-1)[pixels + 2 * (pixels // mask.shape[1]) + canvas.shape[1] + 1] = True
    return canvas


def _peel(canvas: NDArray[np.bool_], removable: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Thin a framed mask in place. A pixel is looked at again only when a neighbour has gone."""
    flat, stride = canvas.reshape(-1), canvas.shape[1]
    steps = np.array([row * stride + column for row, column in _AROUND])
    candidates = _outline(canvas)
    this_pass, next_pass = removable
    while len(candidates):
        codes = np.zeros(len(candidates), np.uint8)
        top_left = candidates + steps[0]
        for step in steps[::-1]:
            codes += codes + flat[step - steps[0] :].take(top_left)
        goes = this_pass.take(codes)
        removed = candidates.compress(goes)
        flat[removed] = False
        touched = (removed + steps[:, None]).ravel()
        waiting = candidates.compress(next_pass.take(codes) > goes)
        candidates = _distinct(np.concatenate([touched.compress(flat.take(touched)), waiting]))
        this_pass, next_pass = next_pass, this_pass
    return canvas


def _outline(canvas: NDArray[np.bool_]) -> NDArray[np.intp]:
    flat, stride, parts = canvas.reshape(-1), canvas.shape[1], []
    chunks: Iterable[NDArray[np.intp]]
    if isinstance(canvas, np.ndarray):
        starts = range(0, len(flat), _CHUNK_PX)
        chunks = (np.flatnonzero(flat[start : start + _CHUNK_PX]) + start for start in starts)
    else:
        chunks = [np.flatnonzero(canvas)]
    for pixels in chunks:
        inner = flat[pixels - 1] & flat[pixels + 1] & flat[pixels - stride] & flat[pixels + stride]
        parts.append(pixels[~inner])
    return np.concatenate(parts)


def _distinct(pixels: NDArray[np.intp]) -> NDArray[np.intp]:
    """Several times faster than np.unique, which hashes."""
    pixels.sort()
    is_first = np.ones(len(pixels), bool)
    is_first[1:] = pixels[1:] != pixels[:-1]
    return pixels.compress(is_first)
