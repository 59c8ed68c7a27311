"""Array operations on many small groups at once, in place of Python loops."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Indices = NDArray[np.intp]
type Flags = NDArray[np.bool_]
type Floats = NDArray[np.floating[Any]]
type Points = NDArray[np.complex128]  # x + iy, so that abs is a distance and times 1j is a quarter turn


def expand_ranges(starts: Indices, stops: Indices) -> tuple[Indices, Indices]:
    """Every index of every range(start, stop), and the range that each came from."""
    counts = np.maximum(stops - starts, 0)
    source = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(source)) + (starts + counts - np.cumsum(counts))[source], source


def group_bounds(sorted_ids: Indices) -> Indices:
    """Group i of equal ids is the slice from bounds[i] to bounds[i + 1]."""
    is_bound = np.ones(len(sorted_ids) + 1, bool)
    is_bound[1:-1] = sorted_ids[1:] != sorted_ids[:-1]
    return np.flatnonzero(is_bound)


def lowest_connected(count: int, one_end: Indices, other_end: Indices) -> Indices:
    """For each of `count` nodes, the lowest node connected to it.

    SciPy has this too, but importing its graphs takes longer than measuring a photo.
    """
    root = np.arange(count)
    while len(one_end):
        np.minimum.at(root, np.maximum(one_end, other_end), np.minimum(one_end, other_end))
        while ((higher := root[root]) != root).any():
            root = higher
        one_end, other_end = root[one_end], root[other_end]
        apart = one_end != other_end
        one_end, other_end = one_end[apart], other_end[apart]
    return root
