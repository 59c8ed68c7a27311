"""One path type for local folders and S3."""

import os
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class FileInfo:
    relative_path: str
    size_bytes: int
    version: str  # changes whenever the file is written


@dataclass(frozen=True)
class Location:
    uri: str  # an absolute local path, or s3://bucket/key

    @classmethod
    def parse(cls, path: "PathLike | Location") -> "Location":
        text = str(path)
        return cls(text.rstrip("/") if text.startswith("s3://") else str(Path(text).expanduser().resolve()))

    def __str__(self) -> str:
        return self.uri

    def __truediv__(self, relative_path: str) -> "Location":
        return Location(f"{self.uri}/{relative_path}")

    @property
    def name(self) -> str:
        return self.uri.rpartition("/")[2]

    @property
    def parent(self) -> "Location":
        return Location(self.uri.rpartition("/")[0])

    @property
    def is_local(self) -> bool:
        return not self.uri.startswith("s3://")

    @property
    def fs(self) -> Any:
        import fsspec

        if self.is_local:
            return fsspec.filesystem("file")
        return fsspec.filesystem("s3", use_listings_cache=False)

    def exists(self) -> bool:
        return bool(self.fs.exists(self.uri))

    def read_bytes(self) -> bytes:
        """Raises FileNotFoundError where there is no such file."""
        return Path(self.uri).read_bytes() if self.is_local else self.fs.cat_file(self.uri)

    def write_bytes(self, data: bytes) -> None:
        """Replace the file in one step: a reader sees the old content or the new, never a part."""
        if not self.is_local:
            self.fs.pipe_file(self.uri, data)
            return
        path = Path(self.uri)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{uuid.uuid4().hex}.partial")
        partial.write_bytes(data)
        partial.replace(path)

    def list_files(self) -> list[FileInfo]:
        """Every file below this folder, sorted by path."""
        prefix = self.uri.removeprefix("s3://") + "/"
        return [
            FileInfo(path.removeprefix(prefix), info["size"], str(info.get("ETag") or info["mtime"]))
            for path, info in sorted(self.fs.find(self.uri, detail=True).items())
        ]
