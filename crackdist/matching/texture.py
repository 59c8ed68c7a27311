"""Whether two photos show the same grain where a homography says that they overlap.

Formwork, bricks and gauges repeat, and so do their corners. The grain between them does not.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from crackdist.matching.features import Features, resizing
from crackdist.matching.links import Homography, grid_over, is_inside, mapped, stretches_at

_CELL_PX, _SEARCH_PX = 24, 4
_WINDOW_PX = _CELL_PX + 2 * _SEARCH_PX
_CELLS = 120
_MIN_CORRELATION = 0.3  # unrelated grain gives about 0.17 at its best shift
_MIN_LEAD = 0.1  # over any other shift, which a straight line does not have
_SLACK_PX = 1.0


@dataclass
class Agreement:
    anchors: NDArray[np.float32]  # (N, 4): each agreeing cell's centre, in the first photo and the second
    cell_count: int  # in the overlap
    spacing_px: float  # of the cells, in the first photo
    slack_px: float


def compare_grain(first: Features, second: Features, homography: Homography) -> Agreement | None:
    """Cell by cell. `homography` leads from the first photo to the second. None without an overlap."""
    probes = grid_over(first.size_wh, 40)
    shared = probes[is_inside(mapped(homography, probes), second.size_wh)]
    if len(shared) < 4:
        return None
    zoom = float(np.sqrt(stretches_at(homography, shared.mean(axis=0)[None]).prod()))
    area_px = math.prod(first.size_wh) * len(shared) / len(probes)
    # One step is a pixel of the comparison, in the first photo's pixels. No thumbnail is enlarged.
    step_px = max(math.sqrt(area_px / _CELLS) / _CELL_PX, first.to_photo[0, 0], second.to_photo[0, 0] / zoom)
    margin_px = np.divide(first.size_wh, 40)
    low = np.maximum(shared.min(axis=0) - margin_px, 0)
    high = np.minimum(shared.max(axis=0) + margin_px, first.size_wh)
    counts = np.maximum(np.round((high - low) / step_px / _CELL_PX), 1).astype(int)
    size_wh = counts * _CELL_PX + 2 * _SEARCH_PX
    left, top = (low + high - size_wh * step_px) / 2
    to_first = np.array([[step_px, 0, left], [0, step_px, top], [0, 0, 1]])
    to_second = homography @ to_first

    one, one_valid = _grain(first, to_first, size_wh, step_px)
    other, other_valid = _grain(second, to_second, size_wh, step_px * zoom)
    inner = np.s_[:, _SEARCH_PX:-_SEARCH_PX, _SEARCH_PX:-_SEARCH_PX]
    both = one_valid & other_valid
    is_shared = _windows(both)[inner].mean(axis=(1, 2)) > 0.5
    if not is_shared.any():
        return None
    shifts, agrees = _best_shifts(_windows(one * both)[is_shared][inner], _windows(other)[is_shared])
    rows, columns = np.divmod(np.flatnonzero(is_shared), counts[0])
    centres = np.column_stack([columns, rows])[agrees] * _CELL_PX + (_WINDOW_PX - 1) / 2
    anchors = np.hstack([mapped(to_first, centres), mapped(to_second, centres + shifts[agrees])])
    return Agreement(anchors.astype(np.float32), len(rows), _CELL_PX * step_px, _SLACK_PX * step_px)


def _grain(
    features: Features, to_photo: Homography, size_wh: NDArray[np.int_], step_px: float
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """The finest detail, with edges and marks held below the grain, and where there is any."""
    small = np.where(features.thumbnail, features.thumbnail.astype(np.float32), np.float32(np.nan))
    small_wh = [
        max(min(round(side / step_px), most), 1)
        for side, most in zip(features.size_wh, small.shape[::-1], strict=True)
    ]
    grey = cv2.warpPerspective(
        cv2.resize(small, small_wh, interpolation=cv2.INTER_AREA),
        resizing(features.size_wh, tuple(small_wh)) @ to_photo,
        size_wh.tolist(),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderValue=math.nan,
    )
    detail = cv2.GaussianBlur(grey, (3, 3), 0.7) - cv2.GaussianBlur(grey, (7, 7), 1.6)
    valid = np.isfinite(detail)
    detail[~valid] = 0
    energy = cv2.blur(detail * detail, (5, 5))
    usual = float(np.median(energy[::4, ::4][valid[::4, ::4]])) if valid[::4, ::4].any() else 0
    return np.asarray(detail / (energy + usual + 0.01), np.float32), valid


def _windows(image: np.ndarray) -> np.ndarray:
    windows = sliding_window_view(image, (_WINDOW_PX, _WINDOW_PX))[::_CELL_PX, ::_CELL_PX]
    return windows.reshape(-1, _WINDOW_PX, _WINDOW_PX)


def _best_shifts(
    cells: NDArray[np.float32], windows: NDArray[np.float32]
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Where each cell lies in its window, from the middle, and whether it clearly does."""
    side, each = 2 * _SEARCH_PX + 1, np.arange(len(cells))
    spectra = np.fft.rfft2(windows) * np.fft.rfft2(cells, windows.shape[1:]).conj()
    energies = np.square(cells).sum(axis=(1, 2)) * np.square(windows).mean(axis=(1, 2)) * _CELL_PX**2
    scores = np.fft.irfft2(spectra)[:, :side, :side] / np.sqrt(energies + 1e-12)[:, None, None]
    y, x = np.clip(np.divmod(scores.reshape(len(cells), -1).argmax(axis=1), side), 1, side - 2)
    peak = scores[each, y, x]
    rows, columns = np.ogrid[:side, :side]
    is_far = np.maximum(abs(rows - y[:, None, None]), abs(columns - x[:, None, None])) > 2
    agrees = (peak > _MIN_CORRELATION) & (peak > (scores * is_far).max(axis=(1, 2)) + _MIN_LEAD)

    def refined(before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return np.clip((after - before) / np.maximum(4 * peak - 2 * before - 2 * after, 1e-6), -1, 1)

    x_shifts = x + refined(scores[each, y, x - 1], scores[each, y, x + 1])
    y_shifts = y + refined(scores[each, y - 1, x], scores[each, y + 1, x])
    return np.column_stack([x_shifts, y_shifts]) - _SEARCH_PX, agrees
