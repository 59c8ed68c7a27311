"""A flat surface seen at a slant: the homography from a photo's pixels to it, and how well that is known.

Pixels are never resampled. Cracks are measured in the photo, and their points and widths are mapped.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float64]
Flat = tuple[float, ...]  # a 3×3 matrix, row by row

_SMALL_STEP = 1e-3  # of a deviation, so that its effect is linear
_DEVIATIONS_IN_RANGE = 2


class Stretch(NamedTuple):
    """For each point of a line, the surface that one pixel covers."""

    share_px: Floats  # the length that the point stands for
    along_mm: Floats
    across_mm: Floats  # square to the line on the surface, which it is not in the photo
    across_error: Floats  # as a share, either way


class Plane(NamedTuple):
    """Points are (N, 2): x and y, in pixels or in millimetres, with y running down."""

    to_mm: Flat
    deviations: tuple[Flat, ...] = ()  # independent errors of `to_mm`, each of one σ

    @classmethod
    def of(cls, matrix: Floats, deviations: Floats) -> Self:
        rows = np.linalg.qr(deviations.reshape(-1, 9), mode="r")  # the same covariance, in nine rows at most
        return cls(to_mm=tuple(matrix.ravel().tolist()), deviations=tuple(map(tuple, rows.tolist())))

    @classmethod
    def square_on(cls, mm_per_px: float) -> Self:
        return cls(to_mm=(mm_per_px, 0, 0, 0, mm_per_px, 0, 0, 0, 1))

    @property
    def matrix(self) -> Floats:
        return np.reshape(self.to_mm, (3, 3))

    @property
    def deviation_matrices(self) -> Floats:
        return np.reshape(self.deviations, (-1, 3, 3))

    def enlarged(self, factor: float) -> Self:
        rows = np.array([[factor], [factor], [1]])
        return self.of(rows * self.matrix, rows * self.deviation_matrices)

    def points_mm(self, xy_px: ArrayLike) -> Floats:
        return mapped(self.matrix, xy_px)

    def pixel_sizes_mm(self, xy_px: ArrayLike) -> Floats:
        """(N, 2): what a pixel spans in its coarsest direction, and in its finest."""
        return np.linalg.svd(_jacobians(self.matrix, xy_px), compute_uv=False)

    def slant_deg(self, size_wh: tuple[int, int]) -> float:
        """Between the lens's axis and the surface's normal, if that axis meets the photo's centre."""
        coarsest_mm, finest_mm = self.pixel_sizes_mm(photo_centre_px(size_wh))[0]
        return round(float(np.degrees(np.arccos(finest_mm / coarsest_mm))), 1)

    def extent_mm(self, size_wh: tuple[int, int]) -> tuple[float, float]:
        """The photo's width and height, through its centre."""
        corners = photo_corners_px(size_wh)
        left, top, right, bottom = self.points_mm((corners + np.roll(corners, 1, axis=0)) / 2)
        return math.dist(left, right), math.dist(top, bottom)

    def stretch(self, xy_px: ArrayLike, line_sizes: ArrayLike) -> Stretch:
        """For the points of several lines, laid end to end."""
        steps = np.diff(np.asarray(xy_px, float), axis=0, prepend=0, append=0)
        steps[0] = steps[np.cumsum(line_sizes)] = 0
        steps_px, tangents = np.hypot(*steps.T), steps[1:] + steps[:-1] + 1e-9
        tangents /= np.hypot(*tangents.T)[:, None]
        matrices = np.concatenate([[self.matrix], self.matrix + _SMALL_STEP * self.deviation_matrices])
        jacobians = _jacobians(matrices, xy_px)
        along_mm = np.linalg.norm((jacobians * tangents[:, None]).sum(axis=-1), axis=-1)
        across_mm = np.abs(np.linalg.det(jacobians)) / along_mm
        errors = (across_mm[1:] / across_mm[0] - 1) / _SMALL_STEP
        error = _DEVIATIONS_IN_RANGE * np.linalg.norm(errors, axis=0)
        return Stretch((steps_px[1:] + steps_px[:-1]) / 2 + 1e-9, along_mm[0], across_mm[0], error)


def mapped(matrix: Floats, xy: ArrayLike) -> Floats:
    """(…, N, 2), for (…, 3, 3) homographies."""
    points = homogeneous(xy) @ matrix.mT
    return points[..., :2] / points[..., 2:]


def homogeneous(xy: ArrayLike) -> Floats:
    return np.insert(np.asarray(xy, float), 2, 1, axis=-1)


def photo_corners_px(size_wh: tuple[int, int]) -> Floats:
    return np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size_wh - 0.5


def photo_centre_px(size_wh: tuple[int, int]) -> Floats:
    return (np.array([size_wh]) - 1) / 2


def _jacobians(matrix: Floats, xy: ArrayLike) -> Floats:
    """(…, N, 2, 2): how the mapped point moves with x and y."""
    depth = homogeneous(xy) @ matrix[..., 2, :, None]
    linear = matrix[..., None, :2, :2] - mapped(matrix, xy)[..., None] * matrix[..., None, 2:, :2]
    return linear / depth[..., None]
