"""Short hashes, by which a rerun knows what it has done."""

import json
from typing import Any

from crackdist.hashing import short_hash


def content_hash(data: bytes) -> str:
    return short_hash(data, 32)


def fingerprint(*values: Any) -> str:
    return short_hash(json.dumps(values, sort_keys=True), 16)
