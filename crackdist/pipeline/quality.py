"""Whether a photo could have shown a crack. `benchmarks/photo_quality.py` measures these rules."""

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.imaging.photo import Photo

ADVICE = {
    "too_dark": "Take it again with more light or a longer exposure.",
    "overexposed": "Take it again with a shorter exposure, or away from glare.",
    "blurred": "Take it again in focus, with the camera held still or a faster shutter.",
    "noise": "Take it again with more light and a lower ISO, and check the camera.",
    "blank": "Take it again with the lens uncovered, or export it again.",
    "too_small": "Use the camera's full-size file, not a thumbnail.",
}

_MIN_SIDE_PX = 48
_SAMPLED_PIXELS = 100_000
_BLACK, _DIM, _WHITE = 20, 48, 248
_MAX_LOST_SHARE = 0.5
_MAX_DIM_SHARE = 0.9
_CELL_PX = 256
# In grey levels of the Laplacian. A sharp edge bends about equally at every scale.
_LEAST_SHAPE = 4
_LEAST_SHARPNESS = 0.4
_GRAIN_PEAK = 7
_HEAVY_GRAIN = 5
_SOFT_CELLS_PER_SHARP = 4

Pyramid = dict[int, np.ndarray]  # the grey photo, by the factor that it is shrunk by


def image_fault(photo: Photo) -> str | None:
    """The cause, a key of ADVICE, for which the photo could not have shown a crack."""
    if min(photo.size_wh) < _MIN_SIDE_PX:
        return "too_small"
    grey = cv2.cvtColor(photo.rgb, cv2.COLOR_RGB2GRAY)
    levels = _sample(grey, photo.valid)
    if not levels.size:
        return "blank"
    dark, blown = np.mean(levels <= _BLACK), np.mean(levels >= _WHITE)
    if dark + blown > _MAX_LOST_SHARE:
        return "too_dark" if dark > blown else "overexposed"
    if np.mean(levels <= _DIM) > _MAX_DIM_SHARE:
        return "too_dark"
    pyramid: Pyramid = {4: cv2.pyrDown(cv2.pyrDown(grey).astype(np.float32))}
    for factor in (8, 16, 32):
        pyramid[factor] = cv2.pyrDown(pyramid[factor // 2])
    if np.ptp(levels) <= 2 and np.ptp(pyramid[4]) <= 2:
        return "blank"
    if _is_noise(levels, pyramid):
        return "noise"
    return "blurred" if _is_blurred(pyramid, photo.valid) else None


def _sample(grey: np.ndarray, valid: NDArray[np.bool_] | None) -> np.ndarray:
    step = int((grey.size / _SAMPLED_PIXELS) ** 0.5) | 1
    return grey[::step, ::step] if valid is None else grey[::step, ::step][valid[::step, ::step]]


def _is_noise(levels: np.ndarray, pyramid: Pyramid) -> bool:
    """Heavy grain that averages out as white noise does, for which the two ratios are 3.1 and 0.09."""
    grain = cv2.Laplacian(pyramid[4][:256, :256], -1).std()
    shading = pyramid[16][1:-1, 1:-1].std()
    return bool(grain > _HEAVY_GRAIN and levels.std() > 2.3 * grain and shading < 0.13 * grain)


def _is_blurred(pyramid: Pyramid, valid: NDArray[np.bool_] | None) -> bool:
    """A blurred cell has shapes but no sharp detail. One of a smooth wall has neither, and does not count.

    Cells are counted, so that a date stamp or a twig in focus does not vouch for the whole photo.
    """
    fine, coarse, coarsest = (_sharpest_bends(pyramid, factor, valid) for factor in (4, 16, 32))
    shape = np.maximum(coarse, coarsest / 2)
    is_sharp = fine >= _LEAST_SHARPNESS * shape + _GRAIN_PEAK
    is_soft = ~is_sharp & (shape > np.minimum(fine, _LEAST_SHAPE))
    return bool(is_soft.sum() > _SOFT_CELLS_PER_SHARP * is_sharp.sum())


def _sharpest_bends(pyramid: Pyramid, factor: int, valid: NDArray[np.bool_] | None) -> NDArray[np.float32]:
    """The largest Laplacian in each cell, without the border, where mirroring makes a ridge of any slope."""
    bends = np.abs(cv2.Laplacian(pyramid[factor], -1))
    bends[:2] = bends[-2:] = bends[:, :2] = bends[:, -2:] = 0
    if valid is not None:
        bends *= valid[::factor, ::factor]
    for axis in (1, 0):
        cells = max(round(pyramid[4].shape[axis] * 4 / _CELL_PX), 1)
        bends = np.maximum.reduceat(bends, np.arange(cells) * bends.shape[axis] // cells, axis)
    return bends
