"""The photos themselves, for what needs their pixels after a run."""

import contextlib

from crackdist.imaging.decode import MAX_MEGAPIXELS
from crackdist.storage import Location
from crackdist.store.fingerprints import content_hash, file_hash
from crackdist.store.schemas import Row


def fits_in_memory(photo: Row) -> bool:
    """Whether the photo, or a mask of it, can be held whole."""
    return bool(photo["width_px"] * photo["height_px"] <= MAX_MEGAPIXELS * 1e6)


def is_original(source: Location, photo: Row) -> bool:
    """For a file too large to hold. It is read only if it was touched since it was inspected."""
    file = source / photo["path"]
    found = file.file_info()
    if found is None or found.size_bytes != photo["file_size_bytes"]:
        return False
    return found.version == photo["file_version"] or file_hash(file, found.size_bytes) == photo["file_hash"]


def read_original(source: Location, photo: Row) -> bytes | None:
    """None where the file is gone, or is no longer the photo that was inspected."""
    with contextlib.suppress(FileNotFoundError):
        if content_hash(data := (source / photo["path"]).read_bytes()) == photo["file_hash"]:
            return data
    return None
