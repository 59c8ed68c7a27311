"""GeoJSON (RFC 7946): the photos' positions, and the centre lines of georeferenced rasters."""

import json
from collections.abc import Iterator
from typing import Any

from crackdist.exports.map_lines import placed_cracks
from crackdist.exports.outcome import Export, doubtful_notes
from crackdist.imaging.georeference import WGS84
from crackdist.storage import Location
from crackdist.store.results import list_parts, read_part
from crackdist.store.schemas import Row
from crackdist.store.views import PhotoCracks, json_ready, photos_for_readers, read_photo_cracks
from crackdist.wording import counted

_DEGREE_DIGITS = 10  # a hundredth of a millimetre


def write(result: Location, folder: Location) -> Export:
    points: list[bytes] = []
    lines: list[bytes] = []
    photo_count = raster_count = doubtful_count = 0
    for part in list_parts(result):
        photos = read_part(result, "photos", part)
        readable = photos_for_readers(photos, read_part(result, "cracks", part))
        points.extend(_photo_points(json_ready(readable).to_pylist()))
        rasters = photos.filter(photos["georeference"].is_valid()).to_pylist()
        lines.extend(_crack_lines(rasters, read_photo_cracks(result, part) if rasters else {}))
        photo_count += len(photos)
        raster_count += len(rasters)
        doubtful_count += sum(raster["doubtful_count"] or 0 for raster in rasters)
    files = [_write_collection(folder / "photos.geojson", points)]
    if raster_count:
        files.append(_write_collection(folder / "cracks.geojson", lines))
    else:
        (folder / "cracks.geojson").remove()
    notes = []
    if unplaced_count := photo_count - len(points):
        notes.append(
            f"Left out for want of a position: {unplaced_count:,} of {counted(photo_count, 'photo')}."
        )
    if len(points) > raster_count:
        notes.append("A photo's point is where its camera was. Only georeferenced rasters give centre lines.")
    return Export(files, notes + doubtful_notes(doubtful_count))


def _photo_points(photos: list[Row]) -> Iterator[bytes]:
    for photo in photos:
        position = [photo["longitude"], photo["latitude"]]
        if None not in position:
            yield _feature("Point", position, photo)


def _crack_lines(rasters: list[Row], cracks_by_path: dict[str, PhotoCracks]) -> Iterator[bytes]:
    for raster in rasters:
        if photo := cracks_by_path.get(raster["path"]):
            for crack, branches in placed_cracks(raster, photo, WGS84):
                yield _feature("MultiLineString", [b.round(_DEGREE_DIGITS).tolist() for b in branches], crack)


def _feature(kind: str, coordinates: list[Any], properties: Row) -> bytes:
    geometry = {"type": kind, "coordinates": coordinates}
    feature = {"type": "Feature", "geometry": geometry, "properties": properties}
    return json.dumps(feature, separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode()


def _write_collection(file: Location, features: list[bytes]) -> Location:
    file.write_bytes(b'{"type":"FeatureCollection","features":[\n%b\n]}\n' % b",\n".join(features))
    return file
