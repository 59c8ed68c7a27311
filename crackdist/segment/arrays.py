"""The few array operations that differ between the host and a device. All else is slicing and comparing."""

from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

Array = Any  # of NumPy on the host, and of PyTorch on a device


class Arrays(Protocol):
    def upload(self, pixels: NDArray[np.uint8]) -> Array: ...

    def canvas(self, zeros: NDArray[np.uint8]) -> Array:
        """Where to draw what `download` will put into `zeros`, which is contiguous."""

    def download(self, canvas: Array, zeros: NDArray[np.uint8]) -> None: ...

    def mirror(self, pixels: Array, below_px: int, beside_px: int) -> Array:
        """Extended by a reflection that does not repeat the edge."""

    def find(self, flags: Array) -> Array:
        """Indices (P, axes), in reading order."""


class HostArrays:
    def upload(self, pixels: NDArray[np.uint8]) -> Array:
        return pixels

    def canvas(self, zeros: NDArray[np.uint8]) -> Array:
        return zeros

    def download(self, canvas: Array, zeros: NDArray[np.uint8]) -> None:
        pass

    def mirror(self, pixels: Array, below_px: int, beside_px: int) -> Array:
        return cv2.copyMakeBorder(pixels, 0, below_px, 0, beside_px, cv2.BORDER_REFLECT_101)

    def find(self, flags: Array) -> Array:
        return np.stack(np.unravel_index(np.flatnonzero(flags), flags.shape), 1)  # `argwhere` is far slower


HOST = HostArrays()
