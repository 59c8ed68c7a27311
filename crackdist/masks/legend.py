"""Masks whose classes are named in a file beside them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from crackdist.imaging.raster import Raster
from crackdist.masks.classes import Classes, NamedClass, is_damage, is_ignored
from crackdist.masks.labels import CRACK, IGNORED, SOUND, Label
from crackdist.masks.values import VOID_COLOUR, VOID_NUMBER

Legend = tuple[NamedClass, ...]
_UNEXPLAINED = 1


def legend_of(classes: Sequence[NamedClass]) -> Legend:
    """Zero is a mask's surface: a list that starts with damage counts from 1, and a void at 0 is sound."""
    if all(each.colour is None for each in classes) and any(
        each.number == 0 and is_damage(each.name) for each in classes
    ):
        classes = [replace(each, number=int(each.number or 0) + 1) for each in classes]
    return tuple(
        each
        for each in classes
        if not (is_ignored(each.name) and (each.colour == (0, 0, 0) if each.colour else each.number == 0))
    )


def read_by_legend(raster: Raster, legend: Legend, classes: Classes) -> Label | None:
    """None if the mask holds a value that the legend lacks, other than Pascal VOC's void."""
    if raster.lossy:
        return None
    values = {each: CRACK if each.name in classes.cracks else SOUND for each in legend}
    values |= {each: IGNORED for each in legend if each.name in classes.ignored}
    entries = sorted(values.items(), key=lambda entry: entry[1])  # where classes share a number, crack wins
    samples = raster.samples
    if colours := {each.colour: value for each, value in entries if each.colour}:
        rgb = samples if raster.palette is None else raster.palette_colours()
        label = _look_up(np.dstack([rgb] * 3) if rgb.ndim == 2 else rgb, (0, 0, 0), VOID_COLOUR, colours)
        if label is not None:
            return label
    if samples.ndim == 3:
        if (samples != samples[..., :1]).any():
            return None
        samples = samples[..., 0]
    numbers = {each.number: value for each, value in entries if isinstance(each.number, int)}
    return _look_up(samples, 0, VOID_NUMBER, numbers)


def _look_up(samples: np.ndarray, zero: Any, void: Any, values: dict[Any, int]) -> Label | None:
    samples = np.ascontiguousarray(samples, np.uint8 if samples.dtype == np.uint8 else np.float32)
    label = np.full(samples.shape[:2], _UNEXPLAINED, np.uint8)
    for stored, value in ({zero: SOUND, void: IGNORED} | values).items():
        label[cv2.inRange(samples, stored, stored) > 0] = value
    return None if (label == _UNEXPLAINED).any() else label
