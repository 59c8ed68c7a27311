"""One photo's cracks as a few points, and which of them lie on another photo's cracks."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from crackdist.matching.links import Points
from crackdist.matching.overlaps import Placed
from crackdist.store.rows import is_poor
from crackdist.store.schemas import Row
from crackdist.store.views import PhotoCracks

if TYPE_CHECKING:
    from scipy.spatial import KDTree

_POINT_SPACING_PX = 2
_SAMPLES_ACROSS_PHOTO = 600
_LINE_SLACK_PX = 5  # between two finds of one centre line, in the coarser photo


@dataclass(eq=False)
class View:
    photo: Row
    lines: PhotoCracks

    @cached_property
    def cracks(self) -> list[Row]:
        return list(self.lines.cracks.to_pylist())

    @cached_property
    def step_px(self) -> float:
        return max(
            2 * _POINT_SPACING_PX,
            max(self.photo["width_px"], self.photo["height_px"]) / _SAMPLES_ACROSS_PHOTO,
        )

    @cached_property
    def sample_of(self) -> NDArray[np.intp]:
        """For each point of the lines. A sample stands for a step along one branch."""
        steps = np.cumsum(self.lines.shares_px) // self.step_px
        return np.cumsum(np.pad((np.diff(steps) > 0) | (np.diff(self.lines.branch_of) > 0), (1, 0)))

    @cached_property
    def _middles(self) -> NDArray[np.intp]:
        sizes = np.bincount(self.sample_of)
        return np.cumsum(sizes) - (sizes + 1) // 2

    @cached_property
    def xy(self) -> Points:
        return np.column_stack([self.lines.x_px, self.lines.y_px])[self._middles].astype(np.float64)

    @cached_property
    def shares_px(self) -> NDArray[np.float64]:
        return np.asarray(np.bincount(self.sample_of, self.lines.shares_px), np.float64)

    @cached_property
    def branch_of(self) -> NDArray[np.intp]:
        return self.lines.branch_of[self._middles]

    @cached_property
    def crack_of(self) -> NDArray[np.intp]:
        return self.lines.crack_of(self.cracks)[self._middles]

    @cached_property
    def width_px(self) -> NDArray[np.float32]:
        return self.lines.width_px[self._middles]

    @cached_property
    def is_resolved(self) -> NDArray[np.bool_]:
        """Whether the photo tells each sample's width, and not just a bound."""
        is_fine = np.array([each["below_resolution"] for each in self.cracks]) | is_poor(
            self.photo["quality"]
        )
        return np.asarray(self.lines.width_measured[self._middles] & ~is_fine[self.crack_of])

    @cached_property
    def tree(self) -> KDTree:
        return _tree(self.xy)

    def length_px(self, is_counted: NDArray[np.bool_] | bool = True) -> NDArray[np.float64]:
        """For each crack."""
        return np.asarray(
            np.bincount(self.crack_of, self.shares_px * is_counted, len(self.cracks)), np.float64
        )

    def reach_px(self, placed: Placed) -> float:
        """How far from a thin crack of this photo another photo's find of it may be placed."""
        return placed.slack_px + _LINE_SLACK_PX * max(placed.zoom, 1) + self.step_px / 2

    def samples_under(self, other: View, placed: Placed) -> NDArray[np.intp]:
        """For each of `other`'s samples, as placed in this photo, the own sample that it lies on, or −1."""
        under = np.full(len(other.xy), -1)
        shown = np.flatnonzero(placed.is_shown)
        distances_px, nearest = self.tree.query(placed.xy[shown])
        widths_px = np.maximum(self.width_px[nearest], other.width_px[shown] * placed.zoom)
        is_near = distances_px <= self.reach_px(placed) + widths_px / 2
        if is_near.any():
            shown, nearest, distances_px = shown[is_near], nearest[is_near], distances_px[is_near]
            # What runs beside a crack that both show, or on past its end, is more crack.
            back_px = _tree(placed.xy[shown]).query(self.xy[nearest])[0]
            is_mutual = distances_px <= 1.5 * back_px + 0.75 * max(self.step_px, other.step_px * placed.zoom)
            under[shown[is_mutual]] = nearest[is_mutual]
        return under


def _tree(xy: Points) -> KDTree:
    from scipy.spatial import KDTree  # slow to load, and most small surveys have no overlap

    return KDTree(xy, balanced_tree=False, compact_nodes=False)
