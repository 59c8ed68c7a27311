"""A finished run's results in memory, so that a review goes on while the next run rewrites them."""

from typing import NamedTuple

import pyarrow as pa

from crackdist.pipeline.severity import SeverityScheme
from crackdist.storage import Location
from crackdist.store.decisions import DecisionLog
from crackdist.store.entries import nest
from crackdist.store.grading import Grader, chosen_scale
from crackdist.store.pieces import Piece, pieces_of
from crackdist.store.results import read_part
from crackdist.store.schemas import PHOTOS, TABLES, Row
from crackdist.store.views import finished_run


class _Part(NamedTuple):
    version: str
    entries: pa.Table
    photos: list[Row]


class Snapshot:
    """`photos` and `parts` are as stored. `entry` and `pieces` also follow decisions made since."""

    def __init__(self, result: Location, log: DecisionLog, earlier: Snapshot | None = None) -> None:
        self.parts: dict[str, _Part] = {}
        with finished_run(result) as self.summary:
            for file in (result / "photos").list_files():
                if (name := file.relative_path).endswith(".parquet"):
                    known = earlier and earlier.parts.get(name)
                    is_same = known and known.version == file.version
                    self.parts[name] = known if known and is_same else _read(result, name, file.version)
        self._places = {
            photo["path"]: (part, at) for part in self.parts.values() for at, photo in enumerate(part.photos)
        }
        self.photos = {path: part.photos[at] for path, (part, at) in self._places.items()}
        self.scheme = SeverityScheme.model_validate(self.summary.settings["severity"])
        self._log, self._grader = log, Grader(chosen_scale, self.scheme, log)
        self._regraded: dict[str, tuple[str | None, pa.Table]] = {}

    def is_outdated(self, path: str) -> bool:
        photo = self.photos[path]
        return photo["status"] == "ok" and photo["decisions_hash"] != self._decisions_hash(path)

    def entry(self, path: str) -> pa.Table:
        part, at = self._places[path]
        stored = part.entries[at : at + 1]
        if not self.is_outdated(path):
            return stored
        wanted = self._decisions_hash(path)
        if path not in self._regraded or self._regraded[path][0] != wanted:
            self._regraded[path] = wanted, self._grader(stored)
        return self._regraded[path][1]

    def pieces(self, path: str) -> list[Piece]:
        return [piece for piece in pieces_of(self.entry(path)) if piece.row["review"] != "replaced"]

    def _decisions_hash(self, path: str) -> str | None:
        return self._log.photo_fingerprint(self.photos[path]["file_hash"])


def _read(result: Location, name: str, version: str) -> _Part:
    tables = {table: read_part(result, table, name) for table in TABLES}
    entries = nest(tables, tables["photos"]["path"].to_pylist())
    return _Part(version, entries, entries.select(PHOTOS.names).to_pylist())
