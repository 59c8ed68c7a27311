"""For each surface of several photos: a file with the photos laid out together, and one with its defects."""

from collections import defaultdict
from functools import cache
from typing import Any

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crackdist.defects.schedule import worst_first
from crackdist.matching.overlaps import Overlaps
from crackdist.storage import Location, in_threads
from crackdist.store.features import read_features, read_matches, with_features
from crackdist.store.fingerprints import fingerprint
from crackdist.store.schemas import Row
from crackdist.store.scripts import as_script, as_text, key_of, remove_scripts, stored_scripts
from crackdist.store.views import json_ready, with_upper_bounds

SURFACES_FOLDER = "report/surfaces"
_LAYOUT_VERSION = 1
_PIXELS_PER_LAYOUT, _LEAST_THUMBNAIL_PIXELS = 12_000_000, 4000
_DEFECT_COLUMNS = [
    "defect_id",
    "surface_id",
    "path",
    "crack_id",
    "view_count",
    "missed_count",
    "length_px",
    "length_mm",
    "max_width_px",
    "max_width_mm",
    "width_is_upper_bound",
    "severity",
    "severity_rank",
    "severity_at_worst",
    "widest_x_px",
    "widest_y_px",
]


def write_surfaces(result: Location, photos: pa.Table, defects: pa.Table, sightings: pa.Table) -> list[Row]:
    """Returns a row for each, with the keys of its files. Only files that are missing are written."""
    members, found, views = defaultdict(list), defaultdict(list), defaultdict(list)
    for photo in photos.select(["path", "surface_id", "file_hash"]).sort_by("path").to_pylist():
        members[photo["surface_id"]].append(photo)
    surfaces = {name: own for name, own in members.items() if name and len(own) > 1}
    merged = sightings.filter(pc.is_valid(sightings["merge_hash"]))
    for row in merged.select(["defect_id", "path", "crack_id", "missed_by"]).to_pylist():
        views[row.pop("defect_id")].append(row)
    shared = defects.filter(pc.is_in(defects["defect_id"], merged["defect_id"]))
    for row in json_ready(with_upper_bounds(worst_first(shared)).select(_DEFECT_COLUMNS)).to_pylist():
        found[row.pop("surface_id")].append(row | {"views": views[row["defect_id"]]})

    folder, rows = result / SURFACES_FOLDER, []
    stored, overlaps = stored_scripts(folder), cache(lambda: read_matches(result).overlaps)
    for name, own in surfaces.items():
        script = as_script(found[name])
        keys = {"layout": key_of(fingerprint(_LAYOUT_VERSION, own).encode()), "defects": key_of(script)}
        if keys["defects"] not in stored:
            (folder / f"{keys['defects']}.js").write_bytes(script)
        if keys["layout"] not in stored:
            (folder / f"{keys['layout']}.js").write_bytes(as_script(_layout(result, own, overlaps())))
        rows.append({"path": name, "photo_count": len(own), "defect_count": len(found[name]), **keys})
    remove_scripts(folder, stored - {row[kind] for row in rows for kind in ("layout", "defects")})
    return rows


def _layout(result: Location, photos: list[Row], overlaps: Overlaps) -> list[dict[str, Any]]:
    """In the first photo's pixels. Affine, since a long chain of homographies runs off to the horizon."""
    to_first = {photos[0]["file_hash"]: np.eye(3)}
    for link in overlaps.walk(photos[0]["file_hash"]):
        there = np.column_stack([link.anchors[:, 2:], np.ones(len(link.anchors))])
        back = np.linalg.lstsq(there, link.anchors[:, :2])[0].T
        to_first[link.target] = to_first[link.source] @ np.vstack([back, [0, 0, 1]])
    kept = with_features(result, to_first)
    pixels = _PIXELS_PER_LAYOUT / len(photos)

    def placed(photo: Row) -> dict[str, Any]:
        content, jpeg = photo["file_hash"], None
        if content in kept and pixels >= _LEAST_THUMBNAIL_PIXELS:
            grey = read_features(result, content).thumbnail
            shrink = min((pixels / grey.size) ** 0.5, 1)
            small = cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
            jpeg = as_text(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes())
        return {
            "path": photo["path"],
            "matrix": to_first[content][:2].T.ravel().round(6).tolist(),
            "jpeg": jpeg,
        }

    return in_threads(placed, [photo for photo in photos if photo["file_hash"] in to_first])
