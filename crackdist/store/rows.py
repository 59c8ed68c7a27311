"""A photo's measurements as the columns of its rows, in pixels."""

from typing import TYPE_CHECKING

from crackdist.measure.cracks import Crack
from crackdist.pipeline.quality import ADVICE
from crackdist.store.schemas import CRACKS, UNREVIEWED, Row

if TYPE_CHECKING:
    from crackdist.imaging.decode import Photo
    from crackdist.scale.sources import ScaleFacts

# The values of `error_kind`, which say when a failed photo is tried again.
UNREADABLE = "unreadable"  # when the file changes
CRASHED = "crashed"  # likewise, but it says too little to replace good rows of the same content
UNMEASURABLE = "unmeasurable"  # when the file, its mask, the model or a setting changes
PASSING = "passing"  # at every run

# Values of `quality`, beside the faults of `pipeline.quality`.
SOUND_QUALITY = "ok"
TOO_COARSE = "too_coarse"
RETAKE_ADVICE = ADVICE | {TOO_COARSE: "Take it again closer, or with a longer lens."}


def is_poor(quality: str | None) -> bool:
    """Result format 1 checked no photo, and has None."""
    return quality not in (SOUND_QUALITY, None)


def cause_in_words(quality: str) -> str:
    return quality.replace("_", " ")


def failure_columns(kind: str, message: str) -> Row:
    return {"status": "failed", "error_kind": kind, "error": message}


def measured_columns(photo: Photo, facts: ScaleFacts, cracks: list[Crack]) -> Row:
    """With the photo's `cracks` and `branches` nested inside. Grading adds millimetres and totals."""
    metadata = photo.metadata
    return {
        "status": "ok",
        "width_px": photo.size_wh[0],
        "height_px": photo.size_wh[1],
        "taken_at": metadata.taken_at,
        "latitude": metadata.latitude,
        "longitude": metadata.longitude,
        "georeference": metadata.georeference.model_dump_json() if metadata.georeference else None,
        "camera": facts.camera_name,
        "scale_facts": facts.as_json(),
        "wholly_reviewed": False,
        **nested_columns(cracks),
    }


def nested_columns(cracks: list[Crack]) -> Row:
    numbered = list(enumerate(cracks, start=1))
    return {
        "cracks": [{"crack_id": crack_id, **_crack_columns(crack)} for crack_id, crack in numbered],
        "branches": [
            {"crack_id": crack_id, "branch_id": branch_id, **vars(branch)}
            for crack_id, crack in numbered
            for branch_id, branch in enumerate(crack.branches, start=1)
        ],
    }


def _crack_columns(crack: Crack) -> Row:
    places = ("x_min_px", "y_min_px", "x_max_px", "y_max_px", "widest_x_px", "widest_y_px")
    return {
        **{name: value for name, value in vars(crack).items() if name in CRACKS.names},
        **dict(zip(places, (*crack.box_xyxy_px, *crack.widest_xy_px), strict=True)),
        "branch_count": len(crack.branches),
        **dict.fromkeys(["table", "found_as"], "doubtful" if crack.doubtful else "cracks"),
        "review": UNREVIEWED,
    }
