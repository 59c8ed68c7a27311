"""Many polylines in one array, with filters that never reach from one line into the next."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crackdist.measure.groups import Flags, Floats, Indices, Points, expand_ranges, group_bounds

STEP_PX = 2.0  # between the points of a resampled line, at most
_MEDIAN_TAPS = np.linspace(0, 1, 11)


class Lines:
    def __init__(self, xy: Points, bounds: Indices) -> None:
        """Line i is xy[bounds[i] : bounds[i + 1]]."""
        self.xy, self.bounds = xy, bounds
        self.first, self.last = bounds[:-1], bounds[1:] - 1
        self.line_of = np.repeat(np.arange(len(self.first)), bounds[1:] - self.first)
        self._own = np.arange(len(xy))
        self._own_first, self._own_last = self.first[self.line_of], self.last[self.line_of]

    @cached_property
    def _travelled_px(self) -> Floats:
        """Along all the lines in turn, with one pixel from each line to the next."""
        steps = np.ones(len(self.xy))
        steps[1:] = _on_grid(np.abs(self.xy[1:] - self.xy[:-1]), 2**20)
        steps[self.first] = 1
        return np.cumsum(steps)

    @cached_property
    def from_ends_px(self) -> Floats:
        """(2, N): each point's distance along its line from the first point and from the last."""
        travelled = self._travelled_px
        return np.stack([travelled - travelled[self._own_first], travelled[self._own_last] - travelled])

    @cached_property
    def steps_from_ends(self) -> Indices:
        """(2, N), like `from_ends_px`."""
        return np.stack([self._own - self._own_first, self._own_last - self._own])

    @property
    def ends(self) -> Indices:
        """(2, lines): the first points and the last."""
        return np.stack([self.first, self.last])

    @property
    def lengths_px(self) -> Floats:
        return self._travelled_px[self.last] - self._travelled_px[self.first]

    @property
    def shares_px(self) -> Floats:
        """The length that each point stands for."""
        return (self._travelled_px[self.along(1)] - self._travelled_px[self.along(-1)]) / 2

    def moved(self, xy: Points) -> Lines:
        return Lines(_on_grid(xy, 2**10), self.bounds)

    def only(self, kept: Flags) -> Lines:
        """The kept points. Lines left without any are dropped."""
        return Lines(self.xy[kept], group_bounds(self.line_of[kept]))

    def along(self, steps: Indices | int) -> Indices:
        """The index of the point that many steps on, stopping at the line's ends."""
        return np.minimum(np.maximum(self._own + steps, self._own_first), self._own_last)

    def resampled(self, values: Floats) -> tuple[Lines, Floats]:
        """Evenly spaced points with the same ends, and the values there."""
        steps = np.maximum(np.ceil(self.lengths_px / STEP_PX), 1).astype(np.intp)
        step, line = expand_ranges(np.zeros_like(steps), steps + 1)
        wanted = self._travelled_px[self.first][line] + _on_grid(
            step * (self.lengths_px / steps)[line], 2**20
        )
        xy = np.interp(wanted, self._travelled_px, self.xy)
        return Lines(_on_grid(xy, 2**10), group_bounds(line)), np.interp(wanted, self._travelled_px, values)

    def smoothed(self, values: NDArray[Any], reach: Indices | int) -> NDArray[Any]:
        """A running mean, twice. The window shrinks towards the ends, so they stay where they are."""
        reach = np.minimum(reach, self.steps_from_ends.min(axis=0))
        start, stop, count = self._own - reach, self._own + reach + 1, 2 * reach + 1
        for _ in range(2):
            sums = np.concatenate([[0], np.cumsum(_on_grid(values, 2**10))])
            values = (sums[stop] - sums[start]) / count
        return values

    def median(self, values: Floats, reach: Indices | int, goes_on: Flags | None = None) -> Floats:
        """A running median. Near an end the window slides inwards, so that a blot there is removed too;
        but at points marked `goes_on`, the end's value stands for all beyond it.
        """
        span = np.minimum(2 * reach, self._own_last - self._own_first)
        start = np.minimum(np.maximum(self._own - reach, self._own_first), self._own_last - span)
        if goes_on is not None:
            span, start = np.where(goes_on, 2 * reach, span), np.where(goes_on, self._own - reach, start)
        taps = start[:, None] + (span[:, None] * _MEDIAN_TAPS + 0.5).astype(np.intp)
        if goes_on is not None:
            taps = taps.clip(self._own_first[:, None], self._own_last[:, None])
        tapped = values.astype(np.float32).take(taps)
        tapped.sort(axis=1)
        return tapped[:, len(_MEDIAN_TAPS) // 2]

    def normals(self, reach: Indices | int) -> Points:
        return 1j * unit(self.xy[self.along(reach)] - self.xy[self.along(-reach)])

    def bend_px(self, reach: Indices | int) -> Floats:
        """Each point's distance from half way between the points that many steps before and after it."""
        return np.abs(self.xy - (self.xy[self.along(reach)] + self.xy[self.along(-reach)]) / 2)

    def filled(self, known: Flags, known_values: Floats) -> tuple[Floats, Floats]:
        """Values for all points, interpolated within each line, and the distance to the nearest known point.

        On a line with no known point the value is 0 and the distance infinite.
        """
        before = np.maximum.accumulate(np.where(known, self._own, -1))
        after = np.minimum.accumulate(np.where(known, self._own, len(known))[::-1])[::-1]
        before = np.where(before >= self._own_first, before, after)
        after = np.where(after <= self._own_last, after, before)
        values = np.zeros(len(known) + 1)
        values[:-1][known] = known_values
        share = (self._own - before) / np.maximum(after - before, 1)
        has_any = after <= self._own_last
        steps = np.minimum(np.abs(self._own - before), np.abs(after - self._own))
        between = values[before] + share * (values[after] - values[before])
        return np.where(has_any, between, 0), np.where(has_any, steps * STEP_PX, np.inf)


def steps_in(distance_px: Floats, at_least: int) -> Indices:
    return np.maximum((distance_px / STEP_PX + 0.5).astype(np.intp), at_least)


def unit(vectors: Points) -> Points:
    lengths = np.abs(vectors)
    return np.divide(vectors, lengths, out=np.ones_like(vectors), where=lengths > 0)


def _on_grid(values: NDArray[Any], per_px: int) -> NDArray[Any]:
    """Sums of such values are exact, so a line's figures do not depend on which lines come before it."""
    return np.rint(values * per_px) / per_px
