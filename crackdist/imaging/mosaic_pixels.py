"""A mosaic in place of a photo's arrays, for code that reads them only here and there."""

from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crackdist.imaging.boxes import Box
from crackdist.imaging.mosaic import Mosaic

TILE_PX = 512
_KEPT_TILES = 200
_CONTINUED_PX = 16


class Pixels:
    """A mosaic's colours, indexed like an array by two slices or two arrays. It decodes what is asked for."""

    def __init__(self, mosaic: Mosaic) -> None:
        self._mosaic = mosaic
        self.shape: tuple[int, ...] = (*mosaic.whole.size_hw, 3)
        self._tile = lru_cache(_KEPT_TILES)(self._read_tile)
        self.valid = _Valid(self)

    def __getitem__(self, key: tuple[Any, Any]) -> np.ndarray:
        return self.look_up(key, "rgb")

    def look_up(self, key: tuple[Any, Any], layer: str) -> np.ndarray:
        rows, columns = key
        depth, dtype = ((3,), np.uint8) if layer == "rgb" else ((), bool)
        if isinstance(rows, slice):
            (top, bottom, _), (left, right, _) = rows.indices(self.shape[0]), columns.indices(self.shape[1])
            box = Box(left, top, right, bottom)
            found = np.empty((*box.size_hw, *depth), dtype)
            for row, column in product(_tiles_of(top, bottom), _tiles_of(left, right)):
                place = self._box_of(row, column)
                shared = place.cut_to(box)
                found[shared.slices_in(box)] = self._tile(row, column)[layer][shared.slices_in(place)]
            return found
        (tile_rows, y), (tile_columns, x) = divmod(rows.ravel(), TILE_PX), divmod(columns.ravel(), TILE_PX)
        found = np.empty((rows.size, *depth), dtype)
        tile_of = tile_rows * self.shape[1] + tile_columns
        order = np.argsort(tile_of, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(tile_of[order])) + 1) if rows.size else ():
            found[own] = self._tile(int(tile_rows[own[0]]), int(tile_columns[own[0]]))[layer][y[own], x[own]]
        return found.reshape(*rows.shape, *depth)

    def _box_of(self, row: int, column: int) -> Box:
        left, top = column * TILE_PX, row * TILE_PX
        return Box(left, top, left + TILE_PX, top + TILE_PX).cut_to(self._mosaic.whole)

    def _read_tile(self, row: int, column: int) -> dict[str, NDArray[Any]]:
        box = self._box_of(row, column)
        # With a margin, so that an empty tile beside the picture continues it.
        outer = box.grown(_CONTINUED_PX).cut_to(self._mosaic.whole)
        photo = self._mosaic.read(outer)
        if photo is None:
            return {"rgb": np.full((*box.size_hw, 3), 128, np.uint8), "valid": np.zeros(box.size_hw, bool)}
        valid = np.broadcast_to(True, outer.size_hw) if photo.valid is None else photo.valid
        return {"rgb": photo.rgb[box.slices_in(outer)], "valid": valid[box.slices_in(outer)]}


class _Valid:
    """False where the mosaic holds no picture."""

    def __init__(self, pixels: Pixels) -> None:
        self._pixels, self.shape = pixels, pixels.shape[:2]

    def __getitem__(self, key: tuple[Any, Any]) -> np.ndarray:
        return self._pixels.look_up(key, "valid")


def _tiles_of(start_px: int, stop_px: int) -> range:
    return range(start_px // TILE_PX, -(-stop_px // TILE_PX))
