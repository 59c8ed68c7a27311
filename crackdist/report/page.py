"""report/index.html: one page that holds its styles, its code and a line for every photo."""

from typing import Any, NamedTuple

import pyarrow as pa

from crackdist.defects.publishing import read_defects
from crackdist.defects.schedule import element_rows
from crackdist.pipeline.severity import SeverityScheme
from crackdist.report.assembly import page_html
from crackdist.report.details import DETAILS_FOLDER, write_details
from crackdist.report.histogram import width_histograms
from crackdist.report.notes import STATISTIC_NAMES, method_facts, notes_for, setting_facts
from crackdist.report.surfaces import write_surfaces
from crackdist.storage import Location, PathLike, in_threads
from crackdist.store.pictures import stored_pictures
from crackdist.store.results import PAGE_FILE, list_parts, read_part, read_table
from crackdist.store.rows import RETAKE_ADVICE, cause_in_words, is_poor
from crackdist.store.schemas import PHOTOS, Row
from crackdist.store.scripts import as_json, key_of, remove_scripts, stored_scripts
from crackdist.store.summary import Summary
from crackdist.store.views import finished_run, json_ready, with_widest_bounds

_STYLES = ["page", "photo", "charts", "surfaces", "print"]
_SCRIPTS = [
    "dom",
    "files",
    "data",
    "format",
    "table",
    "zoom",
    "overlay",
    "plot",
    "crack",
    "photo",
    "list",
    "histogram",
    "map",
    "summary",
    "quantities",
    "surfaces",
    "print",
    "main",
]
_PHOTO_COLUMNS = [
    "path",
    "status",
    "error",
    "in_source",
    "quality",
    "width_px",
    "height_px",
    "taken_at",
    "latitude",
    "longitude",
    "mm_per_px",
    "scale_source",
    "scale_note",
    "slant_deg",
    "min_measurable_width_mm",
    "mask_source",
    "crack_count",
    "doubtful_count",
    "length_px",
    "length_mm",
    "max_width_px",
    "max_width_mm",
    "severity",
    "severity_rank",
    "severity_scheme",
    "model",
    "inspected_at",
    "pictures",
]


class Page(NamedTuple):
    file: Location
    warnings: list[str]  # the gaps in the survey, as the page states them


def write_page(result_dir: PathLike | Location) -> Page:
    result = Location.parse(result_dir)
    with finished_run(result) as summary:
        scheme = SeverityScheme.model_validate(summary.settings["severity"])
        parts = list_parts(result)
        photos_by_part = dict(
            zip(parts, in_threads(lambda p: read_part(result, "photos", p), parts), strict=True)
        )
        details_by_path = write_details(result, photos_by_part)
        cracks = _read_crack_widths(result, scheme)
        defects, sightings = read_defects(result)
    stored_photos = pa.concat_tables([PHOTOS.empty_table(), *photos_by_part.values()])
    photos = _photo_rows(stored_photos, cracks)
    reference = key_of(as_json(photos).encode())[:12]
    kept_pictures = stored_pictures(result)
    for photo in photos:
        photo["details"] = details_by_path.get(photo["path"])
        photo["pictures"] = photo["pictures"] if photo["pictures"] in kept_pictures else None
    data: dict[str, Any] = {"reference": reference, **_page_data(photos, cracks, summary, scheme)}
    data["elements"] = element_rows(stored_photos, defects)
    data["surfaces"] = write_surfaces(result, stored_photos, defects, sightings)
    _write_if_changed(result / PAGE_FILE, page_html("index.html", _STYLES, _SCRIPTS, data))
    details = result / DETAILS_FOLDER
    remove_scripts(details, stored_scripts(details).difference(details_by_path.values()))
    warnings = ["{headline} {detail}".format(**note) for note in data["notes"] if note["is_warning"]]
    return Page(result / PAGE_FILE, warnings)


def _write_if_changed(file: Location, content: bytes) -> None:
    if not file.file_info() or file.read_bytes() != content:
        file.write_bytes(content)


def _read_crack_widths(result: Location, scheme: SeverityScheme) -> pa.Table:
    widths = {"max_width_px", f"{scheme.statistic}_width_px", f"{scheme.statistic}_width_mm"}
    return read_table(result, "cracks", ["path", "below_resolution", "width_source", *widths])


def _photo_rows(photos: pa.Table, cracks: pa.Table) -> list[Row]:
    """Worst first."""
    rows = json_ready(with_widest_bounds(photos.select(_PHOTO_COLUMNS), cracks)).to_pylist()
    return sorted((row | {"grade": _shown_grade(row)} for row in rows), key=_worst_first)


def _shown_grade(photo: Row) -> str:
    """Without a scale, only a good photo in which nothing at all was found counts as sound."""
    if photo["status"] != "ok":
        return "failed"
    if photo["severity"]:
        return str(photo["severity"])
    if photo["crack_count"] or photo["doubtful_count"]:
        return "ungraded"
    return "undetermined" if is_poor(photo["quality"]) else "none"


def _worst_first(photo: Row) -> tuple[float, float, int, str]:
    rank = photo["severity_rank"]
    if rank is None:  # what is unknown comes before what is known to be low
        rank = 1.00002 if photo["crack_count"] else 1.00001 if photo["grade"] != "none" else 0
    return -rank, -(photo["max_width_px"] or 0), -(photo["doubtful_count"] or 0), photo["path"]


def _page_data(
    photos: list[Row], cracks: pa.Table, summary: Summary, scheme: SeverityScheme
) -> dict[str, Any]:
    return {
        "source": summary.source,
        "scheme": {**scheme.model_dump(), "statistic_name": STATISTIC_NAMES[scheme.statistic]},
        "notes": [note._asdict() for note in notes_for(photos, cracks, summary, scheme)],
        "method": method_facts(photos, summary, scheme),
        "settings": setting_facts(summary),
        "unreadable_folders": list(summary.unreadable_folders.items()),
        "faults": {
            cause: {"name": cause_in_words(cause), "advice": advice}
            for cause, advice in RETAKE_ADVICE.items()
        },
        "histograms": width_histograms(cracks, scheme),
        "photos": {
            name: [photo[name] for photo in photos]
            for name in [*_PHOTO_COLUMNS, "width_is_upper_bound", "grade", "details"]
        },
    }
