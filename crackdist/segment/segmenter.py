"""A photo of any size to its crack probabilities, as uint8 levels (255 is a sure crack)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crackdist.errors import CrackdistError
from crackdist.models.files import (
    ModelInfo,
    threshold_level,
)
from crackdist.segment.backend import Backend, BatchTooLarge
from crackdist.segment.tiles import Tile, plan_tiles

Levels = NDArray[np.uint8]
FINAL = "final"
_POINTS_PER_TILE = 65_536  # rendered at a time, so that a tile full of doubt takes no more memory


class Segmenter:
    def __init__(self, backend: Backend, info: ModelInfo, side_names: tuple[str, ...] = ()) -> None:
        self.info = info
        self._backend = backend
        self._side_names = side_names

    def probability(self, rgb: NDArray[np.uint8], guidance: Levels | None = None) -> Levels:
        """(H, W) levels. `guidance` stands in for the network's own probability map."""
        return self._stitch(rgb, (), guidance)[FINAL]

    def outputs(self, rgb: NDArray[np.uint8]) -> dict[str, Levels]:
        """The result under "final", and each side output that the model was prepared with."""
        return self._stitch(rgb, self._side_names, None)

    def to_mask(self, probability: Levels) -> NDArray[np.bool_]:
        return probability >= threshold_level(self.info.threshold)

    def _stitch(
        self, rgb: NDArray[np.uint8], side_names: tuple[str, ...], guidance: Levels | None
    ) -> dict[str, Levels]:
        size_hw = rgb.shape[0], rgb.shape[1]
        maps = {name: np.empty(size_hw, np.uint8) for name in (*side_names, FINAL)}
        tiles = plan_tiles(size_hw, self.info.tile_px, self.info.halo_px)
        tile_area_px = tiles[0].rows.stop * tiles[0].columns.stop
        while tiles:
            batch = tiles[: max(1, self._backend.max_batch_px // tile_area_px)]
            try:
                self._fill(maps, rgb, batch, guidance)
                del tiles[: len(batch)]
            except BatchTooLarge:
                if len(batch) == 1:
                    raise CrackdistError(
                        "The GPU has no memory for even one tile. Free it, or use fewer --workers."
                    ) from None
                self._backend.max_batch_px = len(batch) // 2 * tile_area_px
        return maps

    def _fill(
        self, maps: dict[str, Levels], rgb: NDArray[np.uint8], batch: list[Tile], guidance: Levels | None
    ) -> None:
        levels, features = self._backend.guide([tile.cut(rgb) for tile in batch])
        *sides, final = maps.values()
        for tile, tile_levels in zip(batch, levels, strict=True):
            for side, side_levels in zip(sides, tile_levels, strict=False):
                side[tile.core] = side_levels[tile.core_in_tile]
            final[tile.core] = tile_levels[-1][tile.core_in_tile] if guidance is None else guidance[tile.core]
        if self.info.interval:
            self._render(final, batch, features, self.info.interval)

    def _render(
        self, final: Levels, batch: list[Tile], features: list[Any], interval: tuple[float, float]
    ) -> None:
        """Re-decide the pixels in [α, β], and only those. A batch with none skips the transformer."""
        low, high = map(threshold_level, interval)
        found = []
        for index, tile in enumerate(batch):
            core = final[tile.core]
            y, x = np.divmod(np.flatnonzero((core >= low) & (core <= high)), core.shape[1])
            found.append(
                np.stack([np.full_like(y, index), y + tile.core[0].start, x + tile.core[1].start], 1)
            )
        points_nyx = np.concatenate(found)
        origins_nyx = np.array([(0, tile.rows.start, tile.columns.start) for tile in batch])
        step = _POINTS_PER_TILE * len(batch)
        for start in range(0, len(points_nyx), step):
            points = points_nyx[start : start + step]
            final[points[:, 1], points[:, 2]] = self._backend.render(
                points - origins_nyx[points[:, 0]], features
            )
