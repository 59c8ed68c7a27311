"""`crackdist export`."""

from typing import Annotated

import typer

from crackdist.cli.report import ResultFolder
from crackdist.wording import printable

_FILES_NAMED = 3


def export(
    result_dir: ResultFolder,
    format: Annotated[
        str, typer.Option(metavar="csv|geojson|dxf", help="For spreadsheets, GIS or CAD.")
    ] = "csv",
) -> None:
    """Write the results to DIR/export as CSV, GeoJSON or DXF."""
    from crackdist.exports.formats import export

    files, notes = export(result_dir, format)
    for file in files[:_FILES_NAMED]:
        print(printable(f"Wrote {file}"))
    if len(files) > _FILES_NAMED:
        print(f"and {len(files) - _FILES_NAMED:,} more")
    for note in notes:
        print(printable(f"note: {note}"))
