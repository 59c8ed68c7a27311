"""Short names for content."""

import hashlib
from collections.abc import Iterable


def short_hash(content: bytes | str, length: int) -> str:
    """The first `length` hexadecimal digits of the SHA-256. Text may hold a file name that is not UTF-8."""
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    return short_hash_of_parts([data], length)


def short_hash_of_parts(parts: Iterable[bytes], length: int) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:length]
