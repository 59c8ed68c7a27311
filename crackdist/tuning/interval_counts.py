"""One pass of the model, kept in a form from which any interval's scores follow exactly.

A pixel is rendered or not according to its level in the probability map, and the point head's answer does not
depend on the interval. So it is enough to count, for each level, what rendering its pixels changes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from crackdist.datasets.labelled import LabelledPhoto
from crackdist.evaluation.predictions import Prediction, map_predictions
from crackdist.metrics.boundary import boundary_bands
from crackdist.metrics.pixels import LEVELS, count_at_or_above, ratio
from crackdist.models.files import PROBABILITY_MAP, ModelFile, threshold_level
from crackdist.segment.segmenter import FINAL

type Interval = tuple[float, float]


@dataclass(frozen=True)
class IntervalCounts:
    # [unrendered or rendered, quantity, level] -> that quantity over the pixels at or above the level.
    # Quantities: all, true and predicted pixels, hits, their part of mBA, and photos with a boundary.
    table: NDArray[np.float64]

    def scores(self, interval: Interval | None) -> dict[str, float]:
        """IoU, mBA and Dice at the model's threshold, and the share of pixels rendered."""
        low, past_high = (
            (threshold_level(interval[0]), threshold_level(interval[1]) + 1) if interval else (0, 0)
        )
        unrendered, rendered = self.table[:, :, low] - self.table[:, :, past_high]
        pixels, true, predicted, hits, accuracy, photos = self.table[0, :, 0] - unrendered + rendered
        return {
            "iou": float(ratio(hits, true + predicted - hits)),
            "mba": float(ratio(accuracy, photos)),
            "dice": float(ratio(2 * hits, true + predicted)),
            "rendered_share": float(rendered[0] / pixels),
        }


def count_intervals(
    model: ModelFile, photos: Sequence[LabelledPhoto], widest: Interval, device: str
) -> IntervalCounts:
    """Good for every interval within `widest`."""
    count = partial(_count_photo, level=threshold_level(model.info.threshold))
    return IntervalCounts(
        np.asarray(sum(map_predictions(count, model.with_info(interval=widest), photos, device)))
    )


def _count_photo(prediction: Prediction, level: int) -> NDArray[np.float64]:
    guide, truth = prediction.outputs[PROBABILITY_MAP].ravel(), prediction.truth.ravel()
    bands = [band for band in boundary_bands(prediction.truth, prediction.ignored) if band.size]
    table = np.zeros((2, 6, LEVELS + 1))
    table[:, :2, :LEVELS] = count_at_or_above(guide), count_at_or_above(guide[truth])
    table[:, 5, 0] = bool(bands)  # at level 0, which no interval reaches
    for counts, levels in zip(table[:, :, :LEVELS], (guide, prediction.outputs[FINAL].ravel()), strict=True):
        mask = levels >= level
        if prediction.ignored is not None:
            mask &= ~prediction.ignored.ravel()
        counts[2:4] = count_at_or_above(guide[mask]), count_at_or_above(guide[mask & truth])
        for band in bands:
            counts[4] += count_at_or_above(guide[band[mask[band] == truth[band]]]) / (band.size * len(bands))
    return table
