"""The hashes of a source's files. A file is read only if it was touched since its row was made, and once."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from crackdist.storage import FileInfo, Location, in_threads
from crackdist.store.fingerprints import file_hash
from crackdist.store.schemas import Row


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
        unknown = []
        for path in set(paths):
            file, row = self.files[path], self.rows.get(path)
            if file in self._known:
                continue
            if row and row[f"{self.kind}_version"] == file.version and row[f"{self.kind}_hash"]:
                self._known[file] = row[f"{self.kind}_hash"]
            else:
                unknown.append(file)
        self._known.update(zip(unknown, in_threads(self._read, unknown), strict=True))
        return {path: self._known[self.files[path]] for path in paths}

    def _read(self, file: FileInfo) -> str | None:
        try:
            return file_hash(self.folder / file.relative_path, file.size_bytes)
        except OSError:
            return None
