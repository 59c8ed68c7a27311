"""The connected pieces of a framed mask, kept as runs of pixels so that no label image is needed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from crackdist.errors import InputError
from crackdist.measure.groups import Flags, Floats, Indices, expand_ranges, lowest_connected
from crackdist.measure.sparse import blank_like

MAX_CRACK_SHARE = 0.75
MAX_OUTLINE_PER_PX = 2 / 16  # in pixel sides; pure noise has 1
# So little is cheap, and may honestly fill a small photo.
_ALWAYS_ALLOWED_CRACK_PX = 10_000
_ALWAYS_ALLOWED_OUTLINE_SIDES = 100_000
_CHUNK_PX = 1 << 20
_PINHOLE_PX = 16
_CELL_WIDTHS = 2  # a hole this many mask widths across is a cell of a network, not a stone in a crack


@dataclass
class Runs:
    """Ranges of the flattened framed mask, in rising order."""

    starts: Indices
    stops: Indices

    @property
    def lengths(self) -> Indices:
        return self.stops - self.starts

    def __getitem__(self, chosen: Flags | slice) -> Runs:
        return Runs(self.starts[chosen], self.stops[chosen])

    def paint(self, flat: Flags, value: bool) -> None:
        for chunk in self._chunks():
            flat[expand_ranges(chunk.starts, chunk.stops)[0]] = value

    def _chunks(self) -> Iterator[Runs]:
        chunk_of = np.cumsum(self.lengths) // _CHUNK_PX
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
        right = column + self.runs.lengths
        boxes = np.full((4, len(self.cell_counts)), np.iinfo(np.intp).max)
        for side, values in zip(boxes, (column - 1, row - 1, 1 - right, -row), strict=True):
            np.minimum.at(side, self.piece_of_run, values)
        return np.abs(boxes.T)

    def mask_of(self, kept: list[int], like: Flags) -> Flags:
        """The kept pieces, without the frame."""
        runs = self.runs[np.isin(self.piece_of_run, kept)]
        shift = self.stride - 1 + 2 * (runs.starts // self.stride)
        mask: Flags = blank_like(like, like.shape)
        Runs(runs.starts - shift, runs.stops - shift).paint(mask.reshape(-1), True)
        return mask


def find_pieces(canvas: Flags) -> Pieces:
    """The mask must not be empty. Raises InputError for one past the limits that bound time and memory."""
    stride = canvas.shape[1]
    runs = _find_runs(canvas)
    _refuse_flood(int(runs.lengths.sum()), canvas)
    lower, upper = runs.touching(stride, diagonally=True)
    sides = _outline_sides(runs, lower, upper, stride)
    _refuse_speckle(int(sides.sum()), canvas)
    root = lowest_connected(len(runs.starts), lower, upper)
    outline_px = np.bincount(root, sides) * np.pi / 4  # a staircase is longer than its slope
    width_px = 2 * np.bincount(root, runs.lengths)[root[:-1]] / outline_px[root[:-1]]

    # Gap i lies between runs i and i + 1. Each hole is known by its first gap, whose left run encloses it.
    gaps = Runs(runs.stops[:-1], runs.starts[1:])
    hole, is_closed = _find_holes(runs, stride)
    hole_px = np.bincount(hole, gaps.lengths, len(hole))
    is_small = (is_closed & (hole_px <= np.maximum(_PINHOLE_PX, width_px**2)))[hole]
    is_cell = is_closed & (hole_px > (_CELL_WIDTHS * width_px) ** 2)

    filled = np.flatnonzero(is_small)
    root = lowest_connected(len(root), root[filled], root[filled + 1])[root]
    is_root = root == np.arange(len(root))
    piece = (np.cumsum(is_root) - 1)[root]
    cell_counts = np.bincount(piece[:-1][is_cell], minlength=int(is_root.sum()))
    return Pieces(runs, piece, gaps[is_small], cell_counts, stride)


def _find_runs(canvas: Flags) -> Runs:
    if not isinstance(canvas, np.ndarray):
        pixels = np.flatnonzero(canvas)
        breaks = np.flatnonzero(np.diff(pixels) > 1)
        return Runs(pixels[np.append(0, breaks + 1)], pixels[np.append(breaks, -1)] + 1)
    flat, changes, count = canvas.reshape(-1), [], 0
    for start in range(0, len(flat), _CHUNK_PX):
        chunk = flat[start : start + _CHUNK_PX + 1]
        changes.append(np.flatnonzero(chunk[1:] != chunk[:-1]) + (start + 1))
        count += len(changes[-1])
        _refuse_speckle(count, canvas)  # a part of the outline: pure noise ends here, early
    starts, stops = np.concatenate(changes).reshape(-1, 2).T.copy()
    return Runs(starts, stops)


def _outline_sides(runs: Runs, lower: Indices, upper: Indices, stride: int) -> Floats:
    """Each run's part of the outline, in pixel sides."""
    shared_stop = np.minimum(runs.stops[upper], runs.stops[lower] - stride)
    shared_start = np.maximum(runs.starts[upper], runs.starts[lower] - stride)
    return 2 * (runs.lengths + 1 - np.bincount(upper, shared_stop - shared_start, len(runs.starts)))


def _find_holes(runs: Runs, stride: int) -> tuple[Indices, Flags]:
    """For each gap between runs, the first gap of its hole; and whether it is the first gap of a hole."""
    # With the space before the first run and after the last as gaps too, all that is outside is connected.
    spaces = Runs(np.append(-2 * stride, runs.stops), np.append(runs.starts, runs.stops[-1] + 2 * stride))
    region = lowest_connected(len(spaces.starts), *spaces.touching(stride, diagonally=False))[1:-1] - 1
    own = np.arange(len(region))
    return np.where(region < 0, own, region), region == own


def _photo_px(canvas: Flags) -> int:
    return (canvas.shape[0] - 2) * (canvas.shape[1] - 2)


def _refuse_flood(crack_px: int, canvas: Flags) -> None:
    if crack_px > max(_ALWAYS_ALLOWED_CRACK_PX, MAX_CRACK_SHARE * _photo_px(canvas)):
        raise InputError(
            f"The mask marks {crack_px / _photo_px(canvas):.0%} of the photo as crack, and the limit is "
            f"{MAX_CRACK_SHARE:.0%}. Check that its cracks are white on black, or that the model suits "
            "the photo."
        )


def _refuse_speckle(outline_sides: float, canvas: Flags) -> None:
    if outline_sides > max(_ALWAYS_ALLOWED_OUTLINE_SIDES, MAX_OUTLINE_PER_PX * _photo_px(canvas)):
        raise InputError(
            "The mask is speckle, or denser than a crack every 16 px across the whole photo. "
            "Check that it is a mask, or that the model suits the photo."
        )
