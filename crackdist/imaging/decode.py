"""File bytes to upright RGB pixels."""

import io

import cv2
import numpy as np
from PIL import Image

from crackdist.imaging.photo import MissingDecoder, Photo, PhotoMetadata, UnreadablePhoto

__all__ = ["MissingDecoder", "Photo", "PhotoMetadata", "UnreadablePhoto"]

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")


def is_photo_name(name: str) -> bool:
    return name.lower().endswith(PHOTO_SUFFIXES)


def read_size_wh(data: bytes, name: str) -> tuple[int, int]:
    try:
        image = Image.open(io.BytesIO(data))
    except OSError as error:
        raise UnreadablePhoto(f"{name} is not an image. Copy it again from the camera.") from error
    turned = image.format == "JPEG" and image.getexif().get(274, 1) > 4
    return image.size[::-1] if turned else image.size


def decode_photo(data: bytes, name: str) -> Photo:
    rgb = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB) if data else None
    if rgb is None:
        raise UnreadablePhoto(f"{name} is truncated or corrupt. Copy it again from the camera.")
    return Photo(rgb)
