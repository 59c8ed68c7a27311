"""The range in which a crack's true width lies. `benchmarks/width_ranges.py` checks it on real cracks.

Blur spreads a hairline but keeps its darkness, which therefore bounds a width that the edges cannot give.
The factors were set on the `train` splits of the public sets, and on drawn cracks.
"""

import numpy as np

from crackdist.measure.figures import WidthFigures
from crackdist.measure.groups import Flags

# Shade and dirt beside a crack take light too, and grain adds to its darkest stretches.
_LEAST_PER_DARKNESS = {"mean": 0.52, "p95": 0.47}
_MOST_BEYOND_DARKNESS_PX = 0.6  # a hairline's floor is never black
_LEAST_PER_READING, _MOST_PER_READING = 0.85, 1.15
_MOST_PER_FINE_READING = {"mean": 1.15, "p95": 1.3}  # blur also levels a crack's short wide stretches
_BLEED_PER_BLUR = 0.8  # a lens blurs in linear light, in which the bright surface eats into a dark crack
# Grain sharpens the edges of a spread hairline, so a narrow reading may be one even if it looks resolved.
_SURELY_RESOLVED_PX = (5, 10)


def width_ranges_px(figures: WidthFigures, statistic: str, is_fine: Flags) -> list[list[float]]:
    """Each crack's low and high, for its `mean` or `p95`. A mask says only that the crack is no wider."""
    width_px = getattr(figures, f"{statistic}_px")
    darkness_px = getattr(figures, f"{statistic}_darkness_px").clip(0)
    trust = np.interp(width_px, _SURELY_RESOLVED_PX, (0, 1)) * ~is_fine
    dark_low_px = _LEAST_PER_DARKNESS[statistic] * np.minimum(darkness_px, width_px)
    low_px = trust * _LEAST_PER_READING * width_px + (1 - trust) * dark_low_px

    high_px = np.where(is_fine, _MOST_PER_FINE_READING[statistic], _MOST_PER_READING) * width_px
    high_px = np.maximum(high_px, width_px + _BLEED_PER_BLUR * figures.blur_px)
    high_px = np.where(is_fine, np.minimum(high_px, darkness_px + _MOST_BEYOND_DARKNESS_PX), high_px)

    is_read = figures.measured_share > 0
    return np.column_stack([low_px * is_read, np.where(is_read, high_px, width_px)]).tolist()
