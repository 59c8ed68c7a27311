"""HEIC, through the optional pillow-heif."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from crackdist.imaging.exif import read_exif
from crackdist.imaging.photo import MissingDecoder
from crackdist.imaging.plain_formats import split_alpha
from crackdist.imaging.raster import Raster, damaged


def read_size_wh(data: bytes) -> tuple[int, int]:
    return _open(data).size


def read_raster(data: bytes) -> Raster:
    picture = _open(data)
    _require_intact(data)
    raster = split_alpha(np.array(picture))
    # libheif has already turned the picture; the EXIF code only repeats what it did.
    raster.metadata = replace(read_exif(picture.info.get("exif")), orientation=1)
    raster.lossy = True
    return raster


def _open(data: bytes) -> Any:
    try:
        import pillow_heif
    except ImportError as error:
        raise MissingDecoder(
            "is a HEIC photo, and the decoder is not installed. Install the extra crackdist[heic]: "
            "pip install pillow-heif"
        ) from error
    return pillow_heif.open_heif(data)


def _require_intact(data: bytes) -> None:
    """libheif paints over tiles that are missing or wiped, and says nothing."""
    for start, size in _item_extents(data):
        if start + size > len(data):
            raise damaged("its end is missing")
        # Coded pictures start with a length, and HEVC escapes every run of zeros inside them.
        is_coded = 16 < int.from_bytes(data[start : start + 4]) <= size - 4
        if is_coded and data.find(bytes(64), start, start + size) >= 0:
            raise damaged("part of the picture is wiped")


def _box(data: bytes, kind: bytes, start: int = 0) -> bytes:
    while start < len(data):
        end = start + max(8, int.from_bytes(data[start : start + 4]))
        if data[start + 4 : start + 8] == kind:
            return data[start + 8 : end]
        start = end
    return b""


def _item_extents(data: bytes) -> Iterator[tuple[int, int]]:
    """File offset and size of each stored part, from the item location box of ISO/IEC 14496-12."""
    stream = io.BytesIO(_box(_box(data, b"meta"), b"iloc", start=4))

    def read(size_bytes: int) -> int:
        return int.from_bytes(stream.read(size_bytes))

    version = read(4) >> 24
    (offset_size, length_size), (base_size, index_size) = divmod(read(1), 16), divmod(read(1), 16)
    id_size = 4 if version == 2 else 2
    for _ in range(read(id_size)):
        read(id_size)
        is_elsewhere = (read(2) & 15 if version else 0) | read(2)
        base = read(base_size)
        for _ in range(read(2)):
            read(index_size if version else 0)
            start, size = base + read(offset_size), read(length_size)
            if not is_elsewhere:
                yield start, size
