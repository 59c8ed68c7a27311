"""Drawn cracks, with their exact labels."""

import numpy as np
from numpy.typing import NDArray

from crackdist.datasets.synthetic.drawing import (
    Floats,
    Random,
    blur,
    log_uniform,
    noise_curve,
    noise_field,
    patchy,
    random_point,
    roughen,
    shade,
    stroke,
    walk,
)

_HAIRLINE_LABEL_PX = 4  # about the narrowest that a map at stride 4 can draw


def draw_crack(
    rng: Random, image: Floats, width_px: float, length_px: float, darkness: float, clean_break: bool = False
) -> Floats:
    """Darken `image` along a wandering, sometimes forked crack. Returns its label, 0 to 1.

    A `clean_break`, as in plaster or tile, runs in straight stretches and has no crumbled edges.
    """
    step_px = rng.uniform(0.6, 1.3) * (7 + width_px / 3) if clean_break else max(3.0, width_px / 3)
    path_xy = _crack_path(rng, rng.uniform(0, 2 * np.pi), length_px, step_px)
    through_xy = random_point(rng, image.shape)
    if width_px > 30:  # with one side out of view, it could not be told from the edge of a beam
        through_xy = 0.25 * through_xy + 0.375 * np.array(image.shape[1::-1])
    path_xy += through_xy - path_xy[len(path_xy) // 2]
    runs = [(path_xy, width_px)]
    if rng.random() < 0.35:
        fork_xy = _crack_path(rng, rng.uniform(0, 2 * np.pi), length_px * rng.uniform(0.15, 0.4), step_px)
        runs.append((fork_xy - fork_xy[0] + rng.choice(path_xy), width_px * rng.uniform(0.4, 0.9)))

    coverage, label = np.zeros((2, *image.shape[:2]), np.float32)
    for run_xy, run_width_px in runs:
        widths_px = _crack_widths(rng, len(run_xy), run_width_px)
        coverage = np.maximum(coverage, stroke(image.shape, run_xy, widths_px))
        label = np.maximum(label, stroke(image.shape, run_xy, np.maximum(widths_px, _HAIRLINE_LABEL_PX)))
    if width_px > 2 * _HAIRLINE_LABEL_PX and not clean_break:
        # Broken edges and rubble are what set a wide crack apart from a stroke of paint.
        coverage = roughen(rng, coverage, width_px * rng.uniform(0.05, 0.13), max(6, width_px / 2))
        label = roughen(rng, coverage, 0.5 + width_px * rng.uniform(0.01, 0.03), max(4, width_px / 8))
        coverage = label * (1 + rng.uniform(0.03, 0.15) * noise_field(rng, image.shape, rng.uniform(3, 9)))
    softened = blur(coverage, rng.uniform(0.5, 1.0) + rng.random() * width_px / 60)
    fading = 0.02 if clean_break else rng.uniform(0.05, 0.35 if width_px < 4 else 0.15)
    if width_px < 4 and rng.random() < 0.4:  # paint and dust close a hairline for short stretches
        softened *= np.clip(1.2 + 0.8 * noise_field(rng, image.shape, rng.uniform(4, 18)), 0, 1.5)
    shade(image, patchy(rng, softened, fading), 1 - darkness)
    return label


def draw_training_crack(rng: Random, image: Floats) -> Floats:
    """Mostly hairlines and very wide cracks, of which labelled sets hold the fewest."""
    kind = rng.random()
    if kind < 0.45:
        width_px, darkness = rng.uniform(0.9, 2.2), log_uniform(rng, 0.08, 0.5)
    elif kind < 0.65:
        width_px, darkness = log_uniform(rng, 2.2, 12), rng.uniform(0.3, 0.85)
    else:
        width_px, darkness = log_uniform(rng, 12, 90), rng.uniform(0.55, 0.92)
    # Hairlines need to stand out of the surface's own roughness, or the label would ask for guesses.
    green = np.ascontiguousarray(image[..., 1])
    roughness = float(np.abs(green - blur(green, 2)).mean() / (green.mean() + 1))
    darkness = min(0.92, max(darkness, 14 * roughness / min(width_px, 3)))
    length_px = max(image.shape) * rng.uniform(0.8, 2.2) + 6 * width_px
    # In one crop, a wider clean break would look just like the edge of a shadow.
    clean_break = width_px < 60 and rng.random() < 0.4
    return draw_crack(rng, image, width_px, length_px, darkness, clean_break)


def draw_photo(
    size_wh: tuple[int, int], seed: int, crack_count: int = 2
) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """A drawn concrete surface and its crack mask."""
    rng = np.random.default_rng(seed)
    size_hw = size_wh[::-1]
    grey = rng.uniform(135, 185) + sum(
        depth * noise_field(rng, size_hw, grain_px) for grain_px, depth in ((300, 7), (40, 3), (6, 3), (2, 4))
    )
    image = (np.asarray(grey)[..., None] * (1.0, 0.98, 0.93)).astype(np.float32)
    pores = (noise_field(rng, size_hw, 7) > 2.9).astype(np.float32)
    shade(image, blur(pores, 1.0), 0.55)
    mask = np.zeros(size_hw, bool)
    for _ in range(crack_count):
        mask |= (
            draw_crack(rng, image, log_uniform(rng, 3, 14), max(size_wh) * rng.uniform(0.4, 0.8), 0.7) > 0.5
        )
    return np.clip(image, 0, 255).astype(np.uint8), mask


def _crack_path(rng: Random, heading_rad: float, length_px: float, step_px: float) -> NDArray[np.float64]:
    count = int(length_px / step_px) + 2
    jaggedness = rng.uniform(0.5, 1.4)
    turns_rad = sum(
        size_rad * noise_curve(rng, count, grain) for grain, size_rad in ((1.3, 0.35), (5, 0.35), (25, 0.3))
    )
    return walk(heading_rad + jaggedness * np.asarray(turns_rad), step_px)


def _crack_widths(rng: Random, count: int, width_px: float) -> NDArray[np.float64]:
    swelling = np.exp(0.18 * noise_curve(rng, count, 2) + 0.2 * noise_curve(rng, count, 15))
    from_end = np.minimum(np.arange(count), np.arange(count)[::-1]) / count
    return width_px * swelling * np.minimum(0.5 + 5 * from_end, 1)
