"""The hashes of a source's files. A file is read only if it was touched since its row was made, and once."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from crackdist.storage import FileInfo, Location, in_threads
from crackdist.store.fingerprints import content_hash
from crackdist.store.schemas import Row

_LARGEST_READ_IN_THREADS_BYTES = 200 * 2**20  # sixteen are read at a time


@dataclass
class Contents:
    kind: Literal["file", "mask"]  # how the columns of its version and hash begin
    folder: Location
    files: dict[str, FileInfo]  # these two by the photo's path
    rows: dict[str, Row]
    _known: dict[FileInfo, str | None] = field(default_factory=dict)

    def hashes(self, paths: Iterable[str]) -> dict[str, str | None]:
        """None for a file that cannot be read: its worker will meet the same error, and report it."""
        paths = list(paths)
        small, large = [], []
        for path in set(paths):
            file, row = self.files[path], self.rows.get(path)
            if file in self._known:
                continue
            if row and row[f"{self.kind}_version"] == file.version and row[f"{self.kind}_hash"]:
                self._known[file] = row[f"{self.kind}_hash"]
            elif file.size_bytes <= _LARGEST_READ_IN_THREADS_BYTES:
                small.append(file)
            else:
                large.append(file)
        found = [*in_threads(self._read, small), *map(self._read, large)]
        self._known.update(zip(small + large, found, strict=True))
        return {path: self._known[self.files[path]] for path in paths}

    def _read(self, file: FileInfo) -> str | None:
        try:
            return content_hash((self.folder / file.relative_path).read_bytes())
        except OSError:
            return None
