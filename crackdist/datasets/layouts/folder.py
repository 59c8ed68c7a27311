"""How a folder is laid out: its photos, their labels and their splits. No picture is opened."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from crackdist.datasets.layouts import published
from crackdist.datasets.layouts.annotations import apply_label_files
from crackdist.datasets.layouts.entries import Entry, Layout
from crackdist.datasets.layouts.lists import LIST_SUFFIXES, FileFinder, read_lists
from crackdist.datasets.layouts.names import DatasetFile, describe_files
from crackdist.datasets.layouts.pairing import pair_masks
from crackdist.errors import InputError
from crackdist.imaging.decode import is_photo_name
from crackdist.masks.formats import crackforest
from crackdist.masks.formats.reading import SUFFIXES
from crackdist.models.files import MODEL_FILE_NAME
from crackdist.storage import FileInfo, Location
from crackdist.storage.names import is_junk_folder, without_suffix
from crackdist.wording import some

EVALUATION_FILE_NAME = "evaluation.json"
SHEET_SUFFIX = ".contact-sheet.jpg"
# What exports hold besides photos and labels: previews, and masks that number objects instead of classes.
_BY_PRODUCT = re.compile(
    r"(^|/)((Segmentation(Class)?)?Visuali[sz]ation|SegmentationObject\w*|masks_(human|instances?))/"
    r"|(^|/)(label_viz|task-\d+-annotation-\d+-by-[^/]*)\.png$",
    re.IGNORECASE,
)
_LABELME_EXPORT = re.compile(r"(.*?)(_json)?/(img\.png|label\.png|label_names\.txt)")


def read_layout(root: Location, open_test: bool, wanted: list[str]) -> Layout:
    """`wanted` are the classes that the user named."""
    layout = Layout()
    files = _list_files(root, layout)
    pictures = [file for file in files if is_photo_name(file.path)]
    photos, masks, pairs = pair_masks(pictures)
    if not photos:
        raise InputError(_why_no_photos(root, files))
    entries = {photo: Entry(photo, pairs.get(photo)) for photo in photos}
    finder = FileFinder(photos)
    listed_splits = _apply_lists(files, entries, finder, FileFinder(pictures), layout)
    label_files = [file for file in files if file.suffix in SUFFIXES]
    apply_label_files(label_files, entries, finder, layout, open_test, wanted)
    _place(list(entries.values()), listed_splits, masks, layout)
    used = {entry.label for entry in entries.values()}
    layout.leave_out("labels that belong to no photo", [file for file in masks if file not in used])
    if not open_test:
        if both := [entry.photo.path for entry in layout.entries["test"] if len(entry.splits) > 1]:
            raise InputError(
                f"{root} lists photos for test and for training: {some(both)}. Keep them in one."
            )
        layout.entries["test"], layout.missing["test"] = [], []
    return layout


def _why_no_photos(root: Location, files: list[DatasetFile]) -> str:
    if root.file_info():
        return f"{root} is a file. Give the folder that holds the photos and their labels."
    if not root.exists():
        return f"The folder {root} does not exist. Check the path."
    if any(file.suffix in (".json", ".xml") for file in files):
        return f"There are no photos in {root}. If the export came without them, copy them into it."
    return f"There are no photos in {root}. Give a folder that holds both images/ and masks/."


def _list_files(root: Location, layout: Layout) -> list[DatasetFile]:
    files = root.list_files(leave_out=lambda folder: _is_hidden(folder) or is_junk_folder(folder))
    outputs = tuple(sorted({folder for file in files if (folder := _output_folder(file))}))
    if outputs:
        layout.notes.append(f"left out folders that crackdist wrote: {some(outputs)}")
    paths = {file.relative_path for file in files}
    photos = {without_suffix(path) for path in paths if is_photo_name(path)}

    def is_wanted(path: str) -> bool:
        if (
            (export := _LABELME_EXPORT.fullmatch(path))
            and export[1] in photos
            and f"{export[1]}.json" in paths
        ):
            return False  # a copy of the photo and the file beside it
        return (is_photo_name(path) or path.lower().endswith((*SUFFIXES, *LIST_SUFFIXES))) and not (
            path.startswith(outputs)
            or path.endswith(SHEET_SUFFIX)
            or _is_hidden(path)
            or _BY_PRODUCT.search(path)
        )

    return describe_files(root, [file for file in files if is_wanted(file.relative_path)])


def _is_hidden(path: str) -> bool:
    return path.rpartition("/")[2].startswith(".")


def _output_folder(file: FileInfo) -> str:
    """The folder of ours that the file gives away, if any: its pictures are not labelled data."""
    folder, slash, name = file.relative_path.rpartition("/")
    if name.endswith(".parquet") and folder.endswith("/branches"):
        return folder.removesuffix("branches")
    return folder + slash if name in (MODEL_FILE_NAME, EVALUATION_FILE_NAME) else ""


def _apply_lists(
    files: list[DatasetFile],
    entries: dict[DatasetFile, Entry],
    photos: FileFinder,
    pictures: FileFinder,
    layout: Layout,
) -> set[str]:
    stems = {photo.stem for photo in entries}  # test_001.txt beside test_001.jpg is about that photo
    candidates = [file for file in files if file.suffix in LIST_SUFFIXES and file.stem not in stems]
    lists = read_lists(candidates, photos, pictures)
    for listed in lists:
        layout.missing[listed.split] += [f"{line} is not there" for line in listed.unfound]
        for photo, mask in listed.entries.items():
            entries[photo].splits.add(listed.split)
            entries[photo].label = mask or entries[photo].label
    for mask in {mask for listed in lists for mask in listed.entries.values() if mask} & entries.keys():
        del entries[mask]
    return {listed.split for listed in lists}


def _place(entries: list[Entry], listed_splits: set[str], masks: list[DatasetFile], layout: Layout) -> None:
    masks_named = defaultdict(list)
    for mask in {*masks} - {entry.label for entry in entries}:
        masks_named[mask.bare_stem].append(mask.path)
    examples = {entry.photo.folders: entry for entry in entries if entry.label}
    is_crackforest = any(entry.format == crackforest.FORMAT for entry in entries)
    unlisted, published_bare, skipped = [], [], []
    for entry in entries:
        photo = entry.photo
        named = photo.split or (entry.label.split if entry.label else None)
        if entry.label is None and entry.is_skipped:
            skipped.append(photo)
        elif entry.label is None and published.has_no_ground_truth(photo.stem, photo.folders, is_crackforest):
            published_bare.append(photo)
        elif not entry.splits and (named or "train") in listed_splits:
            unlisted.append(photo)
        else:
            layout.has_splits |= bool(named or entry.splits)
            for split in entry.splits or [named or "train"]:
                if entry.label or entry.format or (photo.crack_free and photo.folders not in examples):
                    layout.entries[split].append(entry)
                else:
                    hint = _mask_hint(photo, masks_named[photo.bare_stem], examples.get(photo.folders))
                    layout.missing[split].append(f"{photo.path} has no mask ({hint})")
    layout.leave_out("photos that no list names", unlisted)
    layout.leave_out("photos that were published without ground truth", published_bare)
    layout.leave_out("photos that were skipped in labelling", skipped)


def _mask_hint(photo: DatasetFile, namesakes: list[str], neighbour: Entry | None) -> str:
    if namesakes:
        return f"{some(sorted(namesakes))} cannot be matched to it for sure"
    stem = PurePosixPath(photo.path).stem
    if neighbour is None or neighbour.label is None:
        return f"expected masks/{stem}.png"
    if neighbour.is_listed:
        return f"expected in {neighbour.label.path}"
    example = PurePosixPath(neighbour.label.path)
    name = example.name.replace(PurePosixPath(neighbour.photo.path).stem, stem, 1)
    return f"expected {example.with_name(name if stem in name else stem + example.suffix)}"
