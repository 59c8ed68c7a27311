"""Short hashes, by which a rerun knows what it has done."""

import json
from typing import Any

from crackdist.hashing import short_hash, short_hash_of_parts
from crackdist.storage import Location

_PART_BYTES = 2**25


def content_hash(data: bytes) -> str:
    return short_hash(data, 32)


def file_hash(file: Location, size_bytes: int) -> str:
    """The `content_hash` of a file that need not fit in memory."""
    if size_bytes <= _PART_BYTES:
        return content_hash(file.read_bytes())
    starts = range(0, size_bytes, _PART_BYTES)
    return short_hash_of_parts((file.read_range(start, start + _PART_BYTES) for start in starts), 32)


def fingerprint(*values: Any) -> str:
    return short_hash(json.dumps(values, sort_keys=True), 16)
