"""Noise and strokes, from which cracks and their look-alikes are both drawn.

Sharing them leaves shape as the only way to tell the two apart. Images here are (H, W, 3) float32, 0 to 255.
"""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float32]
type Random = np.random.Generator
_OVERSAMPLING = 2
_FRACTION_BITS = 3


def log_uniform(rng: Random, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def as_share(levels: ArrayLike) -> Floats:
    """0 to 255 as 0 to 1."""
    return np.asarray(levels, np.float32) / np.float32(255)


def noise_field(rng: Random, size_hw: tuple[int, ...], grain_px: float) -> Floats:
    """Smooth noise with a deviation near 1."""
    height, width = size_hw[:2]
    coarse = rng.standard_normal((int(height / grain_px) + 2, int(width / grain_px) + 2), np.float32)
    return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC), np.float32)


def noise_curve(rng: Random, count: int, grain: float) -> NDArray[np.float64]:
    knots = rng.standard_normal(int(count / grain) + 3)
    return np.interp(np.arange(count) / grain + rng.random(), np.arange(len(knots)), knots)


def random_point(rng: Random, size_hw: tuple[int, ...]) -> NDArray[np.float64]:
    return rng.uniform(0.1, 0.9, 2) * (size_hw[1], size_hw[0])


def walk(headings_rad: NDArray[np.float64], step_px: float) -> NDArray[np.float64]:
    """The (x, y) path, from the origin, that takes one step along each heading."""
    return np.cumsum(np.stack([np.cos(headings_rad), np.sin(headings_rad)], axis=1) * step_px, axis=0)


def stroke(size_hw: tuple[int, ...], path_xy: NDArray[np.float64], widths_px: ArrayLike) -> Floats:
    """The share of each pixel that a line of varying width covers."""
    height, width = size_hw[:2]
    canvas = np.zeros((height * _OVERSAMPLING, width * _OVERSAMPLING), np.uint8)
    points = np.rint(((path_xy + 0.5) * _OVERSAMPLING - 0.5) * 2**_FRACTION_BITS).astype(int).tolist()
    wanted = np.broadcast_to(widths_px, len(points)) * _OVERSAMPLING
    thicknesses = np.maximum(np.rint(wanted) - 1, 1).astype(int).tolist()  # OpenCV draws one pixel wider
    inks = np.minimum(wanted * 255, 255).tolist()
    for start, end, thickness, ink in zip(points, points[1:], thicknesses, inks, strict=False):
        cv2.line(canvas, start, end, ink, thickness, cv2.LINE_8, _FRACTION_BITS)
    return as_share(cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA))


def roughen(rng: Random, coverage: Floats, amplitude_px: float, grain_px: float) -> Floats:
    """Make edges ragged."""
    places = np.indices(coverage.shape, np.float32)
    x, y = (places[axis] + amplitude_px * noise_field(rng, coverage.shape, grain_px) for axis in (1, 0))
    return np.asarray(
        cv2.remap(coverage, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), np.float32
    )


def blur(image: Floats, sigma_px: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma_px), np.float32)


def patchy(rng: Random, coverage: Floats, amount: float) -> Floats:
    """Let a mark fade and deepen along its way."""
    return coverage * np.clip(1 + amount * noise_field(rng, coverage.shape, rng.uniform(6, 40)), 0.1, 1.6)


def shade(image: Floats, coverage: Floats, gain: ArrayLike) -> None:
    """Multiply what is covered by `gain`, one number or one for each colour. Texture shows through."""
    changes = np.broadcast_to(gain, 3).astype(np.float32) - 1
    image *= cv2.merge([np.maximum(1 + coverage * change, 0.03) for change in changes])
