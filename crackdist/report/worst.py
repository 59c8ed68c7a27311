"""The survey's defects, for the list of the worst and the counts that follow the page's filters."""

from collections import defaultdict
from typing import Any

import pyarrow as pa

from crackdist.defects.schedule import worst_first
from crackdist.defects.table import shared_sightings
from crackdist.store.schemas import UNREVIEWED
from crackdist.store.views import json_ready, with_upper_bounds

_MOST_LISTED = 5000
_SHOWN_COLUMNS = [
    "defect_id",
    "path",
    "crack_id",
    "view_count",
    "severity",
    "max_width_px",
    "max_width_mm",
    "width_is_upper_bound",
    "length_px",
    "length_mm",
    "review",
]


def worst_cracks(defects: pa.Table) -> dict[str, Any]:
    listed = with_upper_bounds(worst_first(defects)[:_MOST_LISTED])
    return {"count": len(defects), "columns": json_ready(listed.select(_SHOWN_COLUMNS)).to_pydict()}


def shared_defects(cracks: pa.Table, sightings: pa.Table) -> dict[str, list[tuple[int, bool]]]:
    """By path, for each crack that is not a defect by itself: that defect, and whether it was reviewed."""
    rows = shared_sightings(sightings).join(
        cracks.select(["path", "crack_id", "review"]), ["path", "crack_id"]
    )
    by_path = defaultdict(list)
    for row in rows.sort_by([("path", "ascending"), ("crack_id", "ascending")]).to_pylist():
        by_path[row["path"]].append((row["defect_id"], row["review"] != UNREVIEWED))
    return by_path
