"""Short hashes, by which a rerun knows what it has done."""

import hashlib
import json
from typing import Any


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def fingerprint(*values: Any) -> str:
    return content_hash(json.dumps(values, sort_keys=True).encode())[:16]
