"""File names: which are junk, when two are the same, and which file a written name means.

Paths are relative, with forward slashes.
"""

import fnmatch
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property

# Previews and deleted files, as desktops and network drives leave them.
_SYSTEM_FOLDERS = {
    *(".thumbnails", ".thumbs", ".thumb", "@eadir", ".@__thumb", "__macosx", ".appledouble"),
    *(".spotlight-v100", ".fseventsd", ".ipynb_checkpoints", "$recycle.bin", "#recycle", "@recycle"),
    *("#snapshot", ".snapshot", "system volume information", "lost+found"),
}
# Cameras keep previews under these names, which people may also choose.
_PREVIEW_FOLDERS = {"thumbnails", "thumbnail", "thumbs", "thm", "thmbnl"}


def is_system_folder(path: str) -> bool:
    name = posixpath.basename(path).lower()
    return name in _SYSTEM_FOLDERS or name.startswith(".trash")


def is_junk_folder(path: str) -> bool:
    return is_system_folder(path) or posixpath.basename(path).lower() in _PREVIEW_FOLDERS


def is_junk_file(path: str) -> bool:
    """macOS keeps the attributes of a.jpg in ._a.jpg."""
    return posixpath.basename(path).startswith("._")


def fold(text: str) -> str:
    """The same in any letter case, and on macOS, which spells accents with combining marks."""
    return unicodedata.normalize("NFC", text).casefold()


def plain_path(written: str) -> str:
    """The same whether it was written on Windows, macOS or Linux."""
    return posixpath.normpath(unicodedata.normalize("NFC", written).replace("\\", "/")).lstrip("/")


def folders_of(path: str) -> list[str]:
    """From the top down: a/b/c.jpg lies in a and in a/b."""
    return [path[:index] for index, character in enumerate(path) if character == "/"]


def without_suffix(path: str) -> str:
    return posixpath.splitext(path)[0]


def label_stems(photo_path: str) -> tuple[str, str]:
    """What a photo's label is called, less its own suffix, surest first: a.jpg has a.jpg.png, or a.png."""
    return photo_path, without_suffix(photo_path)


def grouped[Item](
    items: Iterable[Item], keys_of: Callable[[Item], Iterable[Hashable]]
) -> dict[Hashable, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        for key in keys_of(item):
            groups[key].append(item)
    return dict(groups)


class PathIndex[Item]:
    """Finds files by name, in a time that does not grow with their number.

    Each search gives all that fit equally well, so that the caller can refuse to guess between them.
    """

    def __init__(self, items: Iterable[Item], path_of: Callable[[Item], str] = str, root: str = "") -> None:
        """The paths are relative to the folder `root`."""
        self._items, self._path_of = list(items), path_of
        self._root_folder = f"/{fold(posixpath.basename(plain_path(root)))}/"

    def named(self, written: str) -> list[Item]:
        """For a name that a person typed: a path, which may include the root, or a bare file name.

        No folder in it is overlooked: south/a.jpg never means north/a.jpg, nor a.jpg.
        """
        folded = _folded_path(written)
        _, has_root, below_root = f"/{folded}".rpartition(self._root_folder)
        return (
            self._by_exact_path.get(plain_path(written))
            or next((table[folded] for table in self._by_loose_name if folded in table), None)
            or (self._by_loose_name[0].get(below_root, []) if has_root else [])
        )

    def covered_by(self, written: str) -> list[Item]:
        """For a folder, or a pattern with * and ?, which may include the root. * also spans folders."""
        folded = _folded_path(written)
        _, has_root, below_root = f"/{folded}/".rpartition(self._root_folder)
        for name in [folded, *([below_root.rstrip("/") or "."] if has_root else [])]:
            if "*" in name or "?" in name:
                pattern = re.compile(fnmatch.translate(name.replace("[", "[[]")))
                names = self._by_loose_name[0 if "/" in name or name.startswith("*") else 1]
                found = [item for key, items in names.items() if pattern.match(str(key)) for item in items]
            else:
                found = self._by_folder.get(name, [])
            if found:
                return found
        return []

    def ending_like(self, written: str) -> list[Item]:
        """For a path of another machine: the files that share its longest ending. It may lack the suffix."""
        return _first_found(self._by_ending, _endings(_folded_path(written)))

    def labels_of(self, photo_path: str) -> list[Item]:
        """The files that are named after the photo, folders included."""
        return _first_found(self._by_stem, label_stems(fold(photo_path)))

    @cached_property
    def _by_exact_path(self) -> dict[Hashable, list[Item]]:
        return self._by(lambda path: [plain_path(path)])

    @cached_property
    def _by_loose_name(self) -> list[dict[Hashable, list[Item]]]:
        """From the strictest to the loosest: path, file name, and both without the suffix."""
        return [
            self._by(lambda path: [_folded_path(path)]),
            self._by(lambda path: [posixpath.basename(_folded_path(path))]),
            self._by(lambda path: [without_suffix(_folded_path(path))]),
            self._by(lambda path: [posixpath.basename(without_suffix(_folded_path(path)))]),
        ]

    @cached_property
    def _by_folder(self) -> dict[Hashable, list[Item]]:
        return self._by(lambda path: [".", *folders_of(_folded_path(path))])

    @cached_property
    def _by_ending(self) -> dict[Hashable, list[Item]]:
        return self._by(
            lambda path: {end for name in label_stems(_folded_path(path)) for end in _endings(name)}
        )

    @cached_property
    def _by_stem(self) -> dict[Hashable, list[Item]]:
        return self._by(lambda path: [without_suffix(fold(path))])

    def _by(self, keys_of: Callable[[str], Iterable[str]]) -> dict[Hashable, list[Item]]:
        return grouped(self._items, lambda item: keys_of(self._path_of(item)))


def _folded_path(written: str) -> str:
    return fold(plain_path(written))


def _endings(path: str) -> list[str]:
    names = path.split("/")
    return ["/".join(names[start:]) for start in range(len(names))]


def _first_found[Item](groups: dict[Hashable, list[Item]], keys: Iterable[str]) -> list[Item]:
    return next((groups[key] for key in keys if key in groups), [])
