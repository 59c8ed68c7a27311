"""Ways to spoil a photo, so that it could not show a crack."""

from collections.abc import Callable

import cv2
import numpy as np
import simplejpeg

Spoiler = Callable[[np.ndarray], np.ndarray]


def exposed(rgb: np.ndarray, gain: float, gamma: float = 1) -> np.ndarray:
    """A gamma of 2.2 applies the gain to linear light."""
    return cv2.convertScaleAbs(rgb, alpha=gain ** (1 / gamma))


def defocused(rgb: np.ndarray, sigma_px: float) -> np.ndarray:
    return cv2.GaussianBlur(rgb, (0, 0), sigma_px)


def shaken(rgb: np.ndarray, length_px: int, angle_deg: float) -> np.ndarray:
    streak = np.zeros((length_px, length_px), np.float32)
    streak[length_px // 2] = 1
    turn = cv2.getRotationMatrix2D((length_px // 2, length_px // 2), angle_deg, 1)
    kernel = cv2.warpAffine(streak, turn, streak.shape)
    return cv2.filter2D(rgb, -1, kernel / kernel.sum())


def stamped(rgb: np.ndarray) -> np.ndarray:
    return cv2.putText(rgb.copy(), "2024-05-22", (20, 50), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 200, 0), 3)


def grainy(rgb: np.ndarray, sigma: float) -> np.ndarray:
    grain = np.random.default_rng(0).standard_normal(rgb.shape, np.float32)
    return np.clip(rgb + sigma * grain + 0.5, 0, 255).astype(np.uint8)


def as_jpeg(rgb: np.ndarray) -> np.ndarray:
    return simplejpeg.decode_jpeg(simplejpeg.encode_jpeg(rgb, quality=90))


def from_afar(rgb: np.ndarray, zoom: float, blur_px: float) -> np.ndarray:
    """Shrunk and blurred in linear light, as a lens does it, and then saved by a camera."""
    light = cv2.LUT(rgb, np.linspace(0, 1, 256, dtype=np.float32) ** 2.2)
    far = defocused(cv2.resize(light, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), blur_px)
    return as_jpeg(grainy(255 * far ** (1 / 2.2), 2))


SPOILERS: dict[str, Spoiler] = {
    "3% brightness": lambda rgb: exposed(rgb, 0.03),
    "3% in linear light": lambda rgb: exposed(rgb, 0.03, 2.2),
    "eightfold": lambda rgb: exposed(rgb, 8),
    "eightfold in linear light": lambda rgb: exposed(rgb, 8, 2.2),
    "blur 6": lambda rgb: defocused(rgb, 6),
    "blur 12": lambda rgb: defocused(rgb, 12),
    "blur 12, then grain 4": lambda rgb: grainy(defocused(rgb, 12), 4),
    "blur 24": lambda rgb: defocused(rgb, 24),
    "blur 12, with a date stamp": lambda rgb: stamped(defocused(rgb, 12)),
    "shake 41 px at 25°": lambda rgb: shaken(rgb, 41, 25),
}
