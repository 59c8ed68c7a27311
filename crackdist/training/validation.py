"""Scores on val, from counts that the workers add up, and the threshold that goes with them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crackdist.datasets.crops.cache import CachedPhoto, CachedSet
from crackdist.metrics.counts import Counts, count_photo
from crackdist.metrics.overlay import draw_errors
from crackdist.metrics.scores import mask_scores, score
from crackdist.models.files import threshold_level
from crackdist.segment.segmenter import Levels, Segmenter
from crackdist.training.distributed import gather, is_first_worker, own_share
from crackdist.training.settings import Objective, TrainSettings

SAMPLE_COUNT = 4
_SAMPLE_SIDE_PX = 1024
# Under 0.1, a barely trained network scores best by calling the whole photo a crack.
_THRESHOLDS = np.arange(26, 255) / 255
_CLIOU_THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)  # each costs a thinning


@dataclass(frozen=True)
class Validation:
    threshold: float
    scores: dict[str, float]  # the mean over the sets; only those that are defined
    photo_count: int
    samples: list[NDArray[np.uint8]]  # overlays, on the first worker


def scored_sets(val: list[CachedSet], settings: TrainSettings) -> list[CachedSet]:
    """Those with cracks. Thin labels whose width training ignores are left out, if others remain."""
    with_cracks = [each for each in val if any(photo.crack_px for photo in each.photos)]
    if settings.crops.centre_line_tolerance_px and settings.objective != "cliou":
        return [each for each in with_cracks if not each.has_centre_line_labels] or with_cracks
    return with_cracks


def validate(
    segmenter: Segmenter, sets: list[CachedSet], objective: Objective, threshold: float | None = None
) -> Validation:
    """Every worker calls this, counts its own photos, and gets the same scores.

    They are those at `threshold`, or else at the best one.
    """
    photos = own_share([(index, photo) for index, each in enumerate(sets) for photo in each.photos])
    with_cracks = [photo for _, photo in photos if photo.crack_px and is_first_worker()]
    sampled = with_cracks[:: max(len(with_cracks) // SAMPLE_COUNT, 1)][:SAMPLE_COUNT]
    counts, kept = [Counts.zero() for _ in sets], []
    for index, photo in photos:
        rgb, truth = photo.read()
        levels = segmenter.probability(rgb)
        cliou_thresholds = (threshold or _CLIOU_THRESHOLDS) if objective == "cliou" else ()
        counts[index] += count_photo(levels, truth, cliou_thresholds, objective == "mba", photo.ignored())
        if any(photo is each for each in sampled):
            kept.append((photo, levels))
    totals = [sum(of_set, Counts.zero()) for of_set in zip(*gather(counts), strict=True)]
    threshold = threshold or choose_threshold(totals, objective)
    return Validation(
        threshold,
        _mean_scores([score(each, threshold) for each in totals]),
        int(sum(each.photos for each in totals)),
        [_draw_sample(photo, levels, threshold) for photo, levels in kept],
    )


def choose_threshold(counts: list[Counts], objective: Objective) -> float:
    """One for all sets. ODS, OIS and AP have none, and get that of the best F1 at their tolerance."""
    name = objective if objective in ("iou", "cliou", "mba") else "f1_2px" if "2px" in objective else "dice"
    candidates = np.array(_CLIOU_THRESHOLDS) if name == "cliou" else _THRESHOLDS
    means = np.array([np.mean([mask_scores(each, value)[name] for each in counts]) for value in candidates])
    best = candidates[np.nan_to_num(means) == np.nan_to_num(means).max()]
    return float(best[len(best) // 2])


def _mean_scores(by_set: list[dict[str, float]]) -> dict[str, float]:
    means = {name: float(np.mean([scores[name] for scores in by_set])) for name in by_set[0]}
    return {name: mean for name, mean in means.items() if not np.isnan(mean) and "threshold" not in name}


def _draw_sample(photo: CachedPhoto, levels: Levels, threshold: float) -> NDArray[np.uint8]:
    rgb, truth = photo.read()
    return draw_errors(rgb, levels >= threshold_level(threshold), truth, photo.ignored(), _SAMPLE_SIDE_PX)
