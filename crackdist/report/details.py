"""The cracks of a few photos to a file, which the page loads when one of them is shown.

A file is named by the rows of its photos, so a rerun makes only those that new results touch.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crackdist.scale.plane import Plane
from crackdist.storage import Location, in_threads
from crackdist.store.schemas import RANGE_COLUMNS
from crackdist.store.scripts import as_json, as_script, as_text, key_of, stored_scripts
from crackdist.store.views import PhotoCracks, json_ready, plane_of, read_photo_cracks

DETAILS_FOLDER = "report/details"
_LAYOUT_VERSION = 4  # raise it when the files' content changes, or old ones would be kept
_LENGTH_PER_FILE_PX = 200_000
_COST_OF_A_CRACK_PX = 100
_COST_OF_A_DOUBTFUL_PIECE_PX = 300  # with its line, which no total holds
_POINTS_PER_PHOTO = 1000
_MAX_STRIDE = 4
_IDENTITY_COLUMNS = [
    "path",
    "crack_count",
    "doubtful_count",
    "length_px",
    "inspected_at",
    "file_hash",
    "settings_hash",
    "mask_hash",
]
_CRACK_COLUMNS = [
    "crack_id",
    *(
        f"{name}_{unit}"
        for name in ("length", "mean_width", "p95_width", "max_width")
        for unit in ("px", "mm")
    ),
    "area_px",
    "area_mm2",
    *RANGE_COLUMNS,
    "orientation_deg",
    "branch_count",
    "pattern",
    "confidence",
    "below_resolution",
    "width_source",
    "measured_share",
    "severity",
    "severity_rank",
    "severity_at_worst",
    "x_min_px",
    "y_min_px",
    "x_max_px",
    "y_max_px",
    "review",
    "reviewed_by",
    "reviewed_at",
    "note",
    "gauge_width_mm",
    "widest_x_px",
    "widest_y_px",
    "width_is_upper_bound",
    "is_doubtful",
]


def write_details(result: Location, photos_by_part: dict[str, pa.Table]) -> dict[str, str]:
    """Write the files that are missing. Returns the key of each cracked photo's file, by path."""
    stored = stored_scripts(result / DETAILS_FOLDER)
    key_by_path = {}
    for part, photos in photos_by_part.items():
        paths_by_key = dict(_group_into_files(photos))
        key_by_path.update({path: key for key, paths in paths_by_key.items() for path in paths})
        if missing := {key: paths for key, paths in paths_by_key.items() if key not in stored}:
            _write_files(result, part, missing, photos)
    return key_by_path


def _group_into_files(photos: pa.Table) -> Iterator[tuple[str, list[str]]]:
    rows = json_ready(photos.select(_IDENTITY_COLUMNS)).to_pylist()
    cracked = [row for row in rows if row["crack_count"] or row["doubtful_count"]]
    group, load_px = [], 0.0
    for photo in cracked:
        group.append(photo)
        load_px += photo["length_px"] + _COST_OF_A_CRACK_PX * photo["crack_count"]
        load_px += _COST_OF_A_DOUBTFUL_PIECE_PX * (photo["doubtful_count"] or 0)
        if load_px >= _LENGTH_PER_FILE_PX or photo is cracked[-1]:
            yield key_of(as_json([_LAYOUT_VERSION, group]).encode()), [row["path"] for row in group]
            group, load_px = [], 0.0


def _write_files(result: Location, part: str, paths_by_key: dict[str, list[str]], photos: pa.Table) -> None:
    by_path = read_photo_cracks(result, part, with_doubtful=bool(pc.sum(photos["doubtful_count"]).as_py()))
    planes = {
        row["path"]: plane_of(row) for row in photos.select(["path", "mm_per_px", "homography"]).to_pylist()
    }
    scripts = {
        key: as_script(details_of(paths, [by_path[path] for path in paths], planes))
        for key, paths in paths_by_key.items()
    }
    in_threads(lambda key: (result / DETAILS_FOLDER / f"{key}.js").write_bytes(scripts[key]), scripts)


def details_of(paths: list[str], photos: list[PhotoCracks], planes: dict[str, Plane]) -> dict[str, Any]:
    """`cracks` holds all the photos' rows in their order; assets/data.js takes it apart."""
    cracks = pa.concat_tables(photo.cracks for photo in photos).combine_chunks()
    figures = json_ready(cracks.select(_CRACK_COLUMNS))
    return {
        "cracks": figures.to_pydict(),
        "photos": [
            {"path": path, "crack_count": len(photo.cracks), **_thinned_lines(photo, planes[path])}
            for path, photo in zip(paths, photos, strict=True)
        ],
    }


def _thinned_lines(photo: PhotoCracks, plane: Plane) -> dict[str, Any]:
    """Every few points and both ends of each branch: on screen they make the same line.

    Widths are in millimetres where the photo has a scale.
    """
    stride = min(1 + len(photo.x_px) // _POINTS_PER_PHOTO, _MAX_STRIDE)
    kept = np.zeros(len(photo.x_px), bool)
    kept[::stride] = kept[photo.branch_starts] = kept[photo.branch_starts + photo.branch_sizes - 1] = True
    xy_px = np.column_stack([photo.x_px[kept], photo.y_px[kept]])
    sizes = np.add.reduceat(kept, photo.branch_starts, dtype=int)
    points = np.column_stack([xy_px, photo.width_px[kept] * plane.stretch(xy_px, sizes).across_mm])
    return {
        "crack_id_of_branch": photo.crack_id_of_branch.tolist(),
        "branch_sizes": sizes.tolist(),
        "points": as_text(points.astype("<f4").tobytes()),
        "measured": as_text(photo.width_measured[kept].tobytes()),
    }
