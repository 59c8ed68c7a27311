"""The photos themselves, for what needs their pixels after a run."""

import contextlib

from crackdist.storage import Location
from crackdist.store.fingerprints import content_hash
from crackdist.store.schemas import Row


def read_original(source: Location, photo: Row) -> bytes | None:
    """None where the file is gone, or is no longer the photo that was inspected."""
    with contextlib.suppress(FileNotFoundError):
        if content_hash(data := (source / photo["path"]).read_bytes()) == photo["file_hash"]:
            return data
    return None
