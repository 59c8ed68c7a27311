"""A mask too large for memory, as a PNG file. The image libraries write only whole arrays."""

import struct
import zlib

import numpy as np
from numpy.typing import NDArray

_ROWS_AT_ONCE = 256


def encode_marked_pixels(pixels: NDArray[np.intp], size_wh: tuple[int, int]) -> bytes:
    """One bit a pixel, from the rising flat indices of those that are crack."""
    width, height = size_wh
    packer, packed = zlib.compressobj(1), []
    for top in range(0, height, _ROWS_AT_ONCE):
        bottom = min(top + _ROWS_AT_ONCE, height)
        y, x = np.divmod(pixels[slice(*np.searchsorted(pixels, [top * width, bottom * width]))], width)
        rows = np.zeros((bottom - top, 1 + -(-width // 8)), np.uint8)  # each starts with its filter: none
        np.bitwise_or.at(rows, (y - top, 1 + x // 8), (128 >> x % 8).astype(np.uint8))
        packed.append(packer.compress(rows.data))
    header = b"IHDR" + struct.pack(">2I5B", width, height, 1, 0, 0, 0, 0)
    chunks = header, b"".join([b"IDAT", *packed, packer.flush()]), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks
    )
