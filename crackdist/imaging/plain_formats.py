"""WebP, BMP, GIF, PGM, PPM and palette PNG, through Pillow."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import BmpImagePlugin, GifImagePlugin, Image, PngImagePlugin, PpmImagePlugin, WebPImagePlugin

from crackdist.imaging import zero_tails
from crackdist.imaging.exif import read_exif
from crackdist.imaging.raster import Raster, several_pictures, upright_size_wh

# Opened by class, because Image.open refuses anything over 179 MP.
_OPENER_BY_FIRST_BYTE: dict[bytes, Callable[[io.BytesIO], Image.Image]] = {
    b"B": BmpImagePlugin.BmpImageFile,
    b"G": GifImagePlugin.GifImageFile,
    b"P": PpmImagePlugin.PpmImageFile,
    b"R": WebPImagePlugin.WebPImageFile,
    b"\x89": PngImagePlugin.PngImageFile,
}


def read_size_wh(data: bytes) -> tuple[int, int]:
    image = _open(data)
    return upright_size_wh(*image.size, read_exif(image.info.get("exif")).orientation)


def read_raster(data: bytes) -> Raster:
    image = _open(data)
    if (frames := getattr(image, "n_frames", 1)) > 1:
        raise several_pictures(frames)
    _refuse_zero_tail(data, image)
    pixels = np.asarray(image)
    if image.mode == "1":
        raster = bilevel_raster(pixels)
    elif image.mode == "P":
        raster = _palette_raster(image, pixels)
    else:
        raster = split_alpha(pixels)
    raster.metadata = read_exif(image.info.get("exif"))
    raster.lossy = image.format == "WEBP" and b"VP8L" not in data[:4096]
    return raster


def bilevel_raster(pixels: np.ndarray) -> Raster:
    """As a palette, so that a mask's white can be named as either 1 or 255."""
    indices = (pixels.view(np.uint8) > 0).view(np.uint8)
    return Raster(indices, palette=np.array([[0] * 3, [255] * 3], np.uint8))


def split_alpha(pixels: np.ndarray) -> Raster:
    if pixels.ndim == 2 or pixels.shape[2] == 3:
        return Raster(pixels)
    return Raster(pixels[..., :3] if pixels.shape[2] == 4 else pixels[..., 0], alpha=pixels[..., -1])


def _refuse_zero_tail(data: bytes, image: Any) -> None:
    if image.format == "WEBP":
        zero_tails.refuse_unread_webp_tail(data)
    elif image.format in ("BMP", "PPM") and image.mode != "1":
        codec, _, start, layout = image.tile[0]
        if codec in ("raw", "ppm"):
            row_bytes = layout[1] if image.format == "BMP" else (len(data) - start) // image.height
            zero_tails.refuse_broken_row(data, start, max(row_bytes, 1))


def _open(data: bytes) -> Image.Image:
    return _OPENER_BY_FIRST_BYTE[data[:1]](io.BytesIO(data))


def _palette_raster(image: Image.Image, indices: np.ndarray) -> Raster:
    image.apply_transparency()
    entries = np.array(image.getpalette("RGBA"), np.uint8).reshape(-1, 4)
    alpha = entries[:, 3][indices] if image.has_transparency_data else None
    return Raster(indices, palette=entries[:, :3], alpha=alpha)
