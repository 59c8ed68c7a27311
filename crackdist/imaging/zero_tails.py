"""A copy that stopped half-way often leaves a file of full length that ends in zeros.

Formats without a checksum or an end marker decode those silently. Sound files can end in zeros too.
"""

import io
import struct

import numpy as np
from PIL import WebPImagePlugin

from crackdist.imaging.raster import damaged

_MIN_TAIL = bytes(32)
_ROWS_COMPARED = 4
_NEARLY_BLACK = 8


def zero_tail() -> Exception:
    return damaged("its end is wiped with zeros")


def tail_start(data: bytes) -> int:
    """Where the file's closing run of zeros starts, or its length if it has none to speak of."""
    return len(data.rstrip(b"\0")) if data.endswith(_MIN_TAIL) else len(data)


def refuse_broken_row(data: bytes, first_row_at: int, row_bytes: int) -> None:
    """For uncompressed pixels. A black part has an outline, but a copy stops in the middle of a full row."""
    cut = tail_start(data)
    rows_end = cut - (cut - first_row_at) % row_bytes + row_bytes
    rows_start = rows_end - (_ROWS_COMPARED + 1) * row_bytes
    if len(data) - cut < row_bytes or rows_start < 0:
        return
    rows = np.frombuffer(data, np.uint8, rows_end - rows_start, rows_start).reshape(-1, row_bytes)
    filled = rows > 0
    *ends_before, _ = row_bytes - filled[:, ::-1].argmax(axis=1)
    end = (cut - first_row_at) % row_bytes
    missing = rows[-2, end : ends_before[-1]]
    if (
        end
        and len(missing) > 1 + 4 * np.ptp(ends_before)
        and missing.mean() > _NEARLY_BLACK
        and filled[-2].mean() > 0.5  # unlike a mask, or the tip of a mosaic
        and filled[-1, :end].sum() >= 0.9 * filled[-2, :end].sum()
    ):
        raise zero_tail()


def refuse_unread_webp_tail(data: bytes) -> None:
    """A flat area is coded as zeros too, but then the decoder needs every one of them."""
    start = 12
    while start < len(data) and data[start : start + 4] not in (b"VP8 ", b"VP8L"):
        size = int.from_bytes(data[start + 4 : start + 8], "little")
        if not size:
            return
        start += 8 + size + size % 2
    end = start + 8 + int.from_bytes(data[start + 4 : start + 8], "little")
    if not data.endswith(_MIN_TAIL, start + 8, end):
        return
    kept = data[start + 8 : (end - len(_MIN_TAIL) // 2) // 2 * 2]
    header = struct.pack("<4sI4s4sI", b"RIFF", len(kept) + 12, b"WEBP", data[start : start + 4], len(kept))
    try:
        WebPImagePlugin.WebPImageFile(io.BytesIO(header + kept)).load()
    except OSError, EOFError:
        return
    raise zero_tail()
