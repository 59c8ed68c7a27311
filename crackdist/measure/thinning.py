"""Thinning whose cost follows the mask's pixels, not the photo's size.

Zhang and Suen, "A fast parallel algorithm for thinning digital patterns", in the variant of
scikit-image's `skeletonize`, so that scores equal those published with it.
"""

import numpy as np
from numpy.typing import NDArray

_CHUNK_PX = 1 << 20
# A pixel's code has one bit for each neighbour, clockwise from the top left: (row, column) steps.
_AROUND = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))
# The codes, for each pass, at which the variant departs from the paper: it also removes the corners
# of staircases, and spares the tips of diagonal lines.
_DEPARTURES = (
    (10, 11, 24, 40, 48, 56, 96, 129, 130, 134, 160, 161, 192, 194, 198, 224),
    (3, 6, 10, 12, 14, 26, 40, 48, 104, 108, 129, 130, 131, 160, 176),
)


def _removable_codes() -> NDArray[np.bool_]:
    """(2, 256): whether each of the two passes removes a pixel with that code."""
    bits = np.arange(256) >> np.arange(8)[:, None] & 1 == 1
    north, east, south, west = bits[1::2]
    count = bits.sum(axis=0)
    on_outline = ((bits < np.roll(bits, -1, axis=0)).sum(axis=0) == 1) & (count >= 2) & (count <= 6)
    removable = on_outline & ~np.stack([east & south & (north | west), north & west & (east | south)])
    for codes, departures in zip(removable, _DEPARTURES, strict=True):
        codes[list(departures)] ^= True
    return removable


_REMOVABLE = _removable_codes()


def thin(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The mask's centre lines, one pixel wide."""
    canvas = framed(mask)
    thin_in_place(canvas)
    return canvas[1:-1, 1:-1]


def framed(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """A copy inside an empty frame one pixel wide, so that each of its pixels has eight neighbours."""
    canvas = np.zeros((mask.shape[0] + 2, mask.shape[1] + 2), bool)
    canvas[1:-1, 1:-1] = mask
    return canvas


def thin_in_place(canvas: NDArray[np.bool_]) -> None:
    """Thin a framed mask. A pixel is looked at again only when a neighbour has gone."""
    flat, stride = canvas.reshape(-1), canvas.shape[1]
    steps = np.array([row * stride + column for row, column in _AROUND])
    candidates = _outline(flat, stride)
    this_pass, next_pass = _REMOVABLE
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


def _outline(flat: NDArray[np.bool_], stride: int) -> NDArray[np.intp]:
    parts = []
    for start in range(0, len(flat), _CHUNK_PX):
        pixels = np.flatnonzero(flat[start : start + _CHUNK_PX]) + start
        inner = flat[pixels - 1] & flat[pixels + 1] & flat[pixels - stride] & flat[pixels + stride]
        parts.append(pixels[~inner])
    return np.concatenate(parts)


def _distinct(pixels: NDArray[np.intp]) -> NDArray[np.intp]:
    """Several times faster than np.unique, which hashes."""
    pixels.sort()
    is_first = np.ones(len(pixels), bool)
    is_first[1:] = pixels[1:] != pixels[:-1]
    return pixels.compress(is_first)
