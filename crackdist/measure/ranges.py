"""The range in which a crack's true width lies. `benchmarks/width_ranges.py` checks it on real cracks.

Blur spreads a hairline but keeps its darkness, which therefore bounds a width that the edges cannot give.
The factors were set on the `train` splits of the public sets.
"""

import numpy as np

from crackdist.measure.groups import Flags, Floats

# Shade and dirt beside a crack take light too, and grain adds to its darkest stretches.
_LEAST_PER_DARKNESS = {"mean": 0.52, "p95": 0.47}
_MOST_BEYOND_DARKNESS_PX = 0.6  # a hairline's floor is never black
_READ_SHARES = (0.85, 1.15)
_MOST_PER_FINE_READING = {"mean": 1.15, "p95": 1.3}  # blur also levels a crack's short wide stretches
# Grain sharpens the edges of a spread hairline, so a narrow reading may be one even if it looks resolved.
_SURELY_RESOLVED_PX = (5, 10)


def width_ranges_px(
    statistic: str, width_px: Floats, darkness_px: Floats, is_fine: Flags, is_read: Flags
) -> list[list[float]]:
    """Each crack's low and high. A mask's width says only that the crack is no wider."""
    least_px, most_px = np.outer(_READ_SHARES, width_px)
    darkness_px = darkness_px.clip(0)
    dark_least_px = _LEAST_PER_DARKNESS[statistic] * np.minimum(darkness_px, width_px)
    trust = np.interp(width_px, _SURELY_RESOLVED_PX, (0, 1)) * ~is_fine
    low_px = trust * least_px + (1 - trust) * dark_least_px
    dark_most_px = np.minimum(
        darkness_px + _MOST_BEYOND_DARKNESS_PX, _MOST_PER_FINE_READING[statistic] * width_px
    )
    high_px = np.where(is_fine, dark_most_px, most_px)
    return np.column_stack([low_px * is_read, np.where(is_read, high_px, width_px)]).tolist()
