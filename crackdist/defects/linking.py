"""Stored photos to their links. Workers take features; this makes up for those that are missing."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import cache, partial

from crackdist.imaging.decode import UnreadablePhoto, decode_photo, is_mosaic
from crackdist.imaging.photo import Photo
from crackdist.machine import usable_cores
from crackdist.matching.features import take_features
from crackdist.matching.links import Link
from crackdist.matching.pairs import link_pair
from crackdist.matching.rounds import Matches, Pair, Shot, match_new
from crackdist.storage import Location, in_threads
from crackdist.store.features import FeatureFiles, read_features, read_sketch
from crackdist.store.fingerprints import content_hash
from crackdist.store.schemas import Row

# Like `map`, on this machine's cores or a cluster's.
Spread = Callable[[Callable, Sequence], Iterable]

_PAIRS_PER_TASK = 8


def over_cores(function: Callable, items: Sequence) -> Iterator:
    """Threads will do, since OpenCV and NumPy release the interpreter."""
    with ThreadPoolExecutor(min(usable_cores(), 16)) as pool:
        yield from pool.map(function, items)


def read_photo(file: Location, photo: Row) -> Photo | None:
    """None where the file is gone, or is no longer the one that was inspected."""
    with contextlib.suppress(OSError, UnreadablePhoto):
        data = file.read_bytes()
        if content_hash(data) == photo["file_hash"]:
            return decode_photo(data, photo["path"])
    return None


def add_features(photos: Iterable[tuple[Location, Row]], result: Location, spread: Spread) -> set[str]:
    """Returns the contents that now have them."""
    small = [
        (file, row)
        for file, row in photos
        if not is_mosaic((row["width_px"], row["height_px"]), bool(row["georeference"]))
    ]
    return set(filter(None, spread(partial(_add_features, result), small)))


def _add_features(result: Location, file_and_row: tuple[Location, Row]) -> str | None:
    row = file_and_row[1]
    if photo := read_photo(*file_and_row):
        FeatureFiles.of(take_features(photo)).write(result, row["file_hash"])
    return row["file_hash"] if photo else None


def link_photos(photos: Iterable[Row], homes: dict[str, Location], matches: Matches, spread: Spread) -> None:
    """Add to `matches`. `homes` has the folder that holds the features of each content that has any."""
    in_order = sorted(photos, key=lambda photo: (photo["taken_at"] or datetime.min, photo["path"]))
    by_content = {photo["file_hash"]: photo for photo in in_order if photo["file_hash"] in homes}

    def shot(photo: Row) -> Shot:
        name, size_wh = photo["file_hash"], (photo["width_px"], photo["height_px"])
        position = None if photo["latitude"] is None else (photo["latitude"], photo["longitude"])
        return Shot(name, size_wh, read_sketch(homes[name], name), position)

    def link(pairs: list[Pair]) -> list[Link]:
        located = [[(homes[name], name) for name in pair] for pair in pairs]
        tasks = [located[at : at + _PAIRS_PER_TASK] for at in range(0, len(located), _PAIRS_PER_TASK)]
        return [each for links in spread(_link_pairs, tasks) for each in links]

    if by_content.keys() - matches.settled:
        match_new(in_threads(shot, by_content.values()), matches, link)


def _link_pairs(pairs: list[list[tuple[Location, str]]]) -> list[Link]:
    features = cache(read_features)
    return [
        link
        for one, other in pairs
        for link in link_pair((one[1], other[1]), features(*one), features(*other))
    ]
