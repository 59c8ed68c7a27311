"""CrackForest's MATLAB files, whose `groundTruth.Segmentation` numbers the regions of a photo."""

import io

import numpy as np

from crackdist.masks.files import encode_mask
from crackdist.masks.shapes import Drawing, LabelFile, bitmap, unpack_png

FORMAT = "CrackForest"
_SOUND, _CRACK = 1, 2


def read(data: bytes) -> LabelFile | None:
    """Further regions, such as those that a crack encloses, are not said to be either."""
    from scipy.io import loadmat

    content = loadmat(io.BytesIO(data), variable_names=["groundTruth"], simplify_cells=True)
    if "groundTruth" not in content:
        return None
    regions = np.asarray(content["groundTruth"]["Segmentation"])
    height, width = regions.shape
    if regions.min() < _SOUND:
        raise ValueError("its Segmentation must be 1 for sound and 2 for crack")
    masks = {"crack": regions == _CRACK, "ignored": regions > _CRACK}
    shapes = [
        bitmap(name, (0, 0), encode_mask(mask), unpack_png) for name, mask in masks.items() if mask.any()
    ]
    return LabelFile(FORMAT, Drawing(shapes, (width, height)))
