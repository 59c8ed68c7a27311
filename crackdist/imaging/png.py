"""PNG, with every checksum verified."""

import struct
import zlib

import cv2
import numpy as np

from crackdist.imaging import plain_formats
from crackdist.imaging.exif import read_exif
from crackdist.imaging.raster import Raster, damaged, several_pictures, upright_size_wh

_GREY, _PALETTE = 0, 3


def read_size_wh(data: bytes) -> tuple[int, int]:
    width, height = struct.unpack_from(">II", data, 16)
    return upright_size_wh(width, height, read_exif(_chunks(data, verify=False).get(b"eXIf")).orientation)


def read_raster(data: bytes) -> Raster:
    chunks = _chunks(data, verify=True)
    if b"IEND" not in chunks:
        raise damaged("its end is missing")
    if (frames := int.from_bytes(chunks.get(b"acTL", b"")[:4])) > 1:
        raise several_pictures(frames)
    bits, colour_type = chunks[b"IHDR"][8:10]
    raster = plain_formats.read_raster(data) if colour_type == _PALETTE else _read_levels(data)
    if colour_type == _GREY and bits == 1:
        raster = plain_formats.bilevel_raster(raster.samples)
    elif colour_type == _GREY and bits >= 8 and b"tRNS" in chunks:
        raster.no_data = int.from_bytes(chunks[b"tRNS"])
    raster.metadata = read_exif(chunks.get(b"eXIf"))
    return raster


def _chunks(data: bytes, verify: bool) -> dict[bytes, bytes]:
    """The content of each chunk but the pixels. EXIF may come after them."""
    chunks: dict[bytes, bytes] = {}
    view, start = memoryview(data), 8
    while start + 12 <= len(data) and b"IEND" not in chunks:
        length, kind = struct.unpack_from(">I4s", data, start)
        end = start + 8 + length
        if not kind.isalpha():
            break
        is_critical = kind[:1].isupper()
        if (
            verify
            and is_critical
            and zlib.crc32(view[start + 4 : end]) != int.from_bytes(view[end : end + 4])
        ):
            raise damaged("a checksum is wrong")
        if kind != b"IDAT":
            chunks[kind] = data[start + 8 : end]
        start = end + 4
    return chunks


def _read_levels(data: bytes) -> Raster:
    """OpenCV keeps all 16 bits, where Pillow drops or clips them."""
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise damaged("its pixels cannot be unpacked")
    if pixels.ndim == 2:
        return Raster(pixels)
    if pixels.shape[2] == 3:
        return Raster(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, dst=pixels))
    return Raster(cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGB), alpha=cv2.extractChannel(pixels, 3))
