"""The review page, and each photo as the report's viewer takes it."""

from typing import Any

import pyarrow as pa

from crackdist.report import viewer
from crackdist.report.assembly import page_html
from crackdist.report.details import details_of
from crackdist.reviewing.pixels import TILE_PX
from crackdist.reviewing.requests import PhotoSearch
from crackdist.reviewing.snapshot import CrackName, Snapshot
from crackdist.storage.names import fold, folders_of
from crackdist.store.entries import flatten
from crackdist.store.pieces import shape_key
from crackdist.store.schemas import LINES_OF, Row
from crackdist.store.views import photo_cracks, plane_of

_SCRIPTS = ["server", "tiles", "stage", "panel", "tools", "saving", "queue", "desk", "gallery", "main"]
_MOST_LISTED_PHOTOS = 200


def html(snapshot: Snapshot, reviewer: str) -> bytes:
    data = {
        **viewer.survey_data(snapshot.summary),
        "reviewer": reviewer,
        "tile_px": TILE_PX,
        "folders": sorted({folder for path in snapshot.photos for folder in folders_of(path)}),
    }
    scripts = [*viewer.VIEWER_SCRIPTS, *(f"reviewing/{name}" for name in _SCRIPTS)]
    return page_html("reviewing/index.html", [*viewer.VIEWER_STYLES, "reviewing/review"], scripts, data)


def photo_view(snapshot: Snapshot, path: str) -> dict[str, Any]:
    tables = flatten(snapshot.entry(path))
    view: dict[str, Any] = {"photo": _photo_rows(snapshot, tables)[0]}
    if cracks := photo_cracks(tables, list(LINES_OF)).get(path):
        view["details"] = details_of([path], [cracks], {path: plane_of(tables["photos"].to_pylist()[0])})
        keys = list(map(shape_key, cracks.cracks.to_pylist()))
        others = [[name._asdict() for name in snapshot.other_views(CrackName(path, key))] for key in keys]
        view["details"]["cracks"] |= {"key": keys, "other_views": others}
    return view


def photo_list(snapshot: Snapshot, search: PhotoSearch) -> dict[str, Any]:
    """A missed crack may be in any photo, also in one without a finding."""
    folder, name = search.folder and f"{search.folder}/", fold(search.name.strip())
    paths = sorted(
        path
        for path, photo in snapshot.photos.items()
        if photo["status"] == "ok" and path.startswith(folder) and name in fold(path)
    )
    entries = list(map(snapshot.entry, paths[:_MOST_LISTED_PHOTOS]))
    photos = _photo_rows(snapshot, flatten(pa.concat_tables(entries))) if entries else []
    return {"photos": sorted(photos, key=lambda photo: photo["path"]), "matching": len(paths)}


def _photo_rows(snapshot: Snapshot, tables: dict[str, pa.Table]) -> list[Row]:
    rows = viewer.photo_rows(tables["photos"], tables["cracks"])
    return [row | {"file_hash": snapshot.photos[row["path"]]["file_hash"]} for row in rows]
