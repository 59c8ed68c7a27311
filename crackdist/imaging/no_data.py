"""Transparent and no-data pixels: finding them, and painting over them."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.imaging.depth import spread_sample
from crackdist.imaging.raster import Raster

_JPEG_BLOCK_PX = 16
_RIM_PX = 3
_SPECK_RADIUS_PX = 2
_BROAD_RADIUS_PX = 8
_SHRINK = 4
_LEAST_COLLAR_FRAME_PX = 64


def find_valid(raster: Raster, collar_values: Iterable[int] = ()) -> NDArray[np.bool_] | None:
    """False where the raster holds no picture; None if it has no such pixel.

    `collar_values` are for a part of a larger raster, whose corners have them.
    """
    found = [_with_rim(_collar_in_part(raster.samples, value), raster.lossy) for value in collar_values]
    if raster.alpha is not None:
        alpha = raster.alpha
        found.append(_empty_in_band(alpha) if _is_band(alpha) else _transparent(alpha))
    if raster.no_data is not None:
        found.append(_with_rim(_equal(raster.samples, raster.no_data), raster.lossy))
    if raster.metadata.grid and not found and raster.samples.dtype.kind == "u":
        found.extend(_with_rim(collar, raster.lossy) for collar in _undeclared_collars(raster))
    if raster.samples.dtype.kind == "f":
        found.append(~np.isfinite(np.atleast_3d(raster.samples)).all(axis=2))
    found = [invalid for invalid in found if invalid.any()]
    return ~np.logical_or.reduce(found) if found else None


def fill_invalid(rgb: np.ndarray, valid: NDArray[np.bool_]) -> None:
    """Continue the picture smoothly over its invalid pixels, so that their border is no edge to a model."""
    height, width = valid.shape
    invalid = (~valid).view(np.uint8)
    cv2.subtract(rgb, rgb, dst=rgb, mask=invalid)
    small_wh = (-(-width // _SHRINK), -(-height // _SHRINK))
    cover = cv2.resize(valid.view(np.uint8) * np.uint8(255), small_wh, interpolation=cv2.INTER_AREA)
    small = cv2.resize(rgb, small_wh, interpolation=cv2.INTER_AREA)
    small_valid = cover >= 64  # under this, rounding would decide the colour
    if not small_valid.any():
        rgb[~valid] = rgb[valid].mean(axis=0) if valid.any() else 128
        return
    small = cv2.divide(small, cv2.merge([cover] * 3), scale=255)
    if not small_valid.all():
        fill_invalid(small, small_valid)
    cv2.copyTo(cv2.resize(small, (width, height)), invalid, dst=rgb)


def _grow(region: NDArray[np.bool_], radius_px: int) -> NDArray[np.bool_]:
    return cv2.dilate(region.view(np.uint8), np.ones((2 * radius_px + 1,) * 2, np.uint8)).view(bool)


def _is_band(alpha: np.ndarray) -> bool:
    """GDAL tags any fourth band as alpha, infrared too. True alpha has shades only along its clear parts."""
    sample = spread_sample(alpha)
    clear = np.count_nonzero(sample == 0)
    shaded = np.count_nonzero(sample < sample.max()) - clear
    return bool(shaded > min(clear, (sample.size - clear) / 2))


def _empty_in_band(band: np.ndarray) -> NDArray[np.bool_]:
    """Only broad areas of zeros: cracks are dark in infrared too."""
    core = ~_grow(band != 0, _BROAD_RADIUS_PX)
    return _with_rim((band == 0) & _grow(core, 4 * _BROAD_RADIUS_PX), lossy=False) if core.any() else core


def _transparent(alpha: np.ndarray) -> NDArray[np.bool_]:
    """With the half-covered rim, which resampling has darkened into what looks like a hairline."""
    opaque = alpha.max()  # not the type's maximum: 16-bit files often use 255
    clear = alpha <= opaque / 2
    return clear | (_grow(clear, _RIM_PX) & (alpha < opaque)) if clear.any() else clear


def _equal(samples: np.ndarray, value: float) -> NDArray[np.bool_]:
    if samples.ndim == 2:
        return samples == value
    return (samples[..., 0] == value) & (samples[..., 1] == value) & (samples[..., 2] == value)


def _with_rim(region: NDArray[np.bool_], lossy: bool) -> NDArray[np.bool_]:
    """Resampling blends the no-data value into its neighbours, and JPEG into their whole blocks.

    Specks get no rim: they are as likely the blackest pixels of a crack.
    """
    core = ~_grow(~region, _SPECK_RADIUS_PX)
    with_tips = region & _grow(core, _JPEG_BLOCK_PX)
    rim = _grow(with_tips, _RIM_PX + (_JPEG_BLOCK_PX if lossy else 0))
    return rim if lossy else rim | region


def _undeclared_collars(raster: Raster) -> list[NDArray[np.bool_]]:
    """Pure black or white that reaches a corner: many mosaics declare no no-data value for it."""
    height, width = raster.samples.shape[:2]
    corners = [(0, 0), (width - 1, 0), (0, height - 1), (width - 1, height - 1)]
    collars = []
    for value in (0, np.iinfo(raster.samples.dtype).max):
        seeds = [(x, y) for x, y in corners if np.all(raster.samples[y, x] == value)]
        if seeds:
            flooded = _equal(raster.samples, value).view(np.uint8)
            for seed in seeds:
                cv2.floodFill(flooded, None, seed, (2,))
            collars.append(flooded == 2)
    return [collar for collar in collars if _is_border(collar)]


def _collar_in_part(samples: np.ndarray, value: int) -> NDArray[np.bool_]:
    """A collar enters a part along more of its frame than a black crack does."""
    region = _equal(samples, value)
    if region.all() or not region.any():
        return region
    count, found = cv2.connectedComponents(region.view(np.uint8), connectivity=4)
    labels = np.asarray(found, np.int32)
    frame = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    return (np.bincount(frame, minlength=count) >= _LEAST_COLLAR_FRAME_PX)[labels] & region


def _is_border(region: NDArray[np.bool_]) -> bool:
    """Neither a black crack that runs into a corner, nor the plain white ground of a drawing."""
    frame = np.concatenate([region[0], region[-1], region[:, 0], region[:, -1]])
    return bool(frame.mean() > 0.05 and np.count_nonzero(region) < 0.9 * region.size)
