"""A contact sheet of labels over their photos."""

import io

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from crackdist.datasets.labelled import LabelledPhoto, LabelledSet
from crackdist.masks.labels import CRACK, IGNORED, Label
from crackdist.wording import printable

type Picture = NDArray[np.uint8]
CRACK_RGB, IGNORED_RGB = (255, 0, 170), (0, 150, 255)
_MOST_PHOTOS = {"train": 16, "val": 4, "test": 4}
_COLUMNS = 4
_WHOLE_WH, _SIDE_PX = (288, 216), 216
_CLOSE_UP_PX = 108  # of the photo, shown at twice their size
_CAPTION_PX, _GAP_PX = 22, 10
_CAPTION_CHARACTERS = 60


def choose_photos(data: LabelledSet) -> dict[LabelledPhoto, str]:
    """An even spread of each split, with their captions."""
    chosen = {}
    for split, photos in {"train": data.train, "val": data.val, "test": data.test}.items():
        count = min(len(photos), _MOST_PHOTOS[split])
        for photo in (photos[index * len(photos) // count] for index in range(count)):
            chosen[photo] = f"{split}: {photo.name[-_CAPTION_CHARACTERS:]}"
    return chosen


def draw_tile(rgb: Picture, label: Label) -> Picture:
    """The whole photo, and a close-up of a crack, where a label that is a few pixels off shows."""
    height, width = label.shape
    tile = np.full((_SIDE_PX, _WHOLE_WH[0] + 2 + _SIDE_PX, 3), 255, np.uint8)
    scale = min(_WHOLE_WH[0] / width, _WHOLE_WH[1] / height)
    size_wh = max(round(width * scale), 1), max(round(height * scale), 1)
    reach = np.ones((int(np.ceil(1 / scale)),) * 2, np.uint8)  # so that no thin crack is shrunk away
    small = cv2.resize(cv2.dilate(label, reach), size_wh, interpolation=cv2.INTER_NEAREST_EXACT)
    tile[: size_wh[1], : size_wh[0]] = _tinted(
        cv2.resize(rgb, size_wh, interpolation=cv2.INTER_AREA), small, 0.7
    )
    cracks = np.flatnonzero(label == CRACK)
    middle_yx = divmod(cracks[len(cracks) // 2], width) if len(cracks) else (height // 2, width // 2)
    top, left = (
        max(min(at - _CLOSE_UP_PX // 2, side - _CLOSE_UP_PX), 0)
        for at, side in zip(middle_yx, label.shape, strict=True)
    )
    near = np.s_[top : top + _CLOSE_UP_PX, left : left + _CLOSE_UP_PX]
    close_up = _tinted(rgb[near], label[near], 0.3).repeat(2, axis=0).repeat(2, axis=1)
    tile[:, -_SIDE_PX:][: close_up.shape[0], : close_up.shape[1]] = close_up
    return tile


def encode_sheet(title: str, tiles: list[tuple[str, Picture]]) -> bytes:
    """A JPEG file of the tiles, each under its caption."""
    cell_wh = _WHOLE_WH[0] + _SIDE_PX + _GAP_PX, _SIDE_PX + _CAPTION_PX + _GAP_PX
    rows = -(-len(tiles) // _COLUMNS)
    sheet = Image.new("RGB", (_COLUMNS * cell_wh[0] + _GAP_PX, rows * cell_wh[1] + 2 * _CAPTION_PX), "white")
    pen, font, x = ImageDraw.Draw(sheet), ImageFont.load_default(15), float(_GAP_PX)
    for text, colour in ((title, (0, 0, 0)), ("crack", CRACK_RGB), ("ignored", IGNORED_RGB)):
        pen.text((x, _GAP_PX), printable(text), colour, font)
        x += pen.textlength(printable(text), font) + 2 * _GAP_PX
    for index, (caption, tile) in enumerate(tiles):
        left, top = _GAP_PX + index % _COLUMNS * cell_wh[0], 2 * _CAPTION_PX + index // _COLUMNS * cell_wh[1]
        pen.text((left, top), printable(caption), "black", font)
        sheet.paste(Image.fromarray(tile), (left, top + _CAPTION_PX))
    file = io.BytesIO()
    sheet.save(file, "JPEG", quality=90, subsampling=0)
    return file.getvalue()


def _tinted(rgb: np.ndarray, label: np.ndarray, strength: float) -> Picture:
    tinted = rgb.copy()
    for value, colour, share in ((IGNORED, IGNORED_RGB, strength / 2), (CRACK, CRACK_RGB, strength)):
        tinted[label == value] = (1 - share) * rgb[label == value] + share * np.array(colour)
    return tinted
