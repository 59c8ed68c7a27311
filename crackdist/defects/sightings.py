"""The rows of `sightings` for a surface of several photos: what each view adds to its defect."""

from collections.abc import Iterator

import numpy as np

from crackdist.defects.union import Sighting, Union
from crackdist.pipeline.severity import SeverityScheme
from crackdist.pipeline.stretches import STRETCH_GRADES, lengths_by_grade_mm
from crackdist.store.schemas import COUNTED_COLUMNS, Row
from crackdist.store.views import plane_of

_TELLING_SHARE = 0.2  # of the longest counted part: a view that adds less does not speak for the crack


def sighting_rows(union: Union, scheme: SeverityScheme) -> Iterator[Row]:
    """`defect_id` only tells this surface's defects apart."""
    shares, by_grade_mm = {}, {}
    for view, is_counted in union.is_counted.items():
        shares[view] = view.length_px(is_counted) / view.length_px()
        if view.photo["mm_per_px"]:
            counted_points = is_counted[view.sample_of]
            by_grade_mm[view] = lengths_by_grade_mm(
                view.lines, view.cracks, plane_of(view.photo), scheme, counted_points
            )
    for number, group in enumerate(union.defects):
        share = {each: float(shares[each.view][each.number]) for each in group}
        graded_mm = {each: by_grade_mm[each.view][each.number] for each in group if each.view in by_grade_mm}
        best = _best_view(group, share, graded_mm)
        seen_in = {each.view.photo["path"] for each in group}
        for each in group:
            pixel_size = each.pixel_size / best.pixel_size
            counted_px = share[each] * each.row["length_px"] * pixel_size
            if best_mm_per_px := best.view.photo["mm_per_px"]:
                graded_mm.setdefault(each, np.array([0, 0, 0, counted_px * best_mm_per_px]))
            yield {
                "path": each.view.photo["path"],
                "crack_id": each.row["crack_id"],
                "defect_id": number,
                "is_best": each is best,
                "counted_share": share[each],
                "pixel_size": pixel_size,
                "missed_by": sorted(set(each.covered_by) - seen_in),
                **dict(zip(COUNTED_COLUMNS, graded_mm.get(each, ()), strict=False)),
            }


def _best_view(
    group: list[Sighting], share: dict[Sighting, float], graded_mm: dict[Sighting, np.ndarray]
) -> Sighting:
    """The widest of the finest views, unless a stretch that only a coarser one shows has a worse grade."""
    group = [each for each in group if each in graded_mm] or group
    counted = {each: share[each] * each.row["length_px"] * each.pixel_size for each in group}
    least = _TELLING_SHARE * max(counted.values())
    telling = [each for each in group if counted[each] >= least]
    best = min(telling, key=lambda each: (each.coarseness, -each.row["p95_width_px"] * each.pixel_size))
    for grade in ("moderate", "severe"):
        at = STRETCH_GRADES.index(grade)
        if graded_mm and best.row["severity"] != "severe" and best.row["severity"] != grade:
            worse = [each for each in group if each.row["severity"] == grade and graded_mm[each][at] > 0]
            # A bound is left standing only where it reaches further than what was measured.
            if worse and np.ceil(best.row["severity_rank"]) <= at + 1:
                best = max(worse, key=lambda each: graded_mm[each][at])
    return best
