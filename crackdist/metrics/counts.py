"""Counts that add up over photos and workers. Most are kept for all 256 probability levels at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields

import numpy as np
from numpy.typing import NDArray

from crackdist.masks.labels import Ignored
from crackdist.metrics.boundary import boundary_accuracy
from crackdist.metrics.centre_lines import count_centre_lines
from crackdist.metrics.pixels import LEVELS, TOLERANCES_PX, at_best_level, count_matches
from crackdist.models.files import threshold_level


def _zeros(*shape: int) -> Callable[[], NDArray[np.float64]]:
    return lambda: np.zeros(shape)


@dataclass(eq=False)
class Counts:
    """Float64 holds whole numbers exactly up to 2**53, so one array can carry everything to an all-reduce."""

    photos: NDArray[np.float64] = field(default_factory=_zeros())
    # [tolerance, level] -> right, predicted, found and true pixels, with that level as the threshold
    matches: NDArray[np.float64] = field(default_factory=_zeros(len(TOLERANCES_PX), LEVELS, 4))
    # [tolerance] -> the same four, with each photo at its own best level
    best_matches: NDArray[np.float64] = field(default_factory=_zeros(len(TOLERANCES_PX), 4))
    # [level] -> the sum over the `boundary_photos`, which are those whose truth has a boundary
    boundary_accuracy: NDArray[np.float64] = field(default_factory=_zeros(LEVELS))
    boundary_photos: NDArray[np.float64] = field(default_factory=_zeros())
    # [level] -> hits, misses and false centre-line pixels; zero at the levels that were not asked for
    centre_lines: NDArray[np.float64] = field(default_factory=_zeros(LEVELS, 3))

    @classmethod
    def zero(cls) -> Counts:
        return cls()

    def __add__(self, other: Counts) -> Counts:
        return Counts.from_array(self.to_array() + other.to_array())

    def to_array(self) -> NDArray[np.float64]:
        return np.concatenate([getattr(self, part.name).ravel() for part in fields(self)])

    @classmethod
    def from_array(cls, array: NDArray[np.float64]) -> Counts:
        counts, start = cls(), 0
        for part in fields(counts):
            values = getattr(counts, part.name)
            values[...] = array[start : start + values.size].reshape(values.shape)
            start += values.size
        return counts


def count_photo(
    probability: NDArray[np.uint8],
    truth: NDArray[np.bool_],
    cliou_thresholds: float | Sequence[float] = (),
    with_mba: bool = True,
    ignored: Ignored = None,
) -> Counts:
    """Compare one (H, W) map with its truth. Only clIoU needs its thresholds now: each is a thinning."""
    if probability.shape != truth.shape:
        raise ValueError(f"The prediction is {probability.shape} but the truth is {truth.shape}.")
    counts = Counts()
    counts.photos += 1
    counts.matches[:] = count_matches(probability, truth, ignored)
    counts.best_matches[:] = [at_best_level(matches) for matches in counts.matches]
    if with_mba and (accuracy := boundary_accuracy(probability, truth, ignored)) is not None:
        counts.boundary_accuracy += accuracy
        counts.boundary_photos += 1
    if levels := sorted({threshold_level(float(threshold)) for threshold in np.atleast_1d(cliou_thresholds)}):
        counts.centre_lines[levels] = count_centre_lines(
            (probability >= level for level in levels), truth, ignored
        )
    return counts
