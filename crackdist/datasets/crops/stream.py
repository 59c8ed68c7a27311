"""An endless, repeatable stream of training crops. Crop `i` depends on the seed and `i` alone."""

from typing import Any, TypedDict

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, PositiveFloat

from crackdist.datasets.crops.augment import AugmentSettings, cut_view, overlay, restyle
from crackdist.datasets.crops.cache import CachedPhoto, CachedSet
from crackdist.datasets.synthetic.drawing import Floats, Random, log_uniform
from crackdist.errors import InputError
from crackdist.masks.labels import Ignored
from crackdist.measure.thinning import framed, thin_framed
from crackdist.models.files import MIN_TILE_PX, TILE_MULTIPLE_PX

_SMALL_PHOTO_PX = 1_000_000


class CropSettings(BaseModel, frozen=True, extra="forbid"):
    side_px: int = Field(default=256, ge=MIN_TILE_PX, multiple_of=TILE_MULTIPLE_PX)
    crack_share: float = Field(default=0.55, ge=0, le=1)  # crops placed on a crack
    hard_share: float = Field(
        default=0.0, ge=0, le=1
    )  # of the others, those on the starting model's false alarms
    # Centre-line labels say nothing of width: pixels this near to one go unscored. 0 takes them literally.
    centre_line_tolerance_px: int = Field(default=0, ge=0)
    # Folder names of sets painted with one wide pen: only the middle of such a stroke is surely crack.
    loosely_labelled: tuple[str, ...] = ()
    set_weights: dict[str, PositiveFloat] = {}  # by folder name; by default the root of each set's area
    augment: AugmentSettings = AugmentSettings()


class Crop(TypedDict):
    """Arrays for one crop of side S; tensors with a leading N once batched."""

    rgb: Any  # (S, S, 3) uint8
    label: Any  # (S, S) float32, 0 to 1; between the two only where resampled
    weight: Any  # (S, S) float32, 0 where unscored; so is the label there
    centre_line: Any  # (S, S) bool
    seed: Any  # for whatever a loss draws at random, so that it does not depend on the worker


class Crops:
    def __init__(self, sets: list[CachedSet], settings: CropSettings, seed: int) -> None:
        self._sets, self._settings, self._seed = sets, settings, seed
        areas_px = [np.array([np.prod(photo.size_hw) for photo in each.photos], float) for each in sets]
        self._set_odds = _odds(_set_weights(sets, settings) or [np.sqrt(areas.sum()) for areas in areas_px])
        self._photo_odds = [_odds(np.sqrt(areas)) for areas in areas_px]
        self._hard_counts = [np.array([len(photo.hard_spots_xy) for photo in each.photos]) for each in sets]
        self._is_centre_line = [each.has_centre_line_labels for each in sets]

    def __getitem__(self, index: int) -> Crop:
        rng = np.random.default_rng([self._seed, index])
        settings = self._settings
        rgb, label, ignored, set_index = self._view(rng, settings.crack_share)
        if rng.random() < settings.augment.overlay_share:
            other_rgb, other_label, other_ignored, other_index = self._view(rng, crack_share=0)
            # Centre-line sets leave faint cracks out.
            if other_ignored is None and not (other_label.any() or self._is_centre_line[other_index]):
                rgb = overlay(rng, rgb, other_rgb)
        weight = np.ones_like(label)
        if self._is_centre_line[set_index] and settings.centre_line_tolerance_px:
            label, weight = _tolerate_width(label, settings.centre_line_tolerance_px)
        elif self._sets[set_index].name in settings.loosely_labelled:
            label, weight = _trust_middle(label)
        if ignored is not None:
            label[ignored] = weight[ignored] = 0
        rgb, label = restyle(rng, rgb, label, settings.augment, may_hide_cracks=ignored is not None)
        centre_line = _centre_line(label)
        return Crop(
            rgb=rgb, label=label, weight=weight, centre_line=centre_line, seed=int(rng.integers(2**31))
        )

    def _view(self, rng: Random, crack_share: float) -> tuple[NDArray[np.uint8], Floats, Ignored, int]:
        """Pixels, their label, those that are ignored, and the index of their set."""
        side_px = self._settings.side_px
        set_index = int(rng.choice(len(self._sets), p=self._set_odds))
        is_centre_line = self._is_centre_line[set_index]
        photo, centre_xy = self._choose_place(rng, set_index, crack_share)
        zoom = self._choose_zoom(rng, photo, is_centre_line)
        centre_xy = centre_xy + rng.uniform(-0.35, 0.35, 2) * side_px / (zoom or 1)
        return *cut_view(rng, photo.pixels(), centre_xy, side_px, zoom), set_index

    def _choose_place(
        self, rng: Random, set_index: int, crack_share: float
    ) -> tuple[CachedPhoto, NDArray[Any]]:
        photos, hard_counts = self._sets[set_index].photos, self._hard_counts[set_index]
        photo = photos[rng.choice(len(photos), p=self._photo_odds[set_index])]
        if rng.random() < crack_share and len(photo.crack_spots_xy):
            return photo, rng.choice(photo.crack_spots_xy)
        if rng.random() < self._settings.hard_share and hard_counts.any():
            photo = photos[rng.choice(len(photos), p=_odds(np.sqrt(hard_counts)))]
            return photo, rng.choice(photo.hard_spots_xy)
        if len(photo.sound_spots_xy):  # anywhere else, a partly labelled photo may teach nothing
            return photo, rng.choice(photo.sound_spots_xy)
        return photo, rng.random(2) * photo.size_hw[::-1]

    def _choose_zoom(self, rng: Random, photo: CachedPhoto, is_centre_line: bool) -> float | None:
        augment = self._settings.augment
        if (
            rng.random() < augment.enlarge_share
            and np.prod(photo.size_hw) < _SMALL_PHOTO_PX
            and not is_centre_line
        ):
            return log_uniform(rng, 2, 5)
        return log_uniform(rng, *augment.zoom) if rng.random() < augment.warp_share else None


def _set_weights(sets: list[CachedSet], settings: CropSettings) -> list[float]:
    names = [each.name for each in sets]
    if settings.set_weights and set(settings.set_weights) != set(names):
        raise InputError(
            f"set_weights names {', '.join(settings.set_weights)}, but the data folders are "
            f"{', '.join(names)}. Give one weight for each folder, or none."
        )
    return [settings.set_weights[name] for name in names if settings.set_weights]


def _odds(weights: Any) -> NDArray[np.float64]:
    return np.asarray(weights) / np.sum(weights)


def _centre_line(label: Floats) -> NDArray[np.bool_]:
    return thin_framed(framed(label > 0.5))[1:-1, 1:-1]


def _trust_middle(label: Floats) -> tuple[Floats, Floats]:
    """Crack within 2 px of the stroke's middle, unscored in the rest of it."""
    distance_px = cv2.distanceTransform((~_centre_line(label)).view(np.uint8), cv2.DIST_L2, 3)
    crack = (distance_px <= 2) & (label > 0.5)
    return crack.astype(np.float32), (crack | (label < 0.5)).astype(np.float32)


def _tolerate_width(label: Floats, tolerance_px: int) -> tuple[Floats, Floats]:
    """Crack within 1 px of the line, unscored out to the tolerance, sound beyond."""
    distance_px = cv2.distanceTransform((label < 0.35).astype(np.uint8), cv2.DIST_L2, 3)
    crack = distance_px <= 1
    return crack.astype(np.float32), (crack | (distance_px > tolerance_px)).astype(np.float32)
