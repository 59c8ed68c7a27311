"""Writing `defects` and `sightings`. Only surfaces whose photos or links have changed are merged again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

import pyarrow as pa
import pyarrow.compute as pc

from crackdist.defects.sightings import sighting_rows
from crackdist.defects.table import defect_tables
from crackdist.defects.union import unite
from crackdist.defects.views import View
from crackdist.matching.overlaps import Overlaps
from crackdist.pipeline.severity import SeverityScheme
from crackdist.storage import Location, in_threads
from crackdist.store.features import read_features, with_features
from crackdist.store.fingerprints import fingerprint
from crackdist.store.ownership import Owner
from crackdist.store.results import as_parquet, part_name, read_parquet, read_table
from crackdist.store.schemas import MERGED_TABLES, SIGHTINGS, Row, in_current_format
from crackdist.store.tables import Tables
from crackdist.store.views import PhotoCracks, read_photo_cracks

MERGING_VERSION = 1  # raise it when the same cracks and links would give other defects


def folder_element(path: str) -> str:
    return str(PurePosixPath(path).parent)


def surface_ids(photos: Iterable[Row], overlaps: Overlaps | None) -> dict[str, str]:
    """By path, the path of its surface's first photo. Without `overlaps`, even copies stand apart."""
    contents = dict(
        sorted((photo["path"], photo["file_hash"]) for photo in photos if photo["status"] == "ok")
    )
    if overlaps is None:
        return {path: path for path in contents}
    first_of = overlaps.surfaces(contents.values())
    path_of = {content: path for path, content in reversed(contents.items())}
    return {path: path_of[first_of[content]] for path, content in contents.items()}


def publish_defects(tables: Tables, owner: Owner, overlaps: Overlaps, scheme: SeverityScheme) -> pa.Table:
    """Returns `defects`. The photos' rows must have their `surface_id` and `element`."""
    result, surfaces = tables.result, defaultdict(list)
    for _, photo in sorted(tables.index.items()):
        if photo["status"] == "ok":
            surfaces[photo["surface_id"]].append(photo)
    shared = {
        _fingerprint(photos, overlaps): photos
        for photos in surfaces.values()
        if len(photos) > 1 and any(photo["crack_count"] for photo in photos)
    }
    before = {name: _stored(result, name) for name in MERGED_TABLES}
    kept = before["sightings"] or SIGHTINGS.empty_table()
    kept = kept.filter(pc.is_in(kept["merge_hash"], pa.array(shared, pa.string())))
    for name in pc.unique(kept["merge_hash"]).to_pylist():
        del shared[name]
    fresh = pa.Table.from_pylist(list(_merge(result, shared, overlaps, scheme)), SIGHTINGS)

    photos = read_table(result, "photos", ["path", "surface_id", "element"])
    defects, sightings = defect_tables(photos, read_table(result, "cracks"), pa.concat_tables([kept, fresh]))
    for name, rows in (("sightings", sightings), ("defects", defects)):
        if before[name] is None or not rows.equals(before[name]):
            owner.write(result / name / part_name(0), as_parquet(rows))
    return defects


def read_defects(result: Location) -> tuple[pa.Table, pa.Table]:
    """`defects` and `sightings`. In result format 1, each crack is a defect."""
    defects, sightings = _stored(result, "defects"), _stored(result, "sightings")
    if defects is not None and sightings is not None:
        return defects, sightings
    paths = read_table(result, "photos", ["path"])["path"]
    elements = pa.array(map(folder_element, paths.to_pylist()), pa.string())
    photos = pa.table({"path": paths, "surface_id": paths, "element": elements})
    return defect_tables(photos, read_table(result, "cracks"), SIGHTINGS.empty_table())


def read_blurs_px(homes: dict[str, Location]) -> dict[str, float]:
    return dict(
        zip(homes, in_threads(lambda name: read_features(homes[name], name).blur_px, homes), strict=True)
    )


def _stored(result: Location, name: str) -> pa.Table | None:
    file = result / name / part_name(0)
    return in_current_format(read_parquet(file), MERGED_TABLES[name]) if file.file_info() else None


def _fingerprint(photos: list[Row], overlaps: Overlaps) -> str:
    return fingerprint(
        MERGING_VERSION,
        [
            [
                each[name]
                for name in ("path", "file_hash", "mask_hash", "settings_hash", "length_px", "crack_count")
            ]
            for each in photos
        ],
        [sorted(overlaps.neighbours(each["file_hash"])) for each in photos],
    )


def _merge(
    result: Location, surfaces: dict[str, list[Row]], overlaps: Overlaps, scheme: SeverityScheme
) -> Iterator[Row]:
    cracked = {each["path"]: each for photos in surfaces.values() for each in photos if each["crack_count"]}
    if not cracked:
        return
    lines: dict[str, PhotoCracks] = {}
    for part in {photo["part"] for photo in cracked.values()}:
        lines |= {path: each for path, each in read_photo_cracks(result, part).items() if path in cracked}
    blurs_px = read_blurs_px(
        dict.fromkeys(with_features(result, (each["file_hash"] for each in cracked.values())), result)
    )
    for merge_hash, photos in surfaces.items():
        views = [View(photo, lines.pop(photo["path"])) for photo in photos if photo["crack_count"]]
        for row in sighting_rows(unite(photos, views, overlaps, blurs_px), scheme):
            yield row | {"merge_hash": merge_hash}
