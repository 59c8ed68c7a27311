"""The report's pictures, made while a photo is in memory and kept as one file named by its content.

They hold the photo's pixels only. The page draws every line and mark over them, so each can be switched off.
"""

import base64
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray

from crackdist.storage import Location
from crackdist.store.scripts import as_script, as_text, from_script, key_of, remove_scripts, stored_scripts

if TYPE_CHECKING:
    from crackdist.measure.cracks import Crack, Measurement

PICTURES_FOLDER = "report/pictures"
MAX_OVERVIEW_PIXELS = 6_600_000
MAX_OVERVIEW_SIDE_PX = 16_384
MIN_CLOSE_UP_SIDE_PX = 128
MAX_CLOSE_UP_SIDE_PX = 1024
CLOSE_UP_SIDE_IN_WIDTHS = 4
CLOSE_UP_PIXELS_PER_PHOTO = 500 * MIN_CLOSE_UP_SIDE_PX**2


def store_pictures(result: Location, data: bytes) -> str:
    """Keep what `draw_pictures` made in the result folder, and return the key for the photo's row."""
    key = key_of(data)
    (result / PICTURES_FOLDER / f"{key}.js").write_bytes(data)
    return key


def stored_pictures(result: Location) -> set[str]:
    """The keys whose pictures exist."""
    return stored_scripts(result / PICTURES_FOLDER)


def read_close_ups(result: Location, key: str | None) -> dict[int, bytes]:
    """JPEG files by crack id. None if the pictures were never made, or were deleted."""
    file = result / PICTURES_FOLDER / f"{key}.js"
    close_ups = from_script(file.read_bytes())["close_ups"] if key and file.file_info() else {}
    return {int(crack_id): base64.b64decode(each["jpeg"]) for crack_id, each in close_ups.items()}


def remove_unused_pictures(result: Location, used_keys: Iterable[str | None]) -> None:
    """Only for the run that owns `result`: another's newest pictures have no published row yet."""
    remove_scripts(result / PICTURES_FOLDER, stored_pictures(result).difference(used_keys))


def read_overview(result: Location, key: str) -> NDArray[np.uint8]:
    overview = from_script((result / PICTURES_FOLDER / f"{key}.js").read_bytes())["overview"]
    return simplejpeg.decode_jpeg(base64.b64decode(overview["jpeg"]))


def overview_reduction(width_px: int, height_px: int) -> int:
    reduction = 1
    while width_px * height_px > MAX_OVERVIEW_PIXELS or max(width_px, height_px) > MAX_OVERVIEW_SIDE_PX:
        width_px, height_px, reduction = max(width_px // 2, 1), max(height_px // 2, 1), 2 * reduction
    return reduction


def draw_pictures(rgb: NDArray[np.uint8], measurement: Measurement) -> bytes:
    return as_script({"overview": _overview(rgb), "close_ups": close_ups(rgb, measurement.cracks)})


def _overview(rgb: NDArray[np.uint8]) -> dict[str, Any]:
    # Exact halving is four times as fast as any other area resize.
    reduction = overview_reduction(rgb.shape[1], rgb.shape[0])
    for _ in range(reduction.bit_length() - 1):
        height, width = max(rgb.shape[0] // 2, 1), max(rgb.shape[1] // 2, 1)
        halved = cv2.resize(rgb[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        rgb = np.asarray(halved, np.uint8)
    return {
        "jpeg": jpeg_as_text(rgb, quality=70),
        "box_xywh": [0, 0, rgb.shape[1] * reduction, rgb.shape[0] * reduction],
        "reduction": reduction,
    }


def close_ups(rgb: NDArray[np.uint8], cracks: list[Crack]) -> dict[int, dict[str, Any]]:
    """By crack id, widest crack first, until the photo's allowance of pixels is spent."""
    drawn = {}
    pixels_left = CLOSE_UP_PIXELS_PER_PHOTO
    for crack_id, crack in sorted(enumerate(cracks, start=1), key=lambda item: -item[1].max_width_px):
        wanted_px = math.ceil(CLOSE_UP_SIDE_IN_WIDTHS * crack.max_width_px)
        side_px = min(max(wanted_px, MIN_CLOSE_UP_SIDE_PX), MAX_CLOSE_UP_SIDE_PX)
        pixels_left -= side_px**2
        if pixels_left < 0:
            break
        left, width = _span_around(crack.widest_xy_px[0], side_px, rgb.shape[1])
        top, height = _span_around(crack.widest_xy_px[1], side_px, rgb.shape[0])
        drawn[crack_id] = {
            "jpeg": jpeg_as_text(rgb[top : top + height, left : left + width], quality=92),
            "box_xywh": [left, top, width, height],
            "normal_deg": round(float(crack.widest_normal_deg), 1),
        }
    return drawn


def _span_around(centre_px: float, length_px: int, limit_px: int) -> tuple[int, int]:
    """Start and length of a span about the centre, moved to lie inside the photo."""
    length_px = min(length_px, limit_px)
    return min(max(round(float(centre_px)) - length_px // 2, 0), limit_px - length_px), length_px


def jpeg_as_text(rgb: NDArray[np.uint8], quality: int) -> str:
    return as_text(simplejpeg.encode_jpeg(np.ascontiguousarray(rgb), quality, colorsubsampling="420"))
