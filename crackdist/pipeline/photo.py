"""A photo to its cracks. Workers and `evaluate` both call this, so what is scored is what is reported."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crackdist.imaging.photo import Photo
from crackdist.measure.cracks import Measurement, MeasureSettings, measure_cracks
from crackdist.models.files import ModelFile, threshold_level
from crackdist.scale.marker_search import USUAL_MARKERS
from crackdist.scale.marker_sheets import find_sheets


class Finder(NamedTuple):
    """A model, and what runs its network or recalls its answer."""

    model: ModelFile
    probability: Callable[[NDArray[np.uint8]], NDArray[np.uint8]]


def find_cracks(
    photo: Photo,
    source: Finder | NDArray[np.bool_],
    settings: MeasureSettings,
    marker_search: str | None = None,
) -> Measurement:
    """From a model, or from a mask that a person supplied. Doubtful pieces come last."""
    if not isinstance(source, Finder):
        return measure_cracks(photo.rgb, source, settings, valid=photo.valid)
    info, probability = source.model.info, source.probability(photo.rgb)
    mask = probability >= threshold_level(info.threshold)
    if (sheets := find_sheets(photo.rgb, mask, marker_search or USUAL_MARKERS)) is not None:
        photo = replace(photo, valid=~sheets if photo.valid is None else photo.valid & ~sheets)
    settings = settings.for_model(info.min_doubtful_length_px)
    measurement = measure_cracks(photo.rgb, mask, settings, probability, photo.valid, info)
    measurement.cracks.sort(key=lambda crack: crack.doubtful)
    return measurement
