"""Photos that move, leave or are replaced. A photo is known by its content, and only called by its path."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

import pyarrow as pa

from crackdist.errors import InputError
from crackdist.storage.names import folders_of, plain_path
from crackdist.store.bindings import Bindings
from crackdist.store.entries import with_columns
from crackdist.store.schemas import Row
from crackdist.store.summary import Replaced
from crackdist.store.tables import Tables
from crackdist.survey.contents import Contents
from crackdist.survey.discovery import Source


def find_moves(source: Source, rows: dict[str, Row], photos: Contents) -> dict[str, str]:
    """For each photo that has no rows of its content, the path of one that has. Only like sizes are read."""
    inspected = [row for row in rows.values() if row["status"] == "ok"]
    inspected.sort(key=lambda row: row["path"] not in source.photos)  # so that one that left is taken first
    path_of = {row["file_hash"]: row["path"] for row in inspected}
    sizes = {row["file_size_bytes"] for row in inspected}
    hashes = photos.hashes(path for path, file in source.photos.items() if file.size_bytes in sizes)
    return {
        path: path_of[content]
        for path, content in hashes.items()
        if content in path_of and content != rows.get(path, {}).get("file_hash")
    }


def moved_entries(moves: dict[str, str], source: Source, tables: Tables) -> Iterator[pa.Table]:
    """The earlier rows under their new paths. They keep their time, unless they must outdate others."""
    for stored in tables.entries(set(moves.values())):
        at = {path: index for index, path in enumerate(stored["path"].to_pylist())}
        paths = [path for path, former in moves.items() if former in at]
        times = [tables.index[moves[path]]["inspected_at"] for path in paths]
        yield with_columns(
            stored.take([at[moves[path]] for path in paths]),
            path=paths,
            file_version=[source.photos[path].version for path in paths],
            mask_png=[tables.saved_mask(moves[path]) for path in paths],
            inspected_at=[
                max(time, tables.index[path]["inspected_at"] + timedelta.resolution)
                if path in tables.index
                else time
                for path, time in zip(paths, times, strict=True)
            ],
        )


def accept_gone(folders: Sequence[str], stored_paths: list[str], bindings: Bindings) -> None:
    known = {folder for path in stored_paths for folder in folders_of(path)}
    for written in folders:
        if (folder := plain_path(written)) not in known:
            raise InputError(
                f"--folder-gone {written} is no folder of these results. Name it as `missing_folders` in "
                "summary.json does."
            )
        bindings.folders_gone.append(folder)


class Departures:
    """The stored photos that are not in the source."""

    def __init__(self, source: Source, rows: dict[str, Row], bindings: Bindings) -> None:
        if source.is_one_photo:
            self.paths = {
                path for path, row in rows.items() if row["in_source"] is False
            } - source.photos.keys()
        else:
            self.paths = rows.keys() - source.photos.keys()
        present = {rows[path]["file_hash"] for path in source.photos if rows[path]["status"] == "ok"}
        failed = {rows[path]["file_hash"] for path in source.photos if rows[path]["file_hash"]}
        self.moved = {
            path
            for path in self.paths
            if rows[path]["file_hash"] in (present if rows[path]["status"] == "ok" else failed)
        }
        self.missing_folders: dict[str, int] = {}
        self.prunable = set(self.paths)
        if not source.is_one_photo:
            self._find_missing_folders(source, bindings)

    def _find_missing_folders(self, source: Source, bindings: Bindings) -> None:
        """A folder that has lost every photo, and not by a rename, may be a lost mount."""
        filled = {folder for path in source.photos for folder in folders_of(path)}
        emptied = {
            path: folder
            for path in sorted(self.paths)
            if (folder := next((each for each in folders_of(path) if each not in filled), None))
        }
        renamed = {folder for path, folder in emptied.items() if path in self.moved}
        left_behind = {folder for path in emptied.keys() - self.moved for folder in folders_of(path)}
        gone = (renamed | set(bindings.folders_gone)) & left_behind - filled
        bindings.folders_gone = sorted(gone)
        for path, folder in emptied.items():
            if path not in self.moved and gone.isdisjoint(folders_of(path)):
                self.missing_folders[folder] = self.missing_folders.get(folder, 0) + 1
                self.prunable.discard(path)


def replaced_photos(before: dict[str, Row], after: dict[str, Row]) -> list[Replaced]:
    """Those whose name another photo has taken, and whose findings are now only in the history."""
    contents = {row["file_hash"] for row in after.values()}
    return [
        Replaced(path=path, severity=row["severity"], crack_count=row["crack_count"])
        for path, row in sorted(before.items())
        if row["status"] == "ok" and path in after and row["file_hash"] not in contents
    ]
