"""Cracks counted by the width that their grade rests on. Millimetres and pixels never share a chart."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crackdist.pipeline.severity import SeverityScheme
from crackdist.store.views import is_upper_bound

_ROUND_EDGES = np.round(np.outer(10.0 ** np.arange(-3, 6), [1, 1.5, 2, 3, 5, 7]).ravel(), 6)
_MAX_BINS = 16


def width_histograms(cracks: pa.Table, scheme: SeverityScheme) -> list[dict[str, Any]]:
    is_bound = is_upper_bound(cracks).to_numpy()

    def graded_widths(unit: str) -> NDArray[np.float64]:
        read, high = (f"{scheme.statistic}_width{end}_{unit}" for end in ("", "_high"))
        widths = cracks[read].to_numpy()
        highs = cracks[high if high in cracks.column_names else read].to_numpy()
        return np.where(is_bound & ~np.isnan(highs), highs, widths)

    width_mm, width_px = graded_widths("mm"), graded_widths("px")
    scaled = ~np.isnan(width_mm)
    charts = [("mm", width_mm, scaled, scheme.limits_mm), ("px", width_px, ~scaled, ())]
    return [
        {"unit": unit, **_histogram(widths[chosen], is_bound[chosen], limits)}
        for unit, widths, chosen, limits in charts
        if chosen.any()
    ]


def _histogram(
    widths: NDArray[np.float64], is_bound: NDArray[np.bool_], limits: tuple[float, ...]
) -> dict[str, Any]:
    """A bin holds its upper edge, as a grade holds its limit."""
    widths = np.round(widths, 6)
    edges = _edges(min([widths.min(), *limits]), max([widths.max(), *(1.01 * at for at in limits)]), limits)
    bins = np.searchsorted(edges[1:], widths)
    return {
        "edges": edges.tolist(),
        "limits": limits,
        "measured": np.bincount(bins[~is_bound], minlength=len(edges) - 1).tolist(),
        "bounds": np.bincount(bins[is_bound], minlength=len(edges) - 1).tolist(),
    }


def _edges(lowest: float, highest: float, limits: tuple[float, ...]) -> NDArray[np.float64]:
    """Round figures, thinned where there are many, and the limits themselves."""
    edges = np.concatenate(
        [[0], _ROUND_EDGES, [highest]] if highest > _ROUND_EDGES[-1] else [[0], _ROUND_EDGES]
    )
    first = max(int(np.searchsorted(edges, lowest)) - 1, 0)
    last = max(int(np.searchsorted(edges, highest)), first + 1)
    stride = -((first - last) // _MAX_BINS)
    return np.unique([*edges[first:last:stride], edges[last], *limits])
