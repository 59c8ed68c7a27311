"""Crack masks to and from files."""

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.errors import InputError
from crackdist.imaging.decode import read_raster
from crackdist.imaging.photo import Photo
from crackdist.imaging.raster import turn_upright, upright_size_wh
from crackdist.masks.values import BlankMask, UnreadableMask, find_crack_pixels, parse_crack_value

__all__ = ["BlankMask", "UnreadableMask", "decode_mask", "encode_mask", "fit_mask", "parse_crack_value"]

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
    try:
        stored = find_crack_pixels(raster, crack_value)
    except UnreadableMask as error:
        raise type(error)(f"{name} {error}") from error
    return fit_mask(stored, name, size_wh, photo, raster.metadata.orientation)


def fit_mask(
    mask: NDArray[np.bool_],
    name: str,
    size_wh: tuple[int, int],
    photo: Photo | None = None,
    own_orientation: int = 1,
) -> NDArray[np.bool_]:
    """Turn and enlarge a mask to match its upright photo."""
    height, width = mask.shape
    # Labelling tools ignore a photo's EXIF rotation, honour it, or honour it and copy the tag as well.
    turns = dict.fromkeys([own_orientation, 1, photo.metadata.orientation if photo else 1])
    fitting = [turn for turn in turns if _fits(upright_size_wh(width, height, turn), size_wh)]
    if not fitting:
        raise UnreadableMask(
            f"{name} is {width}×{height}, but its photo is {size_wh[0]}×{size_wh[1]} when upright. "
            "Save it upright, at the photo's size or at half of it."
        )
    if photo is None or len(fitting) == 1:
        return _line_up(mask, fitting[0], size_wh)
    return _on_darkest_lines([_line_up(mask, turn, size_wh) for turn in fitting], photo)


def encode_mask(mask: NDArray[np.bool_]) -> bytes:
    """An 8-bit PNG of 0 and 255."""
    done, png = cv2.imencode(".png", mask.astype(bool, copy=False).view(np.uint8) * np.uint8(255))
    if not done:
        raise InputError(f"A mask of {mask.shape[1]}×{mask.shape[0]} pixels does not fit in a PNG file.")
    return png.tobytes()


def _fits(mask_wh: tuple[int, int], photo_wh: tuple[int, int]) -> bool:
    return any(
        all(abs(mask - photo / factor) < 1 for mask, photo in zip(mask_wh, photo_wh, strict=True))
        for factor in _REDUCTIONS
    )


def _line_up(stored: NDArray[np.bool_], turn: int, size_wh: tuple[int, int]) -> NDArray[np.bool_]:
    mask = turn_upright(stored.astype(np.uint8), turn)
    if mask.shape[::-1] != tuple(size_wh):
        mask = cv2.resize(mask, size_wh, interpolation=cv2.INTER_NEAREST_EXACT)
    return mask.view(bool)


def _on_darkest_lines(masks: list[NDArray[np.bool_]], photo: Photo) -> NDArray[np.bool_]:
    """Size cannot tell a half turn or a mirror image, but cracks are dark. In doubt, the first stands."""
    if not masks[0].any():
        return masks[0]
    grey = cv2.cvtColor(photo.rgb, cv2.COLOR_RGB2GRAY)
    surroundings = cv2.blur(grey, (_SURROUNDINGS_PX, _SURROUNDINGS_PX))
    darkness = [surroundings[mask].mean() - grey[mask].mean() for mask in masks]
    best = int(np.argmax(darkness))
    return masks[best if darkness[best] > max(2 * darkness[0], _CLEARLY_DARKER) else 0]
