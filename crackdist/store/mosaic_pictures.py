"""A mosaic's pictures: an overview, and finer levels down to every pixel, which the page loads as it zooms.

Each finer picture is a script named after its reduction and its box: left, top, right and bottom.
"""

from collections.abc import Iterable
from itertools import pairwise, product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.imaging.boxes import Box
from crackdist.imaging.photo import Photo
from crackdist.storage import Location
from crackdist.store.pictures import MAX_OVERVIEW_PIXELS, MAX_OVERVIEW_SIDE_PX, jpeg_as_text
from crackdist.store.scripts import as_script

_EMPTY_GREY = 225
_LONGEST_SIDE_PX = 2048
_LEVEL_STEP = 4
_QUALITY = 80


def overview_reduction(size_wh: tuple[int, int]) -> int:
    reduction = 1
    while (
        size_wh[0] * size_wh[1] > MAX_OVERVIEW_PIXELS * reduction**2
        or max(size_wh) > MAX_OVERVIEW_SIDE_PX * reduction
    ):
        reduction *= 2
    return reduction


def reduced(box: Box, reduction: int) -> Box:
    return Box(*(-(-side // reduction) for side in box))


def draw_window(
    photo: Photo, core: Box, reduction: int, folder: Location
) -> tuple[list[list[int]], NDArray[np.uint8]]:
    """Writes the levels finer than the overview's `reduction`. Returns them, and the overview's part."""
    rgb = np.array(photo.rgb)
    if photo.valid is not None:
        cv2.copyTo(np.full_like(rgb, _EMPTY_GREY), (~photo.valid).view(np.uint8), dst=rgb)
    pictures, level = [], 1
    while level < reduction:
        for piece in _pieces(*rgb.shape[:2]):
            part = rgb[piece.top : piece.bottom, piece.left : piece.right]
            if part.min() < part.max() or part.min() != _EMPTY_GREY:
                box = Box(*(origin + side * level for origin, side in zip(core[:2] * 2, piece, strict=True)))
                pictures.append([level, *box.cut_to(core)])
                name = "-".join(map(str, pictures[-1]))
                (folder / f"{name}.js").write_bytes(as_script(jpeg_as_text(part, _QUALITY)))
        level = min(level * _LEVEL_STEP, reduction)
        size_wh = [max(side, 1) for side in reduced(core, level).size_hw[::-1]]
        rgb = np.asarray(cv2.resize(rgb, size_wh, interpolation=cv2.INTER_AREA), np.uint8)
    height, width = reduced(core, reduction).size_hw
    return pictures, rgb[:height, :width]


def draw_overview(
    whole: Box, reduction: int, parts: Iterable[tuple[Box, NDArray[np.uint8]]]
) -> dict[str, Any]:
    small = reduced(whole, reduction)
    rgb = np.full((*small.size_hw, 3), _EMPTY_GREY, np.uint8)
    for core, part in parts:
        rgb[reduced(core, reduction).slices_in(small)] = part
    return {
        "jpeg": jpeg_as_text(rgb, quality=70),
        "box_xywh": [0, 0, small.right * reduction, small.bottom * reduction],
        "reduction": reduction,
    }


def _pieces(height: int, width: int) -> list[Box]:
    rows, columns = (
        pairwise(np.linspace(0, side, -(-side // _LONGEST_SIDE_PX) + 1).astype(int).tolist())
        for side in (height, width)
    )
    return [Box(left, top, right, bottom) for (top, bottom), (left, right) in product(rows, columns)]
