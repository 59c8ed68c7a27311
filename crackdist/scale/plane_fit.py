"""The plane that makes quadrilaterals in a photo into rectangles of a known size."""

from collections.abc import Callable

import numpy as np

from crackdist.scale.plane import Floats, Plane, mapped

_STEPS = 12
_SMALL_STEP = 1e-6
# A small marker hardly shows how the scale drifts across the photo. With a normal lens, the drift over the
# long side is about the slant's tangent; and a surface that looks square-on at one spot may have this much.
_HIDDEN_DRIFT = 0.2
_LENS_DRIFT = 0.01  # distortion, which no homography takes out
_SQUARE_ON_CHI2 = 9.5  # chance gives less 19 times in 20, with four terms for the slant
_MAX_MISFIT = 5  # in units of the corners' noise


def fit_plane(corners_px: Floats, shape_mm: Floats, noise_px: float, long_side_px: int) -> Plane | None:
    """`corners_px` (rectangles, 4, 2) each show `shape_mm` (4, 2), turned and placed in any way.

    The terms are the logarithm of the scale, two of squash and two of drift, about the corners' centre.
    None if no flat surface fits.
    """
    centre_px = corners_px.mean(axis=(0, 1))
    shape = _as_complex(shape_mm - shape_mm.mean(axis=0))

    def matrix(terms: Floats) -> Floats:
        return _homography(terms, centre_px, long_side_px)

    def misfits(terms: Floats) -> Floats:
        seen = _as_complex(mapped(matrix(terms), corners_px))
        places = seen.mean(axis=1, keepdims=True)
        ideal = places + shape * np.exp(1j * np.angle((seen - places) @ shape.conj()))[:, None]
        ideal_px = mapped(np.linalg.inv(matrix(terms)), np.stack([ideal.real, ideal.imag], axis=-1))
        return (ideal_px - corners_px).ravel() / noise_px

    def misfits_and_drift(terms: Floats) -> Floats:
        return np.append(misfits(terms), terms[3:] / usual_drift)

    sides_px, sides_mm = (np.abs(each - np.roll(each, 1, -1)) for each in (_as_complex(corners_px), shape))
    terms = square_on = np.array([np.log(sides_mm.mean() / sides_px.mean()), 0, 0, 0, 0])
    for _ in range(_STEPS):
        usual_drift = _HIDDEN_DRIFT + np.sqrt(np.expm1(4 * np.hypot(*terms[1:3])))
        slopes = _slopes(misfits_and_drift, terms)
        step = np.linalg.lstsq(slopes, -misfits_and_drift(terms))[0]
        terms = terms + step / max(1, 3 * np.abs(step).max())
    misfit = misfits(terms)
    if not np.sqrt(np.mean(misfit**2)) < _MAX_MISFIT:
        return None
    errors = np.linalg.cholesky(np.linalg.inv(slopes.T @ slopes)).T * max(1, np.sqrt(2 * np.mean(misfit**2)))
    errors = np.vstack([errors, _LENS_DRIFT * np.eye(5)[3:]])
    if np.sum(misfits(square_on) ** 2) < np.sum(misfit**2) + _SQUARE_ON_CHI2:
        terms, errors = square_on, np.vstack([errors, (terms - square_on) / 2])
    return Plane.of(matrix(terms), errors @ _slopes(lambda each: matrix(each).ravel(), terms).T)


def small_changes(centre_px: Floats, long_side_px: int) -> Floats:
    """(5, 3, 3): how a homography of a photo onto itself changes with each term."""

    def change(terms: Floats) -> Floats:
        unchanged = _homography(np.zeros(5), centre_px, long_side_px)
        return np.linalg.solve(unchanged, _homography(terms, centre_px, long_side_px)).ravel()

    return _slopes(change, np.zeros(5)).T.reshape(-1, 3, 3)


def _homography(terms: Floats, centre_px: Floats, long_side_px: int) -> Floats:
    """A symmetric squash turns nothing, so the surface's axes stay near the photo's."""
    scale, (a, b), drift = np.exp(terms[0]), terms[1:3], terms[3:] / long_side_px
    strength = max(np.hypot(a, b), 1e-12)
    squash = np.cosh(strength) * np.eye(2) + np.sinh(strength) / strength * np.array([[a, b], [b, -a]])
    first_columns = np.vstack([scale * squash, drift])
    return np.column_stack([first_columns, (0, 0, 1) - first_columns @ centre_px])


def _slopes(function: Callable[[Floats], Floats], terms: Floats) -> Floats:
    """(values, terms)"""
    steps = _SMALL_STEP * np.eye(len(terms))
    return np.column_stack([function(terms + step) - function(terms - step) for step in steps]) / (
        2 * _SMALL_STEP
    )


def _as_complex(xy: Floats) -> np.ndarray:
    return xy[..., 0] + 1j * xy[..., 1]
