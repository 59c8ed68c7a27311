"""A labelled folder as lists of photos, each with its truth."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from crackdist.datasets.labels import DrawnLabel, MaskLabel
from crackdist.datasets.layouts.folder import Entry, read_layout
from crackdist.datasets.layouts.polygons import ClassNames, choose_cracks
from crackdist.errors import InputError
from crackdist.hashing import short_hash
from crackdist.imaging.decode import DECODING_VERSION, Photo, decode_photo
from crackdist.storage import Location, PathLike
from crackdist.wording import some

HELD_OUT_SHARE = 0.1
_OTHER_MASK_COUNT = 5
# The ending that tells crops of one photo apart, as in 11122-1 and 20160222_081011_641_361.
_CROP_OF_SCENE = re.compile(r"(.*?\d.*?)([-_]\d{1,4}){1,2}")


@dataclass(frozen=True)
class LabelledPhoto:
    name: str  # its path within the set
    fingerprint: str  # changes with the photo, its label or the crack value
    location: Location
    label: MaskLabel | DrawnLabel | None = field(compare=False, repr=False)  # None: crack-free

    def read(self) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        """The upright photo (H, W, 3) and its cracks (H, W)."""
        photo, truth = self.decode()
        return photo.rgb, truth

    def decode(self) -> tuple[Photo, NDArray[np.bool_]]:
        """Like `read`, with all that is known of the photo."""
        try:
            photo = decode_photo(self.location.read_bytes(), self.location.uri)
            return photo, self.label.read(photo) if self.label else np.zeros(photo.rgb.shape[:2], bool)
        except FileNotFoundError as error:
            raise InputError(f"{self.location} or its label is gone, or is a broken link: {error}") from error


@dataclass
class LabelledSet:
    name: str
    train: list[LabelledPhoto]
    val: list[LabelledPhoto]
    test: list[LabelledPhoto]
    has_splits: bool = True
    missing: dict[str, list[str]] = field(
        default_factory=dict
    )  # by split: photos without masks, and the like
    notes: list[str] = field(default_factory=list)

    def split(self, name: str) -> list[LabelledPhoto]:
        """The photos of a split, which must be whole: a forgotten mask is never passed over."""
        if missing := self.missing.get(name):
            raise InputError(
                f"{self.name} has missing pairs ({len(missing)} in all): {some(missing)}. "
                "Add what is missing, or take those photos out. "
                "Photos without cracks need empty masks, or a folder named crack-free."
            )
        return {"train": self.train, "val": self.val, "test": self.test}[name]


def find_labelled_set(
    path: PathLike | Location, crack_value: str | None = None, open_test: bool = True
) -> LabelledSet:
    """List a labelled folder. Without `open_test`, test is left empty and its labels are not read."""
    root = Location.parse(path)
    try:
        layout = read_layout(root, open_test)
    except FileNotFoundError as error:
        raise InputError(
            f"A list or annotation file in {root} is gone, or is a broken link: {error}"
        ) from error
    drawings = [entry.drawing for entries in layout.entries.values() for entry in entries if entry.drawing]
    cracks = choose_cracks(drawings, crack_value, root.uri)
    if cracks and {names for drawing in drawings for names in drawing.classes()} != cracks:
        layout.notes.append(f"only these classes are cracks: {some(sorted({names[0] for names in cracks}))}")
    train, val, test = layout.entries.values()
    masks = [entry.label.location for entry in (*train, *val, *test) if entry.label and not entry.drawing]
    other_masks = tuple(masks[:: len(masks) // _OTHER_MASK_COUNT + 1])

    def photos(entries: list[Entry]) -> list[LabelledPhoto]:
        return [_labelled(entry, crack_value, cracks, other_masks) for entry in entries]

    def has_crack(scene: list[Entry]) -> bool:
        try:
            return any(photo.label and photo.read()[1].any() for photo in photos(scene))
        except InputError:
            return True  # the error is reported where the photo is used

    if not val and not layout.missing["val"]:
        held_out = _held_out([entry for entry in train if entry.label], has_crack)
        held_out |= _held_out([entry for entry in train if not entry.label], has_crack)
        val = [entry for entry in train if entry.photo.path in held_out]
        train = [entry for entry in train if entry.photo.path not in held_out]
        layout.missing["val"] = layout.missing["train"]

    return LabelledSet(
        root.name, photos(train), photos(val), photos(test), layout.has_splits, layout.missing, layout.notes
    )


def _labelled(
    entry: Entry, crack_value: str | None, cracks: frozenset[ClassNames], other_masks: tuple[Location, ...]
) -> LabelledPhoto:
    label: MaskLabel | DrawnLabel | None = None
    if entry.label and entry.drawing:
        label = DrawnLabel(entry.label.location, entry.drawing, cracks)
    elif entry.label:
        label = MaskLabel(entry.label.location, crack_value, other_masks)
    files = [(file.location.uri, file.info) for file in (entry.photo, entry.label) if file]
    fingerprint = _digest(repr((DECODING_VERSION, files, crack_value, sorted(cracks))))
    return LabelledPhoto(entry.photo.path, fingerprint, entry.photo.location, label)


def _held_out(entries: list[Entry], has_crack: Callable[[list[Entry]], bool]) -> set[str]:
    """The paths of about a tenth of the photos, chosen by name, with the crops of one scene kept together.

    The first scene with a crack is always among them, or a small set could have nothing to validate on.
    """
    if len(entries) < 2:
        return set()
    scenes = defaultdict(list)
    for entry in entries:
        crop = _CROP_OF_SCENE.fullmatch(entry.photo.stem)
        scenes[crop[1] if crop else entry.photo.stem].append(entry)
    wanted = max(1, round(HELD_OUT_SHARE * len(entries)))
    most = min(2 * wanted, len(entries) - 1)
    candidates = [scenes[name] for name in sorted(scenes, key=_digest) if len(scenes[name]) <= most]
    if not candidates:  # where every scene is too large, its ending was only a serial number
        candidates = [[entry] for entry in sorted(entries, key=lambda entry: _digest(entry.photo.path))]
    paths = {entry.photo.path for entry in next(filter(has_crack, candidates), candidates[0])}
    for scene in candidates:
        more = paths | {entry.photo.path for entry in scene}
        if len(paths) < wanted and len(more) <= most:
            paths = more
    return paths


def _digest(text: str) -> str:
    return short_hash(text, 24)
