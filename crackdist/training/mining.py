"""Hard negatives: the places in the training photos where a model raises false alarms."""

from dataclasses import replace

import cv2
import numpy as np

from crackdist.datasets.crops.cache import CachedPhoto, CachedSet, sample_spots
from crackdist.measure.thinning import thin
from crackdist.models.files import threshold_level
from crackdist.segment.segmenter import Segmenter

_NEAR_MISS_PROBABILITY = 0.25  # under any threshold, so that what nearly fooled the model counts too
_LABEL_MARGIN_PX = 16  # an alarm this near to a label is the same crack, drawn a little differently


def mine_false_alarms(cached: CachedSet, segmenter: Segmenter) -> CachedSet:
    if (
        cached.has_centre_line_labels
    ):  # such sets leave faint cracks out, so their "false" alarms often are not
        return cached
    return replace(cached, photos=[_mine_photo(photo, segmenter) for photo in cached.photos])


def _mine_photo(photo: CachedPhoto, segmenter: Segmenter) -> CachedPhoto:
    rgb, truth = photo.read()
    alarms = segmenter.probability(rgb) >= threshold_level(_NEAR_MISS_PROBABILITY)
    if (ignored := photo.ignored()) is not None:
        alarms &= ~ignored
    near_label = cv2.dilate(truth.view(np.uint8), np.ones((2 * _LABEL_MARGIN_PX + 1,) * 2, np.uint8))
    return replace(photo, hard_spots_xy=sample_spots(thin(alarms & (near_label == 0))))
