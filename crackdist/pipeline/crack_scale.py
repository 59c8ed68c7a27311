"""Millimetres per pixel for one crack. At a slant, each of its figures has its own."""

from typing import NamedTuple

import numpy as np

from crackdist.measure.cracks import Crack
from crackdist.scale.sources import Scale


class CrackScale(NamedTuple):
    length: float
    mean_width: float
    p95_width: float
    max_width: float
    width_error: float = 0  # as a share, either way

    @property
    def area(self) -> float:
        return self.length * self.mean_width


def crack_scale(crack: Crack, scale: Scale) -> CrackScale | None:
    """Each is a ratio over the stored points, so the pixel figures keep their own rules."""
    if not scale.mm_per_px:
        return None
    if not scale.plane:
        return CrackScale(*[scale.mm_per_px] * 4)
    branches = crack.branches
    xy_px = np.concatenate([np.column_stack([branch.x_px, branch.y_px]) for branch in branches])
    steps_px, along_mm, across_mm, errors = scale.plane.stretch(xy_px, [len(each.x_px) for each in branches])
    widths_px = np.concatenate([branch.width_px for branch in branches]) + 1e-9
    counted = np.concatenate([branch.width_measured for branch in branches])
    counted |= not counted.any()
    widths_px, widths_mm = widths_px[counted], (widths_px * across_mm)[counted]
    shares_px, shares_mm = steps_px[counted], (steps_px * along_mm)[counted]
    # A few steps' directions are noisy, which would raise a true maximum.
    p95, highest = np.percentile(widths_mm, (95, 99)) / np.percentile(widths_px, (95, 99))
    return CrackScale(
        length=float(np.average(along_mm, weights=steps_px)),
        mean_width=float(np.average(widths_mm, weights=shares_mm) / np.average(widths_px, weights=shares_px)),
        p95_width=float(p95),
        max_width=float(highest),
        width_error=float(np.average(errors, weights=steps_px)),
    )
