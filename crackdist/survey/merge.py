"""The merge stage: links between photos, the scales that pass along them, and one row for each crack."""

from collections.abc import Callable, Iterable
from datetime import datetime

import pyarrow.compute as pc

from crackdist.defects.linking import Spread, add_features, link_photos
from crackdist.defects.publishing import folder_element, publish_defects, surface_ids
from crackdist.defects.scales import lent_scales
from crackdist.matching.overlaps import Overlaps
from crackdist.pipeline.stretches import STRETCH_GRADES
from crackdist.store import journal
from crackdist.store.features import encode_matches, matches_file, read_matches, with_features
from crackdist.store.grading import Grader
from crackdist.store.ownership import Owner
from crackdist.store.schemas import PHOTOS, Row
from crackdist.store.summary import Summary
from crackdist.store.tables import Tables
from crackdist.survey.discovery import Source


class Merge:
    """With `is_on` false, every photo is a surface of its own."""

    def __init__(self, tables: Tables, owner: Owner, grader: Grader, is_on: bool) -> None:
        self._tables, self._owner, self._grader, self._is_on = tables, owner, grader, is_on
        self._matches = read_matches(tables.result) if is_on else None

    def link(self, source: Source, run: datetime, spread: Spread) -> None:
        """Before the journal is published, so that its photos are graded once, with any scale they borrow."""
        if self._matches is None:
            return
        result, rows = self._tables.result, dict(self._tables.index)
        for entries, _ in journal.read_groups(result, run):
            rows |= {row["path"]: row for row in _sound(entries.select(PHOTOS.names).to_pylist())}
        photos = _sound(rows.values())
        known = with_features(result, (photo["file_hash"] for photo in photos))
        lacking = [
            (source.root / source.photos[photo["path"]].relative_path, photo)
            for photo in photos
            if photo["file_hash"] not in known and photo["path"] in source.photos
        ]
        known |= add_features(lacking, result, spread)
        if known != self._matches.settled:
            self._matches = self._matches.among(known)
            link_photos(photos, dict.fromkeys(known, result), self._matches, spread)
            self._owner.write(matches_file(result), encode_matches(self._matches))
        self.lend_scales(photos)

    def lend_scales(self, photos: Iterable[Row] | None = None) -> None:
        """Tell the grader. By default, among the published photos."""
        sound = _sound(self._tables.index.values() if photos is None else photos)
        self._grader.lent.clear()
        self._grader.lent.update(lent_scales(sound, self._overlaps(sound), self._grader.own_scale))

    def publish(self, summary: Summary, named_element: Callable[[Row], str | None]) -> None:
        """After the last change to `cracks`, and after the photos' totals."""
        tables = self._tables
        overlaps = self._overlaps(_sound(tables.index.values()))
        surface_of = surface_ids(tables.index.values(), overlaps if self._is_on else None)
        places = {
            path: {"surface_id": surface_of.get(path), "element": named_element(row) or folder_element(path)}
            for path, row in tables.index.items()
        }
        tables.amend(
            {path: new for path, new in places.items() if not new.items() <= tables.index[path].items()}
        )
        defects = publish_defects(tables, self._owner, overlaps, self._grader.scheme)
        counts = summary.counts
        counts.defects, counts.surfaces = len(defects), len(set(surface_of.values()))
        counts.with_borrowed_scale = sum(row["scale_source"] == "neighbour" for row in tables.index.values())
        summary.length_by_severity_mm = {
            grade: round(length_mm, 1)
            for grade in STRETCH_GRADES
            if (length_mm := pc.sum(defects[f"length_{grade}_mm"]).as_py())
        }

    def _overlaps(self, photos: list[Row]) -> Overlaps:
        """A photo that was replaced or pruned joins nothing."""
        if self._matches is None:
            return Overlaps()
        contents = {photo["file_hash"] for photo in photos}
        return (
            self._matches if self._matches.settled <= contents else self._matches.among(contents)
        ).overlaps


def _sound(photos: Iterable[Row]) -> list[Row]:
    return [photo for photo in photos if photo["status"] == "ok"]
