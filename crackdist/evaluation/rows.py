"""Scores of what an engineer reads: the rows of the `cracks` table, and those at its top above all."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.masks.labels import Ignored, is_crack_free
from crackdist.measure.cracks import Crack
from crackdist.measure.rays import value_at
from crackdist.measure.thinning import framed, thin_framed
from crackdist.metrics.pixels import max_within
from crackdist.pipeline.severity import DEFAULT_SCHEME, grade

TOLERANCE_PX = 8
NOMINAL_MM_PER_PX = 0.1  # labelled photos seldom have a scale, and a grade needs one
_MIN_LABELLED_PX = 30  # a shorter label is a speck
_WIDEST_SHARE = 0.1


@dataclass(frozen=True)
class Row:
    is_real: bool
    is_severe: bool
    rank: float  # rises with its width


@dataclass(frozen=True)
class PhotoRows:
    rows: list[Row]  # without the doubtful, and those that the labels do not decide
    is_crack_free: bool
    doubtful_count: int
    labelled_count: int
    missed_count: int
    labelled_px: int
    found_px: int


def are_real(cracks: list[Crack], truth: NDArray[np.bool_], ignored: Ignored = None) -> list[bool | None]:
    """A row is real if half its centre line lies near a label. None where ignored pixels would decide."""
    near_label = max_within(truth, TOLERANCE_PX)
    real: list[bool | None] = []
    for crack in cracks:
        lines = [branch.x_px + 1j * branch.y_px for branch in crack.branches]
        lengths_px = np.concatenate([np.abs(np.diff(xy)) for xy in lines])
        middles = np.concatenate([xy[1:] + xy[:-1] for xy in lines]) / 2
        is_near = value_at(near_label, middles)
        may_be_near = is_near if ignored is None else is_near | value_at(ignored, middles)
        at_least, at_most = (
            bool(lengths_px @ each >= lengths_px.sum() / 2) for each in (is_near, may_be_near)
        )
        real.append(at_least if at_least == at_most else None)
    return real


def count_rows(cracks: list[Crack], truth: NDArray[np.bool_], ignored: Ignored = None) -> PhotoRows:
    listed = [crack for crack in cracks if not crack.doubtful]
    grades = [grade(crack, NOMINAL_MM_PER_PX, DEFAULT_SCHEME) for crack in listed]
    rows = [
        Row(is_real, each.name == "severe", each.rank)
        for is_real, each in zip(are_real(listed, truth, ignored), filter(None, grades), strict=True)
        if is_real is not None
    ]
    line_yx = np.nonzero(thin_framed(framed(truth))[1:-1, 1:-1])
    label = cv2.connectedComponents(truth.view(np.uint8))[1][line_yx]
    is_crack = np.bincount(label, minlength=1) >= _MIN_LABELLED_PX
    is_met = np.bincount(label, _near_lines(listed, truth.shape)[line_yx], len(is_crack)) > 0
    return PhotoRows(
        rows=rows,
        is_crack_free=is_crack_free(truth, ignored),
        doubtful_count=len(cracks) - len(listed),
        labelled_count=int(is_crack.sum()),
        missed_count=int((is_crack & ~is_met).sum()),
        labelled_px=len(label),
        found_px=int(_near_lines(cracks, truth.shape)[line_yx].sum()),
    )


def _near_lines(cracks: list[Crack], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    branches = (branch for crack in cracks for branch in crack.branches)
    lines = [np.rint(np.stack([each.x_px, each.y_px], axis=1)).astype(np.int32) for each in branches]
    drawn = cv2.polylines(np.zeros(shape, np.uint8), lines, False, 1)
    return max_within(np.asarray(drawn).view(bool), TOLERANCE_PX)


def row_scores(photos: list[PhotoRows]) -> dict[str, float]:
    """Pooled over the photos. A share of nothing is NaN."""
    rows = sorted((row for photo in photos for row in photo.rows), key=lambda row: -row.rank)
    severe = [row for row in rows if row.is_severe]
    worst = [max(photo.rows, key=lambda row: row.rank) for photo in photos if photo.rows]
    sound = [photo for photo in photos if photo.is_crack_free]
    labelled, missed = (
        sum(getattr(each, name) for each in photos) for name in ("labelled_count", "missed_count")
    )
    return {
        "rows": len(rows),
        "rows_real": _real_share(rows),
        "widest_rows_real": _real_share(rows[: math.ceil(_WIDEST_SHARE * len(rows))]),
        "severe_rows": len(severe),
        "severe_rows_real": _real_share(severe),
        "worst_row_real": _real_share(worst),
        "doubtful_rows": sum(photo.doubtful_count for photo in photos),
        "labelled_cracks": labelled,
        "missed_cracks": missed,
        "rows_per_crack": _ratio(sum(row.is_real for row in rows), labelled - missed),
        "length_found": _ratio(
            sum(each.found_px for each in photos), sum(each.labelled_px for each in photos)
        ),
        "false_rows_per_sound_photo": _ratio(sum(len(photo.rows) for photo in sound), len(sound)),
    }


def _real_share(rows: list[Row]) -> float:
    return _ratio(sum(row.is_real for row in rows), len(rows))


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else math.nan
