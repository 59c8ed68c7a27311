"""Surveys of 24 MP files, from a few real photos of any size."""

import struct
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import simplejpeg

SIZE_HW = (4000, 6000)


def at_full_size(pixels: np.ndarray) -> np.ndarray:
    """Cut or mirrored, so that texture and cracks keep their scale and their share of the picture."""
    kept = pixels[: SIZE_HW[0], : SIZE_HW[1]]
    below, beside = SIZE_HW[0] - kept.shape[0], SIZE_HW[1] - kept.shape[1]
    return cv2.copyMakeBorder(kept, 0, below, 0, beside, cv2.BORDER_REFLECT_101)


def as_camera_jpeg(rgb: np.ndarray) -> bytes:
    return simplejpeg.encode_jpeg(rgb, quality=97, colorsubsampling="422")


def write_survey(jpegs: Sequence[bytes], folder: Path, count: int) -> Path:
    """Each file gets a comment of its own, or its map would be recalled from its twin's."""
    folder.mkdir(parents=True)
    for number in range(count):
        jpeg = jpegs[number % len(jpegs)]
        with (folder / f"{number}.jpg").open("wb") as file:
            file.writelines([jpeg[:2], struct.pack(">HHI", 0xFFFE, 6, number), memoryview(jpeg)[2:]])
    return folder
