"""What a file's path says about it: its split, whether it is a mask, and what it should pair with."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from pathlib import PurePosixPath

from crackdist.datasets.layouts import published
from crackdist.storage import FileInfo, Location
from crackdist.storage.names import fold

SPLITS = ("train", "val", "test")
UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")  # Label Studio puts it before the name of each upload
_SPLIT_OF = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_PHOTO_WORDS = {"image", "images", "img", "imgs", "photo", "photos"}
_MASK_WORDS = {
    *("mask", "masks", "label", "labels", "gt", "gts", "target", "targets"),
    *("ann", "anns", "annotation", "annotations", "seg", "segmentation", "segmentations"),
}
_FILLER_WORDS = {"binary", "class", "input", "inputs", "jpeg", "jpg", "original", "png", "raw", "rgb"}
_ROLE_WORDS = _PHOTO_WORDS | _MASK_WORDS
_KNOWN_WORDS = {*_SPLIT_OF, *_ROLE_WORDS, *_FILLER_WORDS}
# Words that are also found run together.
_GLUED_WORD = re.compile("|".join(sorted(_KNOWN_WORDS | published.GLUED_WORDS, key=len)[::-1]))
_CRACK_FREE = re.compile(r"\b(crack ?free|(no|non|un|without) ?crack(s|ed)?|negatives?)\b")
_MASK_AFFIX = re.compile(r"^(mask|label|gt)[-_. ]|[-_. ](mask|label|lab|gt|seg)$|^label$")
_PHOTO_AFFIX = re.compile(r"^(image|img|photo)[-_. ]|[-_. ](image|img|photo)$")


@dataclass(frozen=True, eq=False)
class DatasetFile:
    """All but `location` and `info` are folded, so that letter case never parts a pair."""

    location: Location
    info: FileInfo
    folders: tuple[str, ...]
    stem: str
    suffix: str
    split: str | None
    role: str | None  # "photo" or "mask", where a folder's name tells
    context: tuple[str, ...]  # the folders' other words, such as a site's name
    crack_free: bool

    @property
    def path(self) -> str:
        return self.info.relative_path

    @property
    def has_mask_affix(self) -> bool:
        return _MASK_AFFIX.search(self.stem) is not None

    @property
    def bare_stem(self) -> str:
        """The stem without words such as "_mask" or "image_"."""
        if self.stem in ("img", "label"):  # LabelMe exports each photo to a folder of its own
            return "img"
        return published.stem_shared_with_mask(self.stem, self.folders) or _PHOTO_AFFIX.sub(
            "", _MASK_AFFIX.sub("", self.stem)
        )


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|(\d+)", r" \1 ", name)
    words: list[str] = []
    for word in re.findall(r"[^\W_]+", re.sub(r"ground[\W_]*truths?", "gt", fold(spaced))):
        parts = _GLUED_WORD.findall(word)
        words += parts if "".join(parts) == word else [word]
    return tuple(published.spelled_out(words, names_a_split=not _SPLIT_OF.keys().isdisjoint(words)))


def split_named_in(names: Iterable[str]) -> str | None:
    """The split of the last name that gives exactly one: "trainval" gives none."""
    split = None
    for name in names:
        named = {_SPLIT_OF[word] for word in words_of(name) if word in _SPLIT_OF}
        split = named.pop() if len(named) == 1 else split
    return split


def shared_depth(paths: Sequence[Sequence[str]]) -> int:
    """How many folders the paths have in common, from the top."""
    return len(list(takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False))))


def describe_files(root: Location, files: Sequence[FileInfo]) -> list[DatasetFile]:
    paths = [PurePosixPath(file.relative_path) for file in files]
    # A folder around everything, such as "crack_segmentation", cannot tell photos from masks.
    depth = shared_depth([path.parent.parts for path in paths])
    # Given crack-free/test, the photos are still crack-free.
    outer = (root.name,) if _context_of((root.name,)) else (root.parent.name, root.name)
    return [
        DatasetFile(
            location=root / file.relative_path,
            info=file,
            folders=tuple(map(fold, path.parent.parts)),
            stem=fold(path.stem),
            suffix=fold(path.suffix),
            split=split_named_in(path.parent.parts),
            role=_role_of(path.parent.parts[depth:]),
            context=_context_of(path.parent.parts),
            crack_free=_says_crack_free((*outer, *path.parent.parts)),
        )
        for file, path in zip(files, paths, strict=True)
    ]


def _role_of(folders: Sequence[str]) -> str | None:
    for folder in reversed(folders):
        if not _ROLE_WORDS.isdisjoint(words := words_of(folder)):
            return "photo" if _MASK_WORDS.isdisjoint(words) else "mask"
    return None


def _context_of(folders: Sequence[str]) -> tuple[str, ...]:
    return tuple(word for folder in folders for word in words_of(folder) if word not in _KNOWN_WORDS)


def _says_crack_free(folders: Sequence[str]) -> bool:
    """The last folder to speak of cracks decides, and "crack_and_no_crack" does not say crack-free."""
    for folder in reversed(folders):
        rest, said = _CRACK_FREE.subn("", " ".join(words_of(folder)))
        if "crack" in rest or "positive" in rest:
            return False
        if said:
            return True
    return False
