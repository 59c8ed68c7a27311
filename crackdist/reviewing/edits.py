"""Drawing, erasing and joining. Each paints a mask, which the survey's own measuring code then measures."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crackdist.errors import InputError
from crackdist.measure.cracks import MeasureSettings, measure_cracks
from crackdist.reviewing.pixels import Box, Window
from crackdist.reviewing.routes import XY, dark_path, search_box, without_stretch
from crackdist.store.painting import paint
from crackdist.store.pieces import Piece

type WindowReader = Callable[[Box], Window]
type Line = NDArray[np.floating]  # (N, 3): x, y and width

_SHORTEST_PX = 10
_SURROUNDINGS_PX = 100  # a width is read against the surface beside it
_TOUCHING_PX = 6
_LEAST_MASK_PX = 3  # a thinner mask says nothing of the width


class Edit(NamedTuple):
    replaced: list[Piece]
    drawn: list[Piece]


def snapped(read: WindowReader, start: XY, end: XY, reaches_px: XY = (0, 0)) -> NDArray[np.float64]:
    window = read(search_box(start, end))
    left, top = window.origin_xy
    first, last = ((x - left, y - top) for x, y in (start, end))
    return dark_path(window.rgb, first, last, reaches_px) + window.origin_xy


def draw(read: WindowReader, points: NDArray[np.float64], standing: list[Piece], max_gap_px: float) -> Edit:
    """The new line becomes one crack with those of `standing` that it touches."""
    touched = [
        piece
        for piece in standing
        if piece.tree.query(points)[0].min() <= _TOUCHING_PX + piece.row["mean_width_px"] / 2
    ]
    drawn = _measured(read, [_with_widths(read, points), *_lines_of(touched)], max_gap_px)
    if not drawn:
        raise InputError(f"That line is too short to measure. Draw at least {_SHORTEST_PX} px.")
    return Edit(touched, drawn)


def join(read: WindowReader, one: Piece, other: Piece, max_gap_px: float) -> Edit:
    """Along the dark path between their nearest points."""
    distances, nearest = other.tree.query(one.xy)
    closest = int(distances.argmin())
    start, end = one.xy[closest].tolist(), other.xy[nearest[closest]].tolist()
    way = np.vstack([start, snapped(read, start, end), end])
    width_px = max(min(piece.row["mean_width_px"] for piece in (one, other)), _LEAST_MASK_PX)
    link = np.column_stack([way, np.full(len(way), width_px)])
    return Edit([one, other], _measured(read, [link, *_lines_of([one, other])], max_gap_px))


def erase(read: WindowReader, piece: Piece, start: XY, end: XY) -> Edit:
    """No gap is bridged afterwards, or a short stretch would come straight back."""
    return Edit([piece], _measured(read, without_stretch(_lines_of([piece]), start, end), 0))


def _lines_of(pieces: list[Piece]) -> list[Line]:
    least = np.array([-np.inf, -np.inf, _LEAST_MASK_PX], np.float32)
    return [np.maximum(branch, least) for piece in pieces for branch in piece.branches]


def _with_widths(read: WindowReader, points: NDArray[np.float64]) -> Line:
    """A first look from the bare centre line says how wide to paint it, where the photo shows a crack."""
    line = np.column_stack([points, np.ones(len(points))])
    if seen := [piece for piece in _measured(read, [line], 0) if piece.row["width_source"] != "mask"]:
        found = np.concatenate(_lines_of(seen))
        return found[KDTree(found[:, :2]).query(points)[1]]
    return line


def _measured(read: WindowReader, lines: list[Line], max_gap_px: float) -> list[Piece]:
    if not lines:
        return []
    points = np.concatenate(lines)
    margin_px = _SURROUNDINGS_PX + 2 * points[:, 2].max()
    (left, top), (right, bottom) = (
        points[:, :2].min(axis=0) - margin_px,
        points[:, :2].max(axis=0) + margin_px,
    )
    window = read((left, top, right, bottom))
    mask = np.zeros(window.rgb.shape[:2], np.uint8)
    paint(mask, lines, 1, origin_xy=window.origin_xy)
    settings = MeasureSettings(min_length_px=_SHORTEST_PX, max_gap_px=max_gap_px)
    cracks = measure_cracks(window.rgb, mask.view(bool), settings, valid=window.valid).cracks
    return [Piece.of_crack(crack.shifted(*window.origin_xy)) for crack in cracks]
