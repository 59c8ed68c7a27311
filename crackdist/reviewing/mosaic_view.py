"""A mosaic's pixels: near views from the file itself, and far ones from the pictures that its run kept."""

import math
import threading
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.errors import InputError
from crackdist.imaging.boxes import Box
from crackdist.imaging.mosaic import Mosaic
from crackdist.imaging.photo import Photo, UnreadablePhoto
from crackdist.storage import Location
from crackdist.store.mosaic_pictures import EMPTY_GREY, MosaicPictures, on_grey, reduced
from crackdist.store.originals import is_original
from crackdist.store.schemas import Row

_LARGEST_READ_MP = 200
_COARSEST_FROM_FILE = 2
_COARSEST_WITHOUT_PICTURES = 8  # where one tile takes as long to read as a photo


class MosaicView:
    def __init__(self, result: Location, source: Location, photo: Row) -> None:
        self._source, self._photo = source, photo
        self._pictures = MosaicPictures(result, photo["pictures"]) if photo["pictures"] else None
        self._turn = threading.Lock()

    @cached_property
    def is_by_windows(self) -> bool:
        """False for a file whose layout allows it only to be decoded whole."""
        with self._turn:
            try:
                if self._mosaic:
                    self._mosaic.require_windows()
            except UnreadablePhoto:
                return False
        return True

    def read(self, box: Box) -> Photo | None:
        """None without the original."""
        if math.prod(box.size_hw) > _LARGEST_READ_MP * 1e6:
            raise InputError(
                f"This edit spans over {_LARGEST_READ_MP} MP of the mosaic, too much to measure again. "
                "Reject the crack and draw it in parts."
            )
        with self._turn:
            if self._mosaic is None:
                return None
            empty = Photo(np.full((*box.size_hw, 3), EMPTY_GREY, np.uint8), np.zeros(box.size_hw, bool))
            return self._mosaic.read(box) or empty

    def picture(self, box: Box, reduction: int) -> NDArray[np.uint8]:
        is_near = reduction <= (_COARSEST_FROM_FILE if self._pictures else _COARSEST_WITHOUT_PICTURES)
        if is_near and (part := self.read(box)):
            size_wh = reduced(box, reduction).size_hw[::-1]
            return np.asarray(cv2.resize(on_grey(part), size_wh, interpolation=cv2.INTER_AREA), np.uint8)
        if not self._pictures:
            raise FileNotFoundError
        with self._turn:
            return self._pictures.compose(box, reduction)

    @cached_property
    def _mosaic(self) -> Mosaic | None:
        path = self._photo["path"]
        if not is_original(self._source, self._photo):
            return None
        return Mosaic(self._source / path, self._photo["file_size_bytes"], path)
