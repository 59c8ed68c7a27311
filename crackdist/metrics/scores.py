"""Scores from pooled counts. A score is NaN where it is undefined, or its counting was switched off."""

from typing import SupportsFloat

import numpy as np
from numpy.typing import NDArray

from crackdist.metrics.counts import Counts
from crackdist.metrics.pixels import LEVELS, TOLERANCES_PX, f1, precision_and_recall, ratio
from crackdist.models.files import threshold_level

SUFFIXES = tuple(f"_{tolerance_px}px" if tolerance_px else "" for tolerance_px in TOLERANCES_PX)
_HIGHEST_THRESHOLD = 0.999  # level 255, yet under 1, as a model file's threshold must be


def score(counts: Counts, threshold: float) -> dict[str, float]:
    """Every score: those of the mask at `threshold`, then those that range over thresholds."""
    return mask_scores(counts, threshold) | curve_scores(counts)


def mask_scores(counts: Counts, threshold: float) -> dict[str, float]:
    level = threshold_level(threshold)
    return {name: float(values[level]) for name, values in _scores_by_level(counts).items()}


def curve_scores(counts: Counts) -> dict[str, float]:
    """ODS with its threshold, OIS and AP, at each tolerance."""
    scores: dict[str, float] = {}
    for suffix, matches, best_matches in zip(SUFFIXES, counts.matches, counts.best_matches, strict=True):
        threshold = best_threshold(counts, f"f1{suffix}")
        precision, recall = precision_and_recall(matches[1:])  # level 0, where all is crack, is no threshold
        values: dict[str, SupportsFloat] = {
            "ods": f1(matches[threshold_level(threshold)]),
            "ods_threshold": threshold,
            "ois": f1(best_matches),
            "ap": np.sum(np.nan_to_num(precision) * -np.diff(recall, append=0.0)),
        }
        has_cracks = not np.isnan(recall[0])
        scores |= {name + suffix: float(value) if has_cracks else np.nan for name, value in values.items()}
    return scores


def best_threshold(counts: Counts, metric: str) -> float:
    """The threshold at which a score is highest; for `cliou`, among the thresholds that were counted.

    ODS, OIS and AP do not depend on one, and get that of the best F1 at their tolerance.
    """
    by_level = _scores_by_level(counts)
    values = by_level.get(metric, by_level["f1_2px" if metric.endswith("_2px") else "dice"])
    best = np.flatnonzero(values[1:] == np.nanmax(values[1:], initial=0.0)) + 1
    level = best[best.size // 2] if best.size else LEVELS // 2
    return min(float(level) / (LEVELS - 1), _HIGHEST_THRESHOLD)


def _scores_by_level(counts: Counts) -> dict[str, NDArray[np.float64]]:
    hits, predicted, _, true = counts.matches[0].T
    scores = {
        "dice": f1(counts.matches[0]),
        "iou": ratio(hits, predicted + true - hits),
        "mba": ratio(counts.boundary_accuracy, counts.boundary_photos),
        "cliou": ratio(counts.centre_lines[:, 0], counts.centre_lines.sum(axis=1)),
    }
    for suffix, matches in zip(SUFFIXES, counts.matches, strict=True):
        scores[f"precision{suffix}"], scores[f"recall{suffix}"] = precision_and_recall(matches)
        scores[f"f1{suffix}"] = f1(matches)
    return scores
