"""Overlapping views cut from one photo, turned and relit, so that the truth about them is known."""

import itertools
import math
from pathlib import Path

import cv2
import numpy as np


def relit(bgr, rng):
    """Another exposure, tone curve and colour cast, a shadow from one side, and fresh grain."""
    tones = (np.linspace(0, 1, 256)[:, None] ** rng.uniform(0.8, 1.25)) * rng.uniform(0.75, 1.1)
    table = np.clip(255 * tones * rng.uniform(0.94, 1.06, 3), 0, 255).astype(np.float32)
    shade = cv2.resize(rng.uniform(0.8, 1, (2, 2)).astype(np.float32), bgr.shape[1::-1])
    grain = rng.standard_normal(bgr.shape[:2], np.float32) * 1.5
    return np.clip(cv2.LUT(bgr, table[None]) * shade[..., None] + grain[..., None], 0, 255).astype(np.uint8)


def cut_view(image, centre_xy, size_wh, turn_deg=0.0, zoom=1.0, fill=0):
    """Beyond the photo's edge lies `fill`."""
    matrix = cv2.getRotationMatrix2D(tuple(map(float, centre_xy)), turn_deg, zoom)
    matrix[:, 2] += (np.array(size_wh) - 1) / 2 - centre_xy
    if zoom < 0.8:
        image = cv2.GaussianBlur(image, (0, 0), 0.4 / zoom)
    return cv2.warpAffine(image, matrix, tuple(size_wh), flags=cv2.INTER_CUBIC, borderValue=fill)


def write_view(folder, name, bgr, mask=None):
    """To `folder`/photos and `folder`/masks."""
    for kind, file, image in (("photos", f"{name}.jpg", bgr), ("masks", f"{name}.png", mask)):
        if image is not None:
            (path := Path(folder, kind, file)).parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(path), image if kind == "photos" else (image > 127).astype(np.uint8) * 255)


def write_grid(folder, prefix, bgr, mask, overlap, across=3, seed=0, most_turn_deg=6):
    """`across` views each way, which together show the whole photo. Names tell nothing of their order."""
    rng, whole_wh = np.random.default_rng(seed), np.array(bgr.shape[1::-1])
    size_wh = np.ceil(whole_wh / (1 + (across - 1) * (1 - overlap))).astype(int)
    places = list(itertools.product(range(across), repeat=2))
    for number, place in zip(rng.permutation(len(places)), places, strict=True):
        centre_xy = (size_wh - 1) / 2 + np.array(place) * (whole_wh - size_wh) / (across - 1)
        turn_deg = rng.uniform(-most_turn_deg, most_turn_deg) + 180 * rng.integers(2)
        # Views at the rim stay square to it, or a part of the photo would be in none.
        is_at_rim = not set(place).isdisjoint({0, across - 1})
        pose = centre_xy, size_wh, 180 * math.floor(turn_deg / 180 + 0.5) if is_at_rim else turn_deg
        view = relit(cut_view(bgr, *pose, fill=cv2.mean(bgr)), rng)
        cut_mask = None if mask is None else cut_view(mask, *pose)
        if rng.integers(2):
            view, cut_mask = np.rot90(view), None if mask is None else np.rot90(cut_mask)
        write_view(folder, f"{prefix}{number:02d}", view, cut_mask)
