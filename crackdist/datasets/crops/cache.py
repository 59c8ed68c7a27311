"""Training photos decoded once to disk, so that a crop reads only its own pixels."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.datasets.labelled import LabelledPhoto
from crackdist.masks.labels import CRACK, SOUND, Ignored, ignored_in
from crackdist.storage import Location

_SPOTS_PER_PHOTO = 2000
_DECODING_THREADS = 4
_CENTRE_LINE_CORE_SHARE = 0.05


@dataclass(frozen=True)
class CachedPhoto:
    path: Path  # (H, W, 4) uint8: RGB, then the label
    size_hw: tuple[int, int]
    crack_spots_xy: NDArray[np.int32]
    sound_spots_xy: NDArray[np.int32]  # only of a photo with ignored pixels
    hard_spots_xy: NDArray[np.int32]  # where an earlier model raised false alarms
    crack_px: int
    core_px: int  # crack pixels with no sound pixel beside them

    def pixels(self) -> NDArray[np.uint8]:
        return np.load(self.path, mmap_mode="r")

    def read(self) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        """The whole photo, and its truth."""
        pixels = self.pixels()
        return np.ascontiguousarray(pixels[..., :3]), pixels[..., 3] == CRACK

    def ignored(self) -> Ignored:
        return ignored_in(self.pixels()[..., 3])


@dataclass(frozen=True)
class CachedSet:
    name: str
    photos: list[CachedPhoto]

    @property
    def has_centre_line_labels(self) -> bool:
        """Whether the labels trace each crack with a thin line, whatever its width."""
        crack_px = sum(photo.crack_px for photo in self.photos)
        return sum(photo.core_px for photo in self.photos) < _CENTRE_LINE_CORE_SHARE * crack_px


def cache_photos(name: str, photos: list[LabelledPhoto], cache_dir: Path) -> CachedSet:
    """Workers on one machine may share `cache_dir`: files appear whole, and are then reused."""
    with ThreadPoolExecutor(_DECODING_THREADS) as pool:
        return CachedSet(name, list(pool.map(lambda photo: _cache_photo(photo, cache_dir), photos)))


def _cache_photo(photo: LabelledPhoto, cache_dir: Path) -> CachedPhoto:
    path = cache_dir / f"{photo.fingerprint}.npy"
    if not path.exists():
        decoded, label = photo.decode()
        content = io.BytesIO()
        np.save(content, np.dstack([decoded.rgb, label]))
        Location.parse(path).write_bytes(content.getvalue())
    label = np.asarray(cv2.extractChannel(np.load(path, mmap_mode="r"), 3), np.uint8)
    cracks, no_spots = label == CRACK, np.empty((0, 2), np.int32)
    return CachedPhoto(
        path=path,
        size_hw=(label.shape[0], label.shape[1]),
        crack_spots_xy=sample_spots(cracks),
        sound_spots_xy=no_spots if ignored_in(label) is None else sample_spots(label == SOUND),
        hard_spots_xy=no_spots,
        crack_px=int(np.count_nonzero(cracks)),
        core_px=int(np.count_nonzero(cv2.erode(label, np.ones((3, 3), np.uint8))[cracks])),
    )


def sample_spots(mask: NDArray[Any]) -> NDArray[np.int32]:
    """A bounded, evenly spread choice of the mask's pixels, as (x, y)."""
    indices = np.flatnonzero(mask != 0)
    y, x = np.divmod(indices[:: len(indices) // _SPOTS_PER_PHOTO + 1], mask.shape[1])
    return np.stack([x, y], axis=1).astype(np.int32)
