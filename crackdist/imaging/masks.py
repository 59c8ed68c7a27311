"""Crack masks to and from files."""

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.imaging.decode import decode_photo


def decode_mask(
    data: bytes, name: str, size_wh: tuple[int, int], crack_value: str | None = None
) -> NDArray[np.bool_]:
    grey = cv2.resize(decode_photo(data, name).rgb.max(axis=2), size_wh, interpolation=cv2.INTER_NEAREST)
    return grey > grey.max() // 2 if crack_value is None else grey == int(crack_value)


def encode_mask(mask: NDArray[np.bool_]) -> bytes:
    return cv2.imencode(".png", mask.view(np.uint8), [cv2.IMWRITE_PNG_BILEVEL, 1])[1].tobytes()
