"""Holding photos out for val, where a folder gives none."""

import re
from collections.abc import Callable

from crackdist.datasets.layouts.entries import Entry, Layout
from crackdist.datasets.layouts.names import SPLITS, DatasetFile
from crackdist.hashing import short_hash
from crackdist.storage.names import grouped

HELD_OUT_SHARE = 0.1
# The ending that tells crops of one photo apart, as in 11122-1 and 20160222_081011_641_361.
_CROP_OF_SCENE = re.compile(r"(.*?\d.*?)([-_]\d{1,4}){1,2}")
# What Roboflow and augmenting scripts add to the name of each copy.
_COPY_MARK = re.compile(
    r"(_(jpe?g|png|bmp|tiff?|webp))?\.rf\.\w+.*|^aug(mented)?([-_]?\d{1,2})?[-_](?=\w)"
    r"|([-_ ]+(aug(mented)?|[hv]?flip(ped)?(_?(h|v|lr|ud))?|mirror(ed)?"
    r"|rot(ated?)?|blur(red)?|nois[ey]|copy)[-_]?\d*)+$"
)


def original_stem(entry: Entry) -> str:
    """The same for all augmented copies of one photo."""
    return _COPY_MARK.sub("", entry.photo.stem)


def hold_out(entries: list[Entry], has_crack: Callable[[list[Entry]], bool]) -> set[str]:
    """The paths of about a tenth of the photos, chosen by name. Copies and crops of one stay together.

    The first scene with a crack is always among them, or a small set could have nothing to validate on.
    """
    copied = {original_stem(entry) for entry in entries if original_stem(entry) != entry.photo.stem}
    copies = grouped(
        entries, lambda one: [stem if (stem := original_stem(one)) in copied else one.photo.path]
    )
    if len(copies) < 2:
        return set()
    scenes = grouped(copies, lambda original: [_scene_of(original_stem(copies[original][0]))])
    wanted = max(1, round(HELD_OUT_SHARE * len(copies)))
    most = min(2 * wanted, len(copies) - 1)
    candidates = [scenes[name] for name in sorted(scenes, key=_rank) if len(scenes[name]) <= most]
    if not candidates:  # where every scene is too large, its ending was only a serial number
        candidates = [[original] for original in sorted(copies, key=_rank)]
    with_cracks = (
        scene for scene in candidates if has_crack([one for name in scene for one in copies[name]])
    )
    held = set(next(with_cracks, candidates[0]))
    for scene in candidates:
        if len(held) < wanted and len(more := held | set(scene)) <= most:
            held = more
    return {entry.photo.path for original in held for entry in copies[original]}


def copies_across_splits(layout: Layout) -> list[DatasetFile]:
    """Copies in val or test of a photo in train, where the folder gives its own splits."""
    copied = {stem for one in layout.all_entries if (stem := original_stem(one)) != one.photo.stem}
    trained = copied.intersection(map(original_stem, layout.entries["train"]))
    return [
        one.photo for split in SPLITS[1:] for one in layout.entries[split] if original_stem(one) in trained
    ]


def _scene_of(stem: str) -> str:
    return crop[1] if (crop := _CROP_OF_SCENE.fullmatch(stem)) else stem


def _rank(name: object) -> str:
    return short_hash(str(name), 24)
