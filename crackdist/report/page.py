"""report/index.html: one page that holds its styles, its code and a line for every photo."""

from typing import Any, NamedTuple

import pyarrow as pa

from crackdist.defects.publishing import read_defects
from crackdist.defects.schedule import element_rows
from crackdist.pipeline.severity import SeverityScheme
from crackdist.report.assembly import page_html
from crackdist.report.details import DETAILS_FOLDER, write_details
from crackdist.report.histogram import width_histograms
from crackdist.report.notes import method_facts, notes_for, setting_facts
from crackdist.report.surfaces import write_surfaces
from crackdist.report.viewer import PHOTO_COLUMNS, VIEWER_SCRIPTS, VIEWER_STYLES, photo_rows, survey_data
from crackdist.report.worst import shared_defects, worst_cracks
from crackdist.storage import Location, PathLike, in_threads
from crackdist.store.pictures import stored_pictures
from crackdist.store.results import PAGE_FILE, list_parts, read_part, read_table
from crackdist.store.schemas import PHOTOS, RANGE_COLUMNS, Row
from crackdist.store.scripts import as_json, key_of, remove_scripts, stored_scripts
from crackdist.store.summary import Summary
from crackdist.store.views import finished_run

_STYLES = [*VIEWER_STYLES, "surfaces", "print"]
_SCRIPTS = [
    *VIEWER_SCRIPTS,
    "files",
    "survey",
    "table",
    "mosaic",
    "photo",
    "list",
    "worst",
    "histogram",
    "map",
    "summary",
    "quantities",
    "surfaces",
    "print",
    "main",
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
    photos = photo_rows(stored_photos, cracks)
    reference = key_of(as_json(photos).encode())[:12]
    kept_pictures = stored_pictures(result)
    shared = shared_defects(cracks, sightings)
    for photo in photos:
        photo["shared"] = shared.get(photo["path"], [])
        photo["details"] = details_by_path.get(photo["path"])
        photo["pictures"] = photo["pictures"] if photo["pictures"] in kept_pictures else None
    data: dict[str, Any] = {"reference": reference, **_page_data(photos, cracks, summary, scheme)}
    data["worst"] = worst_cracks(defects)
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
    return read_table(
        result,
        "cracks",
        ["path", "crack_id", "review", "below_resolution", "width_source", *widths, *RANGE_COLUMNS],
    )


def _page_data(
    photos: list[Row], cracks: pa.Table, summary: Summary, scheme: SeverityScheme
) -> dict[str, Any]:
    return {
        **survey_data(summary),
        "notes": [note._asdict() for note in notes_for(photos, cracks, summary, scheme)],
        "method": method_facts(photos, summary, scheme),
        "settings": setting_facts(summary),
        "unreadable_folders": list(summary.unreadable_folders.items()),
        "histograms": width_histograms(cracks, scheme),
        "photos": {
            name: [photo[name] for photo in photos]
            for name in [*PHOTO_COLUMNS, "width_is_upper_bound", "grade", "details", "shared"]
        },
    }
