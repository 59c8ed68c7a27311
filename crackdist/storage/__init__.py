"""Local and S3 paths."""

from crackdist.storage.location import (
    UNKNOWN_VERSION,
    FileInfo,
    Location,
    PathLike,
    in_threads,
    is_half_written,
    is_storable,
)

__all__ = [
    "UNKNOWN_VERSION",
    "FileInfo",
    "Location",
    "PathLike",
    "in_threads",
    "is_half_written",
    "is_storable",
]
