"""Which files of a source are photos, and which supplied mask belongs to which."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from crackdist.errors import InputError
from crackdist.imaging.decode import is_photo_name
from crackdist.storage import FileInfo, Location
from crackdist.storage.names import PathIndex, fold, is_junk_file, is_junk_folder, label_stems, without_suffix
from crackdist.store.ownership import LOCK_FILE
from crackdist.store.results import SUMMARY_FILE
from crackdist.store.state import STATE_FILE
from crackdist.store.tables import OWN_FOLDERS
from crackdist.text import as_text

_WRITTEN_NAMES = (*OWN_FOLDERS, STATE_FILE, SUMMARY_FILE, LOCK_FILE)


@dataclass
class Source:
    root: Location
    photos: dict[str, FileInfo] = field(default_factory=dict)  # by the `path` of their rows
    skipped_by_suffix: Counter[str] = field(default_factory=Counter)
    unreadable_folders: dict[str, str] = field(default_factory=dict)
    masks: dict[str, FileInfo] = field(default_factory=dict)
    unmatched_masks: list[str] = field(default_factory=list)


def find_photos(photos: Location, result: Location) -> Source:
    """`photos` is a folder, or one photo."""
    single = photos.file_info() if is_photo_name(photos.name) else None
    source = Source(photos.parent if single else photos)
    if source.root == result:
        raise InputError(f"--out is the photos' own folder. Give it a new one, such as {result / 'results'}.")
    for file in [single] if single else _list_source(source, result):
        name = file.relative_path.rpartition("/")[2]
        if is_junk_file(name):
            continue
        if is_photo_name(name):
            source.photos[as_text(file.relative_path)] = file
        else:
            source.skipped_by_suffix[as_text(PurePosixPath(name).suffix.lower() or name)] += 1
    _require_photos(source)
    return source


def add_masks(source: Source, folder: Location) -> None:
    """Pair a.jpg with a.jpg.png or else a.png, in any letter case. Masks in the source are not photos."""
    files = [
        file for file in folder.list_files(leave_out=is_junk_folder) if _is_mask_name(file.relative_path)
    ]
    if not files:
        raise InputError(
            f"There are no masks in {folder}. The mask of a.jpg is a.png or a.jpg.png. "
            "To use the model alone, add --forget use-masks."
        )
    if inside := folder.path_below(source.root):
        source.photos = {
            path: file for path, file in source.photos.items() if not path.startswith(f"{inside}/")
        }
    elif folder == source.root:
        files = _masks_among_photos(source, files)
    _require_photos(source)

    masks = PathIndex(files, lambda file: file.relative_path)
    owners: dict[FileInfo, str] = {}
    for path, photo in source.photos.items():
        if candidates := masks.labels_of(photo.relative_path):
            mask = _choose_mask(photo, candidates, folder)
            if owners.setdefault(mask, path) != path:
                raise InputError(
                    f"{folder / mask.relative_path} could be the mask of {owners[mask]} or of {path}. "
                    f"Name each mask after its photo's full name, such as {path}.png."
                )
            source.masks[path] = mask
    source.unmatched_masks = sorted(as_text(file.relative_path) for file in files if file not in owners)


def _list_source(source: Source, result: Location) -> list[FileInfo]:
    """Of a result folder, only what crackdist wrote is left out: people keep photos beside that."""
    own_results = result.path_below(source.root)
    written = {f"{own_results}/{name}" for name in _WRITTEN_NAMES} if own_results else set()
    files = source.root.list_files(
        leave_out=lambda folder: folder in written or is_junk_folder(folder),
        on_unreadable=lambda folder, error: source.unreadable_folders.update(
            {as_text(folder): as_text(str(error))}
        ),
    )
    for file in files:
        folder, slash, name = file.relative_path.rpartition("/")
        if name == STATE_FILE:
            written.update(folder + slash + each for each in _WRITTEN_NAMES)
    prefixes = tuple(f"{path}/" for path in written)
    return [file for file in files if not f"{file.relative_path}/".startswith(prefixes)]


def _require_photos(source: Source) -> None:
    if source.photos:
        return
    if source.unreadable_folders:
        raise InputError(next(iter(source.unreadable_folders.values())))
    if not source.root.exists():
        raise InputError(f"{source.root} does not exist. Give the folder that holds the photos.")
    others = ", ".join(f"{count} {suffix}" for suffix, count in source.skipped_by_suffix.most_common(5))
    raise InputError(
        f"There are no photos in {source.root}{f' (only {others})' if others else ''}. "
        "Photos are JPEG, PNG, TIFF, WebP, BMP, HEIC or camera RAW files."
    )


def _is_mask_name(path: str) -> bool:
    return is_photo_name(path) and not is_junk_file(path)


def _masks_among_photos(source: Source, files: list[FileInfo]) -> list[FileInfo]:
    """In the photos' own folder, a mask is a PNG named after another photo."""
    stems = {fold(file.relative_path) for file in source.photos.values()}
    stems |= {without_suffix(path) for path in stems if not path.endswith(".png")}
    masks = [file for file in files if _is_png(file) and without_suffix(fold(file.relative_path)) in stems]
    for file in masks:
        source.photos.pop(as_text(file.relative_path), None)
    return masks


def _choose_mask(photo: FileInfo, candidates: list[FileInfo], folder: Location) -> FileInfo:
    exact_names = label_stems(photo.relative_path)
    candidates = list(filter(_is_png, candidates)) or candidates
    candidates = [
        file for file in candidates if without_suffix(file.relative_path) in exact_names
    ] or candidates
    if len(candidates) > 1:
        names = " and ".join(file.relative_path for file in candidates)
        raise InputError(f"{names} in {folder} could each be the mask of {photo.relative_path}. Keep one.")
    return candidates[0]


def _is_png(file: FileInfo) -> bool:
    return file.relative_path.lower().endswith(".png")
