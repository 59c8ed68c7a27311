"""Telling a thermal camera's pictures by what it writes into them. File names prove nothing."""

import re
from collections.abc import Iterable

from crackdist.imaging.photo import Camera, UnreadablePhoto

_APP1, _APP2, _APP3 = 0xE1, 0xE2, 0xE3
# In XMP, as an attribute or an element, and in GDAL's description of a first band.
_THERMAL_BAND = re.compile(
    rb"(:ImageSource|:BandName|sample=\"0\" role=\"description\")"
    rb"(\s*=\s*[\"']|>(\s*<rdf:\w+>){0,2})\s*(InfraredCamera|LWIR|Thermal)",
    re.IGNORECASE,
)
_MAKERS = re.compile("dji|autel|flir|parrot|skydio|yuneec|hikmicro|workswell", re.IGNORECASE)
_SENSOR_SIZES = {(320, 256), (336, 256), (640, 512), (1280, 1024)}  # no visible camera of theirs is 5:4
_SMALLEST_SENSOR_BYTES = 160 * 120 * 2


def names_thermal_band(text: bytes) -> bool:
    return bool(_THERMAL_BAND.search(text))


def is_radiometric_jpeg(segments: Iterable[tuple[int, bytes]], camera: Camera) -> bool:
    """FLIR, InfiRay and DJI each keep the temperatures in segments of their own."""
    app3_bytes = 0
    for marker, content in segments:
        if marker == _APP1 and (content.startswith(b"FLIR\0") or names_thermal_band(content)):
            return True
        if marker == _APP2 and content[4:10] == b"IJPEG\0":
            return True
        app3_bytes += len(content) * (marker == _APP3)
    return camera.make == "DJI" and app3_bytes >= _SMALLEST_SENSOR_BYTES


def refuse_thermal(is_declared: bool, camera: Camera, size_wh: tuple[int, int]) -> None:
    if is_declared or (size_wh in _SENSOR_SIZES and _MAKERS.search(camera.make)):
        raise UnreadablePhoto(
            "is a thermal picture, which shows temperature and not cracks. Use the visible photo beside it."
        )
