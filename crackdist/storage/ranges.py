"""A large file, read in parts."""

import io

from crackdist.storage.location import Location

_BUFFER_BYTES = 2**16


def open_by_ranges(file: Location, size_bytes: int) -> io.BufferedReader:
    """A seekable file, for libraries that take one. On S3 each read is a range request."""
    return io.BufferedReader(_Ranges(file, size_bytes), _BUFFER_BYTES)


class _Ranges(io.RawIOBase):
    def __init__(self, file: Location, size_bytes: int) -> None:
        self._file, self._size_bytes, self._at = file, size_bytes, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._size_bytes)[whence]
        return self._at

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._file.read_range(self._at, min(self._at + len(buffer), self._size_bytes))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
