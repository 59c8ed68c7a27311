"""A workbook: the schedule by element, each defect with its close-up, and the photos to take again."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow.compute as pc
from xlsxwriter import Workbook
from xlsxwriter.image import Image
from xlsxwriter.worksheet import Worksheet

from crackdist.defects.publishing import read_defects
from crackdist.defects.schedule import element_rows, worst_first
from crackdist.errors import InputError
from crackdist.exports.outcome import Export, doubtful_notes
from crackdist.pipeline.stretches import STRETCH_GRADES
from crackdist.storage import Location, in_threads
from crackdist.store.pictures import read_close_ups
from crackdist.store.results import read_table
from crackdist.store.rows import RETAKE_ADVICE, cause_in_words, is_poor
from crackdist.store.schemas import Row
from crackdist.store.views import with_presence, with_upper_bounds
from crackdist.wording import counted

MOST_CLOSE_UPS = 2000  # spreadsheets crawl with more pictures
_MOST_ROWS = 1_048_575
_CLOSE_UP_PX, _MARGIN_PX = 112, 4


class Column(NamedTuple):
    title: str
    name: str
    width: int = 12  # in characters
    number_format: str = "General"
    factor: float = 1


def _metres(title: str, name: str) -> Column:
    return Column(f"{title} (m)", name, 14, "0.000", 1e-3)


_LENGTHS = [
    _metres("Length", "length_mm"),
    *(_metres(grade.capitalize(), f"length_{grade}_mm") for grade in STRETCH_GRADES),
    Column("Network area (m²)", "affected_area_mm2", 12, "0.000", 1e-6),
]
_ELEMENTS = [
    Column("Element", "element", 28),
    Column("Photos", "photo_count"),
    Column("Cracks", "defect_count"),
    *_LENGTHS,
    Column("Cracks with no scale", "unscaled_count"),
    Column("Doubtful pieces", "doubtful_count"),
    Column("Photos to take again", "retake_count"),
]
_DEFECTS = [
    Column("Defect", "defect_id", 9),
    Column("Close-up", "close_up"),
    Column("Element", "element", 20),
    Column("Severity", "severity", 14),
    Column("Severity at worst", "severity_at_worst", 14),
    Column("Pattern", "pattern"),
    *_LENGTHS,
    Column("Density (m/m²)", "density_m_per_m2", 12, "0.0"),
    Column("Mean width (mm)", "mean_width_mm", 12, "0.00"),
    Column("95th-percentile width (mm)", "p95_width_mm", 16, "0.00"),
    Column("Maximum width (mm)", "max_width_mm", 12, "0.00"),
    Column("Widths are upper bounds", "width_is_upper_bound", 14),
    Column("Mean width, at least (mm)", "mean_width_low_mm", 14, "0.00"),
    Column("Mean width, at most (mm)", "mean_width_high_mm", 14, "0.00"),
    Column("95th percentile, at least (mm)", "p95_width_low_mm", 16, "0.00"),
    Column("95th percentile, at most (mm)", "p95_width_high_mm", 16, "0.00"),
    Column("Views", "view_count", 9),
    Column("Photos that miss it", "missed_count"),
    Column("Best view", "path", 36),
    Column("Crack in that photo", "crack_id"),
    Column("Photo still in the source", "in_source", 14),
    Column("Length (px)", "length_px", 12, "0"),
    Column("Maximum width (px)", "max_width_px", 12, "0.0"),
]
_RETAKES = [
    Column("Photo", "path", 36),
    Column("Element", "element", 20),
    Column("Cause", "cause", 14),
    Column("What to do", "advice", 80),
]


def write(result: Location, folder: Location) -> Export:
    photos, (defects, _) = read_table(result, "photos"), read_defects(result)
    if len(defects) > _MOST_ROWS:
        raise InputError(f"A sheet holds {_MOST_ROWS:,} rows, and there are {len(defects):,}. Export csv.")
    rows = with_presence(with_upper_bounds(worst_first(defects)), photos).to_pylist()
    photo_rows = photos.select(["path", "element", "status", "error", "quality", "pictures"]).to_pylist()
    sink = io.BytesIO()
    with Workbook(sink, {"in_memory": True}) as book:
        _sheet(book, "Elements", _ELEMENTS, element_rows(photos, defects))
        sheet = _sheet(book, "Defects", _DEFECTS, rows)
        _add_close_ups(
            sheet, result, rows[:MOST_CLOSE_UPS], {each["path"]: each["pictures"] for each in photo_rows}
        )
        _sheet(book, "Photos to take again", _RETAKES, _retakes(photo_rows))
    file = folder / "cracks.xlsx"
    file.write_bytes(sink.getvalue())
    notes = doubtful_notes(pc.sum(photos["doubtful_count"]).as_py())
    if unscaled_count := defects["length_mm"].null_count:
        notes.append(f"No scale, so in no length or area: {counted(unscaled_count, 'crack')}.")
    if len(rows) > MOST_CLOSE_UPS:
        notes.append(f"Only the worst {MOST_CLOSE_UPS:,} cracks have a close-up.")
    return Export([file], notes)


def _retakes(photos: list[Row]) -> list[Row]:
    return [
        photo | {"cause": "failed", "advice": photo["error"]}
        if photo["status"] != "ok"
        else photo | {"cause": cause_in_words(photo["quality"]), "advice": RETAKE_ADVICE[photo["quality"]]}
        for photo in sorted(photos, key=lambda photo: photo["path"])
        if photo["status"] != "ok" or is_poor(photo["quality"])
    ]


def _sheet(book: Workbook, name: str, columns: Sequence[Column], rows: list[Row]) -> Worksheet:
    sheet = book.add_worksheet(name)
    heading = book.add_format(
        {"bold": True, "text_wrap": True, "valign": "top", "bottom": 1, "bg_color": "#F3F5F7"}
    )
    sheet.set_row(0, 32)
    for at, column in enumerate(columns):
        style = book.add_format({"num_format": column.number_format, "valign": "top"})
        sheet.set_column(at, at, column.width, style)
        sheet.write_string(0, at, column.title, heading)
        for line, row in enumerate(rows, start=1):
            match row.get(column.name):
                case bool(flag):
                    sheet.write_boolean(line, at, flag, style)
                case int(number) | float(number):
                    sheet.write_number(line, at, number * column.factor, style)
                case str(text) if text.startswith("<r>") and text.endswith("</r>"):
                    # XlsxWriter would store this unescaped, as if it were its own markup.
                    sheet.write_rich_string(line, at, text[0], text[1], text[2:], style)
                case str(text):
                    sheet.write_string(line, at, text, style)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(rows), len(columns) - 1)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    return sheet


def _add_close_ups(sheet: Worksheet, result: Location, rows: list[Row], keys: dict[str, str | None]) -> None:
    """Over their cells, since a picture in a cell shows as an error in all but the newest Excel."""
    paths = list({row["path"] for row in rows})
    close_ups = dict(
        zip(paths, in_threads(lambda path: read_close_ups(result, keys[path]), paths), strict=True)
    )
    at, cell_px = [column.name for column in _DEFECTS].index("close_up"), _CLOSE_UP_PX + 2 * _MARGIN_PX
    sheet.set_column_pixels(at, at, cell_px)
    for line, row in enumerate(rows, start=1):
        if jpeg := close_ups[row["path"]].get(row["crack_id"]):
            image = Image(io.BytesIO(jpeg))
            scale = _CLOSE_UP_PX / max(image.width, image.height)
            place = {"x_offset": _MARGIN_PX, "y_offset": _MARGIN_PX, "x_scale": scale, "y_scale": scale}
            sheet.set_row_pixels(line, cell_px)
            sheet.insert_image(
                line, at, image, place | {"object_position": 1, "description": "The widest place"}
            )
