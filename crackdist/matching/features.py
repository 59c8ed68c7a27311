"""What is kept of a photo so that it can be matched with others, whatever their pose and light."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.imaging.photo import Photo

FEATURES_VERSION = 1  # raise it whenever the same photos would give other features or links
POINT_COUNT = 1500
THUMBNAIL_PIXELS = 300_000
_MIN_SIDE_PX = 48
_THRESHOLD_PER_TEXTURE = 0.015
_PATCH_PX, _PATCH_COUNT = 48, 64
_REBLURS_PX = (1.0, 3.0)
_BLUR_RANGE_PX = (1.0, 16.0)


@dataclass
class Features:
    size_wh: tuple[int, int]  # of the photo
    thumbnail: NDArray[np.uint8]  # grey, and 0 only where the photo has no data
    points: NDArray[np.float32]  # (N, 4): x and y in the photo's pixels, size in the thumbnail's, and degrees
    descriptors: NDArray[np.uint8]  # (N, 128), SIFT's
    blur_px: float  # comparable between views of one place

    @property
    def to_photo(self) -> NDArray[np.float64]:
        """The homography from the thumbnail's pixels to the photo's."""
        return resizing(self.thumbnail.shape[::-1], self.size_wh)

    def unit_descriptors(self) -> NDArray[np.float32]:
        """RootSIFT, from "Three things everyone should know to improve object retrieval"."""
        values = self.descriptors.astype(np.float32)
        return np.sqrt(values / np.maximum(values.sum(axis=1, keepdims=True), 1))


def resizing(from_wh: tuple[int, ...], to_wh: tuple[int, ...]) -> NDArray[np.float64]:
    """As a homography. Pixel centres are whole numbers, so the edges at −0.5 stay in place."""
    x, y = np.divide(to_wh, from_wh)
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def take_features(photo: Photo) -> Features:
    grey = np.asarray(cv2.cvtColor(photo.rgb, cv2.COLOR_RGB2GRAY), np.uint8)
    thumbnail = np.maximum(_shrunk(grey), 1)
    if photo.valid is not None:
        thumbnail[_shrunk(photo.valid.view(np.uint8) * np.uint8(255)) < 255] = 0
    points, descriptors = _sift(thumbnail)
    to_photo = resizing(thumbnail.shape[::-1], photo.size_wh)
    points[:, :2] = points[:, :2] * to_photo.diagonal()[:2] + to_photo[:2, 2]
    return Features(photo.size_wh, thumbnail, points, descriptors, _blur_px(grey, points[:, :2]))


def _shrunk(grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
    reduction = max(math.sqrt(grey.size / THUMBNAIL_PIXELS), 1)
    size_wh = [max(round(side / reduction), 1) for side in grey.shape[::-1]]
    small: np.ndarray = grey
    # Exact halving is four times as fast as any other area resize.
    while small.shape[1] >= 2 * size_wh[0] and not (small.shape[0] % 2 or small.shape[1] % 2):
        small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(small, size_wh, interpolation=cv2.INTER_AREA), np.uint8)


def _sift(thumbnail: NDArray[np.uint8]) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
    keypoints, descriptors = (), None
    if min(thumbnail.shape) >= _MIN_SIDE_PX:
        # SIFT's cost lies in candidates that it then drops, so the threshold follows the texture.
        fine = cv2.GaussianBlur(thumbnail.astype(np.float32), (0, 0), 1)
        texture = np.abs(fine - cv2.GaussianBlur(fine, (0, 0), 1))[::3, ::3]
        threshold = max(float(np.quantile(texture, 0.7)), 0.1) * _THRESHOLD_PER_TEXTURE
        has_data = cv2.erode(thumbnail, np.ones((9, 9), np.uint8))
        sift = cv2.SIFT.create(POINT_COUNT, contrastThreshold=threshold, enable_precise_upscale=True)
        keypoints, descriptors = sift.detectAndCompute(thumbnail, has_data)
    if descriptors is None or not keypoints:
        return np.zeros((0, 4), np.float32), np.zeros((0, 128), np.uint8)
    points = np.array([(*each.pt, each.size, each.angle) for each in keypoints], np.float32)
    order = np.lexsort(points.T)  # OpenCV's own order depends on its threads
    return points[order], descriptors[order].astype(np.uint8)


def _blur_px(grey: NDArray[np.uint8], xy: NDArray[np.float32]) -> float:
    """A little more blur takes less from an edge that is soft already."""
    if not len(xy) or min(grey.shape) < _PATCH_PX:
        return _BLUR_RANGE_PX[0]
    centres = xy[:: math.ceil(len(xy) / _PATCH_COUNT)].tolist()
    column = np.concatenate([cv2.getRectSubPix(grey, (_PATCH_PX, _PATCH_PX), each) for each in centres])
    energies = []
    for sigma_px in _REBLURS_PX:
        soft = cv2.GaussianBlur(column.astype(np.float32), (0, 0), sigma_px)
        inner = soft.reshape(-1, _PATCH_PX, _PATCH_PX)[:, 8:-8, 8:-8]
        energies.append(sum(np.square(np.diff(inner, axis=axis)).sum(axis=(1, 2)) for axis in (1, 2)) + 1e-6)
    # In a surface's texture, the gradient's energy falls as 1 ÷ (blur² + σ²).
    ratio = max(float(np.median(energies[0] / energies[1])), 1.001)
    slight, strong = np.square(_REBLURS_PX)
    return float(np.clip(np.sqrt(max((strong - ratio * slight) / (ratio - 1), 0) + 1), *_BLUR_RANGE_PX))
