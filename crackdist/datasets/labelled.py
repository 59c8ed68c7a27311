"""A labelled folder as lists of photos, each with its truth."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from crackdist.datasets.classes import settle_classes, values_for_each
from crackdist.datasets.labels import DrawnLabel, MaskLabel
from crackdist.datasets.layouts.entries import Entry, Layout
from crackdist.datasets.layouts.folder import read_layout
from crackdist.datasets.splits import copies_across_splits, hold_out
from crackdist.errors import InputError
from crackdist.hashing import short_hash
from crackdist.imaging.decode import DECODING_VERSION, Photo, decode_photo
from crackdist.masks.classes import Classes, names_in
from crackdist.masks.labels import CRACK, Label
from crackdist.masks.values import is_level_or_colour
from crackdist.storage import Location, PathLike
from crackdist.wording import some

LABELS_VERSION = 1  # raise it when a file would give another label
_OTHER_MASK_COUNT = 5


@dataclass(frozen=True)
class LabelledPhoto:
    name: str  # its path within the set
    fingerprint: str  # changes with the photo, its label or the crack value
    location: Location
    label: MaskLabel | DrawnLabel | None = field(compare=False, repr=False)  # None: crack-free

    def read(self) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        """The upright photo (H, W, 3) and its cracks (H, W)."""
        photo, label = self.decode()
        return photo.rgb, label == CRACK

    def decode(self) -> tuple[Photo, Label]:
        """Like `read`, with all that is known of the photo, and the pixels that are ignored."""
        try:
            photo = decode_photo(self.location.read_bytes(), self.location.uri)
            return photo, self.label.read(photo) if self.label else np.zeros(photo.rgb.shape[:2], np.uint8)
        except FileNotFoundError as error:
            raise InputError(f"{self.location} or its label is gone, or is a broken link: {error}") from error


@dataclass
class LabelledSet:
    name: str
    train: list[LabelledPhoto]
    val: list[LabelledPhoto]
    test: list[LabelledPhoto]
    has_splits: bool = True
    missing: dict[str, list[str]] = field(default_factory=dict)  # by split: photos without masks, and such
    notes: list[str] = field(default_factory=list)
    formats: list[str] = field(default_factory=list)
    classes: Classes = field(default_factory=Classes)
    val_is_held_out: bool = False  # rather than given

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
    path: PathLike | Location, crack_value: str | int | None = None, open_test: bool = True
) -> LabelledSet:
    """List a labelled folder. Without `open_test`, test is left empty and its labels are not read."""
    return find_labelled_sets([path], crack_value, open_test)[0]


def find_labelled_sets(
    paths: Sequence[PathLike | Location], crack_value: str | int | None, open_test: bool
) -> list[LabelledSet]:
    """`crack_value` may name classes that only some of them have."""
    roots, written = list(map(Location.parse, paths)), None if crack_value is None else str(crack_value)
    try:
        layouts = [read_layout(root, open_test, names_in(written)) for root in roots]
    except FileNotFoundError as error:
        raise InputError(f"A list or annotation file is gone, or is a broken link: {error}") from error
    return list(map(_labelled_set, roots, layouts, values_for_each(layouts, written), strict=True))


def _labelled_set(root: Location, layout: Layout, crack_value: str | None) -> LabelledSet:
    classes = settle_classes(layout, crack_value, root.uri)
    if classes.cracks and not is_level_or_colour(crack_value or ""):
        crack_value = None  # a class's name means nothing to a plain mask
    train, val, test = layout.entries.values()
    masks = [entry.label.location for entry in (*train, *val, *test) if entry.label and not entry.drawing]
    other_masks = tuple(masks[:: len(masks) // _OTHER_MASK_COUNT + 1])

    def photos(entries: list[Entry]) -> list[LabelledPhoto]:
        return [_labelled(entry, crack_value, classes, other_masks) for entry in entries]

    def has_crack(scene: list[Entry]) -> bool:
        try:
            return any(photo.label and photo.read()[1].any() for photo in photos(scene))
        except InputError:
            return True  # the error is reported where the photo is used

    layout.note("augmented copies in two splits flatter the scores", copies_across_splits(layout))
    if val_is_held_out := not val and not layout.missing["val"]:
        held_out = hold_out([entry for entry in train if entry.label], has_crack)
        held_out |= hold_out([entry for entry in train if not entry.label], has_crack)
        val = [entry for entry in train if entry.photo.path in held_out]
        train = [entry for entry in train if entry.photo.path not in held_out]
        layout.missing["val"] = layout.missing["train"]

    formats = {one.format or ("masks" if one.label else "crack-free photos") for one in layout.all_entries}
    return LabelledSet(
        root.name,
        photos(train),
        photos(val),
        photos(test),
        has_splits=layout.has_splits,
        missing=layout.missing,
        notes=layout.notes,
        formats=sorted(formats),
        classes=classes,
        val_is_held_out=val_is_held_out,
    )


def _labelled(
    entry: Entry, crack_value: str | None, classes: Classes, other_masks: tuple[Location, ...]
) -> LabelledPhoto:
    label: MaskLabel | DrawnLabel | None = None
    if entry.label and entry.drawing:
        label = DrawnLabel(entry.label.location, entry.drawing, classes)
    elif entry.label:
        label = MaskLabel(entry.label.location, crack_value, other_masks, entry.classes, classes)
    files = [(file.location.uri, file.info) for file in (entry.photo, entry.label) if file]
    meaning = crack_value, sorted(classes.cracks), entry.classes
    fingerprint = short_hash(repr((DECODING_VERSION, LABELS_VERSION, files, meaning)), 24)
    return LabelledPhoto(entry.photo.path, fingerprint, entry.photo.location, label)
