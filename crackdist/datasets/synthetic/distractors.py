"""Drawn things that are not cracks but are taken for them: joints, cables, writing, shadows, foliage."""

import string

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.datasets.synthetic.drawing import (
    Floats,
    Random,
    as_share,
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
from crackdist.datasets.synthetic.weathering import weather

_WAX_GAINS = ((0.35, 0.45, 0.7), (0.4, 0.42, 0.58), (0.9, 0.35, 0.35), (1.2, 1.05, 0.4), (0.4, 0.4, 0.4))


def draw_distractor(rng: Random, image: Floats, has_cracks: bool) -> None:
    """Most marks let a crack show through. Those that would hide one go only on sound surfaces."""
    marks = [*[_joints] * 3, *[_crayon] * 2, _grain, _scribble, _writing, _stain_edge, _holes, _leak]
    if not has_cracks:
        marks += [_cables, _foliage, _hollow, *[_darkness_beyond] * 4]
    marks[rng.integers(len(marks))](rng, image)


def _across(rng: Random, image: Floats, heading_rad: float | None = None) -> Floats:
    """Each pixel's signed distance from a random straight line, which is often nearly level or upright."""
    if heading_rad is None:
        square = rng.random() < 0.6
        heading_rad = (
            rng.integers(4) * np.pi / 2 + rng.normal(0, 0.04) if square else rng.uniform(0, 2 * np.pi)
        )
    x0, y0 = random_point(rng, image.shape)
    y, x = np.ogrid[: image.shape[0], : image.shape[1]]
    return ((x - x0) * np.sin(heading_rad)).astype(np.float32) + ((y - y0) * np.cos(heading_rad)).astype(
        np.float32
    )


def _band(across_px: Floats, width_px: float) -> Floats:
    return np.clip(width_px / 2 + 0.5 - np.abs(across_px), 0, 1)


def _joints(rng: Random, image: Floats) -> None:
    """Formwork lines, saw cuts and beam edges: straight overall, however chipped."""
    for _ in range(rng.choice([1, 1, 2])):
        across_px = _across(rng, image)
        width_px = log_uniform(rng, 1, 40)
        chipping_px = rng.choice([0, 0.2, 0.5, 0.9]) * (0.7 + width_px / 25)
        across_px += chipping_px * noise_field(rng, image.shape, rng.uniform(3, 14))
        lines = _band(across_px, width_px)
        for _ in range(rng.choice([0, 0, 1, 2])):
            other = _band(across_px - rng.uniform(-1, 1) * (30 + width_px), log_uniform(rng, 1, 6))
            lines = np.maximum(lines, other * rng.uniform(0.4, 1))
        softness_px = rng.uniform(0.5, 1.4)
        shade(
            image, patchy(rng, blur(lines, softness_px), rng.uniform(0, 0.6)), 1 - log_uniform(rng, 0.15, 0.9)
        )
        if rng.random() < 0.5:
            lit_edge = _band(across_px - width_px / 2 - 2, rng.uniform(2, 5))
            shade(image, patchy(rng, blur(lit_edge, softness_px), 0.4), rng.uniform(1.05, 1.4))
        if rng.random() < 0.5:
            far_side = blur(np.clip(across_px, 0, 1), softness_px)
            shade(image, far_side, log_uniform(rng, 0.35, 1.4) * rng.uniform(0.92, 1.08, 3))
        if rng.random() < 0.15:
            weather(rng, image, lines)


def _leak(rng: Random, image: Floats) -> None:
    """The stains of a crack with no crack in them: from a tie hole, or down a drip's smooth trail."""
    length_px = rng.uniform(5, 30) if rng.random() < 0.4 else rng.uniform(150, 600)
    path_xy = _smooth_path(rng, image, log_uniform(rng, 0.003, 0.03), length_px)
    weather(rng, image, stroke(image.shape, path_xy, log_uniform(rng, 2, 20)))


def _grain(rng: Random, image: Floats) -> None:
    """Board marks, brushing and drip streaks: many faint parallel lines."""
    across_px = _across(rng, image) + rng.uniform(0, 2.5) * noise_field(rng, image.shape, 70)
    reach_px = 2 * sum(image.shape[:2])
    profile = np.clip(noise_curve(rng, 2 * reach_px, log_uniform(rng, 1.5, 8)) - rng.uniform(0, 1), 0, 1)
    lines = profile.astype(np.float32)[(across_px + reach_px).astype(int)]
    shade(image, patchy(rng, blur(lines, 0.7), 0.7), rng.uniform(0.55, 0.9))


def _smooth_path(rng: Random, image: Floats, bend_rad: float, length_px: float) -> NDArray[np.float64]:
    count = int(length_px / 5) + 2
    path_xy = walk(rng.uniform(0, 2 * np.pi) + np.cumsum(bend_rad * noise_curve(rng, count, 14)), 5)
    return path_xy - path_xy[count // 2] + random_point(rng, image.shape)


def _ink(rng: Random) -> NDArray[np.float64]:
    kind = rng.random()
    if kind < 0.1:  # chalk
        return np.full(3, rng.uniform(1.15, 1.6))
    return np.full(3, rng.uniform(0.1, 0.6)) if kind < 0.6 else rng.uniform(0.1, 1.1, 3)


def _scribble(rng: Random, image: Floats) -> None:
    """Pen and spray paint: smooth curves of even width."""
    ink, width_px = _ink(rng), log_uniform(rng, 2, 45)
    for _ in range(rng.integers(1, 3)):
        path_xy = _smooth_path(rng, image, log_uniform(rng, 0.02, 0.2), rng.uniform(100, 600))
        line = blur(stroke(image.shape, path_xy, width_px), rng.uniform(0.5, 0.8 + width_px / 6))
        shade(image, line * (1 + rng.uniform(0, 0.3) * noise_field(rng, image.shape, 2)), ink)


def _crayon(rng: Random, image: Floats) -> None:
    """An inspector's ticks and figures. Wax catches only on the grain, so it is as ragged as a crack."""
    width_px, strokes = log_uniform(rng, 3, 16), np.zeros(image.shape[:2], np.float32)
    for _ in range(rng.integers(1, 5)):
        bend_rad = rng.choice([0.01, log_uniform(rng, 0.04, 0.3)])
        path_xy = _smooth_path(rng, image, bend_rad, rng.uniform(50, 300))
        strokes = np.maximum(strokes, stroke(image.shape, path_xy, width_px))
    grain = rng.uniform(0.1, 0.3) * noise_field(rng, image.shape, rng.uniform(2.5, 6))
    pressed = blur(strokes, 0.5 + width_px / 6)
    wax = np.clip(1.6 * pressed - 0.5 + 1.5 * grain, 0, 1) * np.clip(4 * pressed, 0, 1)
    gains = np.array(_WAX_GAINS[rng.integers(len(_WAX_GAINS))]) * rng.uniform(0.8, 1.2, 3)
    shade(image, blur(wax, rng.uniform(0.5, 1.2)), gains ** rng.uniform(0.6, 1.4))


def _writing(rng: Random, image: Floats) -> None:
    height, width = image.shape[:2]
    canvas = np.zeros((height, width), np.uint8)
    size = log_uniform(rng, 0.7, 5)
    for _ in range(rng.integers(1, 4)):
        text = "".join(rng.choice(list(string.ascii_letters + string.digits * 3 + "-/.,"), 8))
        corner = int(rng.integers(-width // 3, width // 2)), int(rng.integers(height))
        cv2.putText(
            canvas, text, corner, int(rng.integers(8)), size, 255, int(rng.integers(1, 3)), cv2.LINE_AA
        )
    letters = roughen(rng, as_share(np.rot90(canvas, 2 * int(rng.integers(2)))), size, 25 * size)
    shade(image, patchy(rng, blur(letters, 0.7), 0.2), _ink(rng))


def _stain_edge(rng: Random, image: Floats) -> None:
    """Shadows, damp and peeled paint: a border as ragged as a crack, but a step and not a valley."""
    field = sum(noise_field(rng, image.shape, grain_px) * grain_px**0.9 for grain_px in (130, 35, 10, 4))
    region = blur((np.asarray(field) > 0).astype(np.float32), log_uniform(rng, 0.6, 5))
    shade(image, region, log_uniform(rng, 0.35, 1.4) * rng.uniform(0.9, 1.1, 3))


def _holes(rng: Random, image: Floats) -> None:
    """Tie holes and blowholes, with a shadow along one rim."""
    floors, rims = np.zeros((2, *image.shape[:2]), np.float32)
    for _ in range(rng.integers(1, 7)):
        radius_px = log_uniform(rng, 3, 55)
        centre = random_point(rng, image.shape).astype(int).tolist()
        axes, turn_deg = (int(radius_px), int(radius_px * rng.uniform(0.6, 1))), rng.uniform(0, 360)
        cv2.ellipse(floors, centre, axes, turn_deg, 0, 360, rng.uniform(0, 1), -1)
        cv2.ellipse(rims, centre, axes, turn_deg, 0, rng.uniform(150, 360), 1.0, int(rng.integers(1, 6)))
    holes = roughen(rng, np.maximum(floors, rims), rng.uniform(0, 1.5), 8)
    shade(image, patchy(rng, blur(holes, 1.0), 0.2), rng.uniform(0.15, 0.6))


def _hollow(rng: Random, image: Floats) -> None:
    """A recess or a deep shadow: as dark and as ragged as a wide crack, but it leads nowhere."""
    (x0, y0), radius_px = random_point(rng, image.shape), rng.uniform(20, 75)
    y, x = np.ogrid[: image.shape[0], : image.shape[1]]
    inside_px = radius_px - np.hypot(x - x0, (y - y0) * log_uniform(rng, 0.7, 1.4)).astype(np.float32)
    for grain_px in (radius_px, radius_px / 3, 6):
        inside_px += rng.uniform(0.05, 0.3) * grain_px * noise_field(rng, image.shape, grain_px)
    shade(image, blur(np.clip(inside_px, 0, 1), log_uniform(rng, 0.6, 4)), log_uniform(rng, 0.06, 0.45))


def _cables(rng: Random, image: Floats) -> None:
    colour, width_px = 150 * _ink(rng), log_uniform(rng, 1.5, 25)
    for _ in range(rng.integers(1, 4)):
        path_xy = _smooth_path(rng, image, log_uniform(rng, 0.003, 0.04), 3 * max(image.shape))
        if rng.random() < 0.5:
            shade(image, blur(stroke(image.shape, path_xy + rng.normal(0, 8, 2), width_px), 2), 0.65)
        cable = blur(stroke(image.shape, path_xy, width_px), 0.7)[..., None]
        image += cable * (colour.astype(np.float32) - image)


def _darkness_beyond(rng: Random, image: Floats) -> None:
    """The unlit space past a beam's edge: as dark and as ragged as a wide crack, but with no far side."""
    across_px = _across(rng, image) + rng.uniform(-30, 60)
    for grain_px in (120, 30, 8):
        across_px += rng.random() ** 2 * 0.25 * grain_px * noise_field(rng, image.shape, grain_px)
    region = blur(np.clip(across_px, 0, 1), log_uniform(rng, 0.6, 6))[..., None]
    beyond = blur(np.ascontiguousarray(image[::-1, ::-1]), log_uniform(rng, 0.5, 5))
    beyond *= log_uniform(rng, 0.05, 0.45) * rng.uniform(0.65, 1.2, 3).astype(np.float32)
    relief = rng.uniform(0, 0.25) * noise_field(rng, image.shape, log_uniform(rng, 6, 80))
    grain = rng.uniform(0, 3) * noise_field(rng, image.shape, 2)
    image += region * (beyond * (1 + relief[..., None]) + grain[..., None] - image)


def _foliage(rng: Random, image: Floats) -> None:
    """Leaves, stalks and the dark gaps between them, over a part of the view or all of it."""
    height, width = image.shape[:2]
    leaves = np.full_like(image, rng.choice([rng.uniform(5, 50), rng.uniform(170, 250)], p=[0.7, 0.3]))
    colour, leaf_px = rng.uniform((60, 80, 30), (170, 170, 100)), log_uniform(rng, 4, 22)
    for _ in range(min(700, int(height * width / leaf_px**2 * rng.uniform(0.2, 0.8)))):
        x, y, length, thinness, turn, light = rng.random(6)
        axes = int(leaf_px * (0.5 + 2 * length)), int(leaf_px * 0.6 * thinness**2)
        centre = int(x * width), int(y * height)
        cv2.ellipse(leaves, centre, axes, turn * 180, 0, 360, (colour * (0.2 + 1.3 * light)).tolist(), -1)
    leaves *= 1 + 0.12 * noise_field(rng, image.shape, 4)[..., None]
    region = np.clip(_across(rng, image) + 60 + 15 * noise_field(rng, image.shape, 15), 0, 1)[..., None]
    image += region * (blur(leaves, rng.uniform(0.6, 2)) - image)
