"""A result folder's tables as files for spreadsheets, CAD and GIS."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from crackdist.errors import InputError
from crackdist.storage import Location, PathLike

EXPORT_FOLDER = "export"
FORMATS = ("csv", "geojson", "dxf")


class Export(NamedTuple):
    files: list[Location]
    notes: list[str]  # what the files leave out, or hold in other units


def export(result_dir: PathLike | Location, format: str = "csv") -> Export:
    """Write `csv`, `geojson` or `dxf` files into the result folder's `export` folder."""
    from crackdist.store.views import finished_run

    if format.lower() not in FORMATS:
        raise InputError(f"Unknown export format {format!r}. Use one of {', '.join(FORMATS)}.")
    result = Location.parse(result_dir)
    write: Callable[[Location, Location], Export] = import_module(f"{__package__}.{format.lower()}").write
    with finished_run(result):
        return write(result, result / EXPORT_FOLDER)
