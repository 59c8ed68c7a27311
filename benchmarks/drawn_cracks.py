"""Cracks of exactly known width and length, photographed with blur, grain and JPEG noise."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
SURFACE_GREY, CRACK_GREY = 170, 50
FORMS = ("straight", "arc", "wave", "kink", "zigzag", "vee")


@dataclass
class Stroke:
    path_xy: Floats  # (N, 2)
    width_px: float
    square_ends: bool = False

    @property
    def length_px(self) -> float:
        return float(np.hypot(*np.diff(self.path_xy, axis=0).T).sum())

    @property
    def orientation_deg(self) -> float:
        travelled = np.append(0, np.cumsum(np.hypot(*np.diff(self.path_xy, axis=0).T)))
        even = [np.interp(np.linspace(0, travelled[-1], 1000), travelled, axis) for axis in self.path_xy.T]
        x, y = np.linalg.eigh(np.cov(even))[1][:, 1]
        return float(np.degrees(np.arctan2(-y, x)) % 180)

    def outside_px(self, shape: tuple[int, int]) -> Floats:
        """Each pixel's distance from the stroke's edge, negative inside it; exact within 20 px."""
        distance = np.full(shape, 1e3)
        margin = self.width_px + 20
        for start, stop in pairwise(self.path_xy):
            low = np.clip(np.minimum(start, stop) - margin, 0, shape[::-1]).astype(int)
            high = np.clip(np.maximum(start, stop) + margin, 0, shape[::-1]).astype(int)
            window = np.s_[low[1] : high[1], low[0] : high[0]]
            y, x = np.ogrid[window]
            step = complex(*(stop - start))
            local = (x - start[0] + 1j * (y - start[1])) * abs(step) / step
            here = np.abs(local - np.clip(local.real, 0, abs(step))) - self.width_px / 2
            distance[window] = np.minimum(distance[window], here)
        if self.square_ends:
            y, x = np.ogrid[: shape[0], : shape[1]]
            for end, inner in (self.path_xy[:2], self.path_xy[:-3:-1]):
                outward = (end - inner) / np.hypot(*(end - inner))
                distance = np.maximum(distance, (x - end[0]) * outward[0] + (y - end[1]) * outward[1])
        return distance


def crack_path(form: str, length_px: float, angle_deg: float, centre_xy: tuple[float, float]) -> Floats:
    """A `straight` path, an `arc` of 70°, a `wave`, a `kink` (60°), a `zigzag` (90°) or a `vee` (140°)."""
    share = (np.arange(40) + 0.5) / 40
    heading = {
        "straight": np.zeros(1),
        "arc": np.radians(70) * (share - 0.5),
        "wave": np.radians(35) * np.cos(4 * np.pi * share),
        "kink": np.radians([-30, 30]),
        "zigzag": np.radians([-45, 45] * 2),
        "vee": np.radians([-70, 70]),
    }[form]
    path = np.append(0, np.cumsum(np.exp(1j * heading))) * length_px / len(heading)
    path = (path - path.mean()) * np.exp(-1j * np.radians(angle_deg)) + complex(*centre_xy)
    return np.stack([path.real, path.imag], axis=1)


def photograph(grey: Floats, seed: int = 0, blur_px: float = 0.8, grain: float = 6) -> NDArray[np.uint8]:
    noisy = cv2.GaussianBlur(grey, (0, 0), blur_px) + np.random.default_rng(seed).normal(0, grain, grey.shape)
    jpeg = cv2.imencode(".jpg", noisy.clip(0, 255).round().astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 85])[
        1
    ]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)


def draw(
    strokes: list[Stroke], shape: tuple[int, int], mask_excess_px: float = 4
) -> tuple[Floats, NDArray[np.bool_]]:
    """The sharp grey scene, and a mask that is that much too wide."""
    outside_px = np.min([stroke.outside_px(shape) for stroke in strokes], axis=0)
    covered = np.clip(0.5 - outside_px, 0, 1)
    return SURFACE_GREY + (CRACK_GREY - SURFACE_GREY) * covered, outside_px < mask_excess_px / 2
