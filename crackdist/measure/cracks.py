"""The cracks of one photo and their figures. Pixel (row r, column c) has its centre at x=c, y=r."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

MEASURING_VERSION = 1  # raise it whenever the same photo and mask would give other figures
MIN_MEASURABLE_WIDTH_PX = 2.5  # below this the lens's blur decides the width

Pattern = Literal["single", "branched", "network"]
WidthSource = Literal["profile", "mixed", "mask"]


class MeasureSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    min_length_px: float = Field(default=30, ge=0, description="Shorter cracks are dropped.")
    max_gap_px: float = Field(default=20, ge=0, le=200, description="Longest gap bridged along one crack.")


@dataclass
class Branch:
    """The centre line between two junctions or ends, with the width at each point."""

    x_px: NDArray[np.float32]
    y_px: NDArray[np.float32]
    width_px: NDArray[np.float32]
    width_measured: NDArray[np.bool_]  # False where the mask stood in for the photo


@dataclass
class Crack:
    branches: list[Branch]
    length_px: float
    mean_width_px: float
    p95_width_px: float
    max_width_px: float
    area_px: float  # length times mean width: the opening itself, not the painted mask
    orientation_deg: float  # 0 horizontal, counter-clockwise as seen, under 180
    pattern: Pattern
    confidence: float | None  # the model's mean probability along the centre line, 0 to 1
    below_resolution: bool
    width_source: WidthSource
    measured_share: float  # of the length, with a width from the photo
    box_xyxy_px: tuple[int, int, int, int]  # mask[y0:y1, x0:x1] holds the crack
    widest_xy_px: tuple[float, float]
    widest_normal_deg: float  # the direction across the crack there, counted as orientation_deg is


@dataclass
class Measurement:
    cracks: list[Crack]  # by their topmost pixel, from the top of the photo down
    mask: NDArray[np.bool_]  # exactly the cracks kept, with their bridged gaps


def measure_cracks(
    rgb: NDArray[np.uint8],
    mask: NDArray[np.bool_],
    settings: MeasureSettings,
    probability: NDArray[np.uint8] | None = None,
    valid: NDArray[np.bool_] | None = None,
) -> Measurement:
    raise NotImplementedError
