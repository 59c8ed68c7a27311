"""Distances inside a framed mask, found by walking from the points that need them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crackdist.measure.groups import Flags, Floats, Indices, Points

SIDEWAYS = np.array([[1j], [-1j]])  # times a direction: the two at right angles to it
_STEPS_AT_ONCE = np.arange(10)


def radii_px(canvas: Flags, pixels: Indices) -> Floats:
    """The distance from each pixel to the mask's edge, within 8%: the shortest of eight rays."""
    flat, stride = canvas.reshape(-1), canvas.shape[1]
    straight = np.array([[1], [-1], [stride], [-stride]])
    diagonal = straight + straight[[2, 3, 1, 0]]
    radii = np.zeros(len(pixels))
    walking, distance = np.arange(len(pixels)), 0
    while len(walking):
        distance += 1
        radii[walking] = distance - 0.5
        steps = np.concatenate([distance * straight, round(distance / 2**0.5) * diagonal])
        walking = walking[flat.take(pixels[walking] + steps).all(axis=0)]
    return radii


def reach_px(canvas: Flags, xy: Points, direction: Points, limit_px: Floats) -> Floats:
    """How far the mask goes on from each point in that direction, up to the limit. The three broadcast."""
    shape = np.broadcast(xy, direction, limit_px).shape
    xy, direction = (np.broadcast_to(each, shape).ravel() for each in (xy, direction))
    limit_px = np.broadcast_to(limit_px, shape).ravel()
    reach = np.array(limit_px, float)
    walking, done_px = np.arange(len(xy)), 0
    while len(walking):
        inside = value_at(
            canvas, xy[walking, None] + direction[walking, None] * (done_px + _STEPS_AT_ONCE) + (1 + 1j)
        )
        left = ~inside.all(axis=1)
        reach[walking[left]] = done_px + inside[left].argmin(axis=1) - 0.5
        done_px += len(_STEPS_AT_ONCE)
        walking = walking[~left & (limit_px[walking] > done_px - 1)]
    return np.clip(reach, 0, limit_px).reshape(shape)


def value_at(image: NDArray[Any], xy: Points) -> NDArray[Any]:
    """The nearest pixel to each point, also to one outside the image."""
    rows = np.clip(xy.imag + 0.5, 0, image.shape[0] - 1).astype(np.intp)
    return image[rows, np.clip(xy.real + 0.5, 0, image.shape[1] - 1).astype(np.intp)]


def from_border_px(xy: Points, shape: tuple[int, ...]) -> Floats:
    """How far each point is inside a photo's outermost pixels; negative beyond them."""
    return np.minimum(
        np.minimum(xy.real, shape[1] - 1 - xy.real), np.minimum(xy.imag, shape[0] - 1 - xy.imag)
    )
