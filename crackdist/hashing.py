"""Short names for content."""

import hashlib


def short_hash(content: bytes | str, length: int) -> str:
    """The first `length` hexadecimal digits of the SHA-256. Text may hold a file name that is not UTF-8."""
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:length]
