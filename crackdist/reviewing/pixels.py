"""The photos' pixels: tiles for the page, and windows to measure in."""

import math
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray

from crackdist.errors import InputError
from crackdist.imaging import boxes
from crackdist.imaging.decode import decode_photo, is_mosaic, is_tiff_name
from crackdist.imaging.photo import Photo
from crackdist.reviewing.mosaic_view import MosaicView
from crackdist.storage import Location
from crackdist.store.originals import read_original
from crackdist.store.pictures import overview_reduction, read_overview
from crackdist.store.schemas import Row

type Box = tuple[float, float, float, float]  # left, top, right, bottom
TILE_PX = 512
_KEPT_BYTES = 600 * 2**20  # the photo on show and those that come next, at 24 MP


class Window(NamedTuple):
    rgb: NDArray[np.uint8]
    valid: NDArray[np.bool_] | None
    origin_xy: tuple[int, int]


class Pixels:
    def __init__(self, result: Location, source: Location) -> None:
        self._result, self._source = result, source
        self._decoded: dict[str, Photo] = {}  # the one used last comes last
        self._keeping = threading.Lock()
        self._mosaics: dict[tuple[str, str], MosaicView] = {}
        # A view asks for a dozen tiles at once, and only one of them should decode.
        self._turn: Callable[[str], threading.Lock] = lru_cache(256)(lambda name: threading.Lock())

    def has_original(self, photo: Row) -> bool:
        if photo["file_hash"] in self._decoded:
            return True
        try:
            found = (self._source / photo["path"]).file_info()
        except OSError:
            return False
        return found is not None and found.size_bytes == photo["file_size_bytes"]

    def window(self, photo: Row, box: Box) -> Window:
        if not (mosaic := self._mosaic(photo)):
            return window_of(self._original(photo), box)
        (left, right), (top, bottom) = (
            _span(box[0], box[2], photo["width_px"]),
            _span(box[1], box[3], photo["height_px"]),
        )
        if (part := mosaic.read(boxes.Box(left, top, right, bottom))) is None:
            raise self._gone(photo)
        return Window(part.rgb, part.valid, (left, top))

    def tile(self, photo: Row, level: int, column: int, row: int) -> bytes:
        """As JPEG. A pixel of `level` spans 2 ** level of the photo's."""
        span_px = TILE_PX << level
        left, top = column * span_px, row * span_px
        width, height = min(span_px, photo["width_px"] - left), min(span_px, photo["height_px"] - top)
        if min(width, height) <= 0:
            raise FileNotFoundError
        if mosaic := self._mosaic(photo):
            return simplejpeg.encode_jpeg(
                mosaic.picture(boxes.Box(left, top, left + width, top + height), 1 << level), 92
            )
        rgb, reduction = self._picture(photo, 1 << level)
        rows, columns = (
            slice(*_span(start / reduction, (start + span_px) / reduction, limit))
            for start, limit in zip((top, left), rgb.shape, strict=False)
        )
        size_wh = math.ceil(width / 2**level), math.ceil(height / 2**level)
        tile = cv2.resize(rgb[rows, columns], size_wh, interpolation=cv2.INTER_AREA)
        return simplejpeg.encode_jpeg(np.ascontiguousarray(tile), 92)

    def _picture(self, photo: Row, wanted_reduction: int) -> tuple[NDArray[np.uint8], int]:
        """The report's overview is quicker where it is fine enough, and all there is of a photo that left."""
        key, reduction = photo["pictures"], overview_reduction(photo["width_px"], photo["height_px"])
        if key and (1 < reduction <= wanted_reduction or not self.has_original(photo)):
            return self._kept(key, lambda: Photo(read_overview(self._result, key))).rgb, reduction
        return self._original(photo).rgb, 1

    def _original(self, photo: Row) -> Photo:
        def decode() -> Photo:
            if (data := read_original(self._source, photo)) is None:
                raise self._gone(photo)
            return decode_photo(data, photo["path"])

        return self._kept(photo["file_hash"], decode)

    def _gone(self, photo: Row) -> InputError:
        return InputError(
            f"{self._source / photo['path']} is gone, or is now another photo. If the photos have "
            "moved, start the review again with --photos."
        )

    def _mosaic(self, photo: Row) -> MosaicView | None:
        size_wh = photo["width_px"], photo["height_px"]
        if not (is_tiff_name(photo["path"]) and is_mosaic(size_wh, bool(photo["georeference"]))):
            return None
        with self._keeping:  # one at a time, for the memory that it holds
            key = photo["file_hash"], photo["pictures"]
            if key not in self._mosaics:
                self._mosaics = {key: MosaicView(self._result, self._source, photo)}
            view = self._mosaics[key]
        return view if view.is_by_windows else None

    def _kept(self, name: str, decode: Callable[[], Photo]) -> Photo:
        with self._turn(name):
            photo = self._decoded.get(name) or decode()
            with self._keeping:
                self._decoded.pop(name, None)
                while self._decoded and sum(each.rgb.nbytes for each in self._decoded.values()) > _KEPT_BYTES:
                    del self._decoded[next(iter(self._decoded))]
                self._decoded[name] = photo
        return photo


def window_of(photo: Photo, box: Box) -> Window:
    """The part of the box that lies in the photo."""
    (left, right), (top, bottom) = (
        _span(box[axis], box[axis + 2], limit) for axis, limit in enumerate(photo.size_wh)
    )
    valid = None if photo.valid is None else photo.valid[top:bottom, left:right]
    return Window(np.ascontiguousarray(photo.rgb[top:bottom, left:right]), valid, (left, top))


def _span(start: float, stop: float, limit: int) -> tuple[int, int]:
    """Never empty."""
    first = min(max(math.floor(start), 0), limit - 1)
    return first, min(max(math.ceil(stop), first + 1), limit)
