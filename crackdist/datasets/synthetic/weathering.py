"""What water leaves along a crack or a joint: damp, rust and lime, as a fringe and as runs."""

import cv2
import numpy as np

from crackdist.datasets.synthetic.drawing import (
    Floats,
    Random,
    blur,
    log_uniform,
    noise_curve,
    noise_field,
    patchy,
    shade,
)

_RUST_GAINS = np.array([0.85, 0.58, 0.33])
_LIME = np.array([235, 230, 215])
_MOST_FILLED = 0.7  # some of the opening always shows, or the label would ask for guesses


def weather(rng: Random, image: Floats, source: Floats) -> None:
    """Stain `image` around `source`, the share of each pixel that leaks."""
    kind, fringe = rng.random(), _fringe(rng, source)
    stain = np.clip(np.maximum(fringe, _runs(rng, source) * rng.choice([0, 0.6, 1])), 0, 1)
    if kind < 0.25:
        shade(image, stain, rng.uniform(0.45, 0.85))
        return
    fill = patchy(rng, blur(source, 1.5), 0.5) * rng.uniform(0, _MOST_FILLED)
    _fill(image, np.minimum(fill, _MOST_FILLED))
    if kind < 0.65:
        strength = rng.uniform(0.3, 1.2)
        shade(
            image, np.clip(stain + 0.5 * fill, 0, 1.3), (_RUST_GAINS * rng.uniform(0.88, 1.12, 3)) ** strength
        )
    else:
        # Lime brightens by a ratio, so that a dark opening stays darker than its crust.
        level = np.array(cv2.mean(image)[:3]) + 1
        gains = np.minimum(_LIME * rng.uniform(0.95, 1.05, 3) / level, 2.2)
        shade(image, stain * rng.uniform(0.35, 1), gains)


def _fringe(rng: Random, source: Floats) -> Floats:
    """A ragged band that swells, thins and strays to either side."""
    reach_px = log_uniform(rng, 2, 30)
    distance_px = cv2.distanceTransform((source < 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    swelling = sum(
        depth * noise_field(rng, source.shape, grain_px) for grain_px, depth in ((60, 0.5), (9, 0.2))
    )
    edge_px = reach_px * np.exp(np.asarray(swelling))
    band = np.clip((1 - distance_px / edge_px) * log_uniform(rng, 1, 5), 0, 1)
    return patchy(rng, band.astype(np.float32), rng.uniform(0.1, 0.4))


def _runs(rng: Random, source: Floats) -> Floats:
    """Streaks that run from the source towards one side. Crops are turned, so any side may be down."""
    quarters = int(rng.integers(4))
    leaks = np.rot90(source > 0.5, quarters)
    rows = np.arange(leaks.shape[0], dtype=np.float32)[:, None]
    fallen_px = rows - np.maximum.accumulate(np.where(leaks, rows, np.float32(-1e4)))
    flow = noise_curve(rng, leaks.shape[1], log_uniform(rng, 3, 25)).astype(np.float32)
    streaks = np.exp(-fallen_px / (log_uniform(rng, 8, 80) * np.exp(flow)))
    return blur(np.ascontiguousarray(np.rot90(streaks, -quarters)), rng.uniform(1, 3))


def _fill(image: Floats, share: Floats) -> None:
    """Raise dark valleys towards the level of their banks."""
    banks = cv2.morphologyEx(blur(image, 1), cv2.MORPH_CLOSE, np.ones((11, 11), np.uint8))
    image += share[..., None] * np.maximum(banks - image, 0)
