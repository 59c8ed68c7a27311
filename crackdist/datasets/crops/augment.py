"""Random changes of viewpoint, light and camera, and drawn additions, for one training crop."""

from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, PositiveFloat

from crackdist.datasets.synthetic.cracks import draw_training_crack
from crackdist.datasets.synthetic.distractors import draw_distractor
from crackdist.datasets.synthetic.drawing import Floats, Random, as_share, blur, log_uniform, noise_field
from crackdist.datasets.synthetic.weathering import weather
from crackdist.masks.labels import SOUND, Ignored, ignored_in

_MIN_SCORED_SHARE = 0.4  # of a resampled pixel: under a half, so that a thin line stays whole


class AugmentSettings(BaseModel, frozen=True, extra="forbid"):
    """Every crop is flipped and turned by quarters. Each `_share` is the chance of one further change."""

    warp_share: float = Field(default=0.5, ge=0, le=1)  # any angle, and a zoom within `zoom`
    zoom: tuple[PositiveFloat, PositiveFloat] = (0.6, 1.5)
    enlarge_share: float = Field(default=0.0, ge=0, le=1)  # small photos 2 to 5 times, for very wide cracks
    gamma: float = Field(default=1.4, ge=1)  # between 1 / gamma and gamma
    colour_share: float = Field(default=0.7, ge=0, le=1)  # exposure, contrast, cast and saturation
    camera_share: float = Field(default=0.3, ge=0, le=1)  # blur or sharpening, grain and JPEG
    distractor_share: float = Field(default=0.0, ge=0, le=1)
    drawn_crack_share: float = Field(default=0.0, ge=0, le=1)
    weathered_share: float = Field(default=0.0, ge=0, le=1)  # damp, rust or lime along a crack
    overlay_share: float = Field(default=0.0, ge=0, le=1)  # the marks and texture of a sound surface


def cut_view(
    rng: Random, pixels: NDArray[np.uint8], centre_xy: NDArray[np.float64], side_px: int, zoom: float | None
) -> tuple[NDArray[np.uint8], Floats, Ignored]:
    """A mirrored and turned square: RGB, its label (0 to 1), and the ignored pixels, where the label is 0.

    With no `zoom`, no pixel is resampled.
    """
    reach_px = side_px if zoom is None else int(side_px / zoom * 1.42) + 4
    patch = _cut_square(pixels, centre_xy, reach_px, side_px if zoom is None else int(side_px / zoom))
    whole_pixels = patch.view(np.uint32)[:, :: rng.choice([-1, 1])]  # they move far faster than bytes
    view: Any = np.ascontiguousarray(np.rot90(whole_pixels, int(rng.integers(4)))).view(np.uint8)
    # Resampled as one plane, the edge of a crack would pass through the level that means ignored.
    if (ignored := ignored_in(view[..., 3])) is not None:
        view[..., 3][ignored] = SOUND
    scored = None if ignored is None else ~ignored * np.uint8(255)
    if zoom is not None:
        middle = (reach_px - 1) / 2
        matrix = np.asarray(cv2.getRotationMatrix2D((middle, middle), rng.uniform(-45, 45), zoom), np.float64)
        matrix[:, 2] += (side_px - reach_px) / 2
        warp: Any = partial(cv2.warpAffine, M=matrix, dsize=(side_px, side_px), flags=cv2.INTER_CUBIC)
        view, scored = warp(view), None if scored is None else warp(scored)
    rgb = np.asarray(cv2.cvtColor(view, cv2.COLOR_RGBA2RGB), np.uint8)
    label = as_share(cv2.extractChannel(view, 3))
    if scored is None:
        return rgb, label, None
    scored_share = as_share(scored)
    ignored = scored_share < _MIN_SCORED_SHARE
    return rgb, np.where(ignored, 0, label / np.maximum(scored_share, np.maximum(label, 1e-3))), ignored


def _cut_square(
    pixels: NDArray[np.uint8], centre_xy: NDArray[np.float64], side_px: int, inner_px: int
) -> NDArray[np.uint8]:
    """Moved so that its middle `inner_px` lie in the photo if they fit; what lies outside is mirrored."""
    spans, padding = [], []
    for centre, length_px in zip(centre_xy[::-1], pixels.shape[:2], strict=True):
        margin_px = min(inner_px, length_px) / 2
        start = int(np.floor(np.clip(centre, margin_px, length_px - margin_px) - side_px / 2))
        spans.append(slice(max(start, 0), start + side_px))
        padding += [max(-start, 0), max(start + side_px - length_px, 0)]
    top, bottom, left, right = padding
    square = cv2.copyMakeBorder(pixels[spans[0], spans[1]], top, bottom, left, right, cv2.BORDER_REFLECT_101)
    return np.asarray(square, np.uint8)


def overlay(rng: Random, rgb: NDArray[np.uint8], sound: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Print one surface on another, so that real cracks cross real paint, stains and joints."""
    gains = sound / (np.array(cv2.mean(sound)[:3], np.float32) + 1)
    # Bounded, so that a crack stays visible under the darkest paint and the brightest sky.
    return _to_bytes(np.multiply(rgb, np.clip(gains, 0.35, 1.35) ** rng.uniform(0.5, 1), dtype=np.float32))


def restyle(
    rng: Random, rgb: NDArray[np.uint8], label: Floats, settings: AugmentSettings, may_hide_cracks: bool
) -> tuple[NDArray[np.uint8], Floats]:
    """The crop as another day and camera would show it, and its label, with any crack drawn on it."""
    image, has_cracks = rgb.astype(np.float32), may_hide_cracks or bool(label.any())
    # Drawn things go mostly on sound surfaces, and leave real cracks as the main lesson of their crops.
    if rng.random() < settings.distractor_share * (0.4 if has_cracks else 1):
        draw_distractor(rng, image, has_cracks)
    if not has_cracks and rng.random() < settings.drawn_crack_share:
        label = draw_training_crack(rng, image)
    if label.any() and rng.random() < settings.weathered_share:
        weather(rng, image, label)
    if rng.random() < settings.colour_share:
        image = _recolour(rng, image)
    tones = 255 * np.linspace(0, 1, 256) ** log_uniform(rng, 1 / settings.gamma, settings.gamma)
    rgb = np.asarray(cv2.LUT(_to_bytes(image), np.rint(tones).astype(np.uint8)), np.uint8)
    return (_rephotograph(rng, rgb) if rng.random() < settings.camera_share else rgb), label


def _recolour(rng: Random, image: Floats) -> Floats:
    saturation = 0.0 if rng.random() < 0.12 else rng.uniform(0.5, 1.5)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    if rng.random() < 0.1:
        mixing = mixing[rng.permutation(3)]
    gains = log_uniform(rng, 0.6, 1.3) * (rng.uniform(0.92, 1.08, 3) if saturation else np.ones(3))
    contrast = log_uniform(rng, 0.65, 1.4)
    offsets = (1 - contrast) * np.mean(cv2.mean(image)[:3]) * gains
    return np.asarray(cv2.transform(image, np.c_[contrast * gains[:, None] * mixing, offsets]), np.float32)


def _rephotograph(rng: Random, rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    image = rgb.astype(np.float32)
    sharpness = max(rng.uniform(-1.4, 0.8), -1)  # -1 is the blurred picture; above 0 is an unsharp mask
    image += sharpness * (image - blur(image, log_uniform(rng, 0.6, 2.2)))
    image += log_uniform(rng, 0.5, 5) * noise_field(rng, image.shape, rng.uniform(1, 3))[..., None]
    _, jpeg = cv2.imencode(".jpg", _to_bytes(image), [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96))])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)


def _to_bytes(image: Floats) -> NDArray[np.uint8]:
    return np.clip(image + 0.5, 0, 255).astype(np.uint8)
