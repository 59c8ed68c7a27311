"""Crack masks to and from files."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.errors import InputError
from crackdist.imaging.decode import read_raster
from crackdist.imaging.photo import Photo
from crackdist.imaging.raster import Raster, turn_upright, upright_size_wh
from crackdist.masks.labels import CRACK, IGNORED, Label, as_label
from crackdist.masks.values import (
    BlankMask,
    UnreadableMask,
    find_crack_pixels,
    find_void_pixels,
    parse_crack_value,
)

__all__ = ["BlankMask", "UnreadableMask", "decode_mask", "encode_mask", "parse_crack_value"]

_REDUCTIONS = (1, 2, 3, 4)
_SURROUNDINGS_PX = 41
_CLEARLY_DARKER = 3  # grey levels


def decode_mask(
    data: bytes,
    name: str,
    size_wh: tuple[int, int],
    crack_value: str | None = None,
    photo: Photo | None = None,
) -> NDArray[np.bool_]:
    """The crack pixels, lined up with an upright photo of `size_wh`.

    Given the `photo`, a mask that was drawn before its EXIF rotation is turned to match.
    """
    raster = read_raster(data, name)
    return fit_label(read_label(raster, name, crack_value), name, size_wh, photo, raster) == CRACK


def read_label(raster: Raster, name: str, crack_value: str | None) -> Label:
    """Of a mask that comes with no list of its classes."""
    void = find_void_pixels(raster, crack_value)
    try:
        if void is None or not void.any():
            return as_label(find_crack_pixels(raster, crack_value))
        if crack_value is None:  # void is no class, so it does not make a second one
            raster = replace(raster, samples=np.where(void, 0, raster.samples))
        label = as_label(find_crack_pixels(raster, crack_value))
    except UnreadableMask as error:
        raise type(error)(f"{name} {error}") from error
    label[void] = IGNORED
    return label


def fit_label(
    label: Label, name: str, size_wh: tuple[int, int], photo: Photo | None, stored: Raster
) -> Label:
    """Turn and enlarge a mask's label to match its upright photo."""
    return line_up(label, choose_turn(label, name, size_wh, photo, stored.metadata.orientation), size_wh)


def choose_turn(
    label: Label, name: str, size_wh: tuple[int, int], photo: Photo | None, own_orientation: int = 1
) -> int:
    """The EXIF orientation that sets a label upright."""
    height, width = label.shape
    # Labelling tools ignore a photo's EXIF rotation, honour it, or honour it and copy the tag as well.
    turns = dict.fromkeys([own_orientation, 1, photo.metadata.orientation if photo else 1])
    fitting = [turn for turn in turns if _fits(upright_size_wh(width, height, turn), size_wh)]
    if not fitting:
        raise UnreadableMask(
            f"{name} is {width}×{height}, but its photo is {size_wh[0]}×{size_wh[1]} when upright. "
            "Save it upright, at the photo's size or at half of it."
        )
    if photo is None or len(fitting) == 1:
        return fitting[0]
    return fitting[_on_darkest_lines([line_up(label, turn, size_wh) == CRACK for turn in fitting], photo)]


def line_up(label: Label, turn: int, size_wh: tuple[int, int]) -> Label:
    upright = turn_upright(label.copy(), turn)
    if upright.shape[::-1] != tuple(size_wh):
        upright = cv2.resize(upright, size_wh, interpolation=cv2.INTER_NEAREST_EXACT)
    return upright


def encode_mask(mask: NDArray[np.bool_]) -> bytes:
    """An 8-bit PNG of 0 and 255."""
    return encode_label(as_label(mask))


def encode_label(label: Label) -> bytes:
    done, png = cv2.imencode(".png", label)
    if not done:
        raise InputError(f"A mask of {label.shape[1]}×{label.shape[0]} pixels does not fit in a PNG file.")
    return png.tobytes()


def _fits(mask_wh: tuple[int, int], photo_wh: tuple[int, int]) -> bool:
    return any(
        all(abs(mask - photo / factor) < 1 for mask, photo in zip(mask_wh, photo_wh, strict=True))
        for factor in _REDUCTIONS
    )


def _on_darkest_lines(masks: list[NDArray[np.bool_]], photo: Photo) -> int:
    """Size cannot tell a half turn or a mirror image, but cracks are dark. In doubt, the first stands."""
    if not masks[0].any():
        return 0
    grey = cv2.cvtColor(photo.rgb, cv2.COLOR_RGB2GRAY)
    surroundings = cv2.blur(grey, (_SURROUNDINGS_PX, _SURROUNDINGS_PX))
    darkness = [surroundings[mask].mean() - grey[mask].mean() for mask in masks]
    best = int(np.argmax(darkness))
    return best if darkness[best] > max(2 * darkness[0], _CLEARLY_DARKER) else 0
