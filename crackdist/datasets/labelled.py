"""A labelled folder as lists of photos, each with its truth."""

import hashlib
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from crackdist.errors import InputError
from crackdist.imaging.decode import decode_photo, is_photo_name
from crackdist.imaging.masks import decode_mask
from crackdist.storage import Location, PathLike


@dataclass(frozen=True)
class LabelledPhoto:
    name: str
    fingerprint: str  # changes with the photo, its label or the crack value
    photo: Location
    label: Location | None  # None for a crack-free photo
    crack_value: str | None

    def read(self) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        rgb = decode_photo(self.photo.read_bytes(), self.name).rgb
        height, width = rgb.shape[:2]
        if self.label is None:
            return rgb, np.zeros((height, width), bool)
        return rgb, decode_mask(self.label.read_bytes(), self.label.name, (width, height), self.crack_value)


@dataclass
class LabelledSet:
    name: str
    train: list[LabelledPhoto]
    val: list[LabelledPhoto]
    test: list[LabelledPhoto]


def find_labelled_set(path: PathLike, crack_value: str | None = None) -> LabelledSet:
    root = Location.parse(path)
    files = [file for file in root.list_files() if is_photo_name(file.relative_path)]
    masks = {
        str(PurePosixPath(f.relative_path).with_suffix("")): f for f in files if "/masks/" in f.relative_path
    }
    splits: dict[str, list[LabelledPhoto]] = {"train": [], "val": [], "test": []}
    for file in files:
        name = file.relative_path
        if "/masks/" in name:
            continue
        mask = masks.get(str(PurePosixPath(name).with_suffix("")).replace("/images/", "/masks/"))
        if mask is None and root.name != "crack-free":
            raise InputError(f"{root / name} has no mask.")
        fingerprint = hashlib.sha256(repr((root, file, mask, crack_value)).encode()).hexdigest()[:24]
        label = root / mask.relative_path if mask else None
        splits[name.partition("/")[0]].append(
            LabelledPhoto(name, fingerprint, root / name, label, crack_value)
        )
    if not splits["val"]:
        splits["val"] = splits["train"][::10]
        del splits["train"][::10]
    return LabelledSet(root.name, **splits)
