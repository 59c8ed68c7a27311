"""What the report and the review page share: the viewer's code, and the data that it reads."""

from typing import Any

import pyarrow as pa

from crackdist.pipeline.severity import SeverityScheme
from crackdist.report.notes import STATISTIC_NAMES
from crackdist.store.rows import RETAKE_ADVICE, cause_in_words, is_poor
from crackdist.store.schemas import Row
from crackdist.store.summary import Summary
from crackdist.store.views import json_ready, with_widest_bounds

_UNGRADED_RANK = 1.00002  # what is unknown comes before what is known to be low
VIEWER_STYLES = ["page", "photo", "charts"]
VIEWER_SCRIPTS = ["dom", "data", "format", "zoom", "overlay", "plot", "crack", "photo_facts"]
PHOTO_COLUMNS = [
    "path",
    "status",
    "error",
    "in_source",
    "quality",
    "width_px",
    "height_px",
    "taken_at",
    "latitude",
    "longitude",
    "mm_per_px",
    "scale_source",
    "scale_note",
    "slant_deg",
    "min_measurable_width_mm",
    "mask_source",
    "crack_count",
    "doubtful_count",
    "reviewed_count",
    "rejected_count",
    "wholly_reviewed",
    "length_px",
    "length_mm",
    "max_width_px",
    "max_width_mm",
    "severity",
    "severity_rank",
    "severity_at_worst",
    "severity_scheme",
    "model",
    "inspected_at",
    "pictures",
]


def survey_data(summary: Summary) -> dict[str, Any]:
    scheme = SeverityScheme.model_validate(summary.settings["severity"])
    return {
        "source": summary.source,
        "scheme": {**scheme.model_dump(), "statistic_name": STATISTIC_NAMES[scheme.statistic]},
        "faults": {
            cause: {"name": cause_in_words(cause), "advice": advice}
            for cause, advice in RETAKE_ADVICE.items()
        },
    }


def photo_rows(photos: pa.Table, cracks: pa.Table) -> list[Row]:
    """Worst first."""
    rows = json_ready(with_widest_bounds(photos.select(PHOTO_COLUMNS), cracks)).to_pylist()
    return sorted((row | {"grade": _shown_grade(row)} for row in rows), key=_photo_order)


def _shown_grade(photo: Row) -> str:
    """Without a scale, only a good photo in which nothing at all was found counts as sound."""
    if photo["status"] != "ok":
        return "failed"
    if photo["severity"]:
        return str(photo["severity"])
    if photo["crack_count"] or photo["doubtful_count"]:
        return "ungraded"
    return "undetermined" if is_poor(photo["quality"]) else "none"


def _photo_order(photo: Row) -> tuple[float, float, int, str]:
    rank = photo["severity_rank"]
    if rank is None:
        rank = _UNGRADED_RANK if photo["crack_count"] else 1.00001 if photo["grade"] != "none" else 0
    return -rank, -(photo["max_width_px"] or 0), -(photo["doubtful_count"] or 0), photo["path"]
