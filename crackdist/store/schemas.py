"""The result tables. They are a released format: docs/results.md describes every column."""

from typing import Any

import pyarrow as pa

FORMAT_VERSION = 2
UNREVIEWED = "unreviewed"
RANGE_COLUMNS = tuple(
    f"{name}_width_{end}_{unit}"
    for unit in ("px", "mm")
    for name in ("mean", "p95")
    for end in ("low", "high")
)

type Row = dict[str, Any]


def declare(**columns: pa.DataType) -> pa.Schema:
    return pa.schema(columns.items(), metadata={"crackdist_format_version": str(FORMAT_VERSION)})


PHOTOS = declare(
    path=pa.string(),
    status=pa.string(),
    error=pa.string(),
    error_kind=pa.string(),
    in_source=pa.bool_(),
    element=pa.string(),
    surface_id=pa.string(),
    quality=pa.string(),
    camera=pa.string(),
    width_px=pa.int32(),
    height_px=pa.int32(),
    width_mm=pa.float64(),
    height_mm=pa.float64(),
    taken_at=pa.timestamp("us"),
    latitude=pa.float64(),
    longitude=pa.float64(),
    georeference=pa.string(),
    mm_per_px=pa.float64(),
    scale_source=pa.string(),
    scale_note=pa.string(),
    slant_deg=pa.float64(),
    homography=pa.string(),
    min_measurable_width_mm=pa.float64(),
    mask_source=pa.string(),
    crack_count=pa.int32(),
    doubtful_count=pa.int32(),
    reviewed_count=pa.int32(),
    rejected_count=pa.int32(),
    wholly_reviewed=pa.bool_(),
    length_px=pa.float64(),
    length_mm=pa.float64(),
    area_px=pa.float64(),
    area_mm2=pa.float64(),
    max_width_px=pa.float64(),
    max_width_mm=pa.float64(),
    severity=pa.string(),
    severity_rank=pa.float64(),
    severity_at_worst=pa.string(),
    severity_scheme=pa.string(),
    model=pa.string(),
    inspected_at=pa.timestamp("us", tz="UTC"),
    pictures=pa.string(),
    # What a rerun compares.
    file_size_bytes=pa.int64(),
    file_version=pa.string(),
    file_hash=pa.string(),
    mask_version=pa.string(),
    mask_hash=pa.string(),
    find_hash=pa.string(),
    measure_hash=pa.string(),
    settings_hash=pa.string(),
    decisions_hash=pa.string(),
    scale_facts=pa.string(),
    chosen_scale=pa.string(),
    image_quality=pa.string(),
)

CRACKS = declare(
    path=pa.string(),
    crack_id=pa.int32(),
    length_px=pa.float64(),
    length_mm=pa.float64(),
    mean_width_px=pa.float64(),
    mean_width_mm=pa.float64(),
    p95_width_px=pa.float64(),
    p95_width_mm=pa.float64(),
    max_width_px=pa.float64(),
    max_width_mm=pa.float64(),
    **dict.fromkeys(RANGE_COLUMNS, pa.float64()),
    area_px=pa.float64(),
    area_mm2=pa.float64(),
    orientation_deg=pa.float64(),
    branch_count=pa.int32(),
    pattern=pa.string(),
    confidence=pa.float64(),
    below_resolution=pa.bool_(),
    width_source=pa.string(),
    measured_share=pa.float64(),
    severity=pa.string(),
    severity_rank=pa.float64(),
    severity_at_worst=pa.string(),
    length_low_mm=pa.float64(),
    length_moderate_mm=pa.float64(),
    length_severe_mm=pa.float64(),
    length_undetermined_mm=pa.float64(),
    affected_area_mm2=pa.float64(),
    density_m_per_m2=pa.float64(),
    x_min_px=pa.float64(),
    y_min_px=pa.float64(),
    x_max_px=pa.float64(),
    y_max_px=pa.float64(),
    widest_x_px=pa.float64(),
    widest_y_px=pa.float64(),
    found_as=pa.string(),
    review=pa.string(),
    reviewed_by=pa.string(),
    reviewed_at=pa.timestamp("us", tz="UTC"),
    note=pa.string(),
    gauge_width_mm=pa.float64(),
)

BRANCHES = declare(
    path=pa.string(),
    crack_id=pa.int32(),
    branch_id=pa.int32(),
    x_px=pa.list_(pa.float32()),
    y_px=pa.list_(pa.float32()),
    width_px=pa.list_(pa.float32()),
    width_measured=pa.list_(pa.bool_()),
)

DEFECTS = declare(
    defect_id=pa.int32(),
    surface_id=pa.string(),
    element=pa.string(),
    view_count=pa.int32(),
    missed_count=pa.int32(),
    **{field.name: field.type for field in CRACKS},
)

COUNTED_COLUMNS = ("counted_low_mm", "counted_moderate_mm", "counted_severe_mm", "counted_undetermined_mm")
SIGHTINGS = declare(
    path=pa.string(),
    crack_id=pa.int32(),
    defect_id=pa.int32(),
    is_best=pa.bool_(),
    counted_share=pa.float64(),
    **dict.fromkeys(COUNTED_COLUMNS, pa.float64()),
    pixel_size=pa.float64(),
    missed_by=pa.list_(pa.field("element", pa.string())),  # as Parquet names a list's items
    merge_hash=pa.string(),
)
# Of the whole survey, so each is one file, which is written after the tables of the photos.
MERGED_TABLES = {"sightings": SIGHTINGS, "defects": DEFECTS}

# Each table of pieces, with the table of their centre lines.
LINES_OF = {"cracks": "branches", "doubtful": "doubtful_branches", "rejected": "rejected_branches"}
# In the order of publishing: a photo's row appears only after its cracks.
TABLES = {**dict.fromkeys(LINES_OF.values(), BRANCHES), **dict.fromkeys(LINES_OF, CRACKS), "photos": PHOTOS}

# A crack of any of those tables, with the name of the one that it belongs in.
PIECE = pa.struct([*CRACKS, ("table", pa.string())])
# One row per photo, with everything that belongs to it.
JOURNAL = declare(
    **{field.name: field.type for field in PHOTOS},
    cracks=pa.list_(PIECE),
    branches=pa.list_(pa.struct(BRANCHES)),
    mask_png=pa.binary(),
    keeps_mask=pa.bool_(),  # the cracks are those that the saved mask already shows
)


# Nobody had reviewed the rows of format 1.
BEFORE_REVIEW = {
    "found_as": "cracks",
    "review": UNREVIEWED,
    "reviewed_count": 0,
    "rejected_count": 0,
    "wholly_reviewed": False,
}


def in_current_format(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """Columns that an earlier format lacks are null, but for those of review."""
    columns = [
        rows[field.name]
        if field.name in rows.column_names
        else pa.repeat(pa.scalar(BEFORE_REVIEW.get(field.name), field.type), len(rows))
        for field in schema
    ]
    return pa.table(columns, schema=schema)
