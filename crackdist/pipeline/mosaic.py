"""A mosaic to its cracks: each window's probabilities, and then every crack whole, across the windows."""

from collections.abc import Callable
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.imaging.boxes import Box
from crackdist.imaging.mosaic_pixels import Pixels
from crackdist.imaging.photo import Photo
from crackdist.measure.clusters import Clusters, too_many_cracks
from crackdist.measure.cracks import Crack, Measurement, MeasureSettings, measure_cracks
from crackdist.measure.groups import Indices
from crackdist.measure.sparse import BLOCK_PX, SparseImage
from crackdist.models.files import ModelInfo, threshold_level
from crackdist.scale.marker_search import USUAL_MARKERS
from crackdist.scale.marker_sheets import find_sheets
from crackdist.segment.segmenter import Levels, Segmenter
from crackdist.segment.windows import Window

MAX_BRANCHES = 200_000

type LevelReader = Callable[[Box], Levels]  # takes a window's core


def window_levels(photo: Photo, window: Window, segmenter: Segmenter) -> Levels:
    """The probabilities of the core, with 0 where no crack can be. `photo` is the window's box."""
    valid = photo.valid
    tiles = [tile for tile in window.tiles if valid is None or valid[tile.core].any()]
    levels = segmenter.probability(photo.rgb, tiles=tiles)
    if valid is not None:
        levels *= valid
    if (sheets := find_sheets(photo.rgb, segmenter.to_mask(levels), USUAL_MARKERS)) is not None:
        levels[sheets] = 0
    return levels[window.core.slices_in(window.box)]


def measure_mosaic(
    pixels: Pixels,
    cores: list[Box],
    read_levels: LevelReader,
    info: ModelInfo,
    settings: MeasureSettings,
    with_mask: bool,
) -> Measurement:
    """As `find_cracks` gives it. The mask is a `SparseImage`, and is left empty unless it is asked for."""
    shape, settings = pixels.shape[:2], settings.for_model(info.min_doubtful_length_px)
    sure_level = threshold_level(info.threshold)
    faint_level = min(sure_level, threshold_level(info.link_threshold or info.threshold))
    clusters = Clusters(
        *_survey_cells(shape, cores, read_levels, faint_level, sure_level), settings.max_gap_px
    )
    rgb: Any = pixels
    cracks: list[Crack] = []
    mask, branch_count = SparseImage(shape), 0
    for batch in clusters.batches():
        levels: Any = _gather(shape, cores, read_levels, *clusters.cells_around(batch.shown))
        found = measure_cracks(rgb, levels >= sure_level, settings, levels, rgb.valid, info)
        for crack in found.cracks:
            if clusters.owner_at(crack.branches[0].x_px[0], crack.branches[0].y_px[0]) in batch.own:
                cracks.append(crack)
                branch_count += len(crack.branches)
        if branch_count > MAX_BRANCHES:
            raise too_many_cracks()
        if with_mask:
            marked = np.flatnonzero(found.mask)
            mask.reshape(-1)[
                marked[~clusters.is_in(batch.shown - batch.own, *np.divmod(marked, shape[1]))]
            ] = True
    cracks.sort(key=lambda crack: (crack.doubtful, crack.box_xyxy_px[1]))
    return Measurement(cracks, cast(Any, mask))


def _survey_cells(
    shape: tuple[int, ...], cores: list[Box], read_levels: LevelReader, faint_level: int, sure_level: int
) -> tuple[NDArray[np.uint16], NDArray[np.bool_]]:
    marked_px = np.zeros([-(-side // BLOCK_PX) for side in shape], np.uint16)
    is_sure = np.zeros(marked_px.shape, bool)
    for core in cores:
        blocks, top, left = _as_blocks(read_levels(core), core)
        peaks = blocks.max(axis=1).max(axis=2)
        rows, columns = np.nonzero(peaks >= faint_level)
        marked_px[top + rows, left + columns] += (blocks[rows, :, columns] >= faint_level).sum(
            axis=(1, 2), dtype=np.uint16
        )
        is_sure[top + rows, left + columns] |= peaks[rows, columns] >= sure_level
    return marked_px, is_sure


def _gather(
    shape: tuple[int, ...], cores: list[Box], read_levels: LevelReader, rows: Indices, columns: Indices
) -> SparseImage:
    """The probabilities in those cells."""
    levels = SparseImage(shape, np.uint8)
    for core in cores:
        inside = (rows >= core.top // BLOCK_PX) & (rows * BLOCK_PX < core.bottom)
        inside &= (columns >= core.left // BLOCK_PX) & (columns * BLOCK_PX < core.right)
        if inside.any():
            blocks, top, left = _as_blocks(read_levels(core), core)
            levels.add_blocks(
                rows[inside], columns[inside], blocks[rows[inside] - top, :, columns[inside] - left]
            )
    return levels


def _as_blocks(levels: Levels, core: Box) -> tuple[Levels, int, int]:
    """(rows, BLOCK_PX, columns, BLOCK_PX) on the mosaic's grid of cells, and its first row and column."""
    (top, above), (left, before) = divmod(core.top, BLOCK_PX), divmod(core.left, BLOCK_PX)
    padded = cv2.copyMakeBorder(
        levels, above, -core.bottom % BLOCK_PX, before, -core.right % BLOCK_PX, cv2.BORDER_CONSTANT
    )
    return np.asarray(padded).reshape(len(padded) // BLOCK_PX, BLOCK_PX, -1, BLOCK_PX), top, left
