"""A mosaic's marks in clusters that cannot join each other, and those in batches that fit in memory.

A cell is a block of `SparseImage`. Each cluster is measured whole, however many windows it crosses.
"""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.errors import InputError
from crackdist.measure.groups import Flags, Indices, expand_ranges
from crackdist.measure.sparse import BLOCK_PX

MAX_CELLS = 2_000_000
# Load is in bytes at the peak of measuring.
MAX_LOAD = 900_000_000
BATCH_LOAD = 150_000_000
_CELL_LOAD, _PIXEL_LOAD = 20_000, 60
_BATCH_TILES, _TILE_CELLS = 100, 16  # as many tiles of the photo as stay decoded, with their neighbours
_ADVICE = "Cut the mosaic into parts, or check that the model suits it."
_SQUARE_CELLS = 128  # small clusters are taken square by square
_NEIGHBOUR_CELLS = 7  # a crack's traits depend on the cracks within about 160 px


@dataclass
class Batch:
    own: set[int] = field(default_factory=set)  # clusters
    shown: set[int] = field(default_factory=set)  # those, and their neighbours


class Clusters:
    def __init__(self, marked_px: NDArray[np.uint16], is_sure: Flags, max_gap_px: float) -> None:
        """For each cell: how many pixels may be crack, and whether any is."""
        self._reach = math.ceil((max_gap_px + 8) / BLOCK_PX)
        is_marked = marked_px > 0
        linked = cv2.dilate(is_marked.view(np.uint8), np.ones((self._reach,) * 2, np.uint8))
        count, found = cv2.connectedComponents(linked)
        labels = np.asarray(found, np.int32)
        has_crack = np.bincount(labels[is_sure], minlength=count) > 0
        labels[~(is_marked & has_crack[labels])] = 0
        self._labels = labels
        rows, columns = np.nonzero(labels)
        if len(rows) > MAX_CELLS:
            raise too_many_cracks()
        cluster = labels[rows, columns]
        order = np.argsort(cluster, kind="stable")
        self._rows, self._columns = rows[order], columns[order]
        self._bounds = np.searchsorted(cluster[order], np.arange(count + 1))
        self._loads = np.bincount(
            cluster, _CELL_LOAD + _PIXEL_LOAD * marked_px[rows, columns].astype(int), count
        )

    def batches(self) -> list[Batch]:
        """Every cluster is in one. A large one takes its neighbours along, so it is seldom measured again."""
        clusters = np.flatnonzero(self._loads)
        rows, columns = (
            each[self._bounds[clusters]] // _SQUARE_CELLS for each in (self._rows, self._columns)
        )
        is_large = self._loads > BATCH_LOAD / 20
        order = np.lexsort((columns, rows, -(self._loads * is_large)[clusters]))
        batches, taken = [Batch()], set[int]()
        tiles: set[int] = set()
        own_load = shown_load = 0.0
        for seed in clusters[order].tolist():
            if seed in taken:
                continue
            own = self._with_neighbours({seed}) - taken if is_large[seed] else {seed}
            shown, new_tiles = self._with_neighbours(own), self._tiles(own)
            if self._load(shown) > MAX_LOAD:
                own, shown, new_tiles = {seed}, self._with_neighbours({seed}), self._tiles({seed})
            if self._load(shown) > MAX_LOAD:
                raise self._too_large(seed)
            if (
                len(tiles | new_tiles) > _BATCH_TILES
                or own_load + self._load(own) > BATCH_LOAD
                or shown_load + self._load(shown - batches[-1].shown) > MAX_LOAD
            ):
                batches.append(Batch())
                tiles, own_load, shown_load = set(), 0, 0
            own_load += self._load(own)
            shown_load += self._load(shown - batches[-1].shown)
            batches[-1].own |= own
            batches[-1].shown |= shown
            tiles |= new_tiles
            taken |= own
        return [batch for batch in batches if batch.own]

    def cells_around(self, clusters: set[int]) -> tuple[Indices, Indices]:
        """Rows and columns of their cells, and of the gaps that a bridge may cross."""
        height, width = self._labels.shape
        rows, columns = self._cells(clusters)
        steps = np.arange(-self._reach, self._reach + 1)
        cells = np.unique((rows[:, None] + steps).clip(0, height - 1) * width + columns[:, None])
        rows, columns = np.divmod(cells, width)
        cells = np.unique(rows[:, None] * width + (columns[:, None] + steps).clip(0, width - 1))
        return np.divmod(cells, width)

    def owner_at(self, x_px: float, y_px: float) -> int:
        """The nearest cluster: a line can move out of its mask's cells as it follows the photo."""
        row, column = int(y_px) // BLOCK_PX, int(x_px) // BLOCK_PX
        reach = 0
        while not (
            near := self._labels[
                max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1
            ]
        ).any():
            reach += 1
        return int(near.max())

    def is_in(self, clusters: set[int], rows_px: Indices, columns_px: Indices) -> Flags:
        return np.isin(self._labels[rows_px // BLOCK_PX, columns_px // BLOCK_PX], list(clusters))

    def _cells(self, clusters: set[int]) -> tuple[Indices, Indices]:
        ids = np.fromiter(clusters, np.intp)
        cells = expand_ranges(self._bounds[ids], self._bounds[ids + 1])[0]
        return self._rows[cells], self._columns[cells]

    def _load(self, clusters: set[int]) -> float:
        return float(self._loads[list(clusters)].sum())

    def _tiles(self, clusters: set[int]) -> set[int]:
        rows, columns = self._cells(clusters)
        return set((rows // _TILE_CELLS * self._labels.shape[1] + columns // _TILE_CELLS).tolist())

    def _with_neighbours(self, clusters: set[int]) -> set[int]:
        if self._load(clusters) > MAX_LOAD:  # too large to look around, and to measure
            return clusters
        (rows, columns), (height, width) = self._cells(clusters), self._labels.shape
        steps = np.arange(-_NEIGHBOUR_CELLS, _NEIGHBOUR_CELLS + 1)
        near = self._labels[
            (rows[:, None, None] + steps[:, None]).clip(0, height - 1),
            (columns[:, None, None] + steps).clip(0, width - 1),
        ]
        return set(np.unique(near[near > 0]).tolist())

    def _too_large(self, cluster: int) -> InputError:
        rows, columns = (each * BLOCK_PX for each in self._cells({cluster}))
        return InputError(
            f"The cracks from x={columns.min():,}, y={rows.min():,} to x={columns.max():,}, y={rows.max():,} "
            f"form one network that is too large to measure. {_ADVICE}"
        )


def too_many_cracks() -> InputError:
    return InputError(f"The mosaic has more cracks than one file's rows can hold. {_ADVICE}")
