"""A photo of any size to its crack probabilities, as uint8 levels (255 is a sure crack)."""

import math

import numpy as np
from numpy.typing import NDArray

from crackdist.errors import CrackdistError
from crackdist.models.files import ModelInfo, threshold_level
from crackdist.segment.arrays import HOST, Array, Arrays
from crackdist.segment.backend import POINTS_PER_TILE, Backend, OnDevice, is_out_of_memory
from crackdist.segment.tiles import Band, Tile, group_bands, plan_tiles

type Levels = NDArray[np.uint8]
FINAL = "final"
_BAND_PX = 2**27 // 3  # on the device at a time: a camera's whole photo, or a part of a mosaic


class Segmenter:
    """Cuts, chooses points and stitches where the back end keeps its arrays."""

    def __init__(self, backend: Backend, info: ModelInfo, side_names: tuple[str, ...] = ()) -> None:
        self.info = info
        self.backend = backend
        self._arrays: Arrays = backend.arrays if isinstance(backend, OnDevice) else HOST
        self._side_names = side_names

    def probability(
        self, rgb: NDArray[np.uint8], guidance: Levels | None = None, tiles: list[Tile] | None = None
    ) -> Levels:
        """(H, W) levels. `guidance` stands in for the network's own probability map.

        `tiles` are for a window of a mosaic. Outside their cores the levels are 0.
        """
        return self._stitch(rgb, (), guidance, tiles)[FINAL]

    def outputs(self, rgb: NDArray[np.uint8]) -> dict[str, Levels]:
        """The result under "final", and each side output that the model was prepared with."""
        return self._stitch(rgb, self._side_names, None)

    def to_mask(self, probability: Levels) -> NDArray[np.bool_]:
        return probability >= threshold_level(self.info.threshold)

    def _stitch(
        self,
        rgb: NDArray[np.uint8],
        side_names: tuple[str, ...],
        guidance: Levels | None,
        tiles: list[Tile] | None = None,
    ) -> dict[str, Levels]:
        size_hw = rgb.shape[0], rgb.shape[1]
        maps = {name: np.zeros(size_hw, np.uint8) for name in (*side_names, FINAL)}
        tiles = tiles or plan_tiles(size_hw, self.info.tile_px, self.info.halo_px)
        tile_area_px = math.prod(span.stop - span.start for span in (tiles[0].rows, tiles[0].columns))
        for band in group_bands(tiles, _BAND_PX):
            count = min(max(self.backend.max_batch_px // tile_area_px, 1), len(band.tiles))
            while fault := self._try_band(band, count, list(maps.values()), rgb, guidance):
                if count == 1:
                    raise CrackdistError(
                        f"The GPU has no memory for even one tile. Free it, or use fewer --workers. ({fault})"
                    )
                count //= 2
                self.backend.max_batch_px = count * tile_area_px
        return maps

    def _try_band(
        self, band: Band, tiles_per_batch: int, maps: list[Levels], rgb: Levels, guidance: Levels | None
    ) -> str | None:
        """The fault, if memory ran out. By the return, all that the attempt held is free again."""
        arrays, rows = self._arrays, slice(band.rows.start, band.rows.stop)
        try:
            pixels = arrays.upload(rgb[rows])
            guiding = None if guidance is None else arrays.upload(guidance[rows])
            canvases = [arrays.canvas(each[rows]) for each in maps]
            for start in range(0, len(band.tiles), tiles_per_batch):
                self._fill(canvases, pixels, band.tiles[start : start + tiles_per_batch], guiding)
            for canvas, each in zip(canvases, maps, strict=True):
                arrays.download(canvas[band.rows.core_in_tile], each[band.rows.core])
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            return str(error).partition(". ")[0].splitlines()[0]
        return None

    def _fill(self, canvases: list[Array], rgb: Array, batch: list[Tile], guidance: Array | None) -> None:
        levels, features = self.backend.guide([tile.cut(rgb, self._arrays) for tile in batch])
        *sides, final = canvases
        for index, side in enumerate(sides):
            _paste(side, batch, levels[:, index])
        planes = levels[:, -1]
        if guidance is not None:
            for tile, plane in zip(batch, planes, strict=True):
                plane[tile.core_in_tile] = guidance[tile.core]
        if self.info.interval:
            self._render(planes, batch, features, self.info.interval)
        _paste(final, batch, planes)

    def _render(
        self, planes: Array, batch: list[Tile], features: list[Array], interval: tuple[float, float]
    ) -> None:
        """Re-decide the cores' pixels in [α, β], and only those. A batch with none skips the point head."""
        low, high = map(threshold_level, interval)
        for tile, plane in zip(batch, planes, strict=True):
            tile.clear_halo(plane)  # level 0 is in no interval
        points_nyx = self._arrays.find((planes >= low) & (planes <= high))
        step = POINTS_PER_TILE * len(batch)
        for start in range(0, len(points_nyx), step):
            points = points_nyx[start : start + step]
            planes[points[:, 0], points[:, 1], points[:, 2]] = self.backend.render(points, features)


def _paste(canvas: Array, batch: list[Tile], planes: Array) -> None:
    for tile, plane in zip(batch, planes, strict=True):
        canvas[tile.core] = plane[tile.core_in_tile]
