"""One path type for local folders and S3. Names are always literal: nothing is a glob pattern."""

import contextlib
import errno
import os
import re
import stat
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crackdist.errors import AccessError, InputError, StorageError
from crackdist.storage import s3
from crackdist.storage.names import folders_of

type PathLike = str | os.PathLike[str]

UNKNOWN_VERSION = "unknown"  # of a file that is listed but cannot be reached, such as a broken link
_LONGEST_NAME_BYTES = 255
_ACCESS_ERRORS = {errno.EACCES, errno.EPERM, errno.EROFS, errno.EISDIR, errno.ENOTDIR, errno.EEXIST}


@dataclass(frozen=True)
class FileInfo:
    relative_path: str
    size_bytes: int
    version: str  # changes whenever the content does


@dataclass(frozen=True)
class Location:
    """Methods raise FileNotFoundError for a missing file, and StorageError for any other trouble."""

    uri: str  # an absolute local path, or s3://bucket/key

    @classmethod
    def parse(cls, path: PathLike | Location) -> Location:
        if isinstance(path, Location):
            return path
        text = str(path)
        # pathlib turns s3://bucket into s3:/bucket.
        if bucket_and_key := re.fullmatch(r"s3://?(.*?)/*", text, re.IGNORECASE):
            return cls(f"s3://{bucket_and_key[1]}")
        if not text or re.match(r"\w{2,}://", text):
            raise InputError(f"{text!r} is neither a local path nor s3://bucket/key.")
        return cls(Path(text).expanduser().resolve().as_posix())

    def __str__(self) -> str:
        return self.uri

    def __fspath__(self) -> str:
        return self.uri

    def __truediv__(self, relative_path: str) -> Location:
        return Location(f"{self.uri}/{relative_path}")

    @property
    def name(self) -> str:
        return self.uri.rpartition("/")[2]

    @property
    def parent(self) -> Location:
        return Location(self.uri.rpartition("/")[0] or "/")

    @property
    def is_local(self) -> bool:
        return not self.uri.startswith("s3://")

    @property
    def fs(self) -> Any:
        """The fsspec file system, for libraries that take one."""
        import fsspec

        return fsspec.filesystem("file") if self.is_local else s3.filesystem()

    def path_below(self, folder: Location) -> str | None:
        """The path from `folder` to here: "" for the folder itself, None if this lies outside it."""
        inside = f"{self.uri}/".startswith(f"{folder.uri}/")
        return self.uri[len(folder.uri) + 1 :] if inside else None

    def exists(self) -> bool:
        if self.is_local:
            return os.path.exists(self.uri)
        return self.file_info() is not None or any(True for _ in s3.list_objects(self.uri, page_size=1))

    def file_info(self) -> FileInfo | None:
        """None for a folder, or where there is nothing."""
        if not self.is_local:
            found = s3.head(self.uri)
            return FileInfo(self.name, *found) if found else None
        with _explained("read", self.uri):
            return _local_info(self.name, os.stat(self.uri)) if Path(self.uri).is_file() else None

    def read_bytes(self) -> bytes:
        if not self.is_local:
            return s3.read(self.uri)
        with _explained("read", self.uri):
            return Path(self.uri).read_bytes()

    def read_range(self, start: int, stop: int) -> bytes:
        """Fewer bytes where the file ends first."""
        if stop <= start:
            return b""
        if not self.is_local:
            return s3.read_with_etag(self.uri, Range=f"bytes={start}-{stop - 1}")[0]
        with _explained("read", self.uri), open(self.uri, "rb") as file:
            file.seek(start)
            return file.read(stop - start)

    def write_bytes(self, data: bytes) -> None:
        """Replace the file in one step: a reader sees the old content or the new, even after a power cut."""
        if not self.is_local:
            s3.write(self.uri, data)
            return
        with _explained("write", self.uri):
            _replace_file(Path(self.uri), data)

    def make_folder(self) -> None:
        if self.is_local:
            with _explained("create", self.uri):
                Path(self.uri).mkdir(parents=True, exist_ok=True)

    def remove(self) -> None:
        """Remove the file, if there is one."""
        if not self.is_local:
            s3.remove(self.uri)
            return
        with _explained("remove", self.uri):
            Path(self.uri).unlink(missing_ok=True)

    def list_files(
        self,
        *,
        leave_out: Callable[[str], bool] = lambda folder: False,
        on_unreadable: Callable[[str, StorageError], None] | None = None,
    ) -> list[FileInfo]:
        """Every file below this folder, sorted by path; none if there is no such folder.

        Links are followed, and a broken one is listed. `leave_out` is asked about each folder's relative
        path. A folder that cannot be read is an error, unless `on_unreadable` takes it.
        """
        if self.is_local:
            files = _walk(self.uri, leave_out, on_unreadable)
        else:
            files = (
                FileInfo(*found)
                for found in s3.list_objects(self.uri)
                if not found[0].endswith("/") and found[0] and not any(map(leave_out, folders_of(found[0])))
            )
        return sorted(files, key=lambda file: file.relative_path)


def in_threads[Item, Outcome](function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """`map` for reads and writes, which mostly wait."""
    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(function, items))


def is_storable(relative_path: str) -> bool:
    """Whether a file can have this path, and stay in its folder. An S3 key can be anything: ../a.jpg."""
    names = relative_path.split("/")
    return all(name not in (".", "..") and len(name.encode()) <= _LONGEST_NAME_BYTES for name in names)


def is_half_written(relative_path: str) -> bool:
    """Whether `write_bytes` gave the file its name, which lasts only if the writer is killed."""
    return re.fullmatch(r"(.*/)?\.[0-9a-f]{32}\.partial", relative_path) is not None


@contextlib.contextmanager
def _explained(action: str, path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if isinstance(error, FileNotFoundError) and action == "read":
            raise
        message = f"Cannot {action} {path}: {error.strerror}."
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            message += " Free some space and run the same command again."
        raise (AccessError if error.errno in _ACCESS_ERRORS else StorageError)(message) from error


def _replace_file(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    # Syncing the folder keeps writes in order across a power cut. Some file systems cannot.
    with contextlib.suppress(OSError):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _local_info(relative_path: str, status: os.stat_result) -> FileInfo:
    # Copying tools can restore the modification time of a changed file, but not its ctime.
    return FileInfo(relative_path, status.st_size, f"{status.st_mtime_ns:x}-{status.st_ctime_ns:x}")


def _walk(
    root: str, leave_out: Callable[[str], bool], on_unreadable: Callable[[str, StorageError], None] | None
) -> Iterator[FileInfo]:
    folders: list[tuple[str, tuple[str, ...]]] = [] if os.path.isfile(root) else [("", ())]
    while folders:
        prefix, ancestors = folders.pop()
        real_path = os.path.realpath(f"{root}/{prefix}")
        if any(Path(ancestor).is_relative_to(real_path) for ancestor in ancestors):
            continue  # a link back up the tree
        try:
            with _explained("read", f"{root}/{prefix}"):
                entries = list(os.scandir(real_path))
        except FileNotFoundError:
            continue
        except StorageError as error:
            if not (prefix and on_unreadable):
                raise
            on_unreadable(prefix.rstrip("/"), error)
            continue
        for entry in entries:
            path = prefix + entry.name
            try:
                status = os.stat(entry)
            except OSError:
                if entry.is_dir(follow_symlinks=False):
                    folders.append((f"{path}/", ancestors))  # to be reported as unreadable
                else:
                    yield FileInfo(path, 0, UNKNOWN_VERSION)
                continue
            if stat.S_ISDIR(status.st_mode) and not leave_out(path):
                folders.append((f"{path}/", (*ancestors, real_path)))
            elif stat.S_ISREG(status.st_mode):
                yield _local_info(path, status)
