"""The cracks of one surface's photos, joined where they lie on each other, with each stretch counted once."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from crackdist.defects.views import View
from crackdist.matching.overlaps import Overlaps
from crackdist.store.rows import is_poor
from crackdist.store.schemas import Row

_JOINING_REACHES = 4  # a crack that only crosses or touches another lies on it for less
_JOINING_SHARE = 0.5
_COVERED_SHARE = 0.7
_LIKE_DETAIL = 1.3  # views whose finest detail differs by less are as good as each other


@dataclass(eq=False)
class Sighting:
    view: View
    number: int  # among the view's cracks
    zooms: dict[Sighting, float] = field(default_factory=dict)  # to the sightings that it lies on
    covered_by: list[str] = field(default_factory=list)  # photos that show its place
    pixel_size: float = 1.0  # against that of its defect's first sighting
    coarseness: int = 0  # 0 for the defect's sharpest, closest views
    rank: int = 0  # where sightings show the same stretch, the lowest counts
    defect: int = 0

    @property
    def row(self) -> Row:
        return self.view.cracks[self.number]


@dataclass
class Union:
    defects: list[list[Sighting]]  # each by rank
    is_counted: dict[View, NDArray[np.bool_]]  # for each sample


def unite(photos: list[Row], views: list[View], overlaps: Overlaps, blur_px: dict[str, float]) -> Union:
    """`views` are of those `photos` that have cracks. `blur_px` is by content."""
    sightings = {view: [Sighting(view, number) for number in range(len(view.cracks))] for view in views}
    view_of, copies = {view.photo["path"]: view for view in views}, defaultdict(list)
    for photo in photos:
        copies[photo["file_hash"]].append(photo)
    overlays = []
    for view in views:
        for content, placed in overlaps.place(view.photo["file_hash"], view.xy).items():
            is_covered = view.length_px(placed.is_shown) >= _COVERED_SHARE * view.length_px()
            for photo in (each for each in copies[content] if each is not view.photo):
                for number in np.flatnonzero(is_covered & (not is_poor(photo["quality"]))):
                    sightings[view][number].covered_by.append(photo["path"])
                if other := view_of.get(photo["path"]):
                    under = other.samples_under(view, placed)
                    crack_under = np.where(under < 0, -1, other.crack_of[under]).astype(np.int32)
                    overlays.append((view, other, crack_under))
                    least_px = _JOINING_REACHES * other.reach_px(placed) / placed.zoom
                    for one, another in _joined(view, crack_under, least_px):
                        first, second = sightings[view][one], sightings[other][another]
                        first.zooms[second], second.zooms[first] = placed.zoom, 1 / placed.zoom

    defects = list(_groups([each for view in views for each in sightings[view]]))
    for number, group in enumerate(defects):
        _rank(group, blur_px)
        for each in group:
            each.defect = number
    places = {view: np.array([(each.defect, each.rank) for each in own]) for view, own in sightings.items()}
    is_counted = {view: np.ones(len(view.xy), bool) for view in views}
    for view, other, crack_under in overlays:
        own, theirs = places[view][view.crack_of], places[other][crack_under]
        is_counted[view] &= (crack_under < 0) | (theirs[:, 0] != own[:, 0]) | (theirs[:, 1] > own[:, 1])
    return Union(defects, is_counted)


def _joined(view: View, crack_under: NDArray[np.int32], least_px: float) -> Iterator[tuple[int, int]]:
    on = crack_under >= 0
    pairs, pair_of = np.unique(view.crack_of[on] << 32 | crack_under[on], return_inverse=True)
    own, other = np.divmod(pairs, 1 << 32)
    is_joined = np.bincount(pair_of, view.shares_px[on]) >= np.minimum(
        least_px, _JOINING_SHARE * view.length_px()[own]
    )
    return zip(own[is_joined].tolist(), other[is_joined].tolist(), strict=True)


def _groups(sightings: list[Sighting]) -> Iterator[list[Sighting]]:
    """Also sets each one's pixel size."""
    seen = set()
    for first in sightings:
        if first not in seen:
            seen.add(first)
            group = [first]
            for each in group:
                for other, zoom in each.zooms.items():
                    if other not in seen:
                        seen.add(other)
                        other.pixel_size = each.pixel_size / zoom
                        group.append(other)
            yield group


def _rank(group: list[Sighting], blur_px: dict[str, float]) -> None:
    """Views with a scale first, then the finest, and of those the longest."""
    detail = {each: each.pixel_size * blur_px.get(each.view.photo["file_hash"], 1) for each in group}
    finest = min(detail.values())
    for each in group:
        each.coarseness = int(math.log(detail[each] / finest, _LIKE_DETAIL))
    group.sort(
        key=lambda each: (
            each.row["length_mm"] is None,
            each.coarseness,
            -each.row["length_px"] * each.pixel_size,
        )
    )
    for rank, each in enumerate(group):
        each.rank = rank
