"""What a back end does: run the two graphs of `models.graphs` on batches of tiles."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray


class BatchTooLarge(Exception):
    """The device ran out of memory."""


class Backend(Protocol):
    max_batch_px: int

    def guide(self, tiles: list[NDArray[np.uint8]]) -> tuple[NDArray[np.uint8], list[Any]]:
        """Levels (N, K, H, W), and features that stay on the device."""

    def render(self, points_nyx: NDArray[np.int64], features: list[Any]) -> NDArray[np.uint8]:
        """Levels (P,)."""
