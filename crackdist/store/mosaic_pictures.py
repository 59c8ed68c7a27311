"""A mosaic's pictures: an overview, and finer levels down to every pixel, which the page loads as it zooms.

Each finer picture is a script named after its reduction and its box: left, top, right and bottom.
"""

import base64
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise, product
from typing import Any

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray

from crackdist.imaging.boxes import Box
from crackdist.imaging.photo import Photo
from crackdist.storage import Location
from crackdist.store.pictures import PICTURES_FOLDER, jpeg_as_text
from crackdist.store.scripts import as_script, from_script
from crackdist.store.windows import ZOOM_FOLDER

EMPTY_GREY = 225
_LONGEST_SIDE_PX = 2048
_LEVEL_STEP = 4
_QUALITY = 80
_KEPT_PICTURES = 16


def reduced(box: Box, reduction: int) -> Box:
    return Box(*(-(-side // reduction) for side in box))


def on_grey(photo: Photo) -> NDArray[np.uint8]:
    """No-data as the windows without any picture are shown."""
    rgb = np.array(photo.rgb)
    if photo.valid is not None:
        cv2.copyTo(np.full_like(rgb, EMPTY_GREY), (~photo.valid).view(np.uint8), dst=rgb)
    return rgb


def draw_window(
    photo: Photo, core: Box, reduction: int, folder: Location
) -> tuple[list[list[int]], NDArray[np.uint8]]:
    """Writes the levels finer than the overview's `reduction`. Returns them, and the overview's part."""
    rgb = on_grey(photo)
    pictures, level = [], 1
    while level < reduction:
        for piece in _pieces(*rgb.shape[:2]):
            part = rgb[piece.top : piece.bottom, piece.left : piece.right]
            if part.min() < part.max() or part.min() != EMPTY_GREY:
                box = Box(*(origin + side * level for origin, side in zip(core[:2] * 2, piece, strict=True)))
                pictures.append([level, *box.cut_to(core)])
                (folder / _file_name(pictures[-1])).write_bytes(as_script(jpeg_as_text(part, _QUALITY)))
        level = min(level * _LEVEL_STEP, reduction)
        size_wh = [max(side, 1) for side in reduced(core, level).size_hw[::-1]]
        rgb = np.asarray(cv2.resize(rgb, size_wh, interpolation=cv2.INTER_AREA), np.uint8)
    height, width = reduced(core, reduction).size_hw
    return pictures, rgb[:height, :width]


def draw_overview(
    whole: Box, reduction: int, parts: Iterable[tuple[Box, NDArray[np.uint8]]]
) -> dict[str, Any]:
    small = reduced(whole, reduction)
    rgb = np.full((*small.size_hw, 3), EMPTY_GREY, np.uint8)
    for core, part in parts:
        rgb[reduced(core, reduction).slices_in(small)] = part
    return {
        "jpeg": jpeg_as_text(rgb, quality=70),
        "box_xywh": [0, 0, small.right * reduction, small.bottom * reduction],
        "reduction": reduction,
    }


class MosaicPictures:
    """What a run kept of a mosaic, to read any box from."""

    def __init__(self, result: Location, key: str) -> None:
        stored = from_script((result / PICTURES_FOLDER / f"{key}.js").read_bytes())
        overview, zoom = stored["overview"], stored.get("zoom", {"folder": "", "pictures": []})
        self._overview = (overview["reduction"], *overview["box_xywh"])
        self._pictures = [self._overview, *map(tuple, zoom["pictures"])]

        def decode(picture: tuple[int, ...]) -> NDArray[np.uint8]:
            file = result / ZOOM_FOLDER / zoom["folder"] / _file_name(picture)
            jpeg = overview["jpeg"] if picture is self._overview else from_script(file.read_bytes())
            return simplejpeg.decode_jpeg(base64.b64decode(jpeg))

        self._decoded = lru_cache(_KEPT_PICTURES)(decode)

    def compose(self, box: Box, reduction: int) -> NDArray[np.uint8]:
        """From the coarsest level that is fine enough."""
        level = max((each[0] for each in self._pictures if each[0] <= reduction), default=self._overview[0])
        rgb = np.full((*reduced(box, reduction).size_hw, 3), EMPTY_GREY, np.uint8)
        for picture in (each for each in self._pictures if each[0] == level):
            place = Box(*picture[1:])
            shared = place.cut_to(box)
            into = rgb[reduced(shared, reduction).slices_in(reduced(box, reduction))]
            if min(shared.size_hw) > 0 and into.size:
                part = self._decoded(picture)[reduced(shared, level).slices_in(reduced(place, level))]
                if part.size:
                    into[:] = cv2.resize(part, into.shape[1::-1], interpolation=cv2.INTER_AREA)
        return rgb


def _file_name(picture: Iterable[int]) -> str:
    return f"{'-'.join(map(str, picture))}.js"


def _pieces(height: int, width: int) -> list[Box]:
    rows, columns = (
        pairwise(np.linspace(0, side, -(-side // _LONGEST_SIDE_PX) + 1).astype(int).tolist())
        for side in (height, width)
    )
    return [Box(left, top, right, bottom) for (top, bottom), (left, right) in product(rows, columns)]
