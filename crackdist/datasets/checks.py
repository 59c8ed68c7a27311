"""What is wrong with the data, found before hours of training are spent on it."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from itertools import combinations

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.datasets.classes import LOST_LINES
from crackdist.datasets.labelled import LabelledPhoto, LabelledSet
from crackdist.datasets.labels import MaskLabel
from crackdist.datasets.layouts.names import SPLITS
from crackdist.errors import InputError
from crackdist.machine import usable_cores
from crackdist.masks.classes import quoted
from crackdist.masks.labels import CRACK, SOUND, Label
from crackdist.masks.values import is_class_number
from crackdist.wording import some

_THUMBNAIL_PX = 32
_ALIKE_CORRELATION = 0.98
_MAX_USUAL_CRACK_SHARE = 0.2
_ROWS_AT_A_TIME = 1024
_MAX_THREADS = 8  # each holds a whole photo


@dataclass
class _Facts:
    photo: LabelledPhoto
    title: str  # the set's name and the photo's
    crack_share: float
    sound_share: float
    ink: str | None  # what its mask marks cracks with, where no crack value was named
    pixel_digest: bytes
    texture: NDArray[np.float32]  # a thumbnail less its blur, of unit length


OnRead = Callable[[LabelledPhoto, NDArray[np.uint8], Label], None]


def check_labelled_sets(sets: Sequence[LabelledSet]) -> list[str]:
    """Read every photo once. Returns lines to show; raises InputError where training would mislead."""
    lines = []
    for data in sets:
        lines.append(f"{data.name}: {len(data.train)} photos in train, {len(data.val)} in val")
        if data.classes.cracks:
            lines.append(f"{data.name}: {data.classes.describe()}")
    return lines + [f"warning: {warning}." for warning in find_faults(sets)]


def find_faults(
    sets: Sequence[LabelledSet], on_read: OnRead = lambda *_: None, needs_cracks: bool = True
) -> list[str]:
    """The warnings. `on_read` is called in several threads, with each photo's pixels and label."""
    # Missing files come first, since finding them takes no time.
    listed = [{"train": data.split("train"), "val": data.split("val"), "test": data.test} for data in sets]
    lines = []
    by_split: dict[str, list[_Facts]] = {split: [] for split in SPLITS}
    for data, splits in zip(sets, listed, strict=True):
        of_set = []
        for split, photos in splits.items():
            of_set += (read := _read_all(data.name, photos, on_read))
            by_split[split] += read
        lines += [f"{data.name}: {note}" for note in _set_warnings(data, of_set)]
    for split in ("train", "val") if needs_cracks else ():
        if not any(facts.crack_share for facts in by_split[split]):
            raise InputError(
                f"No photo in {split} has a crack ({len(by_split[split])} photos, all masks empty). "
                "Give two or more labelled photos outside test, and check --crack-value."
            )
    for first, second in combinations(SPLITS, 2):
        lines += _compare_splits(first, second, by_split[first], by_split[second])
    return lines


def _read_all(set_name: str, photos: list[LabelledPhoto], on_read: OnRead) -> list[_Facts]:
    def read(photo: LabelledPhoto) -> _Facts | InputError:
        try:
            decoded, truth = photo.decode()
        except InputError as error:
            return error
        on_read(photo, rgb := decoded.rgb, truth)
        crack_share = np.count_nonzero(truth == CRACK) / truth.size
        sound_share = np.count_nonzero(truth == SOUND) / truth.size
        label = photo.label
        ink = label.ink() if isinstance(label, MaskLabel) and crack_share else None
        digest = hashlib.sha1(rgb.data, usedforsecurity=False).digest()
        return _Facts(photo, f"{set_name}/{photo.name}", crack_share, sound_share, ink, digest, _texture(rgb))

    with ThreadPoolExecutor(min(usable_cores(), _MAX_THREADS)) as pool:
        outcomes = list(pool.map(read, photos))
    if errors := [str(outcome) for outcome in outcomes if isinstance(outcome, InputError)]:
        raise InputError(
            "\n".join([f"{len(errors)} of the photos in {set_name} cannot be used:", *errors[:5]])
        )
    return [outcome for outcome in outcomes if isinstance(outcome, _Facts)]


def _texture(rgb: NDArray[np.uint8]) -> NDArray[np.float32]:
    grey = cv2.resize(
        cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (_THUMBNAIL_PX * 4,) * 2, interpolation=cv2.INTER_AREA
    )
    small = cv2.resize(grey.astype(np.float32), (_THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_AREA)
    texture = small - cv2.blur(small, (3, 3))  # photos from one rig share their lighting, but not this
    return np.asarray(texture / max(float(np.linalg.norm(texture)), 1.0), np.float32)


def _set_warnings(data: LabelledSet, facts: list[_Facts]) -> Iterator[str]:
    yield from data.notes
    if missing := data.missing.get("test"):
        yield f"test is incomplete, so it cannot be scored yet: {some(missing)}"
    labelled = [one for one in facts if one.photo.label]
    empty = [one.photo for one in labelled if one.crack_share == 0]
    if empty and len(empty) == len(labelled):
        label = empty[0].label
        if isinstance(label, MaskLabel) and label.legend and not label.crack_value:
            raise InputError(
                f"No mask in {data.name} has the class {quoted(label.classes.cracks)}. {LOST_LINES}."
            )
        if isinstance(label, MaskLabel) and label.crack_value is not None:
            raise InputError(
                f"No mask in {data.name} has the value {label.crack_value}. Check --crack-value."
            )
    if plain := [
        photo.name for photo in empty if isinstance(photo.label, MaskLabel) and not photo.label.legend
    ]:
        yield f"{len(plain)} of {len(labelled)} masks are empty, and count as crack-free: {some(plain)}"
    elif empty:
        names = some([photo.name for photo in empty])
        yield f"{len(empty)} of {len(labelled)} photos have no crack in their labels: {names}"
    if len(inks := {one.ink: one.photo.name for one in facts if one.ink}) > 1:
        examples = some([f"{ink} for {name}" for ink, name in inks.items()])
        if sum(ink.isdecimal() and is_class_number(int(ink)) for ink in inks) > 1:
            raise InputError(
                f"{data.name} has several classes: {examples}. Name the crack's with --crack-value."
            )
        yield f"masks differ in their value, and each counts as crack without --crack-value: {examples}"
    if labelled and (share := np.median([one.crack_share for one in labelled])) > _MAX_USUAL_CRACK_SHARE:
        yield f"cracks cover {share:.0%} of a typical photo; check the masks and --crack-value"
    elif sum(one.sound_share - one.crack_share for one in facts) < 0:
        yield "fewer pixels are sound than crack, so false alarms cost little; label some photos whole"


def _compare_splits(first: str, second: str, ours: list[_Facts], theirs: list[_Facts]) -> list[str]:
    by_digest = {one.pixel_digest: one for one in theirs}
    copies = [
        f"{one.title} = {by_digest[one.pixel_digest].title}" for one in ours if one.pixel_digest in by_digest
    ]
    message = f"photos in both {first} and {second} ({len(copies)}): {some(copies)}"
    if copies and second == "test":
        raise InputError(f"Scores on test would mislead: there are {message}. Take them out of {first}.")
    lines = [message] if copies else []
    if alike := _look_alikes([one for one in ours if one.pixel_digest not in by_digest], theirs):
        lines.append(f"photos in {first} that look the same as one in {second} ({len(alike)}): {some(alike)}")
    return lines


def _look_alikes(ours: list[_Facts], theirs: list[_Facts]) -> list[str]:
    """Pairs that are one picture saved again, resized, turned or mirrored."""
    if not ours or not theirs:
        return []
    others = np.stack([one.texture.ravel() for one in theirs])
    pairs = []
    for start in range(0, len(ours), _ROWS_AT_A_TIME):
        part = ours[start : start + _ROWS_AT_A_TIME]
        textures = np.stack([one.texture for one in part])
        poses = (
            np.rot90(side, turns, (1, 2)) for side in (textures, textures[:, ::-1]) for turns in range(4)
        )
        correlation = reduce(np.maximum, (pose.reshape(len(part), -1) @ others.T for pose in poses))
        for one, row in zip(part, correlation, strict=True):
            if row.max() > _ALIKE_CORRELATION:
                pairs.append(f"{one.title} ~ {theirs[row.argmax()].title}")
    return pairs
