"""The schedule: quantities by element, as the report and the workbook state them."""

from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from crackdist.defects.publishing import folder_element
from crackdist.pipeline.stretches import LENGTH_COLUMNS
from crackdist.store.rows import is_poor
from crackdist.store.schemas import Row

SUMMED_COLUMNS = ("length_mm", *LENGTH_COLUMNS, "affected_area_mm2")


def element_rows(photos: pa.Table, defects: pa.Table) -> list[Row]:
    """Every element that has a photo, by name, with what its sums leave out."""
    by_element = defaultdict(list)
    for photo in photos.select(["path", "element", "status", "quality", "doubtful_count"]).to_pylist():
        by_element[photo["element"] or folder_element(photo["path"])].append(photo)
    sums = [(name, "sum") for name in SUMMED_COLUMNS]
    grouped = defects.group_by("element").aggregate([*sums, ("length_mm", "count"), ("path", "count")])
    found = {row["element"]: row for row in grouped.to_pylist()}
    rows = []
    for element, own in sorted(by_element.items()):
        sums_of = found.get(element, {})
        count = sums_of.get("path_count", 0)
        unscaled_count = count - sums_of.get("length_mm_count", 0)
        # Cracks of which none has a scale have no length, which is not the same as 0.
        otherwise = None if 0 < count == unscaled_count else 0.0
        rows.append(
            {
                "element": element,
                "photo_count": len(own),
                "defect_count": count,
                **{name: sums_of.get(f"{name}_sum") or otherwise for name in SUMMED_COLUMNS},
                "unscaled_count": unscaled_count,
                "doubtful_count": sum(photo["doubtful_count"] or 0 for photo in own),
                "retake_count": sum(each["status"] != "ok" or is_poor(each["quality"]) for each in own),
            }
        )
    return rows


def worst_first(defects: pa.Table) -> pa.Table:
    """What has no grade comes before what is known to be low."""
    ranks = pc.fill_null(defects["severity_rank"], 1.00001)
    keys = pa.table({"rank": ranks, "width": defects["max_width_px"]})
    return defects.take(pc.sort_indices(keys, [("rank", "descending"), ("width", "descending")]))
