"""Result folders with known cracks, written without a model."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

import cv2
import numpy as np

from crackdist.imaging.photo import Photo, PhotoMetadata
from crackdist.measure.cracks import Branch, Crack, Measurement
from crackdist.pipeline.severity import DEFAULT_SCHEME
from crackdist.scale.sources import Scale, ScaleFacts
from crackdist.storage import Location
from crackdist.store.decisions import DecisionLog
from crackdist.store.entries import as_entries, flatten
from crackdist.store.fingerprints import content_hash
from crackdist.store.grading import Grader
from crackdist.store.pictures import draw_pictures, store_pictures
from crackdist.store.results import SUMMARY_FILE, as_parquet, part_name
from crackdist.store.rows import UNREADABLE, failure_columns, measured_columns
from crackdist.store.schemas import TABLES
from crackdist.store.settings import Settings
from crackdist.store.state import STATE_FILE, State
from crackdist.store.summary import ModelFacts, Summary

WHEN = datetime(2025, 5, 6, 7, 8, 9, 123456, UTC)
SIZE_WH = (400, 300)


def straight_crack(start_xy, end_xy, width_px, **changes):
    length_px = float(np.hypot(*np.subtract(end_xy, start_xy)))
    x_px, y_px = np.linspace(start_xy, end_xy, int(length_px) + 1, dtype=np.float32).T
    angle_deg = float(np.degrees(np.arctan2(y_px[0] - y_px[-1], x_px[-1] - x_px[0])) % 180)
    is_measured = np.full(len(x_px), changes.get("width_source") != "mask")
    figures = {
        "branches": [Branch(x_px, y_px, np.full_like(x_px, width_px), is_measured)],
        "length_px": length_px,
        "mean_width_px": width_px,
        "p95_width_px": width_px,
        "max_width_px": width_px,
        "area_px": length_px * width_px,
        "orientation_deg": angle_deg,
        "pattern": "single",
        "confidence": 0.9,
        "below_resolution": False,
        "width_source": "profile",
        "measured_share": float(is_measured.mean()),
        "box_xyxy_px": (int(x_px.min()), int(y_px.min()), int(x_px.max()) + 1, int(y_px.max()) + 1),
        "widest_xy_px": (float(x_px.mean()), float(y_px.mean())),
        "widest_normal_deg": (angle_deg + 90) % 180,
    }
    return Crack(**figures | changes)


def painted(cracks, size_wh=SIZE_WH):
    rgb = np.full((*size_wh[::-1], 3), 200, np.uint8)
    for crack in cracks:
        for branch in crack.branches:
            points = np.column_stack([branch.x_px, branch.y_px]).round().astype(np.int32)
            cv2.polylines(rgb, [points], False, (30, 30, 30), max(round(crack.max_width_px), 1))
    return rgb


@dataclass
class Shot:
    path: str
    cracks: list = field(default_factory=list)
    mm_per_px: float | None = None
    metadata: PhotoMetadata = field(default_factory=PhotoMetadata)
    error: str | None = None
    has_pictures: bool = True
    rgb: np.ndarray | None = None
    quality: str = "ok"
    in_source: bool = True
    data: bytes = b""  # of its file, if it has one


def _nested_row(result, shot):
    row = {"path": shot.path, "inspected_at": WHEN, "in_source": shot.in_source, "cracks": [], "branches": []}
    row |= {"file_hash": content_hash(shot.data or shot.path.encode()), "file_size_bytes": len(shot.data)}
    if shot.error:
        return row | failure_columns(UNREADABLE, shot.error)
    rgb = painted(shot.cracks) if shot.rgb is None else shot.rgb
    photo = Photo(rgb, None, shot.metadata)
    row |= measured_columns(photo, ScaleFacts(size_wh=photo.size_wh), shot.cracks)
    if shot.has_pictures:
        row["pictures"] = store_pictures(
            result, draw_pictures(rgb, Measurement(shot.cracks, rgb[..., 0] < 100))
        )
    return row | {"mask_source": "model", "model": "drawn@1", "image_quality": shot.quality}


def write_results(folder, *parts, **summary_changes):
    """Each part is a list of shots. Returns `folder`."""
    result = Location.parse(folder)
    for number, shots in enumerate(parts):
        scales = {shot.path: Scale(shot.mm_per_px, "given" if shot.mm_per_px else None) for shot in shots}
        grader = Grader(lambda photo: scales[photo["path"]], DEFAULT_SCHEME, DecisionLog(result))  # noqa: B023
        photos = [_nested_row(result, shot) for shot in sorted(shots, key=lambda shot: shot.path)]
        for table, rows in flatten(grader(as_entries(photos))).items():
            (result / table / part_name(number)).write_bytes(as_parquet(rows.cast(TABLES[table])))
    summary = Summary(
        status="complete",
        complete=True,
        source="/surveys/north-pier",
        out=str(result),
        started_at=WHEN,
        model=ModelFacts(name="drawn", fingerprint="1", terms="For research only."),
        settings=Settings().model_dump(mode="json"),
    )
    (result / SUMMARY_FILE).write_bytes(summary.model_copy(update=summary_changes).model_dump_json().encode())
    state = State(source=summary.source, latest_run=WHEN, latest_finished_run=WHEN)
    (result / STATE_FILE).write_bytes(state.as_bytes())
    return folder


def ranged_crack(low_px, high_px, width_px=9, below_resolution=True):
    ends = {
        f"{name}_width_{end}_px": px
        for name in ("mean", "p95")
        for end, px in (("low", low_px), ("high", high_px))
    }
    return straight_crack((50, 150), (350, 150), width_px, below_resolution=below_resolution, **ends)
