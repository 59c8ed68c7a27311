"""Whether a photo could have shown a crack, judged from patches of it at full resolution."""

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
_PATCH_PX = 96
_MAX_PATCHES = 100
_SCALES_PX = (2, 4, 8, 16)
_BLACK, _WHITE = 20, 248
_MAX_LOST_SHARE = 0.5
_LAPLACIAN_GAIN = 20**0.5  # on white noise


def image_fault(photo: Photo) -> str | None:
    """The cause, a key of ADVICE, for which the photo could not have shown a crack."""
    if min(photo.size_wh) < _MIN_SIDE_PX:
        return "too_small"
    patches, valid = _sample(photo)
    if not valid.any():
        return "blank"
    levels = patches[valid]
    dark, blown = np.mean(levels <= _BLACK), np.mean(levels >= _WHITE)
    if dark + blown > _MAX_LOST_SHARE:
        return "too_dark" if dark > blown else "overexposed"
    if np.ptp(levels) <= 2:
        return "blank"
    detail = _detail(patches)
    at_2, at_4, at_8, at_16 = np.sqrt(np.mean(detail**2, axis=1))
    if at_2 > 5 and np.std(patches.mean(axis=(1, 2))) < 0.04 * at_2 and at_8 < 0.3 * at_2:
        return "noise"
    return "blurred" if at_4 < 0.2 * at_16 else None


def _sample(photo: Photo) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Square grey patches (N, S, S) from all over the photo's data, and which of their pixels are valid."""
    side = min(_PATCH_PX, min(photo.size_wh) // 16 * 16)
    lefts, tops = (np.linspace(0, size - side, -(-size // side)).astype(int) for size in photo.size_wh)
    corners = np.stack(np.meshgrid(tops, lefts), axis=-1).reshape(-1, 2)
    if photo.valid is not None:
        probes = np.linspace(0, side - 1, 6).astype(int)
        rows, columns = corners.T[..., None] + probes
        filled = photo.valid[rows[:, :, None], columns[:, None]].mean(axis=(1, 2))
        corners = corners[filled >= 0.9 * filled.max()]
    # Shuffled, as a regular grid could fall in step with the joints of a wall.
    corners = np.random.default_rng(0).permutation(corners)[:_MAX_PATCHES]
    windows = [np.s_[top : top + side, left : left + side] for top, left in corners]
    patches = np.array([cv2.cvtColor(photo.rgb[window], cv2.COLOR_RGB2GRAY) for window in windows], np.uint8)
    if photo.valid is None:
        return patches, np.ones(patches.shape, bool)
    return patches, np.array([photo.valid[window] for window in windows])


def _detail(patches: NDArray[np.uint8]) -> NDArray[np.float32]:
    """(scale, patch): the RMS Laplacian of the patch shrunk by each of _SCALES_PX, in grey levels."""
    column: np.ndarray = np.concatenate(patches, dtype=np.float32)
    strengths = []
    for _ in _SCALES_PX:
        column = cv2.resize(column, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        bends = cv2.Laplacian(column, -1).reshape(len(patches), -1, column.shape[1])[:, 1:-1, 1:-1]
        strengths.append(np.sqrt(np.mean(bends**2, axis=(1, 2))) / _LAPLACIAN_GAIN)
    return np.array(strengths)
