"""Small labelled folders, drawn on the spot."""

import zlib

import cv2
import numpy as np


def drawn_pair(name, size_wh=(96, 64), cracked=True):
    """Grainy concrete with one dark line, different for every name, and the line's mask."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    width, height = size_wh
    mask = np.zeros((height, width), np.uint8)
    if cracked:
        left, right = rng.integers(height // 8, height * 3 // 8), rng.integers(height // 2, height * 7 // 8)
        cv2.line(mask, (4, int(left)), (width * 3 // 4, int(right)), 255, max(5, width // 120))
    grey = np.where(mask, 10, 170) + rng.integers(0, 40, mask.shape)
    return np.dstack([grey.astype(np.uint8)] * 3), mask > 0


def write_picture(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = pixels * np.uint8(255) if pixels.dtype == bool else pixels
    path.write_bytes(cv2.imencode(path.suffix.lower(), pixels)[1].tobytes())


def write_pairs(root, pairs, **drawing):
    """`pairs` maps each photo's path to its mask's, or to None. Returns each photo's truth."""
    truths = {}
    for photo, mask in pairs.items():
        rgb, truths[photo] = drawn_pair(photo, **drawing)
        write_picture(root / photo, rgb)
        if mask:
            write_picture(root / mask, truths[photo])
    return truths


def write_set(root, train=2, val=1, test=1, **drawing):
    counts = {"train": train, "val": val, "test": test}
    names = [(split, f"{split}{index}") for split, count in counts.items() for index in range(count)]
    write_pairs(root, {f"{s}/images/{name}.png": f"{s}/masks/{name}.png" for s, name in names}, **drawing)
    return root
