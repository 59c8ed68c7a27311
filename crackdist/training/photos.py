"""A run's photos: found and checked on the driver, then decoded once on each machine."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from operator import not_
from pathlib import PurePosixPath

from crackdist.datasets.crops.cache import CachedSet, cache_photos
from crackdist.datasets.labelled import LabelledPhoto, LabelledSet, find_labelled_sets
from crackdist.errors import InputError
from crackdist.hashing import short_hash
from crackdist.segment.segmenter import Segmenter
from crackdist.storage import Location, PathLike
from crackdist.training.cache_folder import make_cache
from crackdist.training.distributed import gather, own_share, worker_count
from crackdist.training.mining import mine_false_alarms

type Data = PathLike | Sequence[PathLike]


def find_sets(data: Data, out: Location, crack_value: str | None, open_test: bool) -> list[LabelledSet]:
    paths = [data] if isinstance(data, str | os.PathLike) else data
    folders = list(dict.fromkeys(map(Location.parse, paths)))
    if not folders:
        raise InputError("Give --data a labelled folder.")
    if any(out.path_below(folder) is not None for folder in folders):
        raise InputError(
            f"{out} is inside the data, where its pictures would pass for photos. Choose another --out."
        )
    return find_labelled_sets(folders, crack_value, open_test)


def hold_out(
    photos: list[LabelledPhoto], patterns: Sequence[str]
) -> tuple[list[LabelledPhoto], list[LabelledPhoto]]:
    """The photos whose paths end in none of the patterns, and the others."""
    is_held = [any(map(PurePosixPath(photo.name).match, patterns)) for photo in photos]
    if photos and all(is_held):
        raise InputError(
            f"held_out matches every training photo of a set, such as {photos[0].name}. Narrow it."
        )
    return list(compress(photos, map(not_, is_held))), list(compress(photos, is_held))


def digest(sets: Sequence[LabelledSet], describe: Callable[[LabelledPhoto], str]) -> str:
    """Of train and val, in order."""
    splits = [[describe(photo) for photo in split] for each in sets for split in (each.train, each.val)]
    return short_hash(repr(splits), 16)


def cache_split(name: str, photos: list[LabelledPhoto], owner: Location) -> CachedSet:
    folder = make_cache(owner)
    if worker_count() > 1:  # workers on one machine then find most photos decoded by the others
        cache_photos(name, list(own_share(photos)), folder)
    return cache_photos(name, photos, folder)


def with_false_alarms(cached: CachedSet, segmenter: Segmenter) -> CachedSet:
    """The workers share the search. Only the places travel, since each machine has its own files."""
    mined = mine_false_alarms(replace(cached, photos=list(own_share(cached.photos))), segmenter)
    shares = gather({photo.path.name: photo.hard_spots_xy for photo in mined.photos})
    spots = {name: spots_xy for share in shares for name, spots_xy in share.items()}
    return replace(cached, photos=[replace(one, hard_spots_xy=spots[one.path.name]) for one in cached.photos])
