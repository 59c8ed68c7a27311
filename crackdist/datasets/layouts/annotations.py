"""Giving each photo what the folder's label files say of it: its drawing, its classes and its split."""

import posixpath
from collections.abc import Iterable

from crackdist.datasets.layouts.entries import Entry, Layout
from crackdist.datasets.layouts.lists import FileFinder
from crackdist.datasets.layouts.names import DatasetFile, split_named_in
from crackdist.datasets.layouts.pairing import pair_labels
from crackdist.errors import InputError
from crackdist.masks.classes import NamedClass
from crackdist.masks.formats import yolo
from crackdist.masks.formats.reading import read_label_file, read_yolo_file
from crackdist.masks.shapes import LabelFile
from crackdist.storage import in_threads
from crackdist.storage.names import fold, grouped, plain_path

Entries = dict[DatasetFile, Entry]
Contents = dict[DatasetFile, LabelFile]
Folders = tuple[str, ...]


def apply_label_files(
    files: list[DatasetFile],
    entries: Entries,
    photos: FileFinder,
    layout: Layout,
    open_test: bool,
    wanted: list[str],
) -> None:
    """A mask wins over a photo's own file, that over a file of many photos, and that over YOLO's."""
    files = files if open_test else _without_test(files, entries)
    read = in_threads(lambda file: read_label_file(file.location, wanted), files)
    contents = {file: content for file, content in zip(files, read, strict=True) if content}
    _apply_class_lists(contents, entries)
    drawn = [file for file, content in contents.items() if content.drawing]
    pairs = pair_labels(list(entries), drawn)
    for photo, file in pairs.items():
        _give(entries[photo], file, contents[file])
    layout.leave_out("labels that belong to no photo", _other_than(drawn, pairs.values()))
    for file, content in contents.items():
        _apply_listed(file, content, entries, photos, layout)
        _apply_folders(content, entries)
    _apply_yolo([file for file in files if file.suffix == ".txt" and file not in contents], entries, layout)


def _other_than(files: list[DatasetFile], taken: Iterable[DatasetFile]) -> list[DatasetFile]:
    return sorted({*files} - {*taken}, key=lambda file: file.path)


def _without_test(files: list[DatasetFile], entries: Entries) -> list[DatasetFile]:
    owners = {
        file: entries[photo]
        for alike in grouped(files, lambda file: [file.suffix]).values()
        for photo, file in pair_labels(list(entries), alike).items()
    }
    has_test_folder = any(photo.split == "test" for photo in entries)

    def is_test_only(file: DatasetFile) -> bool:
        if owner := owners.get(file):
            return (owner.splits or {owner.photo.split or file.split or "train"}) == {"test"}
        # With all photos in one folder, only test.json can say which of them to leave alone.
        return has_test_folder and _split_of(file) == "test"

    return [file for file in files if not is_test_only(file)]


def _split_of(file: DatasetFile) -> str | None:
    return split_named_in([file.location.name]) or file.split


def _give(entry: Entry, file: DatasetFile, content: LabelFile) -> None:
    if entry.label is None:
        entry.label, entry.drawing, entry.format = file, content.drawing, content.format


def _apply_class_lists(contents: Contents, entries: Entries) -> None:
    """A list holds for the nearest folder around it that has photos, unless one further in has its own."""

    def around(folders: Folders) -> list[Folders]:
        return [folders[:depth] for depth in range(len(folders), -1, -1)]

    with_photos = {folders for photo in entries for folders in around(photo.folders)}
    lists = [file for file, content in contents.items() if content.classes and not content.photos]
    # A list with colours explains more masks, and one with numbers more than one without.
    lists.sort(key=lambda file: (not (first := contents[file].classes[0]).colour, first.number is None))
    by_scope = grouped(lists, lambda file: [next(one for one in around(file.folders) if one in with_photos)])
    for entry in entries.values():
        near = next((by_scope[folders] for folders in around(entry.photo.folders) if folders in by_scope), [])
        if entry.label:
            near = [file for file in near if file.folders in around(entry.label.folders)] or near
        entry.classes = tuple(contents[near[0]].classes) if near else ()


def _apply_listed(
    file: DatasetFile, content: LabelFile, entries: Entries, photos: FileFinder, layout: Layout
) -> None:
    classes: tuple[NamedClass, ...] = tuple(content.classes)
    for listed in content.photos:
        split = split_named_in([listed.subset]) or _split_of(file)
        photo = photos.find(posixpath.join(listed.subset, listed.photo), file, split)
        if photo not in entries:
            if listed.drawing:
                layout.missing[split or "train"].append(f"{listed.photo!r} in {file.path} is not there")
            continue
        entry = entries[photo]
        if listed.drawing is None:
            entry.is_skipped = True
            continue
        if split:
            entry.splits.add(split)
        if entry.label is None:
            entry.label, entry.drawing, entry.format = file, listed.drawing, content.format
            entry.classes, entry.is_listed = classes or entry.classes, True
        elif entry.is_listed and entry.drawing != listed.drawing:
            raise InputError(
                f"{entry.photo.location} is annotated differently in {entry.label.path} and {file.path}. "
                "Keep one of the two."
            )


def _apply_folders(content: LabelFile, entries: Entries) -> None:
    """YOLO's description may name any folder as a split. One that it names for two stays unsplit."""
    splits_of: dict[str, set[str]] = {}
    for split, paths in content.folders.items():
        for path in paths:
            splits_of.setdefault(fold(plain_path(path)).lstrip("./"), set()).add(split)
    for entry in entries.values() if splits_of else ():
        ours = "/".join(entry.photo.folders)
        named = [
            splits
            for path, splits in splits_of.items()
            if f"/{path}".endswith(f"/{ours}") or f"/{ours}".endswith(f"/{path}")
        ]
        if len(named) == 1 and len(named[0]) == 1 and not entry.splits:
            entry.splits |= named[0]


def _apply_yolo(texts: list[DatasetFile], entries: Entries, layout: Layout) -> None:
    bare = [photo for photo, entry in entries.items() if entry.label is None]
    pairs = pair_labels(bare, texts)
    read = in_threads(lambda photo: read_yolo_file(pairs[photo].location, entries[photo].classes), pairs)
    for (photo, file), content in zip(pairs.items(), read, strict=True):
        if content:
            _give(entries[photo], file, content)
    label_folders = {pairs[photo].folders for photo in pairs if entries[photo].label}
    unused = [file for file in _other_than(texts, pairs.values()) if file.folders in label_folders]
    layout.leave_out("labels that belong to no photo", [file for file in unused if file.role == "mask"])
    # YOLO needs no file for a photo without objects. Where most lack one, though, labelling is unfinished.
    unmatched, backgrounds = {file.stem for file in unused}, []
    for neighbours in grouped(bare, lambda photo: [photo.folders]).values():
        without = [photo for photo in neighbours if photo not in pairs]
        if 2 * len(without) < sum(entries[photo].format == yolo.FORMAT for photo in neighbours):
            backgrounds += [
                photo for photo in without if entries[photo].classes and photo.stem not in unmatched
            ]
    for photo in backgrounds:
        entries[photo].format = yolo.FORMAT
    layout.note("photos without a label file count as crack-free, as they do in YOLO", backgrounds)
