"""Accuracy on drawn cracks against the usual methods, and time as a ratio to JPEG decoding.

python -m benchmarks.measuring
"""

import itertools
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.drawn_cracks import FORMS, Stroke, crack_path, draw, photograph
from crackdist.errors import InputError
from crackdist.measure.cracks import MeasureSettings, measure_cracks
from crackdist.measure.thinning import framed, thin_framed

type Scene = tuple[NDArray[np.uint8], NDArray[np.bool_]]
WIDTHS_PX = (3, 5, 8, 12, 20, 30)
LENGTH_PX = 400
TILE_PX = 1000


def errors_of(drawn: Stroke, seed: int) -> dict[str, float]:
    grey, mask = draw([drawn], (450, 450))
    (crack,) = measure_cracks(photograph(grey, seed), mask, MeasureSettings()).cracks
    skeleton = thin_framed(framed(mask))[1:-1, 1:-1]
    mask_widths_px = (
        2 * cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[skeleton]
    )
    return {
        "Mean width, px": crack.mean_width_px - drawn.width_px,
        "  as twice the distance transform": mask_widths_px.mean() - drawn.width_px,
        "Maximum width, px": crack.max_width_px - drawn.width_px,
        "  as twice its largest value": mask_widths_px.max() - drawn.width_px,
        "Length, %": 100 * (crack.length_px / LENGTH_PX - 1),
        "  as a count of skeleton pixels": 100 * (skeleton.sum() / LENGTH_PX - 1),
        "Orientation, degrees": (crack.orientation_deg - drawn.orientation_deg + 90) % 180 - 90,
    }


def print_accuracy() -> None:
    rng = np.random.default_rng(0)
    cases = itertools.product(WIDTHS_PX, FORMS, range(0, 180, 15), (False, True))
    errors = [
        errors_of(Stroke(crack_path(form, LENGTH_PX, angle_deg, 225 + rng.random(2)), width_px, square), seed)
        for seed, (width_px, form, angle_deg, square) in enumerate(cases)
    ]
    print(f"{f'Error on {len(errors)} drawn cracks':36}  lowest    mean highest")
    for name in errors[0]:
        values = np.array([each[name] for each in errors])
        print(f"{name:36}{values.min():+8.2f}{values.mean():+8.2f}{values.max():+8.2f}")


def tiled(strokes: list[Stroke], tile_px: int, shape: tuple[int, int]) -> Scene:
    grey, mask = draw(strokes, (tile_px, tile_px))
    repeats = (shape[0] // tile_px, shape[1] // tile_px)
    return np.tile(photograph(grey), (*repeats, 1)), np.tile(mask, repeats)


def scenes() -> Iterator[tuple[str, Scene]]:
    """The first is the reference: a forked crack on each megapixel."""
    forked = [
        Stroke(crack_path("wave", 800, 25, (500, 500)), 6),
        Stroke(crack_path("arc", 290, 110, (540, 610)), 3),
    ]
    rgb, mask = tiled(forked, TILE_PX, (4000, 6000))
    yield "24 MP", (rgb, mask)
    yield "24 MP, no crack", (rgb, np.zeros_like(mask))
    yield "24 MP, all crack", (rgb, np.ones_like(mask))
    yield "24 MP, pure noise", (rgb, np.random.default_rng(0).integers(2, size=mask.shape, dtype=bool))
    yield (
        "24 MP, one blot just under the limit",
        (rgb, np.pad(np.ones((2960, 6000), bool), [(520, 520), (0, 0)])),
    )
    grid = [Stroke(crack_path("straight", 300, angle_deg, (50, 50)), 4) for angle_deg in (45, 135)]
    yield "24 MP, a network of 70 px cells", tiled(grid, 100, (4000, 6000))
    yield "0.04 MP", tiled([Stroke(crack_path("arc", 150, 25, (100, 100)), 4)], 200, (200, 200))
    yield "240 MP", tiled(forked, TILE_PX, (12000, 20000))


def cpu_seconds(work: Callable[[], object]) -> float:
    """The best of up to three runs."""
    seconds: list[float] = []
    while len(seconds) < 3 and sum(seconds) < 2:
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return min(seconds)


def outcome_of(scene: Scene) -> str:
    try:
        return f"{len(measure_cracks(*scene, MeasureSettings()).cracks)} cracks"
    except InputError:
        return "refused"


def print_speed() -> None:
    print(f"\n{'One core':38}   crack  seconds  × decoding 24 MP  peak MB")
    decoding_s = None
    for name, scene in scenes():
        if decoding_s is None:
            decoding_s = cpu_seconds(
                partial(cv2.imdecode, cv2.imencode(".jpg", scene[0])[1], cv2.IMREAD_COLOR)
            )
        seconds = cpu_seconds(partial(outcome_of, scene))
        tracemalloc.start()
        outcome = outcome_of(scene)
        peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        share, ratio = scene[1].mean(), seconds / decoding_s
        print(f"{name:38}{share:8.1%}{seconds:9.3f}{ratio:18.2f}{peak_mb:9.0f}  {outcome}")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print_accuracy()
    print_speed()
