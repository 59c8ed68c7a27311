"""Capture time, position and optics from EXIF. Broken or absent tags give None, never an error."""

import io
import math
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, BinaryIO

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from crackdist.imaging.photo import Camera, PhotoMetadata

Tags = Mapping[int, Any]

EXIF_PREFIX = b"Exif\0\0"
_MM_PER_RESOLUTION_UNIT = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}

# Pillow warns of every oddity in a maker's EXIF, which would break up the progress bar.
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")


def read_exif(block: bytes | None) -> PhotoMetadata:
    """`block` is laid out as a TIFF file, and may be one."""
    return read_exif_file(io.BytesIO(block.removeprefix(EXIF_PREFIX))) if block else PhotoMetadata()


def read_exif_file(file: BinaryIO) -> PhotoMetadata:
    tags: dict[int, Any] = {}
    gps: Tags = {}
    exif = Image.Exif()
    with suppress(Exception):  # Pillow raises many types on broken EXIF; keep what came before
        file.seek(0)
        exif.load_from_fp(file)
        tags.update(exif)
        tags = exif.get_ifd(IFD.Exif) | tags
        gps = exif.get_ifd(IFD.GPSInfo)
    latitude, longitude = _position(gps)
    return PhotoMetadata(
        taken_at=_time(tags.get(Base.DateTimeOriginal)) or _time(tags.get(Base.DateTimeDigitized)),
        latitude=latitude,
        longitude=longitude,
        orientation=as_orientation(tags.get(Base.Orientation)),
        camera=_camera(tags),
    )


def as_orientation(value: Any) -> int:
    return int(value) if value in range(1, 9) else 1


def _text(value: Any) -> str:
    return (value.decode("latin-1") if isinstance(value, bytes) else str(value or "")).strip("\0 ")


def _number(value: Any) -> float:
    try:
        return float(value)
    except TypeError, ValueError, ZeroDivisionError:
        return math.nan


def _positive(value: Any) -> float | None:
    """Cameras write 0 or 0/0 for unknown."""
    number = _number(value)
    return number if 0 < number < math.inf else None


def _time(value: Any) -> datetime | None:
    try:
        year, month, day, hour, minute, second = map(int, re.findall(r"\d+", _text(value))[:6])
        return datetime(year, month, day, hour, minute, second) if year >= 1900 else None
    except ValueError, OverflowError:
        return None


def _degrees(parts: Any, hemisphere: Any, signs: dict[str, int]) -> float:
    parts = parts[:3] if isinstance(parts, tuple) else (parts,)
    size = sum(_number(part) / 60**place for place, part in enumerate(parts))
    return size * signs.get(_text(hemisphere)[:1].upper(), math.nan)


def _position(gps: Tags) -> tuple[float, float] | tuple[None, None]:
    latitude = _degrees(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef), {"N": 1, "S": -1})
    longitude = _degrees(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef), {"E": 1, "W": -1})
    # A receiver without a fix writes zeros, or marks its last position as void.
    has_fix = (latitude, longitude) != (0, 0) and _text(gps.get(GPS.GPSStatus)) != "V"
    return (
        (latitude, longitude) if has_fix and abs(latitude) <= 90 and abs(longitude) <= 180 else (None, None)
    )


def _camera(tags: Tags) -> Camera:
    resolution = _positive(tags.get(Base.FocalPlaneXResolution))
    unit_mm = _MM_PER_RESOLUTION_UNIT.get(tags.get(Base.FocalPlaneResolutionUnit, 2))
    width, height = _positive(tags.get(Base.ExifImageWidth)), _positive(tags.get(Base.ExifImageHeight))
    return Camera(
        focal_length_mm=_positive(tags.get(Base.FocalLength)),
        focal_length_35mm=_positive(tags.get(Base.FocalLengthIn35mmFilm)),
        sensor_px_per_mm=resolution / unit_mm if resolution and unit_mm else None,
        frame_size_wh=(width, height) if width and height else None,
        digital_zoom=_positive(tags.get(Base.DigitalZoomRatio)),
        software=_text(tags.get(Base.Software)),
        make=_text(tags.get(Base.Make)),
        model=_text(tags.get(Base.Model)),
    )
