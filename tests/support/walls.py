"""Drawn walls with cracks of known course and width, to cut overlapping views from."""

from functools import cache

import cv2
import numpy as np

from crackdist.datasets.synthetic.cracks import draw_photo


@cache
def bare_wall(seed, size_wh):
    return draw_photo(size_wh, seed, crack_count=0)[0]


def course(start_xy, end_xy, seed=0):
    """(N, 2) points that wander gently from one end to the other."""
    start, end = complex(*start_xy), complex(*end_xy)
    along = np.linspace(0, 1, int(abs(end - start) / 4))
    phases = np.random.default_rng(seed).uniform(0, 6, 2)
    aside_px = sum(
        6 * np.sin(along * abs(end - start) / span + at) for span, at in zip((23, 61), phases, strict=True)
    )
    points = start + (end - start) * (along + 1j * aside_px / abs(end - start))
    return np.column_stack([points.real, points.imag])


def length_px(points):
    return float(np.hypot(*np.diff(points, axis=0).T).sum())


def cracked_wall(seed, size_wh, cracks):
    """The picture and its mask. Each crack is its points and a width in pixels."""
    fine = np.zeros((4 * size_wh[1], 4 * size_wh[0]), np.uint8)
    for points, width_px in cracks:
        cv2.polylines(fine, [np.round(4 * points + 1.5).astype(np.int32)], False, 255, round(4 * width_px))
    opening = cv2.resize(fine, size_wh, interpolation=cv2.INTER_AREA)
    shade = 1 - 0.75 * cv2.GaussianBlur(opening / 255, (0, 0), 0.6)
    return (bare_wall(seed, size_wh) * shade[..., None]).astype(np.uint8), opening
