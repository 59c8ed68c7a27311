"""Counts for centre-line IoU (clIoU), as defined in "OmniCrack30k" (Benz and Rodehorst, CVPRW 2024)."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from crackdist.masks.labels import Ignored
from crackdist.measure.thinning import thin
from crackdist.metrics.pixels import max_within

TOLERANCE_PX = 4


def count_centre_lines(
    masks: Iterable[NDArray[np.bool_]], truth: NDArray[np.bool_], ignored: Ignored
) -> list[tuple[int, int, int]]:
    """Hits, misses and false centre-line pixels of each mask; the truth is thinned once."""
    true_line = thin(truth)
    is_excused = max_within(true_line, TOLERANCE_PX)
    if ignored is not None:
        is_excused |= ignored
    counts = []
    for mask in masks:
        line = thin(mask)
        is_hit = max_within(line, TOLERANCE_PX)[true_line]
        counts.append((int(is_hit.sum()), int((~is_hit).sum()), int((~is_excused[line]).sum())))
    return counts
