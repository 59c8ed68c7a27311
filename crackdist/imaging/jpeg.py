"""JPEG, decoded strictly: libjpeg paints over damaged data and only warns, so a warning fails the photo."""

import re
import struct
from collections.abc import Iterator
from itertools import takewhile

import cv2
import numpy as np
import simplejpeg

from crackdist.imaging.exif import EXIF_PREFIX, read_exif
from crackdist.imaging.photo import PhotoMetadata, UnreadablePhoto
from crackdist.imaging.raster import Raster, damaged, rgb_from_unprinted, upright_size_wh
from crackdist.imaging.thermal import is_radiometric_jpeg

_SEQUENTIAL_FRAMES = {0xC0, 0xC1, 0xC9}
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_HUFFMAN, _SCAN, _END, _JFIF, _EXIF, _ADOBE = 0xC4, 0xDA, 0xD9, 0xE0, 0xE1, 0xEE
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")  # not restart markers, which belong to their scan
_WIPED_SEQUENTIAL = bytes(32)
_WIPED_PROGRESSIVE = bytes(256)  # refinement bits can make shorter runs
_DAMAGE = re.compile("Corrupt JPEG data|Premature end|Not a JPEG")
# Damage in mid-scan also ends in unread bytes, but many: allow only what encoders leave when they flush.
_FEW_BYTES_UNREAD = re.compile(r"\b[1-8] extraneous bytes before marker 0xd9")


def read_size_wh(data: bytes) -> tuple[int, int]:
    width, height, _, metadata = _read_header(data)
    return upright_size_wh(width, height, metadata.orientation)


def read_metadata(data: bytes) -> PhotoMetadata:
    return _read_header(data)[3]


def read_raster(data: bytes) -> Raster:
    _, _, channels, metadata = _read_header(data)
    data = _without_samsung_trailer(data)
    _refuse_wiped_scan(data)
    try:
        pixels = _decode(data, channels)
    except ValueError:
        pixels = _decode_despite_quirks(data, channels)
    header = takewhile(lambda segment: segment[0] != _SCAN, (segment[:2] for segment in _segments(data)))
    return Raster(pixels, metadata, lossy=True, is_thermal=is_radiometric_jpeg(header, metadata.camera))


def require_intact(data: bytes) -> None:
    """For JPEG inside another format: raise on damage, but not on a variant that only its reader knows."""
    _refuse_wiped_scan(data)
    try:
        simplejpeg.decode_jpeg(data, "GRAY", min_height=1, min_width=1)  # at an eighth of the size
    except ValueError as error:
        if _DAMAGE.search(str(error)) and not _FEW_BYTES_UNREAD.search(str(error)):
            raise


def _without_samsung_trailer(data: bytes) -> bytes:
    """A panorama has no end marker before it, so its video would be read as more of the picture.

    The trailer ends in a directory, whose entries say how far before it each block starts.
    """
    if not data.endswith(b"SEFT"):
        return data
    directory = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    if directory < 0 or not data.startswith(b"SEFH", directory):
        return data
    count = int.from_bytes(data[directory + 8 : directory + 12], "little")
    entries = range(directory + 12, len(data) - 19, 12)[:count]
    length = max((int.from_bytes(data[at + 4 : at + 8], "little") for at in entries), default=0)
    return data[: directory - length] if length < directory else data


def _segments(data: bytes) -> Iterator[tuple[int, bytes, int]]:
    """Marker, content and end offset of each segment, skipping scan data and stray bytes."""
    end = 2
    while found := _MARKER.search(data, end):
        marker, start = found[0][1], found.end()
        if marker == _END:
            yield marker, b"", start
            return
        end = start + int.from_bytes(data[start : start + 2])
        yield marker, data[start + 2 : end], end


def _read_header(data: bytes) -> tuple[int, int, int, PhotoMetadata]:
    frame = exif = None
    for marker, content, _ in _segments(data):
        if marker == _SCAN:
            break
        if marker in _FRAMES:
            frame = content
        elif marker == _EXIF and content.startswith(EXIF_PREFIX):
            exif = exif or content
    if frame is None:
        raise damaged("it ends before the picture starts")
    bits, height, width, channels = struct.unpack_from(">BHHB", frame)
    if bits != 8:
        raise UnreadablePhoto(f"is a {bits}-bit JPEG, which is not supported. Convert it to TIFF or PNG.")
    return width, height, channels, read_exif(exif)


def _refuse_wiped_scan(data: bytes) -> None:
    """Zeros from a bad disk sector often decode without a warning.

    A sound file has a long run of them only where the all-zero Huffman code ends a block: a flat area.
    """
    wiped = _WIPED_PROGRESSIVE
    zeros_are_noise: dict[int, bool] = {}  # by the number of the table for AC coefficients
    for marker, content, end in _segments(data):
        if marker in _SEQUENTIAL_FRAMES:
            wiped = _WIPED_SEQUENTIAL
        while marker == _HUFFMAN and len(content) > 17:
            if content[0] >> 4:
                zeros_are_noise[content[0] & 15] = bool(content[17] & 15)
            content = content[17 + sum(content[1:17]) :]
        if marker == _SCAN:
            if data.find(wiped, end) < 0:
                return
            has_ac = wiped is _WIPED_SEQUENTIAL or content[-2] > 0
            suspect = has_ac and any(zeros_are_noise.get(tables & 15) for tables in content[2:-3:2])
            if suspect and wiped in _scan_without_padding(data, end):
                raise damaged("part of the picture is wiped")


def _decode(data: bytes, channels: int, strict: bool = True) -> np.ndarray:
    if channels == 4:
        return rgb_from_unprinted(simplejpeg.decode_jpeg(data, "CMYK", strict=strict))
    return simplejpeg.decode_jpeg(data, "RGB", strict=strict)


def _decode_despite_quirks(data: bytes, channels: int) -> np.ndarray:
    """libjpeg reports only its first warning. A harmless one could hide damage, so its cause is removed."""
    sequential = any(marker in _SEQUENTIAL_FRAMES for marker, _, _ in _segments(data))
    data = _without_quirks(data, sequential)
    try:
        return _decode(data, channels)
    except ValueError as error:
        if sequential and _FEW_BYTES_UNREAD.search(str(error)):
            return _decode(data, channels, strict=False)
        if "subsampling" in str(error):  # legal chroma layouts that the TurboJPEG interface has no name for
            flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
            if (rgb := cv2.imdecode(np.frombuffer(data, np.uint8), flags)) is not None:
                return rgb
        raise


def _without_quirks(data: bytes, sequential: bool) -> bytes:
    parts = [data[:2]]
    marker = None
    for marker, content, end in _segments(data):
        if marker == _END or (marker > _JFIF and marker != _ADOBE):
            continue
        if marker == _JFIF and content.startswith(b"JFIF\0"):
            content = b"JFIF\0\1" + content[6:]  # the only major version that libjpeg knows
        if marker == _SCAN and sequential:
            content = content[:-3] + b"\x00\x3f\x00"  # fixed by the standard, but some phones write zeros
        parts.append(struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content)
        if marker == _SCAN:
            parts.append(_scan_without_padding(data, end))
    if marker != _END and not sequential:  # a progressive file cut between scans would decode, blurred
        raise damaged("its end is missing")
    return b"".join([*parts, b"\xff\xd9"])


def _scan_without_padding(data: bytes, start: int) -> bytes:
    """If the zeros were wiped picture and not padding, the scan now ends early and is refused."""
    following = _MARKER.search(data, start)
    scan = data[start : following.start() if following else None]
    return scan[: len(scan.rstrip(b"\0")) + 1]
