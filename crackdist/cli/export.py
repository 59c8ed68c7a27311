"""`crackdist export`."""

from typing import Annotated

import typer

from crackdist.cli.report import ResultFolder
from crackdist.wording import abridged, printable

_FILES_NAMED = 3


def export(
    result_dir: ResultFolder,
    format: Annotated[
        str,
        typer.Option(
            metavar="csv|xlsx|geojson|gpkg|dxf|labels", help="For spreadsheets, GIS, CAD or training."
        ),
    ] = "csv",
) -> None:
    """Write the results to DIR/export as CSV, a workbook, GeoJSON, GeoPackage, DXF or training labels."""
    from crackdist.api.results import export

    files, notes = export(result_dir, format)
    for line in abridged((f"Wrote {file}" for file in files), _FILES_NAMED):
        print(printable(line))
    for note in notes:
        print(printable(f"note: {note}"))
