"""How much crack length changes with the shot: `python -m benchmarks.steadiness FOLDER [--model FILE]`."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from crackdist.imaging.decode import decode_photo
from crackdist.machine import usable_cores
from crackdist.measure.cracks import MeasureSettings
from crackdist.models.files import read_model
from crackdist.pipeline.photo import Finder, find_cracks
from crackdist.segment.loading import open_segmenter, prepare_model

FARTHER = 1.3


def tinted(rgb: np.ndarray, gains: tuple[float, float, float]) -> np.ndarray:
    return cv2.transform(rgb, np.diag(gains))


# For each shot, its pixels and how much larger each of them is on the surface.
SHOTS: dict[str, tuple[Callable[[np.ndarray], Any], float]] = {
    "as taken": (lambda rgb: rgb, 1),
    "turned": (lambda rgb: cv2.rotate(rgb, cv2.ROTATE_90_CLOCKWISE), 1),
    "darkened": (lambda rgb: tinted(rgb, (0.6, 0.6, 0.6)), 1),
    "warm light": (lambda rgb: tinted(rgb, (1.1, 0.97, 0.75)), 1),
    "farther": (
        lambda rgb: cv2.resize(rgb, None, fx=1 / FARTHER, fy=1 / FARTHER, interpolation=cv2.INTER_AREA),
        FARTHER,
    ),
}


def lengths_px(path: Path, finder: Finder) -> list[float]:
    photo, lengths = decode_photo(path.read_bytes(), path.name), []
    for shoot, pixel_size in SHOTS.values():
        cracks = find_cracks(replace(photo, rgb=shoot(photo.rgb)), finder, MeasureSettings()).cracks
        lengths.append(pixel_size * sum(crack.length_px for crack in cracks if not crack.doubtful))
    return lengths


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of photos with cracks")
    parser.add_argument("--model")
    options = parser.parse_args()
    model = read_model(options.model)
    finder = Finder(model, open_segmenter(prepare_model(model, "cpu"), usable_cores()).probability)
    lengths = np.array([lengths_px(path, finder) for path in sorted(options.folder.iterdir())])
    lengths = lengths[lengths[:, 0] > 0]
    changes = np.abs(lengths[:, 1:] / lengths[:, :1] - 1)
    print(f"Change in the length in `cracks`, over {len(lengths)} photos: median, mean")
    for name, change in zip(list(SHOTS)[1:], changes.T, strict=True):
        print(f"{name:12}{np.median(change):7.1%}{change.mean():7.1%}")
