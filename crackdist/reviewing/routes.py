"""The way between two clicks: along the darkest line of the photo, or along a crack."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

type XY = tuple[float, float]
_MOST_CELLS = 120_000  # a longer way is searched on coarser cells
_WIDEST_LINE_PX = 41
_DETOUR_SHARE, _DETOURS_PX = 0.35, (30, 250)  # how far the way may stray from the straight one
_COST_OF_DARKEST = 0.02  # against 1 for plain surface
_JUNCTION_PX = 3


def search_box(start: XY, end: XY) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of the pixels that `dark_path` needs."""
    margin_px = float(np.clip(_DETOUR_SHARE * math.dist(start, end), *_DETOURS_PX))
    (left, right), (top, bottom) = sorted([start[0], end[0]]), sorted([start[1], end[1]])
    return left - margin_px, top - margin_px, right + margin_px, bottom + margin_px


def dark_path(rgb: NDArray[np.uint8], start: XY, end: XY, reaches_px: XY) -> NDArray[np.float64]:
    """(N, 2) x and y. Each end first moves to the darkest place within its reach, as clicks are rough."""
    cell_px = math.ceil(math.sqrt(rgb.shape[0] * rgb.shape[1] / _MOST_CELLS))
    darkness = _darkness(rgb, cell_px)
    rows, columns = np.indices(darkness.shape)
    centres = (np.column_stack([columns.ravel(), rows.ravel()]) + 0.5) * cell_px - 0.5

    def darkest_near(point: XY, reach_px: float) -> int:
        distance = np.linalg.norm(centres - point, axis=1)
        is_near = distance <= max(reach_px, distance.min())
        return int(
            np.argmax(np.where(is_near, darkness.ravel() - 0.02 * distance / max(reach_px, 1), -np.inf))
        )

    first, last = darkest_near(start, reaches_px[0]), darkest_near(end, reaches_px[1])
    typical = max(float(np.quantile(darkness, 0.995)), 0.05)
    cost = (_COST_OF_DARKEST ** np.minimum(darkness / typical, 1.5)).ravel()
    cell = np.arange(darkness.size).reshape(darkness.shape)
    neighbours = [
        (cell[:, :-1], cell[:, 1:]),
        (cell[:-1], cell[1:]),
        (cell[:-1, :-1], cell[1:, 1:]),
        (cell[:-1, 1:], cell[1:, :-1]),
    ]
    one, other = (np.concatenate([pair[side].ravel() for pair in neighbours]) for side in (0, 1))
    return centres[_cheapest(centres, one, other, cost[one] + cost[other], first, last)]


def without_stretch(branches: list[NDArray[np.floating]], start: XY, end: XY) -> list[NDArray[np.floating]]:
    """The branches, each (N, 3), less the shortest way along them between the points nearest to the two."""
    points = np.concatenate(branches)
    xy, branch_of = points[:, :2], np.repeat(np.arange(len(branches)), [len(each) for each in branches])
    steps = np.flatnonzero(branch_of[:-1] == branch_of[1:])
    tree = KDTree(xy)
    close = tree.query_pairs(_JUNCTION_PX, output_type="ndarray")
    junctions = close[branch_of[close[:, 0]] != branch_of[close[:, 1]]]
    one, other = np.concatenate([steps, junctions[:, 0]]), np.concatenate([steps + 1, junctions[:, 1]])
    is_kept = np.ones(len(xy), bool)
    is_kept[_cheapest(xy, one, other, 1, *tree.query([start, end])[1])] = False
    cuts = np.flatnonzero((np.diff(branch_of) != 0) | np.diff(is_kept)) + 1
    runs = zip(np.split(points, cuts), np.split(is_kept, cuts), strict=True)
    return [run for run, kept in runs if kept[0] and len(run) > 1]


def _darkness(rgb: NDArray[np.uint8], cell_px: int) -> NDArray[np.float32]:
    """Of thin things against their surroundings, from 0 to 1, and highest along their middles."""
    grey = cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (0, 0), 1)
    surface = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((_WIDEST_LINE_PX,) * 2, np.uint8))
    darkness = (surface - grey).astype(np.float32) / np.maximum(surface, 16)
    darkness = (darkness + cv2.GaussianBlur(darkness, (0, 0), 3)) / 2
    darkness = cv2.dilate(darkness, np.ones((cell_px, cell_px), np.uint8))  # so that no hairline is missed
    start = min(cell_px // 2, min(darkness.shape) - 1)
    cells = darkness[start::cell_px, start::cell_px]
    return np.maximum(cells - np.median(cells), 0)


def _cheapest(
    xy: NDArray[np.floating],
    one: NDArray[np.integer],
    other: NDArray[np.integer],
    cost_per_px: NDArray[np.floating] | float,
    first: int,
    last: int,
) -> list[int]:
    """The nodes from `first` to `last`, over the edges between `one` and `other`."""
    costs = cost_per_px * np.linalg.norm(xy[one] - xy[other], axis=1) + 1e-6
    graph = coo_array((costs, (one, other)), shape=(len(xy), len(xy)))
    came_from = dijkstra(graph, directed=False, indices=last, return_predecessors=True)[1]
    way = [int(first)]
    while came_from[way[-1]] >= 0:
        way.append(int(came_from[way[-1]]))
    return way
