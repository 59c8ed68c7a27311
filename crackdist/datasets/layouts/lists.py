"""List files such as train.txt, and finding the files that they, or label files, name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from crackdist.datasets.layouts.names import (
    UPLOAD_PREFIX,
    DatasetFile,
    shared_depth,
    split_named_in,
    words_of,
)
from crackdist.errors import InputError
from crackdist.storage.names import PathIndex, plain_path
from crackdist.text import decode_text

LIST_SUFFIXES = (".txt", ".lst", ".csv")
_PHOTO_THEN_MASK = re.compile(r"""(.+?\.[a-z]\w{1,3})"?[\s,;]+"?(.+\.[a-z]\w{1,3})""", re.IGNORECASE)


class FileFinder:
    """Finds files by the end of their path, since lists often hold paths of their author's machine."""

    def __init__(self, files: Iterable[DatasetFile]) -> None:
        files = list(files)
        self._index = PathIndex(files, lambda file: file.path)
        self._as_uploaded = PathIndex(files, lambda file: _as_uploaded(file.path))

    def find(self, written: str, written_in: DatasetFile, split: str | None) -> DatasetFile | None:
        def nearness(file: DatasetFile) -> tuple[bool, int]:
            return file.split == split, shared_depth([file.folders, written_in.folders])

        fitting = self._index.ending_like(written) or self._uploads_like(written)
        found = sorted(fitting, key=nearness, reverse=True)
        if len(found) > 1 and nearness(found[0]) == nearness(found[1]):
            raise InputError(
                f"{written_in.location} names {written}, which could be {found[0].path} or {found[1].path}. "
                "Write its path in full."
            )
        return found[0] if found else None

    def _uploads_like(self, written: str) -> list[DatasetFile]:
        name = plain_path(written).rpartition("/")[2]
        is_upload = UPLOAD_PREFIX.match(name)
        return self._as_uploaded.ending_like(_as_uploaded(name[is_upload.end() :])) if is_upload else []


def _as_uploaded(path: str) -> str:
    """The file's name as Label Studio stores it: "deck (1).jpg" becomes "deck_1.jpg"."""
    return re.sub(r"[^-\w.]", "", plain_path(path).rpartition("/")[2].strip().replace(" ", "_"))


@dataclass
class SplitList:
    split: str
    entries: dict[DatasetFile, DatasetFile | None]  # each photo, with its mask where the line names one
    unfound: list[str]


def read_lists(files: Iterable[DatasetFile], photos: FileFinder, pictures: FileFinder) -> list[SplitList]:
    """The files whose name gives a split and whose lines are `photo`, `photo mask` or a photo's stem."""
    lists = []
    for file in files:
        name = file.location.name.rpartition(".")[0]
        if split := split_named_in([name]):
            listed = _read_list(file, split, photos, pictures)
            if listed.entries or len(words_of(name)) == 1:  # test_notes.txt is no list, but test.txt is
                lists.append(listed)
    return lists


def _read_list(file: DatasetFile, split: str, photos: FileFinder, pictures: FileFinder) -> SplitList:
    listed = SplitList(split, {}, [])
    lines = decode_text(file.location.read_bytes()).splitlines()
    for number, line in enumerate(lines):
        line = line.strip(' \t",;')
        if not line or line.startswith("#"):
            continue
        if two := _PHOTO_THEN_MASK.fullmatch(line):
            found = [photos.find(two[1], file, split), pictures.find(two[2], file, split)]
        else:
            found = [photos.find(line, file, split)]
        if found[0] and all(found):
            listed.entries[found[0]] = found[1] if two else None
        elif number > 0 or file.suffix != ".csv" or "." in line:  # else it is the header
            listed.unfound.append(f"{two[found.index(None) + 1] if two else line!r} in {file.path}")
    return listed
