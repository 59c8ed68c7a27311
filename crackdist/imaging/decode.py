"""File bytes to upright RGB pixels. The content decides the format, not the file's name."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from types import MappingProxyType, ModuleType

import cv2
import numpy as np

from crackdist.errors import StorageError
from crackdist.imaging.depth import to_8_bits
from crackdist.imaging.no_data import fill_invalid, find_valid
from crackdist.imaging.photo import MissingDecoder, Photo, PhotoMetadata, UnreadablePhoto
from crackdist.imaging.raster import Raster, damaged, turn_upright, upright_size_wh
from crackdist.imaging.sidecars import sidecar_names
from crackdist.imaging.thermal import refuse_thermal

__all__ = [
    "DECODING_VERSION",
    "MissingDecoder",
    "Photo",
    "PhotoMetadata",
    "UnreadablePhoto",
    "decode_photo",
    "is_photo_name",
    "read_raster",
    "read_size_wh",
    "sidecar_names",
]

DECODING_VERSION = 1  # raise it when a file would give other pixels
MAX_MEGAPIXELS = 500  # of a file that is decoded whole
MOSAIC_ABOVE_MP = {"with a grid": 100, "without": 200}  # or it may be a medium-format photo

_RAW_NAME = re.compile(
    r"\.(3fr|arw|cr2|cr3|crw|dcr|dng|erf|fff|iiq|kdc|mef|mos|mrw|nef|nrw|orf|pef|raf|raw|rw2|rwl|sr2|srf|srw)$"
)
_DEVELOPED_NAME = re.compile(r"\.(jpe?g|jpe|jfif|mpo|png|tiff?|btf|webp|bmp|pgm|ppm|hei[cf]|hif)$")
# Each reader is a module with read_size_wh and read_raster, imported when first needed.
_SIGNATURE_OF_READER = {
    "jpeg": rb"\xff\xd8",
    "png": rb"\x89PNG",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "plain_formats": rb"RIFF....WEBP|BM|GIF8|P[1-6]\s",
    "heic": rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)",
    "raw": rb"IIR[OS]|MMOR|IIU\0|FUJIFILM|....ftypcrx",
}


def is_photo_name(name: str) -> bool:
    return bool(_DEVELOPED_NAME.search(name.lower()) or _RAW_NAME.search(name.lower()))


def is_tiff_name(name: str) -> bool:
    return name.lower().endswith((".tif", ".tiff", ".btf"))


def is_mosaic(size_wh: tuple[int, int], has_grid: bool) -> bool:
    """A mosaic is read by windows if it is a TIFF, and is not matched: its overlaps are merged."""
    return size_wh[0] * size_wh[1] > MOSAIC_ABOVE_MP["with a grid" if has_grid else "without"] * 1e6


def read_size_wh(data: bytes, name: str) -> tuple[int, int]:
    """The upright size, from the header alone."""
    with blaming(name):
        return _checked_size_wh(_choose_reader(data, name), data)


def read_raster(data: bytes, name: str) -> Raster:
    with blaming(name):
        reader = _choose_reader(data, name)
        _checked_size_wh(reader, data)
        return reader.read_raster(data)


def decode_photo(data: bytes, name: str, sidecars: Mapping[str, bytes] = MappingProxyType({})) -> Photo:
    """`sidecars` holds those of the photo's `sidecar_names` that exist, by that name."""
    raster = read_raster(data, name)
    with blaming(name):
        height, width = raster.samples.shape[:2]
        refuse_thermal(raster.is_thermal, raster.metadata.camera, (width, height))
        size_wh = upright_size_wh(width, height, raster.metadata.orientation)
        metadata = raster.metadata = placed(raster.metadata, size_wh, name, sidecars)
        valid = find_valid(raster)
        rgb = to_rgb(raster, valid)
    del raster
    rgb = turn_upright(rgb, metadata.orientation)
    if valid is not None:
        valid = turn_upright(valid.view(np.uint8), metadata.orientation).view(bool)
        fill_invalid(rgb, valid)
    return Photo(rgb, valid, metadata)


def placed(
    metadata: PhotoMetadata, size_wh: tuple[int, int], name: str, sidecars: Mapping[str, bytes]
) -> PhotoMetadata:
    """With the raster's grid, if it has one, and the position of its centre."""
    grid = metadata.grid
    if sidecars:
        from crackdist.imaging.world_files import read_sidecar_grid

        grid = read_sidecar_grid(sidecars, name, grid, metadata.orientation, size_wh)
    metadata = replace(metadata, grid=grid and grid.unless_made_up())
    if not metadata.georeference:
        return metadata
    longitude, latitude = metadata.georeference.to_wgs84((size_wh[0] - 1) / 2, (size_wh[1] - 1) / 2)
    return replace(metadata, latitude=float(latitude), longitude=float(longitude))


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turn whatever a decoder raises into an error that names the file, unless the machine is at fault."""
    try:
        yield
    except UnreadablePhoto as error:
        raise type(error)(f"{name} {error}") from error
    except ImportError as error:
        raise MissingDecoder(f"{name} needs a missing library: pip install {error.name}") from error
    except MemoryError, StorageError, FileNotFoundError:
        raise
    except Exception as error:
        if "insufficient memory" in str(error).lower():  # OpenCV's and libjpeg's wording
            raise MemoryError(str(error)) from error
        raise UnreadablePhoto(f"{name} {damaged(str(error).strip() or type(error).__name__)}") from error


def _choose_reader(data: bytes, name: str) -> ModuleType:
    if not data:
        raise UnreadablePhoto("is empty. Copy it again from the original.")
    kind = next(
        (kind for kind, sign in _SIGNATURE_OF_READER.items() if re.match(sign, data, re.DOTALL)), None
    )
    if kind in (None, "tiff") and _RAW_NAME.search(name.lower()):
        kind = "raw"
    if kind is None:
        raise UnreadablePhoto(
            "is not an image in a known format. Copy it again, or save it as JPEG, PNG or TIFF."
        )
    reader = import_module(f"crackdist.imaging.{kind}")
    if kind == "tiff" and reader.holds_sensor_data(data):
        return import_module("crackdist.imaging.raw")
    return reader


def _checked_size_wh(reader: ModuleType, data: bytes) -> tuple[int, int]:
    width, height = reader.read_size_wh(data)
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise UnreadablePhoto(
            f"is {width}×{height} pixels ({width * height / 1e6:.0f} MP), "
            f"over the limit of {MAX_MEGAPIXELS} MP. Save it as a tiled .tif, which is read by windows."
        )
    if min(width, height) <= 0:
        raise damaged("its header gives no size")
    return width, height


def to_rgb(raster: Raster, valid: np.ndarray | None, gain: float | None = None) -> np.ndarray:
    if raster.palette is not None:
        return raster.palette_colours()
    levels = to_8_bits(raster.samples, raster.bits, valid, gain)
    return cv2.cvtColor(levels, cv2.COLOR_GRAY2RGB) if levels.ndim == 2 else levels
