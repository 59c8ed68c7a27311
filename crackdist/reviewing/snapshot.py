"""A finished run's results in memory, so that a review goes on while the next run rewrites them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from crackdist.defects.publishing import read_defects
from crackdist.defects.table import shared_sightings
from crackdist.pipeline.severity import SeverityScheme
from crackdist.scale.sources import Scale
from crackdist.storage import Location
from crackdist.storage.names import grouped
from crackdist.store.decisions import Decision, DecisionLog, Verdict
from crackdist.store.entries import nest
from crackdist.store.grading import Grader, chosen_scale
from crackdist.store.pieces import SHAPE_COLUMNS, Piece, pieces_of, shape_key
from crackdist.store.results import read_part
from crackdist.store.schemas import PHOTOS, TABLES, UNREVIEWED, Row
from crackdist.store.views import finished_run, plane_of

_PIECE_COLUMNS = [
    "path",
    "crack_id",
    "table",
    "review",
    "severity",
    "severity_rank",
    "confidence",
    "max_width_px",
    *SHAPE_COLUMNS,
]


class CrackName(NamedTuple):
    path: str
    key: str  # from its geometry: an id could mean another crack after the next run


class _Part(NamedTuple):
    version: str
    entries: pa.Table
    photos: list[Row]


class Snapshot:
    """`photos` and `parts` are as stored. `entry` and `pieces` also follow decisions made since."""

    def __init__(self, result: Location, log: DecisionLog, earlier: Snapshot | None = None) -> None:
        self.parts: dict[str, _Part] = {}
        with finished_run(result) as self.summary:
            sightings = shared_sightings(read_defects(result)[1])
            for file in (result / "photos").list_files():
                if (name := file.relative_path).endswith(".parquet"):
                    known = earlier and earlier.parts.get(name)
                    is_same = known and known.version == file.version
                    self.parts[name] = known if known and is_same else _read(result, name, file.version)
        self._places = {
            photo["path"]: (part, at) for part in self.parts.values() for at, photo in enumerate(part.photos)
        }
        self.photos = {path: part.photos[at] for path, (part, at) in self._places.items()}
        sound = (photo for photo in self.photos.values() if photo["status"] == "ok")
        self.by_content = grouped(sound, lambda photo: [photo["file_hash"]])
        self.scheme = SeverityScheme.model_validate(self.summary.settings["severity"])
        self.log, self._grader = (
            log,
            Grader(chosen_scale, self.scheme, log, _lent_scales(self.photos.values())),
        )
        self.stored_pieces = pa.concat_tables(piece_rows(part.entries) for part in self.parts.values())
        self.sightings = sightings.join(
            self.stored_pieces.select(["path", "crack_id", *SHAPE_COLUMNS]), ["path", "crack_id"]
        )
        best_first = self.sightings.sort_by([("is_best", "descending"), ("path", "ascending")]).to_pylist()
        defects = grouped(best_first, lambda row: [row["defect_id"]]).values()
        views = ([CrackName(row["path"], shape_key(row)) for row in rows] for rows in defects)
        self._views = {name: names for names in views for name in names}
        self._regraded: dict[str, tuple[str | None, pa.Table]] = {}

    def outdated_paths(self) -> list[str]:
        """Of the photos whose stored rows lack a decision."""
        return list(filter(self._is_outdated, self.photos))

    def _is_outdated(self, path: str) -> bool:
        photo = self.photos[path]
        return photo["status"] == "ok" and photo["decisions_hash"] != self._decisions_hash(path)

    def entry(self, path: str) -> pa.Table:
        part, at = self._places[path]
        stored = part.entries[at : at + 1]
        if not self._is_outdated(path):
            return stored
        wanted = self._decisions_hash(path)
        if path not in self._regraded or self._regraded[path][0] != wanted:
            self._regraded[path] = wanted, self._grader(stored)
        return self._regraded[path][1]

    def pieces(self, path: str) -> list[Piece]:
        return [piece for piece in pieces_of(self.entry(path)) if piece.row["review"] != "replaced"]

    def piece(self, name: CrackName) -> Piece | None:
        pieces = self.pieces(name.path) if name.path in self.photos else ()
        return next((piece for piece in pieces if piece.key == name.key), None)

    def other_views(self, name: CrackName) -> list[CrackName]:
        """Of the same defect."""
        return [each for each in self._views.get(name, ()) if each != name]

    def verdicts(self, given: Sequence[tuple[str, Piece, Verdict]]) -> list[Decision]:
        """Each also goes to its defect's other views, but for those that were decided apart from it."""
        decided = {CrackName(path, piece.key): (piece, verdict) for path, piece, verdict in given}
        for path, piece, verdict in given:
            for name in self.other_views(CrackName(path, piece.key)):
                other = None if name in decided else self.piece(name)
                if other and other.row["review"] in (UNREVIEWED, piece.row["review"]):
                    decided[name] = other, verdict
        return [
            piece.decision(verdict, self.photos[name.path])
            for name, (piece, verdict) in decided.items()
            if piece.row["review"].replace("drawn", "accepted") != verdict
        ]

    def _decisions_hash(self, path: str) -> str | None:
        return self.log.photo_fingerprint(self.photos[path]["file_hash"])


def piece_rows(entries: pa.Table) -> pa.Table:
    pieces = entries["cracks"].combine_chunks()
    rows = pa.Table.from_struct_array(pieces.flatten())
    rows = rows.set_column(0, "path", entries["path"].take(pc.list_parent_indices(pieces)))
    return rows.select(_PIECE_COLUMNS).filter(pc.field("review") != "replaced")


def _lent_scales(photos: Iterable[Row]) -> dict[str, Scale]:
    return {
        photo["file_hash"]: Scale(
            photo["mm_per_px"], "neighbour", photo["scale_note"], photo["homography"] and plane_of(photo)
        )
        for photo in photos
        if photo["scale_source"] == "neighbour"
    }


def _read(result: Location, name: str, version: str) -> _Part:
    tables = {table: read_part(result, table, name) for table in TABLES}
    entries = nest(tables, tables["photos"]["path"].to_pylist())
    return _Part(version, entries, entries.select(PHOTOS.names).to_pylist())
