"""A link between two photos: one plane that both show, and the places at which that was checked."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

type Points = NDArray[np.float64]  # (N, 2), x and y in a photo's pixels
type Homography = NDArray[np.float64]  # (3, 3)

_FIELD_SIDE = 32
_REACH_IN_SPACINGS = 1.6


def mapped(homography: Homography, xy: NDArray[np.floating]) -> Points:
    """NaN for what lies behind the other camera."""
    scaled = xy @ homography[:, :2].T + homography[:, 2]
    return np.asarray(scaled[:, :2] / np.where(scaled[:, 2:] > 1e-9, scaled[:, 2:], np.nan), np.float64)


def stretches_at(homography: Homography, xy: NDArray[np.floating]) -> NDArray[np.float64]:
    """(N, 2): the most and the least by which a short line at each point is lengthened."""
    steps = np.stack([mapped(homography, xy + step) - mapped(homography, xy) for step in np.eye(2)], axis=-1)
    return np.linalg.svd(np.nan_to_num(steps), compute_uv=False)


def is_inside(xy: NDArray[np.floating], size_wh: tuple[int, int], margin_px: float = 0) -> NDArray[np.bool_]:
    low, high = margin_px - 0.5, np.subtract(size_wh, 0.5 + margin_px)
    return (xy[:, 0] >= low) & (xy[:, 1] >= low) & (xy[:, 0] <= high[0]) & (xy[:, 1] <= high[1])


def grid_over(size_wh: tuple[int, int], side: int) -> Points:
    """Row by row, from corner to corner."""
    return np.stack(np.meshgrid(*(np.linspace(0, size - 1, side) for size in size_wh)), -1).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Link:
    """Photos are named by their content. The link holds only near its anchors: elsewhere is another plane."""

    source: str
    target: str
    source_wh: tuple[int, int]
    target_wh: tuple[int, int]
    homography: Homography
    anchors: NDArray[np.float32]  # (N, 4): one place's x and y in the source, then in the target
    spacing_px: float  # between neighbouring anchors, in the source
    slack_px: float  # by how much a carried point may miss, in the source

    @cached_property
    def zoom(self) -> float:
        """The target's pixels to one of the source's."""
        return float(np.sqrt(stretches_at(self.homography, self.anchors[:, :2].mean(axis=0)[None]).prod()))

    @cached_property
    def reversed(self) -> Link:
        return Link(
            self.target,
            self.source,
            self.target_wh,
            self.source_wh,
            np.linalg.inv(self.homography),
            self.anchors[:, [2, 3, 0, 1]],
            self.spacing_px * self.zoom,
            self.slack_px * self.zoom,
        )

    def carry(self, xy: Points) -> tuple[Points, NDArray[np.float32]]:
        """Where the points lie in the target, and how far from an anchor: infinite where the link fails."""
        low, high, field = _field(self)
        cells = ((xy - low) * ((_FIELD_SIDE - 1) / (high - low))).astype(np.float32)
        found = np.concatenate(
            [  # OpenCV takes under 2**15 points at a time
                cv2.remap(field, part[None], None, cv2.INTER_LINEAR, borderValue=(0, 0, 1e3))[0]
                for part in np.split(cells, range(30_000, len(cells), 30_000))
            ]
        )
        there = mapped(self.homography, xy) + found[:, :2]
        holds = (found[:, 2] <= _REACH_IN_SPACINGS) & is_inside(there, self.target_wh)
        return there, np.where(holds, found[:, 2], np.float32(np.inf))


@lru_cache(maxsize=4096)
def _field(link: Link) -> tuple[NDArray[np.float32], ...]:
    """A box, and over it what lenses and relief add to the homography, with the spacings to an anchor."""
    here, margin_px = link.anchors[:, :2], 1.2 * _REACH_IN_SPACINGS * link.spacing_px
    low, high = here.min(axis=0) - margin_px, here.max(axis=0) + margin_px
    x_squares, y_squares = (
        np.square(
            (np.linspace(low[axis], high[axis], _FIELD_SIDE)[:, None] - here[:, axis]) / link.spacing_px
        )
        for axis in (0, 1)
    )
    squares = y_squares.astype(np.float32)[:, None] + x_squares.astype(np.float32)
    weights = 1 / np.square(np.square(squares + 0.5))
    shifts = weights @ (link.anchors[:, 2:] - mapped(link.homography, here)).astype(np.float32)
    return low, high, np.dstack([shifts / weights.sum(axis=2, keepdims=True), np.sqrt(squares.min(axis=2))])
