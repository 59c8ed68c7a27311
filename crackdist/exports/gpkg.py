"""A GeoPackage of the cracks of georeferenced rasters, each in its raster's own coordinate system."""

import re
import tempfile
from pathlib import Path

import pyarrow as pa

from crackdist.errors import InputError
from crackdist.exports.map_lines import placed_cracks
from crackdist.exports.outcome import Export, doubtful_notes
from crackdist.imaging.georeference import Georeference, system_name
from crackdist.storage import Location
from crackdist.store.results import list_parts, read_part
from crackdist.store.schemas import CRACKS, Row
from crackdist.store.views import json_ready, read_photo_cracks, with_upper_bounds
from crackdist.wording import counted


def write(result: Location, folder: Location) -> Export:
    import pyproj
    import shapely

    # A layer has one system. Systems compare by meaning, as programs word the same one differently.
    systems: list[pyproj.CRS] = []
    layers: list[list[Row]] = []
    unplaced_count = doubtful_count = 0
    for part in list_parts(result):
        photos = read_part(result, "photos", part, ["path", "georeference", "in_source", "doubtful_count"])
        rasters = photos.filter(photos["georeference"].is_valid()).to_pylist()
        unplaced_count += len(photos) - len(rasters)
        cracks_by_path = read_photo_cracks(result, part) if rasters else {}
        for raster in rasters:
            doubtful_count += raster["doubtful_count"] or 0
            crs = str(Georeference.model_validate_json(raster["georeference"]).crs)
            if (system := pyproj.CRS(crs)) not in systems:
                systems.append(system)
                layers.append([])
            if photo := cracks_by_path.get(raster["path"]):
                layers[systems.index(system)].extend(
                    crack | {"geometry": shapely.MultiLineString(branches).wkb}
                    for crack, branches in placed_cracks(raster, photo, crs)
                )
    file = folder / "cracks.gpkg"
    if not layers:
        file.remove()
        raise InputError(
            f"{result} holds no georeferenced raster, so its cracks have no place on a map. "
            "Use --format geojson for the photos' positions, or dxf for drawings."
        )
    file.write_bytes(_package([system.to_wkt() for system in systems], layers))
    notes = (
        [f"Left out: {counted(unplaced_count, 'photo')} without a georeference."] if unplaced_count else []
    )
    return Export([file], notes + doubtful_notes(doubtful_count))


def _package(systems: list[str], layers: list[list[Row]]) -> bytes:
    import pyogrio

    figures = json_ready(with_upper_bounds(CRACKS.empty_table())).schema
    schema = pa.schema([*figures, ("in_source", pa.bool_()), ("geometry", pa.binary())])
    with tempfile.TemporaryDirectory() as scratch:  # GDAL adds layers only to a file on a disk
        file = Path(scratch, "cracks.gpkg")
        for number, (crs, rows) in enumerate(zip(systems, layers, strict=True), start=1):
            name = re.sub(r"\W+", "_", f"cracks {number} {system_name(crs)}") if len(layers) > 1 else "cracks"
            pyogrio.write_arrow(
                pa.Table.from_pylist(rows, schema),
                file,
                layer=name,
                geometry_name="geometry",
                geometry_type="MultiLineString",
                crs=crs,
            )
        return file.read_bytes()
