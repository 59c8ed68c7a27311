"""Which of a mask's values mean crack. Values are (H, W) levels or (H, W, 3) colours."""

import re

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import ImageColor

from crackdist.errors import InputError
from crackdist.imaging.depth import spread_sample, to_8_bits
from crackdist.imaging.raster import Raster

type Mask = NDArray[np.bool_]
CrackValue = int | tuple[int, ...]

VOID_NUMBER, VOID_COLOUR = 255, (224, 224, 192)  # what Pascal VOC marks undecided pixels with
_MAX_CRACK_SHARE = 0.75  # more white than this is the paper of a black-on-white drawing
_MAX_BRUSH_SHARE = 0.25
_NOISE = 32  # of 255: what JPEG adds around a line
_MAX_CLASSES = 12


class UnreadableMask(InputError):
    """The mask does not fit its photo, or does not say which pixels are crack."""


class BlankMask(UnreadableMask):
    """One value other than zero everywhere: empty if other masks are black on white, else all crack."""


def parse_crack_value(text: str) -> CrackValue:
    """A level or palette index such as 2, or a colour such as 255,0,0 or #ff0000 or red."""
    numbers = tuple(int(number) for number in re.findall(r"\d+", text))
    if text.strip().isdecimal():
        return numbers[0]
    if re.fullmatch(r"[(\[]?\s*\d+([,;\s]+\d+){2}\s*[)\]]?", text.strip()) and max(numbers) <= 255:
        return numbers
    try:
        return ImageColor.getrgb(text.strip())[:3]
    except ValueError:
        raise InputError(
            f"The crack value {text!r} is neither a level such as 2 nor a colour such as 255,0,0 or #ff0000."
        ) from None


def is_level_or_colour(text: str) -> bool:
    try:
        parse_crack_value(text)
    except InputError:
        return False
    return True


def find_crack_pixels(raster: Raster, crack_value: str | None) -> Mask:
    wanted = None if crack_value is None else parse_crack_value(str(crack_value))
    if isinstance(wanted, int) and _names_an_index(raster, wanted):
        return raster.samples == wanted
    if (
        wanted is None
        and raster.palette is not None
        and raster.palette[0].min() < 128
        and not raster.samples.any()
    ):
        return np.zeros(raster.samples.shape, bool)  # only the background's index, whatever its colour
    values = _visible_values(raster)
    if values.ndim == 2 and isinstance(wanted, tuple):
        values = np.dstack([values] * 3)
    sample = spread_sample(values)
    background = np.quantile(sample, 0.5, axis=0, method="lower").astype(values.dtype)
    marked = _differs(values, background)
    others = _distinct(values[marked]) if not raster.lossy or not marked.any() else None
    if others is None or _are_shades(others, is_named=wanted is not None):
        return _from_shades(values, wanted)
    if wanted is not None:
        return ~_differs(values, np.array(wanted))
    return _from_classes(marked, background, others)


def find_void_pixels(raster: Raster, crack_value: str | None) -> Mask | None:
    """Where classes are numbered or have Pascal VOC's colours, the pixels that were left undecided."""
    if raster.lossy:
        return None
    samples, wanted = raster.samples, None if crack_value is None else parse_crack_value(crack_value)
    if raster.palette is not None and (raster.palette[VOID_NUMBER:] == VOID_COLOUR).all(axis=1).any():
        return None if wanted in (VOID_NUMBER, VOID_COLOUR) else samples == VOID_NUMBER
    if samples.ndim == 3 and not _is_grey(samples):
        return None if wanted in (None, VOID_COLOUR) else ~_differs(samples, np.array(VOID_COLOUR))
    if not (isinstance(wanted, int) and is_class_number(wanted)):
        return None
    levels = samples if samples.ndim == 2 else samples[..., 0]
    void = levels == VOID_NUMBER
    return void if (void | (levels < _NOISE)).all() else None


def is_class_number(level: float) -> bool:
    """Too dark to have been meant for the eye."""
    return 0 < level < _NOISE


def _are_shades(others: np.ndarray, is_named: bool) -> bool:
    """Whether the values besides the background's come from soft edges, and are not classes."""
    if len(others) < 2:
        return False
    if others.ndim == 1 and not (others % 1).any() and np.all((others < _NOISE) | (others == 255)):
        return False  # class numbers, with 255 for unlabelled
    if others.min() > 255 - _NOISE and others.max() <= 255:
        return True  # whites that were picked by eye
    return len(others) > (_MAX_CLASSES if is_named or others.ndim == 2 else 3)


def _names_an_index(raster: Raster, number: int) -> bool:
    """In a palette of greys, a number is the level where the palette has that level."""
    palette = raster.palette
    return palette is not None and not (_is_grey(palette) and number in palette)


def _is_grey(colours: np.ndarray) -> bool:
    return np.array_equal(colours[..., 0], colours[..., 1]) and np.array_equal(
        colours[..., 0], colours[..., 2]
    )


def _visible_values(raster: Raster) -> np.ndarray:
    values = raster.samples
    if raster.palette is not None and len(np.unique(raster.palette, axis=0)) > 1:
        values = raster.palette_colours(0) if _is_grey(raster.palette) else raster.palette_colours()
    elif values.ndim == 3 and _is_grey(values):
        values = values[..., 0]
    if raster.alpha is None:
        return values
    painted = raster.alpha > raster.alpha.max() / 2
    if painted.all():
        return values
    if painted.mean() < _MAX_BRUSH_SHARE:  # strokes on a transparent layer, which may be black
        paper: ArrayLike = 255 if painted.any() and not values[painted].any() else 0
    else:
        paper = np.median(spread_sample(values, painted), axis=0)
    return np.where(
        painted if values.ndim == 2 else painted[..., None], values, np.array(paper, values.dtype)
    )


def _differs(values: np.ndarray, value: np.ndarray) -> Mask:
    if values.ndim == 2:
        return values != value
    red, green, blue = np.broadcast_to(value, 3)
    return (values[..., 0] != red) | (values[..., 1] != green) | (values[..., 2] != blue)


def _distinct(pixels: np.ndarray) -> np.ndarray:
    if not len(pixels) or (pixels == pixels[0]).all():
        return pixels[:1]
    if pixels.ndim == 1:
        return np.unique(pixels)
    return pixels[np.unique(pixels @ np.array([1 << 32, 1 << 16, 1]), return_index=True)[1]]


def _spell(value: np.ndarray) -> str:
    return ",".join(f"{part:g}" for part in np.atleast_1d(value))


def _several_classes(values: list[np.ndarray]) -> UnreadableMask:
    listed = "; ".join(_spell(value) for value in values[:_MAX_CLASSES])
    return UnreadableMask(f"has several classes ({listed}). Name the crack's with --crack-value.")


def _from_classes(marked: Mask, background: np.ndarray, others: np.ndarray) -> Mask:
    if len(others) > 1:
        raise _several_classes([background, *others])
    if not len(others) and background.any():
        raise BlankMask(
            f"is {_spell(background)} everywhere, which may be all crack or a blank page. "
            f"Pass --crack-value {_spell(background)} for the first or --crack-value 0 for the second."
        )
    background_is_brighter = len(others) and background.sum() > others[0].sum()
    return ~marked if background_is_brighter and marked.mean() > 1 - _MAX_CRACK_SHARE else marked


def _from_shades(values: np.ndarray, wanted: CrackValue | None) -> Mask:
    """Anti-aliased, JPEG-compressed and probability masks, cut at half strength."""
    target = None if wanted is None else np.array(wanted) / (257 if np.max(wanted) > 255 else 1)
    values = np.ascontiguousarray(to_8_bits(values, _bits_in_use(values)))
    sample = spread_sample(values).reshape(-1, values[0, 0].size)
    if np.mean((sample > _NOISE) & (sample < 255 - _NOISE)) > 0.5 and target is None:
        raise UnreadableMask("looks like a photo. Save the cracks alone, white on black.")
    paper = 255 if np.mean(sample.min(axis=1) >= 128) > _MAX_CRACK_SHARE else 0
    strength = _distance(values, np.array(paper))
    peak = int(strength.max())
    if target is not None and np.abs(target - paper).max() < _NOISE and peak >= _NOISE:
        return strength <= peak // 2
    if peak < 100 and target is None:
        raise UnreadableMask(
            f"has only faint shades, up to {peak} of 255, so crack cannot be told from noise. "
            "Save it as a PNG, white on black."
        )
    strong = strength > peak // 2
    colours = _brush_colours(values, strength, strong)
    if target is None and len(colours) > 1:
        raise _several_classes([np.array(paper), *colours])
    if target is None or (len(colours) == 1 and np.abs(colours[0] - target).max() < 100):
        return strong
    distance = _distance(values, target)
    near = distance < strength
    for rival in colours:
        if np.abs(rival - target).max() > _NOISE:
            near &= distance < _distance(values, rival)
    # The soft edge of a brighter class passes through this shade too, but only one pixel wide.
    square = np.ones((2, 2), np.uint8)  # opposite anchors, or an even kernel shifts the mask
    return cv2.dilate(cv2.erode(near.view(np.uint8), square, anchor=(0, 0)), square, anchor=(1, 1)).view(bool)


def _bits_in_use(values: np.ndarray) -> int | None:
    """None for probabilities. A sample of the pixels could miss a thin crack's peak."""
    peak = values.max()
    return 16 if peak > 255 else None if values.dtype.kind == "f" and peak <= 1 else 8


def _distance(values: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """The largest difference in any channel."""
    difference = cv2.absdiff(values, np.resize(colour, 4).astype(float))
    if difference.ndim == 2:
        return difference
    return np.maximum(np.maximum(difference[..., 0], difference[..., 1]), difference[..., 2])


def _brush_colours(values: np.ndarray, strength: np.ndarray, strong: Mask) -> list[np.ndarray]:
    """The colours that were painted, as opposed to the shades along their edges."""
    slope = cv2.morphologyEx(strength, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    flat = values[(slope <= 8) & (strength > _NOISE)].reshape(-1, values[0, 0].size).astype(np.int16)
    strongest = values.reshape(-1, flat.shape[1])[strength.argmax()].astype(np.int16)
    colours: list[np.ndarray] = []
    least = max(20, len(flat) // 100)
    while len(flat) >= least:
        colours.append(flat[np.argsort(flat.sum(axis=1), kind="stable")[len(flat) // 2]])
        flat = flat[np.abs(flat - colours[-1]).max(axis=1) > 2 * _NOISE]
    if strong.any() and all(np.abs(strongest - colour).max() > 3 * _NOISE for colour in colours):
        colours.append(strongest)  # a line too thin to have a flat middle
    return colours
