"""A result folder's tables as files for spreadsheets, CAD and GIS."""

from crackdist.errors import InputError
from crackdist.exports import csv, dxf, geojson, gpkg, labels, xlsx
from crackdist.exports.outcome import Export
from crackdist.storage import Location, PathLike
from crackdist.store.stale_exports import EXPORT_FOLDER, mark_exports_fresh
from crackdist.store.views import finished_run

_WRITERS = {
    "csv": csv.write,
    "geojson": geojson.write,
    "gpkg": gpkg.write,
    "dxf": dxf.write,
    "xlsx": xlsx.write,
    "labels": labels.write,
}


def export(result_dir: PathLike | Location, format: str = "csv") -> Export:
    """Write the files of one format into the result folder's `export` folder."""
    if format.lower() not in _WRITERS:
        raise InputError(f"Unknown export format {format!r}. Use one of {', '.join(_WRITERS)}.")
    result = Location.parse(result_dir)
    with finished_run(result):
        written = _WRITERS[format.lower()](result, result / EXPORT_FOLDER)
    mark_exports_fresh(result, written.files)
    return written
