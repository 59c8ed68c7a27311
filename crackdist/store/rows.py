"""A photo's measurements as the columns of its rows."""

from typing import TYPE_CHECKING, Any

from crackdist.measure.cracks import MIN_MEASURABLE_WIDTH_PX, Crack
from crackdist.pipeline.severity import Grade, SeverityScheme, grade, grade_photo

if TYPE_CHECKING:
    from crackdist.imaging.decode import Photo
    from crackdist.scale.sources import Scale

# The values of `error_kind`, which say when a failed photo is tried again.
UNREADABLE = "unreadable"  # when the file changes
CRASHED = "crashed"  # likewise, but it says too little to replace good rows of the same content
UNMEASURABLE = "unmeasurable"  # when the file, its mask, the model or a setting changes
PASSING = "passing"  # at every run


def failure_columns(kind: str, message: str) -> dict[str, Any]:
    return {"status": "failed", "error_kind": kind, "error": message}


def photo_columns(
    path: str, photo: "Photo", scale: "Scale", cracks: list[Crack], scheme: SeverityScheme
) -> dict[str, Any]:
    """With the photo's `cracks` and `branches` rows nested inside."""
    mm_per_px, metadata = scale.mm_per_px, photo.metadata
    numbered = list(enumerate(cracks, start=1))
    figures_px = {
        "width": photo.rgb.shape[1],
        "height": photo.rgb.shape[0],
        "length": sum(crack.length_px for crack in cracks),
        "area": sum(crack.area_px for crack in cracks),
        "max_width": max((crack.max_width_px for crack in cracks), default=0.0),
    }
    return {
        "status": "ok",
        **_with_millimetres(figures_px, mm_per_px),
        **_severity_columns(grade_photo(cracks, mm_per_px, scheme)),
        "severity_scheme": _describe(scheme),
        "taken_at": metadata.taken_at,
        "latitude": metadata.latitude,
        "longitude": metadata.longitude,
        "georeference": metadata.georeference.model_dump_json() if metadata.georeference else None,
        "mm_per_px": mm_per_px,
        "scale_source": scale.source,
        "scale_note": scale.note,
        "min_measurable_width_mm": mm_per_px and MIN_MEASURABLE_WIDTH_PX * mm_per_px,
        "crack_count": len(cracks),
        "cracks": [
            {"path": path, "crack_id": crack_id, **_crack_columns(crack, mm_per_px, scheme)}
            for crack_id, crack in numbered
        ],
        "branches": [
            {
                "path": path,
                "crack_id": crack_id,
                "branch_id": branch_id,
                "x_px": branch.x_px,
                "y_px": branch.y_px,
                "width_px": branch.width_px,
                "width_measured": branch.width_measured,
            }
            for crack_id, crack in numbered
            for branch_id, branch in enumerate(crack.branches, start=1)
        ],
    }


def _crack_columns(crack: Crack, mm_per_px: float | None, scheme: SeverityScheme) -> dict[str, Any]:
    figures = ("length", "mean_width", "p95_width", "max_width", "area")
    places = ("x_min_px", "y_min_px", "x_max_px", "y_max_px", "widest_x_px", "widest_y_px")
    return {
        **_with_millimetres({name: getattr(crack, f"{name}_px") for name in figures}, mm_per_px),
        **_severity_columns(grade(crack, mm_per_px, scheme)),
        **dict(zip(places, (*crack.box_xyxy_px, *crack.widest_xy_px), strict=True)),
        "orientation_deg": crack.orientation_deg,
        "branch_count": len(crack.branches),
        "pattern": crack.pattern,
        "confidence": crack.confidence,
        "below_resolution": crack.below_resolution,
        "width_source": crack.width_source,
        "measured_share": crack.measured_share,
    }


def _with_millimetres(figures_px: dict[str, float], mm_per_px: float | None) -> dict[str, float | None]:
    columns: dict[str, float | None] = {}
    for name, value_px in figures_px.items():
        unit, power = ("mm2", 2) if name == "area" else ("mm", 1)
        columns[f"{name}_px"] = value_px
        columns[f"{name}_{unit}"] = None if mm_per_px is None else value_px * mm_per_px**power
    return columns


def _severity_columns(found: Grade | None) -> dict[str, Any]:
    return {"severity": found.name, "severity_rank": found.rank} if found else {}


def _describe(scheme: SeverityScheme) -> str:
    """As --severity takes it."""
    lower_mm, upper_mm = scheme.limits_mm
    return f"{scheme.statistic}:{lower_mm:g},{upper_mm:g}" if scheme.name == "custom" else scheme.name
