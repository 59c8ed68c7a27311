"""Whether the ranges of widths are honest: real cracks, measured close up and again from four times as far.

python -m benchmarks.width_ranges ../shared/data/cracksight/test ../shared/data/deepcrack537/test
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from crackdist.imaging.decode import decode_photo
from crackdist.masks.files import decode_mask
from crackdist.measure.cracks import Crack, MeasureSettings, measure_cracks

SHRINK = 4
BLURS_PX = (0.5, 0.8, 1.2)  # in the far view
STRETCH_PX, CUT_PX = 768, 32  # long cracks are cut up, as a model finds hairlines in pieces
MIN_LENGTH_PX = 30


def close_views(folder: Path) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The labelled squares of each photo, with their masks."""
    for file in sorted(folder.glob("images/*")):
        photo = decode_photo(file.read_bytes(), file.name)
        mask_data = (folder / "masks" / f"{file.stem}.png").read_bytes()
        mask = decode_mask(mask_data, file.name, photo.size_wh, None, photo)
        height, width = np.array(mask.shape) // SHRINK * SHRINK
        for top in range(0, height, STRETCH_PX):
            for left in range(0, width, STRETCH_PX):
                square = np.s_[top : min(top + STRETCH_PX, height), left : min(left + STRETCH_PX, width)]
                if mask[square].any():
                    yield photo.rgb[square].copy(), mask[square].copy()


def measured_close_up(rgb: np.ndarray, mask: np.ndarray) -> list[Crack]:
    cracks = measure_cracks(
        rgb, mask, MeasureSettings(min_length_px=SHRINK * MIN_LENGTH_PX, max_gap_px=0)
    ).cracks
    return [crack for crack in cracks if crack.measured_share > 0.5 and not crack.below_resolution]


def far_mask(mask: np.ndarray) -> np.ndarray:
    """A pixel wider on each side than what it covers, as a model draws hairlines."""
    shrunk = cv2.resize(
        mask * np.uint8(255), None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA
    )
    return cv2.dilate(shrunk, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) > 48


def pairs(close: list[Crack], far_rgb: np.ndarray, mask: np.ndarray) -> Iterator[tuple[Crack, Crack]]:
    """Each crack with itself in the far view, unless it has merged with another there."""
    for far in measure_cracks(far_rgb, mask, MeasureSettings(min_length_px=20, max_gap_px=0)).cracks:
        for crack in close:
            if np.abs(np.divide(crack.box_xyxy_px, SHRINK) - far.box_xyxy_px).max() <= 4:
                yield crack, far
