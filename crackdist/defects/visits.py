"""One of the two surveys that `compare` is given, and their photos linked to each other."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from crackdist.defects.linking import Spread, add_features, link_photos, read_photo
from crackdist.defects.publishing import folder_element, read_blurs_px, read_defects
from crackdist.defects.scales import lent_scales
from crackdist.defects.union import Union, unite
from crackdist.defects.views import View
from crackdist.errors import InputError
from crackdist.imaging.photo import Photo
from crackdist.matching.links import grid_over
from crackdist.matching.overlaps import Overlaps
from crackdist.matching.rounds import Matches
from crackdist.pipeline.severity import SeverityScheme
from crackdist.scale.sources import Scale
from crackdist.storage import FileInfo, Location
from crackdist.store.features import read_matches, with_features
from crackdist.store.results import list_parts, read_part
from crackdist.store.schemas import Row
from crackdist.store.views import finished_run, plane_of, read_photo_cracks
from crackdist.text import as_text


class Visit:
    def __init__(self, result: Location, source: Location, listed: dict[str, FileInfo]) -> None:
        """`listed` has the photos that are in `source` now, by path."""
        self.result, self._source = result, source
        self.photos: list[Row] = []
        self.views: list[View] = []
        with finished_run(result) as summary:
            self.scheme = SeverityScheme.model_validate(summary.settings["severity"])
            for part in list_parts(result):
                rows = [row for row in read_part(result, "photos", part).to_pylist() if row["status"] == "ok"]
                lines = read_photo_cracks(result, part)
                rows = [row | {"element": row["element"] or folder_element(row["path"])} for row in rows]
                self.photos += rows
                self.views += [View(row, lines[row["path"]]) for row in rows if row["path"] in lines]
            self._sightings: pa.Table = read_defects(result)[1]
            self.matches = read_matches(result)
        present = (photo for photo in self.photos if photo["path"] in listed)
        self.files = {
            each["file_hash"]: (source / listed[each["path"]].relative_path, each) for each in present
        }

    @cached_property
    def view_of(self) -> dict[str, View]:
        return {view.photo["path"]: view for view in self.views}

    @cached_property
    def by_content(self) -> dict[str, list[Row]]:
        copies = defaultdict(list)
        for photo in self.photos:
            copies[photo["file_hash"]].append(photo)
        return dict(copies)

    @cached_property
    def defect_ids(self) -> dict[tuple[str, int], int]:
        """By path and `crack_id`."""
        paths, cracks, defects = (
            self._sightings[name].to_pylist() for name in ("path", "crack_id", "defect_id")
        )
        return dict(zip(zip(paths, cracks, strict=True), defects, strict=True))

    def read(self, content: str) -> Photo | None:
        return read_photo(*self.files[content]) if content in self.files else None

    def name_of(self, content: str) -> str:
        return as_text(str(self._source / self.by_content[content][0]["path"]))


@dataclass
class Visits:
    before: Visit
    after: Visit
    overlaps: Overlaps  # within each and between them
    blur_px: dict[str, float]  # by content
    scales: dict[str, Scale]  # by content, also where only the other visit had a scale

    @property
    def without_features(self) -> set[str]:
        """The names of photos that could not be matched at all."""
        both = self.before, self.after
        return {
            each.name_of(content) for each in both for content in each.by_content.keys() - self.blur_px.keys()
        }

    def unshared(self, visit: Visit, other: Visit) -> list[str]:
        """The photos of which the other visit shows nothing."""

        def is_shared(photo: Row) -> bool:
            probes = grid_over((photo["width_px"], photo["height_px"]), 12)
            return not other.by_content.keys().isdisjoint(self.overlaps.place(photo["file_hash"], probes))

        return sorted(photo["path"] for photo in visit.photos if not is_shared(photo))

    def unite(self, visit: Visit) -> Union:
        """Anew, since a folder of format 1 was never merged."""
        return unite(visit.photos, visit.views, self.overlaps, self.blur_px)


def link_visits(before: Visit, after: Visit, out: Location, spread: Spread) -> Visits:
    """Features that a visit lacks are kept in `out`: neither result folder is changed."""
    homes: dict[str, Location] = {}
    for visit in before, after:
        for folder in out, visit.result:
            homes |= dict.fromkeys(with_features(folder, visit.by_content), folder)
        lacking = [file for content, file in visit.files.items() if content not in homes]
        homes |= dict.fromkeys(add_features(lacking, out, spread), out)
        if homes.keys().isdisjoint(visit.by_content):
            raise InputError(
                f"{visit.result} has no photo that can be matched. Each must be as it was when inspected, "
                "and no mosaic of over 200 MP."
            )
    earlier, later = (visit.matches.among(set(homes)) for visit in (before, after))
    links = earlier.overlaps.links + [
        each for each in later.overlaps.links if (each.source, each.target) not in earlier.tried
    ]
    matches = Matches(Overlaps(links), earlier.tried | later.tried, earlier.settled - after.by_content.keys())
    photos = after.photos + before.photos
    link_photos(photos, homes, matches, spread)
    scales = lent_scales(photos, matches.overlaps, _stored_scale)
    scales |= {photo["file_hash"]: _stored_scale(photo) for photo in reversed(photos) if photo["mm_per_px"]}
    return Visits(before, after, matches.overlaps, read_blurs_px(homes), scales)


def _stored_scale(photo: Row) -> Scale:
    return Scale(photo["mm_per_px"], photo["scale_source"], plane=plane_of(photo))
