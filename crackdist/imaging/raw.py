"""Camera RAW, developed from the sensor's data and never taken from the embedded preview."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from tifffile import TiffFileError

from crackdist.imaging import jpeg, tiff
from crackdist.imaging.exif import read_exif
from crackdist.imaging.photo import MissingDecoder, PhotoMetadata, UnreadablePhoto
from crackdist.imaging.raster import Raster

_SRGB_CURVE = (2.4, 12.92)
_QUARTER_TURN = 4  # a bit of LibRaw's flip code


def read_size_wh(data: bytes) -> tuple[int, int]:
    with _open(data) as raw:
        sizes = raw.sizes
    aspect = sizes.pixel_aspect  # LibRaw stretches oblong pixels square
    width, height = round(sizes.width * max(aspect, 1)), round(sizes.height / min(aspect, 1))
    return (height, width) if sizes.flip & _QUARTER_TURN else (width, height)


def read_raster(data: bytes) -> Raster:
    if data.startswith(tiff.SIGNATURES):
        with suppress(TiffFileError):  # makers bend the format; LibRaw has the last word on that
            tiff.require_intact(data)
    with _open(data) as raw:
        # Automatic brightness would push a plain concrete wall to white.
        rgb = raw.postprocess(use_camera_wb=True, no_auto_bright=True, gamma=_SRGB_CURVE)
        return Raster(rgb, _read_metadata(data, raw))


@contextmanager
def _open(data: bytes) -> Iterator[Any]:
    try:
        import rawpy
    except ImportError as error:
        raise MissingDecoder("is camera RAW, and the decoder is not installed: pip install rawpy") from error
    try:
        with rawpy.RawPy() as raw:
            raw.open_buffer(io.BytesIO(data))
            yield raw
    except rawpy.LibRawUnsufficientMemoryError as error:
        raise MemoryError from error
    except rawpy.LibRawFileUnsupportedError as error:
        raise UnreadablePhoto(
            "is corrupt, or from a camera that rawpy does not know. Copy it again, or convert it to DNG."
        ) from error


def _read_metadata(data: bytes, raw: Any) -> PhotoMetadata:
    # Olympus and Panasonic files are TIFF but for their signature.
    signature = b"II*\0" if data.startswith(b"II") else b"MM\0*"
    metadata = read_exif(data if data.startswith(signature) else signature + data[4:])
    if metadata.taken_at is None:
        with suppress(Exception):  # other makes keep their EXIF in the preview, if there is one
            metadata = jpeg.read_metadata(raw.extract_thumb().data)
    recorded = raw.other.timestamp
    taken_at = metadata.taken_at or (recorded if recorded and recorded.year > 1970 else None)
    return replace(metadata, taken_at=taken_at, orientation=1)  # LibRaw has already turned the picture
