"""The connected pieces of a framed mask, kept as runs of pixels so that no label image is needed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from crackdist.errors import InputError
from crackdist.measure.groups import Flags, Floats, Indices, expand_ranges, lowest_connected

MAX_CRACK_SHARE = 0.75
MAX_RUNS_PER_PX = 1 / 12  # pure noise has 1/4; upright cracks every 25 px have 1/25
_UNLIMITED_PX = 10_000  # so few pixels or runs are cheap, and may honestly fill a tiny photo
_CHUNK_PX = 1 << 20
_PINHOLE_PX = 16
_CELL_WIDTHS = 3  # a hole this many mask widths across is a cell of a network, not a stone in a crack


@dataclass
class Runs:
    """Ranges of the flattened framed mask, in rising order."""

    starts: Indices
    stops: Indices

    def __getitem__(self, chosen: Flags | slice) -> "Runs":
        return Runs(self.starts[chosen], self.stops[chosen])

    def paint(self, flat: Flags, value: bool) -> None:
        for chunk in self._chunks():
            flat[expand_ranges(chunk.starts, chunk.stops)[0]] = value

    def _chunks(self) -> Iterator["Runs"]:
        chunk_of = np.cumsum(self.stops - self.starts) // _CHUNK_PX
        cuts = [0, *(np.flatnonzero(np.diff(chunk_of)) + 1), len(chunk_of)]
        return (self[start:stop] for start, stop in pairwise(cuts))

    def touching(self, stride: int, diagonally: bool) -> tuple[Indices, Indices]:
        """Pairs of runs that touch, the lower one first."""
        first = np.searchsorted(self.stops, self.starts + stride - diagonally, "right")
        stop = np.searchsorted(self.starts, self.stops + stride + diagonally, "left")
        return expand_ranges(first, stop)


@dataclass
class Pieces:
    """Numbered by their first pixel. A piece includes whatever lies inside its small holes."""

    runs: Runs
    piece_of_run: Indices
    small_holes: Runs
    cell_counts: Indices  # of each piece
    stride: int

    def piece_at(self, pixels: Indices) -> Indices:
        return self.piece_of_run[np.searchsorted(self.runs.starts, pixels, "right") - 1]

    def boxes_xyxy(self) -> Indices:
        row, column = np.divmod(self.runs.starts, self.stride)
        right = column + self.runs.stops - self.runs.starts
        boxes = np.full((4, len(self.cell_counts)), np.iinfo(np.intp).max)
        for side, values in zip(boxes, (column - 1, row - 1, 1 - right, -row), strict=True):
            np.minimum.at(side, self.piece_of_run, values)
        return np.abs(boxes.T)

    def mask_of(self, kept: list[int], shape: tuple[int, ...]) -> Flags:
        """The kept pieces, without the frame."""
        runs = self.runs[np.isin(self.piece_of_run, kept)]
        shift = self.stride - 1 + 2 * (runs.starts // self.stride)
        mask = np.zeros(shape, bool)
        Runs(runs.starts - shift, runs.stops - shift).paint(mask.reshape(-1), True)
        return mask


def find_pieces(canvas: Flags) -> Pieces:
    stride = canvas.shape[1]
    runs = _find_runs(canvas)
    lower, upper = runs.touching(stride, diagonally=True)
    root = lowest_connected(len(runs.starts), lower, upper)
    width_px = _mean_widths(runs, root, lower, upper, stride)[root[:-1]]

    # Gap i lies between runs i and i + 1. Each hole is known by its first gap, whose left run encloses it.
    gaps = Runs(runs.stops[:-1], runs.starts[1:])
    hole, is_closed = _find_holes(gaps, runs, stride)
    hole_px = np.bincount(hole, gaps.stops - gaps.starts, len(hole))
    is_small = (is_closed & (hole_px <= np.maximum(_PINHOLE_PX, width_px**2)))[hole]
    is_cell = is_closed & (hole_px > (_CELL_WIDTHS * width_px) ** 2)

    filled = np.flatnonzero(is_small)
    root = lowest_connected(len(root), root[filled], root[filled + 1])[root]
    is_root = root == np.arange(len(root))
    piece = (np.cumsum(is_root) - 1)[root]
    cell_counts = np.bincount(piece[:-1][is_cell], minlength=int(is_root.sum()))
    return Pieces(runs, piece, gaps[is_small], cell_counts, stride)


def _find_runs(canvas: Flags) -> Runs:
    flat = canvas.reshape(-1)
    photo_px = (canvas.shape[0] - 2) * (canvas.shape[1] - 2)
    changes, count = [], 0
    for start in range(0, len(flat), _CHUNK_PX):
        chunk = flat[start : start + _CHUNK_PX + 1]
        changes.append(np.flatnonzero(chunk[1:] != chunk[:-1]) + (start + 1))
        count += len(changes[-1])
        if count / 2 > max(_UNLIMITED_PX, MAX_RUNS_PER_PX * photo_px):
            raise InputError(
                f"The mask is speckle rather than cracks: its rows meet a crack more often than every "
                f"{1 / MAX_RUNS_PER_PX:.0f} px. Check the photo and the model, or supply a mask for it."
            )
    starts, stops = np.concatenate(changes).reshape(-1, 2).T.copy()
    crack_px = int((stops - starts).sum())
    if crack_px > max(_UNLIMITED_PX, MAX_CRACK_SHARE * photo_px):
        raise InputError(
            f"The mask marks {crack_px / photo_px:.0%} of the photo as crack; the limit is "
            f"{MAX_CRACK_SHARE:.0%}. Check that cracks are white on black in it, and that the model suits the photo."
        )
    return Runs(starts, stops)


def _mean_widths(runs: Runs, root: Indices, lower: Indices, upper: Indices, stride: int) -> Floats:
    """Twice the area over the outline's length, for the piece of each root."""
    count = len(root)
    area_px = np.bincount(root, runs.stops - runs.starts, count)
    shared_px = np.minimum(runs.stops[upper], runs.stops[lower] - stride) - np.maximum(
        runs.starts[upper], runs.starts[lower] - stride
    )
    pixel_sides = 2 * (
        area_px + np.bincount(root, minlength=count) - np.bincount(root[upper], shared_px, count)
    )
    return 2 * area_px / np.maximum(pixel_sides * np.pi / 4, 1)  # a staircase is 4/π of a slope, on average


def _find_holes(gaps: Runs, runs: Runs, stride: int) -> tuple[Indices, Flags]:
    """The first gap of the background region that each gap is in, and which gaps are the first of a hole."""
    # With the space before the first run and after the last as gaps too, all that is outside is connected.
    spaces = Runs(np.append(-2 * stride, runs.stops), np.append(runs.starts, runs.stops[-1:] + 2 * stride))
    if not len(gaps.starts):
        return np.zeros(0, np.intp), np.zeros(0, bool)
    region = lowest_connected(len(spaces.starts), *spaces.touching(stride, diagonally=False))[1:-1] - 1
    own = np.arange(len(region))
    return np.where(region < 0, own, region), region == own
