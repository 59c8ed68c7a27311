"""Which files of a source are photos."""

import itertools
import os
import posixpath
import re
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath

from crackdist.errors import InputError
from crackdist.imaging.decode import is_photo_name, sidecar_names
from crackdist.storage import UNKNOWN_VERSION, FileInfo, Location, in_threads
from crackdist.storage.names import (
    folders_of,
    is_junk_file,
    is_junk_folder,
    is_system_folder,
    without_suffix,
)
from crackdist.store.bindings import BINDINGS_FILE
from crackdist.store.decisions import DECISIONS_FOLDER
from crackdist.store.ownership import LOCK_FILE
from crackdist.store.results import SUMMARY_FILE
from crackdist.store.state import STATE_FILE
from crackdist.store.tables import OWN_FOLDERS
from crackdist.text import as_text

_WRITTEN_NAMES = (*OWN_FOLDERS, DECISIONS_FOLDER, STATE_FILE, SUMMARY_FILE, BINDINGS_FILE, LOCK_FILE)
_LARGEST_PREVIEW_BYTES = 250_000


@dataclass
class Source:
    root: Location
    photos: dict[str, FileInfo] = field(default_factory=dict)  # by the `path` of their rows
    is_one_photo: bool = False  # then the root's other photos were not looked for
    sidecars: dict[str, list[FileInfo]] = field(default_factory=dict)  # world files and the like
    left_out_folders: dict[str, str] = field(default_factory=dict)  # each with what it holds
    skipped_by_suffix: Counter[str] = field(default_factory=Counter)
    unreadable_folders: dict[str, str] = field(default_factory=dict)
    masks: dict[str, FileInfo] = field(default_factory=dict)
    unmatched_masks: set[FileInfo] = field(default_factory=set)
    stale_masks: set[FileInfo] = field(default_factory=set)  # made for an earlier photo of the same name

    def read_sidecars(self, path: str) -> dict[str, bytes]:
        """By their names in lower case."""
        files = [self.root / file.relative_path for file in self.sidecars[path] if file.size_bytes]
        return {file.name.lower(): file.read_bytes() for file in files}


def find_photos(photos: Location, result: Location) -> Source:
    """`photos` is a folder, or one photo."""
    single = photos.file_info() if is_photo_name(photos.name) else None
    source = Source(photos.parent if single else photos)
    if source.root == result:
        raise InputError(f"--out is the photos' own folder. Give it a new one, such as {result / 'results'}.")
    source.is_one_photo = bool(single)
    files = _with_sidecars(single, source.root) if single else _list_source(source, result)
    others = {}
    for file in _without_second_routes(
        source, [file for file in files if not is_junk_file(file.relative_path)]
    ):
        if not is_photo_name(file.relative_path):
            others[file.relative_path.lower()] = file
        elif preview_folder := _preview_folder(file):
            source.left_out_folders[as_text(preview_folder)] = "previews"
            _skip(source, file)
        else:
            source.photos[_free_path(file, source.photos)] = file
    _add_sidecars(source, others)
    require_photos(source)
    return source


def _list_source(source: Source, result: Location) -> list[FileInfo]:
    """Of a result folder, only what crackdist wrote is left out: people keep photos beside that."""
    own_results = result.path_below(source.root)
    written = {f"{own_results}/{name}" for name in _WRITTEN_NAMES} if own_results else set()

    def leave_out(folder: str) -> bool:
        if is_system_folder(folder):
            source.left_out_folders[as_text(folder)] = "system files"
        return folder in written or is_system_folder(folder)

    files = source.root.list_files(
        leave_out=leave_out,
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


def _with_sidecars(photo: FileInfo, folder: Location) -> list[FileInfo]:
    """Without listing the folder, which may be huge."""
    stem = without_suffix(photo.relative_path)
    endings = [name[len(stem) :] for name in sidecar_names(photo.relative_path)]
    names = [stem + spelling for ending in endings for spelling in (ending, ending.upper())]
    return [photo, *filter(None, in_threads(lambda name: (folder / name).file_info(), names))]


def _without_second_routes(source: Source, files: list[FileInfo]) -> list[FileInfo]:
    """A link to a photo or folder of the source, such as `latest`, adds no photo."""
    if not source.root.is_local:
        return files
    real_folder = cache(lambda folder: os.path.realpath(source.root / folder))
    routes: dict[str, FileInfo] = {}
    for file in files:
        folder, name = posixpath.split(file.relative_path)
        place = os.path.join(real_folder(folder), name)
        if place not in routes or Path(place) == Path(source.root / file.relative_path):
            routes[place] = file
    kept = {
        file
        for place, file in routes.items()
        if not (os.path.islink(place) and os.path.realpath(place) in routes)
    }
    for file in set(files) - kept:
        link = next(
            (each for each in folders_of(file.relative_path) if os.path.islink(source.root / each)), None
        )
        source.left_out_folders[as_text(link or file.relative_path)] = "a link to what is listed elsewhere"
    return [file for file in files if file in kept]


def _preview_folder(file: FileInfo) -> str | None:
    """A file too large for a preview is a photo, whatever its folder is called."""
    folders = filter(is_junk_folder, folders_of(file.relative_path))
    return next(folders, None) if file.size_bytes <= _LARGEST_PREVIEW_BYTES else None


def _free_path(file: FileInfo, taken: Container[str]) -> str:
    """The escape for a byte that is not UTF-8 may spell another file's name."""
    stem, suffix = posixpath.splitext(as_text(file.relative_path))
    paths = (f"{stem}{f'~{number}' * (number > 1)}{suffix}" for number in itertools.count(1))
    return next(path for path in paths if path not in taken)


def _add_sidecars(source: Source, others: dict[str, FileInfo]) -> None:
    """`others` are the files that are no photos, by their paths in lower case."""
    for path, photo in source.photos.items() if others else ():
        folder, name = posixpath.split(photo.relative_path.lower())
        beside = (others.get(posixpath.join(folder, sidecar)) for sidecar in sidecar_names(name))
        if found := [file for file in beside if file]:
            source.sidecars[path] = found
    used = {file for files in source.sidecars.values() for file in files}
    for file in others.values():
        suffix = PurePosixPath(file.relative_path).suffix
        if file.version == UNKNOWN_VERSION and not re.fullmatch(r"\.[A-Za-z]\w{1,3}", suffix):
            link = as_text(file.relative_path)
            source.unreadable_folders[link] = f"{link} is a link to a folder that is not there."
        elif file not in used:
            _skip(source, file)


def _skip(source: Source, file: FileInfo) -> None:
    path = PurePosixPath(file.relative_path)
    source.skipped_by_suffix[as_text(path.suffix.lower() or path.name)] += 1


def require_photos(source: Source) -> None:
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
