"""The page of a comparison: each crack in both visits, aligned, with what is new or gone marked."""

from collections import defaultdict
from typing import Any

import cv2
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crackdist.defects.changes import Change
from crackdist.defects.linking import over_cores
from crackdist.defects.tracing import LookAt, runs_of
from crackdist.defects.visits import Visits
from crackdist.matching.features import resizing
from crackdist.matching.links import grid_over, mapped
from crackdist.report.assembly import page_html
from crackdist.storage import Location
from crackdist.store.comparison import Comparison
from crackdist.store.pictures import PICTURES_FOLDER, jpeg_as_text, remove_unused_pictures
from crackdist.store.results import PAGE_FILE
from crackdist.store.scripts import as_script, key_of
from crackdist.store.views import json_ready

_STYLES = ["page", "photo", "comparison"]
_SCRIPTS = ["dom", "files", "format", "table", "zoom", "comparison"]
_LONGEST_SIDE_PX = 1600
_MARGIN_PX = 200
_MESH_SIDE = 24

Box = tuple[int, int, int, int]  # left, top, width and height


def write_comparison_page(
    out: Location,
    comparison: Comparison,
    changes: list[Change],
    table: pa.Table,
    visits: Visits,
    look_at: LookAt,
) -> None:
    """A crack that changed has a picture of its own; the others share their photo's."""
    by_picture = defaultdict(list)
    for number, change in enumerate(changes):
        cover = change.cover and change.cover["path"]
        by_picture[change.is_earlier, change.view.photo["path"], cover or "", _box(change)].append(number)

    def write(key: tuple[bool, str, str, Box]) -> str:
        numbers = by_picture[key]
        lines = {number: _lines(changes[number]) for number in numbers}
        script = as_script({**_pictures(changes[numbers[0]], key[3], visits, look_at), "lines": lines})
        (out / PICTURES_FOLDER / f"{key_of(script)}.js").write_bytes(script)
        return key_of(script)

    rows = json_ready(table).to_pylist()
    for key, name in zip(sorted(by_picture), over_cores(write, sorted(by_picture)), strict=True):
        for number in by_picture[key]:
            rows[number] |= {"number": number, "pictures": name}
    data = {**comparison.model_dump(), "changes": rows}
    (out / PAGE_FILE).write_bytes(page_html("comparison.html", _STYLES, _SCRIPTS, data))
    remove_unused_pictures(out, (row["pictures"] for row in rows))


def _box(change: Change) -> Box:
    size_wh = change.view.photo["width_px"], change.view.photo["height_px"]
    if not change.changed.any():
        return 0, 0, *size_wh
    xy = change.view.xy[change.changed]
    low = np.maximum(xy.min(axis=0) - _MARGIN_PX, 0).astype(int)
    high = np.minimum(xy.max(axis=0) + _MARGIN_PX, size_wh).astype(int)
    return *low.tolist(), *(high - low).tolist()


def _lines(change: Change) -> dict[str, list[list[float]]]:
    """Each stretch as x, y, x, y and so on."""
    kinds = {"crack": change.samples & ~change.changed, "changed": change.changed}
    return {
        kind: [change.view.xy[run].round(1).ravel().tolist() for run in runs_of(change.view, samples)]
        for kind, samples in kinds.items()
    }


def _pictures(change: Change, box: Box, visits: Visits, look_at: LookAt) -> dict[str, Any]:
    """Both in the frame of the change's own view."""
    names = ["before", "after"] if change.is_earlier else ["after", "before"]
    own, other = (getattr(visits, name) for name in names)
    left, top, width, height = box
    shrink = min(_LONGEST_SIDE_PX / max(width, height), 1)
    size_wh = max(round(width * shrink), 1), max(round(height * shrink), 1)
    pictures: dict[str, Any] = {"box_xywh": box}
    if look := look_at(own, change.view.photo):
        part = look.rgb[top : top + height, left : left + width]
        small = cv2.resize(part, size_wh, interpolation=cv2.INTER_AREA)
        pictures[names[0]] = jpeg_as_text(np.asarray(small, np.uint8), 85)
    if change.cover and (look := look_at(other, change.cover)):
        mesh = grid_over((width, height), _MESH_SIDE) + np.array([left, top])
        points = np.vstack([mesh, change.view.xy[change.samples]])
        placed = visits.overlaps.place(change.view.photo["file_hash"], points)[change.cover["file_hash"]]
        # Where no link holds, the picture goes on in the plane of the rest.
        flat = mapped(placed.homography, points)
        flat += np.median((placed.xy - flat)[placed.is_shown], axis=0)
        there = np.where(placed.is_shown[:, None], placed.xy, flat)[: len(mesh)]
        pictures[names[1]] = jpeg_as_text(_warped(look.rgb, there, size_wh, shrink / placed.zoom), 85)
    return pictures


def _warped(
    rgb: NDArray[np.uint8], mesh: np.ndarray, size_wh: tuple[int, int], shrink: float
) -> NDArray[np.uint8]:
    """`mesh` is where a grid over the new picture lies in `rgb`, which has 1 ÷ `shrink` times the detail."""
    source: np.ndarray = rgb
    if shrink < 0.7:
        source = cv2.resize(rgb, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    mesh = np.nan_to_num(mapped(resizing(rgb.shape[1::-1], source.shape[1::-1]), mesh), nan=-1e4)
    across, down = (np.linspace(0, _MESH_SIDE - 1, side)[:, None] - np.arange(_MESH_SIDE) for side in size_wh)
    across, down = np.maximum(1 - np.abs(across), 0), np.maximum(1 - np.abs(down), 0)
    x, y = ((down @ each.reshape(_MESH_SIDE, -1) @ across.T).astype(np.float32) for each in mesh.T)
    return np.asarray(cv2.remap(source, x, y, cv2.INTER_LINEAR, borderValue=(38, 44, 52)), np.uint8)
