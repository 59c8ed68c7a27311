"""A file's samples as they are stored: what each format's reader gives, for photos and masks alike."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from crackdist.imaging.photo import PhotoMetadata, UnreadablePhoto

FLIP_OF_ORIENTATION = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}  # OpenCV's codes, after transposing 5 to 8


@dataclass
class Raster:
    samples: np.ndarray  # (H, W) grey levels or palette indices, or (H, W, 3) RGB; any number type
    metadata: PhotoMetadata = field(default_factory=PhotoMetadata)
    palette: np.ndarray | None = None  # (N, 3) uint8
    alpha: np.ndarray | None = None  # (H, W)
    no_data: float | None = None  # pixels with this value in every channel hold no picture
    bits: int | None = None  # where the file declares fewer than the number type holds
    lossy: bool = False
    is_thermal: bool = False  # by the file's own word

    def palette_colours(self, channels: int | slice = slice(None)) -> np.ndarray:
        """The samples looked up in the palette: (H, W, 3), or (H, W) for one channel."""
        assert self.palette is not None
        if self.samples.dtype != np.uint8:
            return self.palette[:, channels][self.samples]
        table = np.zeros((256, 3), np.uint8)
        table[: len(self.palette)] = self.palette[:256]
        indices = self.samples if isinstance(channels, int) else cv2.merge([self.samples] * 3)
        return cv2.LUT(indices, np.ascontiguousarray(table[:, None, channels]))


def damaged(detail: object) -> UnreadablePhoto:
    return UnreadablePhoto(f"is truncated or corrupt ({detail}). Copy it again from the original.")


def several_pictures(count: int) -> UnreadablePhoto:
    return UnreadablePhoto(f"holds {count} pictures. Save each one as a file of its own.")


def upright_size_wh(width: int, height: int, orientation: int) -> tuple[int, int]:
    return (height, width) if orientation >= 5 else (width, height)


def turn_upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Apply an EXIF orientation to uint8 pixels, which may be overwritten."""
    pixels = cv2.transpose(pixels) if orientation >= 5 else np.require(pixels, requirements=["C", "W"])
    flip = FLIP_OF_ORIENTATION.get(orientation)
    return pixels if flip is None else cv2.flip(pixels, flip, dst=pixels)


def rgb_from_unprinted(cmyk: np.ndarray) -> np.ndarray:
    """RGB from CMYK in which 255 means no ink, as JPEG stores it."""
    return cv2.multiply(cmyk[..., :3], cv2.merge([cmyk[..., 3]] * 3), scale=1 / 255)
