"""A rectangle of pixels. Its right and bottom sides are not part of it."""

from typing import NamedTuple

import numpy as np


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def size_hw(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    def grown(self, margin_px: int) -> Box:
        return Box(
            self.left - margin_px, self.top - margin_px, self.right + margin_px, self.bottom + margin_px
        )

    def cut_to(self, other: Box) -> Box:
        return Box(*map(max, self[:2], other[:2], strict=True), *map(min, self[2:], other[2:], strict=True))

    def slices_in(self, outer: Box) -> tuple[slice, slice]:
        return np.s_[
            self.top - outer.top : self.bottom - outer.top, self.left - outer.left : self.right - outer.left
        ]
