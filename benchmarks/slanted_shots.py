"""The error of lengths and widths in slanted photos: drawn cracks around markers, through a drawn camera.

python -m benchmarks.slanted_shots
"""

import argparse
from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.drawn_cracks import SURFACE_GREY, Stroke, crack_path, draw, photograph
from crackdist.imaging.photo import Photo
from crackdist.measure.cracks import Crack, MeasureSettings, measure_cracks
from crackdist.pipeline.crack_scale import crack_scale
from crackdist.scale.marker_search import USUAL_MARKERS
from crackdist.scale.plane import mapped
from crackdist.scale.sources import ScaleSettings, choose_scale, read_scale_facts

MM_PER_PX = 0.1  # of the wall, were it seen square-on
LENGTH_PX, WIDTH_PX = 200, 12


class Wall(NamedTuple):
    grey: np.ndarray
    mask: np.ndarray
    places_xy: np.ndarray  # of the cracks, each LENGTH_PX long and WIDTH_PX wide


def camera_view(
    size_wh: tuple[int, int], tilt_deg: float, turn_deg: float, axis_deg: float = 0
) -> np.ndarray:
    """From the pixels of a square-on photo to those of a slanted one, with a lens that sees 53°."""
    width, height = size_wh
    lens = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]])
    axis = np.array([np.cos(np.radians(axis_deg)), np.sin(np.radians(axis_deg)), 0])
    pose = cv2.Rodrigues(np.radians(tilt_deg) * axis)[0] @ cv2.Rodrigues(np.radians([0, 0, turn_deg]))[0]
    pose[:, 2] = (0, 0, 1)
    return np.asarray(lens @ pose @ np.linalg.inv(lens))


def draw_wall(size_wh: tuple[int, int], markers_xy: list, side_px: int, cracks_xy: list) -> Wall:
    strokes = [
        Stroke(crack_path("straight", LENGTH_PX, 50 * at, xy), WIDTH_PX, True)
        for at, xy in enumerate(cracks_xy)
    ]
    grey, mask = draw(strokes, size_wh[::-1])
    family = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    for number, (x, y) in enumerate(markers_xy):
        marker = 35 + cv2.aruco.generateImageMarker(family, 7 + number, side_px) // 255 * 135
        grey[y - side_px // 2 : y + side_px // 2, x - side_px // 2 : x + side_px // 2] = marker
    return Wall(grey.astype(np.float32), mask, np.array(cracks_xy))


def shoot(wall: Wall, view: np.ndarray, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    size_wh = wall.grey.shape[::-1]
    grey = cv2.warpPerspective(wall.grey, view, size_wh, borderValue=SURFACE_GREY)
    return photograph(grey, seed), cv2.warpPerspective(wall.mask * np.uint8(255), view, size_wh) > 127


def place_of(crack: Crack, wall: Wall, view: np.ndarray) -> int:
    return int(np.linalg.norm(mapped(view, wall.places_xy) - crack.widest_xy_px, axis=1).argmin())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--views", type=int, default=10, help="of each wall")
    views, size_wh = parser.parse_args().views, (2000, 2000)
    turns = np.exp(2j * np.pi * np.arange(4) / 4)
    rings = {"near": 1000 + 1000j + 270 * turns, "far": 1000 + 1000j + 650 * turns * np.exp(0.8j)}
    cracks_xy = [(each.real, each.imag) for ring in rings.values() for each in ring]
    print("markers, cracks: worst error of length, of width; median stated error; share within it")
    for name, markers_xy, side_px in (
        ("one of 72 px", [(1000, 1000)], 72),
        ("one of 204 px", [(1000, 1000)], 204),
        ("three of 72 px", [(1000, 1000), (400, 1000), (1000, 1600)], 72),
    ):
        wall, rng = draw_wall(size_wh, markers_xy, side_px, cracks_xy), np.random.default_rng(0)
        errors = defaultdict(list)
        for seed, tilt_deg in enumerate(np.linspace(40, 0, views)):
            view = camera_view(size_wh, tilt_deg, *rng.uniform(0, 360, 2))
            rgb, mask = shoot(wall, view, seed)
            facts = read_scale_facts(Photo(rgb), USUAL_MARKERS)
            scale = choose_scale(facts, ScaleSettings(marker_size_mm=side_px * MM_PER_PX))
            for crack in measure_cracks(rgb, mask, MeasureSettings()).cracks:
                own = crack_scale(crack, scale)
                assert own, scale.note
                length = crack.length_px * own.length / (LENGTH_PX * MM_PER_PX)
                width = crack.mean_width_px * own.mean_width / (WIDTH_PX * MM_PER_PX)
                ring = list(rings)[place_of(crack, wall, view) // len(turns)]
                errors[ring].append((abs(length - 1), abs(width - 1), own.width_error))
        for ring in rings:
            lengths, widths, stated = np.transpose(errors[ring])
            print(
                f"{name}, {len(widths)} {ring}: {lengths.max():.1%}, {widths.max():.1%}; "
                f"{np.median(stated):.1%}; {np.mean(widths <= stated):.0%}"
            )


if __name__ == "__main__":
    main()
