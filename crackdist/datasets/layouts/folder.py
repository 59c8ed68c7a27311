"""How a folder is laid out: its photos, their labels and their splits. No picture is opened."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from crackdist.datasets.layouts import published
from crackdist.datasets.layouts.lists import LIST_SUFFIXES, FileFinder, read_lists
from crackdist.datasets.layouts.names import SPLITS, DatasetFile, describe_files, split_named_in
from crackdist.datasets.layouts.pairing import pair_labels, pair_masks
from crackdist.datasets.layouts.polygons import CocoDrawing, CocoFile, Drawing, parse_annotations
from crackdist.errors import InputError
from crackdist.imaging.decode import is_photo_name
from crackdist.models.files import MODEL_FILE_NAME
from crackdist.storage import FileInfo, Location, in_threads
from crackdist.storage.names import is_junk_folder
from crackdist.wording import some

EVALUATION_FILE_NAME = "evaluation.json"


@dataclass
class Entry:
    photo: DatasetFile
    label: DatasetFile | None
    drawing: Drawing | None = None  # what `label` holds for this photo, unless it is a mask
    splits: set[str] = field(default_factory=set)  # given by a list or a COCO file's name


@dataclass
class Layout:
    entries: dict[str, list[Entry]] = field(default_factory=lambda: {split: [] for split in SPLITS})
    has_splits: bool = False
    missing: dict[str, list[str]] = field(default_factory=lambda: {split: [] for split in SPLITS})
    notes: list[str] = field(default_factory=list)


def read_layout(root: Location, open_test: bool) -> Layout:
    layout = Layout()
    files = _list_files(root, layout)
    pictures = [file for file in files if is_photo_name(file.path)]
    photos, masks, pairs = pair_masks(pictures)
    if not photos:
        raise InputError(f"There are no photos in {root}. Give a folder that holds both images/ and masks/.")
    entries = {photo: Entry(photo, pairs.get(photo)) for photo in photos}
    finder = FileFinder(photos)
    listed_splits = _apply_lists(files, entries, finder, FileFinder(pictures), layout)
    annotations = [file for file in files if file.suffix == ".json"]
    unused = _apply_annotations(annotations, entries, finder, layout, open_test)
    _place(list(entries.values()), listed_splits, masks, layout)
    used = {entry.label for entry in entries.values()}
    _note(layout, "labels that belong to no photo", [file for file in (*masks, *unused) if file not in used])
    if not open_test:
        if both := [entry.photo.path for entry in layout.entries["test"] if len(entry.splits) > 1]:
            raise InputError(
                f"{root} lists photos for test and for training: {some(both)}. Keep them in one."
            )
        layout.entries["test"], layout.missing["test"] = [], []
    return layout


def _list_files(root: Location, layout: Layout) -> list[DatasetFile]:
    files = root.list_files(leave_out=lambda folder: _is_hidden(folder) or is_junk_folder(folder))
    outputs = tuple(sorted({folder for file in files if (folder := _output_folder(file))}))
    if outputs:
        layout.notes.append(f"left out folders that crackdist wrote: {some(outputs)}")
    kept = []
    for file in files:
        path = file.relative_path
        wanted = is_photo_name(path) or path.lower().endswith((".json", *LIST_SUFFIXES))
        if wanted and not path.startswith(outputs) and not _is_hidden(path):
            kept.append(file)
    return describe_files(root, kept)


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


def _apply_annotations(
    files: list[DatasetFile],
    entries: dict[DatasetFile, Entry],
    photos: FileFinder,
    layout: Layout,
    open_test: bool,
) -> list[DatasetFile]:
    """Give drawings to the photos that have no mask. Returns the LabelMe files that fit no photo."""
    owners = {file: entries[photo] for photo, file in pair_labels(list(entries), files).items()}
    has_test_folder = any(photo.split == "test" for photo in entries)

    def is_test_only(file: DatasetFile) -> bool:
        if owner := owners.get(file):
            return (owner.splits or {owner.photo.split or file.split or "train"}) == {"test"}
        # With all photos in one folder, only test.json can say which of them to leave alone.
        return has_test_folder and _split_of_coco(file) == "test"

    files = [file for file in files if open_test or not is_test_only(file)]
    contents = in_threads(
        lambda file: parse_annotations(file.location.read_bytes(), file.location.uri), files
    )
    unused = []
    for file, content in zip(files, contents, strict=True):
        if isinstance(content, CocoFile):
            _apply_coco(file, content, entries, photos, layout)
        elif content and file not in owners:
            unused.append(file)
        elif content and owners[file].label is None:
            owners[file].label, owners[file].drawing = file, content
    return unused


def _split_of_coco(file: DatasetFile) -> str | None:
    return split_named_in([file.location.name]) or file.split


def _apply_coco(
    file: DatasetFile, coco: CocoFile, entries: dict[DatasetFile, Entry], photos: FileFinder, layout: Layout
) -> None:
    split = _split_of_coco(file)
    for name, drawing in coco.drawings():
        photo = photos.find(name, file, split)
        if photo not in entries:
            layout.missing[split or "train"].append(f"{name!r} in {file.path} is not there")
            continue
        entry = entries[photo]
        if split:
            entry.splits.add(split)
        if entry.label is None:
            entry.label, entry.drawing = file, drawing
        elif isinstance(entry.drawing, CocoDrawing) and entry.drawing != drawing:
            raise InputError(
                f"{entry.photo.location} is annotated differently in {entry.label.path} and {file.path}. "
                "Keep one of the two."
            )


def _place(entries: list[Entry], listed_splits: set[str], masks: list[DatasetFile], layout: Layout) -> None:
    masks_named = defaultdict(list)
    for mask in {*masks} - {entry.label for entry in entries}:
        masks_named[mask.bare_stem].append(mask.path)
    examples = {entry.photo.folders: entry for entry in entries if entry.label}
    unlisted, published_bare = [], []
    for entry in entries:
        photo = entry.photo
        named = photo.split or (entry.label.split if entry.label else None)
        layout.has_splits |= bool(named or entry.splits)
        if not entry.splits and (named or "train") in listed_splits:
            unlisted.append(photo)
        elif entry.label is None and published.has_no_ground_truth(photo.stem):
            published_bare.append(photo)
        else:
            for split in entry.splits or [named or "train"]:
                if entry.label or (photo.crack_free and photo.folders not in examples):
                    layout.entries[split].append(entry)
                else:
                    hint = _mask_hint(photo, masks_named[photo.bare_stem], examples.get(photo.folders))
                    layout.missing[split].append(f"{photo.path} has no mask ({hint})")
    _note(layout, "photos that no list names", unlisted)
    _note(layout, "photos that were published without ground truth", published_bare)


def _mask_hint(photo: DatasetFile, namesakes: list[str], neighbour: Entry | None) -> str:
    if namesakes:
        return f"{some(sorted(namesakes))} cannot be matched to it for sure"
    stem = PurePosixPath(photo.path).stem
    if neighbour is None or neighbour.label is None:
        return f"expected masks/{stem}.png"
    if isinstance(neighbour.drawing, CocoDrawing):
        return f"expected in {neighbour.label.path}"
    example = PurePosixPath(neighbour.label.path)
    name = example.name.replace(PurePosixPath(neighbour.photo.path).stem, stem, 1)
    return f"expected {example.with_name(name if stem in name else stem + example.suffix)}"


def _note(layout: Layout, kind: str, files: list[DatasetFile]) -> None:
    if files:
        layout.notes.append(f"left out {kind} ({len(files)}): {some([file.path for file in files])}")
