"""One DXF drawing for each photo with cracks: photos share no coordinates, nor always a unit.

The origin is the photo's bottom left corner, and y points up.
"""

import io
import math
import re

import numpy as np
from ezdxf import colors, units, zoom
from ezdxf.filemanagement import new as new_drawing
from ezdxf.layouts import Modelspace

from crackdist.report.export import Export
from crackdist.report.notes import counted
from crackdist.report.tables import PhotoCracks, read_photo_cracks
from crackdist.storage import Location, in_threads
from crackdist.survey.results import list_parts, read_part
from crackdist.survey.schemas import Row

APPLICATION = "CRACKDIST"
_LAYER_COLOURS = {
    "CRACKS-SEVERE": colors.RED,
    "CRACKS-MODERATE": 30,  # orange
    "CRACKS-LOW": colors.GREEN,
    "CRACKS-UNDETERMINED": colors.MAGENTA,
    "CRACKS-UNGRADED": colors.CYAN,
    "LABELS": colors.WHITE,
    "PHOTO": colors.GRAY,
}
_PHOTO_COLUMNS = ["path", "width_px", "height_px", "mm_per_px"]
_TEXT_LINES_PER_PHOTO = 100


def write(result: Location, folder: Location) -> Export:
    folder /= "dxf"
    earlier = {file.relative_path for file in folder.list_files()}
    files, unscaled_count, uncracked_count = [], 0, 0
    for part in list_parts(result):
        cracks_by_path = read_photo_cracks(result, part)
        drawings = {}
        for photo in read_part(result, "photos", part, _PHOTO_COLUMNS).to_pylist():
            name = f"{photo['path']}.dxf"
            if cracks := cracks_by_path.get(photo["path"]):
                drawings[folder / name] = _drawing(photo, cracks)
                unscaled_count += photo["mm_per_px"] is None
                continue
            uncracked_count += 1
            if name in earlier:
                (folder / name).remove()
        in_threads(lambda drawing: drawing[0].write_bytes(drawing[1]), drawings.items())
        files.extend(drawings)
    notes = []
    if unscaled_count:
        notes.append(
            f"In pixels for want of a scale: {unscaled_count:,} of {counted(len(files), 'drawing')}."
        )
    if uncracked_count:
        notes.append(f"No drawing of {counted(uncracked_count, 'photo')} that failed or had no cracks.")
    return Export(files, notes)


def _drawing(photo: Row, cracks: PhotoCracks) -> bytes:
    unit = "px" if photo["mm_per_px"] is None else "mm"
    per_px = photo["mm_per_px"] or 1.0
    width, height = photo["width_px"] * per_px, photo["height_px"] * per_px
    text_height = max(width, height) / _TEXT_LINES_PER_PHOTO
    document = new_drawing("R2010", units=units.MM if unit == "mm" else 0)
    document.appids.add(APPLICATION)
    for layer, colour in _LAYER_COLOURS.items():
        document.layers.add(layer, color=colour)
    space = document.modelspace()
    corners = [(0, 0), (width, 0), (width, height), (0, height)]
    space.add_lwpolyline(corners, "xy", close=True, dxfattribs={"layer": "PHOTO"})
    units_text = "millimetres" if unit == "mm" else "PIXELS (no scale)"
    title = f"{_literal(photo['path'])}, in {units_text}"
    _add_text(space, title, (0, height + text_height), 1.5 * text_height, "PHOTO")

    def placed(points_px: np.ndarray) -> np.ndarray:
        return (((points_px + 0.5) * (per_px, -per_px)) + np.array([0, height])).round(4)

    for crack, lines in cracks.simplified_lines():
        _add_crack(space, crack, [placed(line) for line in lines], unit)
        widest = placed(np.array([crack["widest_x_px"], crack["widest_y_px"]]))
        _add_text(space, _label(crack, unit), tuple(widest.tolist()), text_height, "LABELS")
    zoom.center(space, (width / 2, height / 2), (1.2 * width, 1.2 * height))
    text = io.StringIO()
    document.write(text)
    return text.getvalue().encode()


def _add_crack(space: Modelspace, crack: Row, lines: list[np.ndarray], unit: str) -> None:
    layer = f"CRACKS-{(crack['severity'] or 'ungraded').upper()}"
    figures = [f"{name}_{unit}" for name in ("length", "mean_width", "p95_width", "max_width")]
    tags = [(1000, "crack_id"), (1071, crack["crack_id"])]
    tags += [tag for name in figures for tag in ((1000, name), (1040, crack[name]))]
    for line in lines:
        polyline = space.add_lwpolyline([], dxfattribs={"layer": layer})
        polyline.lwpoints.set(np.pad(line, ((0, 0), (0, 3))))  # no line widths, no bulge
        polyline.set_xdata(APPLICATION, tags)


def _label(crack: Row, unit: str) -> str:
    width = crack[f"max_width_{unit}"]
    if crack["width_is_upper_bound"]:
        return f"{crack['crack_id']}: <= {math.ceil(round(100 * width, 6)) / 100:.2f} {unit}"
    return f"{crack['crack_id']}: {width:.2f} {unit}"


def _add_text(space: Modelspace, text: str, at: tuple[float, ...], height: float, layer: str) -> None:
    space.add_text(text, height=height, dxfattribs={"layer": layer, "insert": at})


def _literal(text: str) -> str:
    """CAD reads %%x, ^x and backslash codes in text as formatting, and a line break would end the value."""
    text = text.replace("\\", r"\U+005C").replace("^", "^ ")
    text = re.sub(r"%{2,}", lambda run: "%%%" * len(run[0]), text)
    return re.sub(r"[\x00-\x1f]", " ", text)
