"""One DXF drawing for each photo with cracks: photos share no coordinates, nor always a unit."""

import math

from crackdist.exports.dxf_drawing import Drawing
from crackdist.exports.dxf_frames import frame_of
from crackdist.exports.outcome import Export, doubtful_notes
from crackdist.imaging.decode import is_photo_name
from crackdist.scale.plane import photo_corners_px
from crackdist.storage import Location, in_threads, is_storable
from crackdist.store.results import list_parts, read_part
from crackdist.store.schemas import Row
from crackdist.store.views import PhotoCracks, read_photo_cracks
from crackdist.wording import counted

_PHOTO_COLUMNS = [
    "path",
    "width_px",
    "height_px",
    "mm_per_px",
    "homography",
    "georeference",
    "in_source",
    "doubtful_count",
]
_FIGURES = (
    "length",
    "mean_width",
    "p95_width",
    "max_width",
    "mean_width_low",
    "mean_width_high",
    "p95_width_low",
    "p95_width_high",
)
_TEXT_LINES_PER_PHOTO = 100
_TALLEST_TEXT_PX = 100  # or a mosaic's labels would hide its cracks


def write(result: Location, folder: Location) -> Export:
    folder /= "dxf"
    files: list[Location] = []
    notes = []
    unscaled_count = uncracked_count = doubtful_count = 0
    for part in list_parts(result):
        cracks_by_path = read_photo_cracks(result, part)
        drawings = {}
        for photo in read_part(result, "photos", part, _PHOTO_COLUMNS).to_pylist():
            name = f"{photo['path']}.dxf"
            cracks = cracks_by_path.get(photo["path"])
            doubtful_count += photo["doubtful_count"] or 0
            if not cracks:
                uncracked_count += 1
            elif is_storable(name):
                drawings[folder / name] = _drawing(photo, cracks)
                unscaled_count += photo["mm_per_px"] is None and not photo["georeference"]
            else:
                notes.append(f"No drawing can be saved under the name {photo['path']}. Rename the photo.")
        in_threads(lambda drawing: drawing[0].write_bytes(drawing[1]), drawings.items())
        files.extend(drawings)
    _remove_outdated(folder, set(files))
    if unscaled_count:
        notes.append(
            f"In pixels for want of a scale: {unscaled_count:,} of {counted(len(files), 'drawing')}."
        )
    if uncracked_count:
        notes.append(f"No drawing of {counted(uncracked_count, 'photo')} that failed or had no cracks.")
    return Export(files, notes + doubtful_notes(doubtful_count))


def _remove_outdated(folder: Location, current: set[Location]) -> None:
    """The drawings of photos that lost their cracks, moved or were pruned. Other files are the user's."""
    for name in (file.relative_path for file in folder.list_files()):
        if (
            name.endswith(".dxf")
            and is_photo_name(name.removesuffix(".dxf"))
            and folder / name not in current
        ):
            (folder / name).remove()


def _drawing(photo: Row, cracks: PhotoCracks) -> bytes:
    unit, frame = "px" if photo["mm_per_px"] is None else "mm", frame_of(photo)
    placed, size_wh = frame.placed, (photo["width_px"], photo["height_px"])
    outline = placed(photo_corners_px(size_wh)[[3, 2, 1, 0, 3]])
    low, high = outline.min(axis=0), outline.max(axis=0)
    side = (high - low).max()
    text_height = side * min(1 / _TEXT_LINES_PER_PHOTO, _TALLEST_TEXT_PX / max(size_wh))

    drawing = Drawing(low, high, frame.units)
    drawing.add_polyline(outline, "PHOTO")
    title = f"{photo['path']}, in {frame.name}"
    if photo["in_source"] is False:
        title += ", no longer in the source"
    drawing.add_text(title, low[0], high[1] + text_height, 1.5 * text_height, "PHOTO")
    for crack, lines in cracks.simplified_lines():
        names = ["crack_id", *(f"{figure}_{unit}" for figure in _FIGURES), "width_is_upper_bound"]
        layer = f"CRACKS-{(crack['severity'] or 'ungraded').upper()}"
        for line in lines:
            drawing.add_polyline(
                placed(line), layer, {name: crack[name] for name in names if crack[name] is not None}
            )
        x, y = placed((crack["widest_x_px"], crack["widest_y_px"]))
        drawing.add_text(_label(crack, unit), x + text_height, y, text_height, "LABELS")
    return drawing.to_bytes()


def _label(crack: Row, unit: str) -> str:
    width = crack[f"max_width_{unit}"]
    if crack["width_is_upper_bound"]:
        low, high = (crack[f"mean_width_{end}_{unit}"] for end in ("low", "high"))
        mean = f", mean {math.floor(100 * low) / 100:.2f} to {_rounded_up(high)}" if low else ""
        return f"{crack['crack_id']}: <= {_rounded_up(width)} {unit}{mean}"
    return f"{crack['crack_id']}: {width:.2f} {unit}"


def _rounded_up(width: float) -> str:
    return f"{math.ceil(round(100 * width, 6)) / 100:.2f}"
