"""What the judge knows of each crack: its shape, the model's confidence and its darkness.

No trait changes when a photo is turned or relit. Each is scaled to lie mostly between -2 and 2.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.measure.figures import WidthFigures
from crackdist.measure.groups import Floats, Indices, Points
from crackdist.measure.lines import STEP_PX, Lines
from crackdist.measure.rays import from_border_px, value_at
from crackdist.measure.widths import Widths
from crackdist.models.judge import TRAITS

_BANK_PX = 5  # beyond the mask's edge, where the surface beside a crack is read
_BORDER_PX = 12
_NEIGHBOUR_CELL_PX, _NEIGHBOUR_CELLS = 32, 9  # neighbours lie within about 130 px


def read_traits(
    rgb: NDArray[np.uint8],
    probability: NDArray[np.uint8],
    mask_xy: Points,
    widths: Widths,
    figures: WidthFigures,
    crack_of: Indices,
) -> NDArray[np.float64]:
    """(cracks, traits). `mask_xy` are the points of `widths.lines` before they moved onto the crack."""
    lines, counts = widths.lines, np.bincount(crack_of)

    def mean(values: NDArray[np.generic]) -> Floats:
        return np.bincount(crack_of, values.astype(float)) / counts

    length_px = np.bincount(crack_of, lines.shares_px) + 1
    sureness = value_at(probability, mask_xy) / 255
    confidence = mean(sureness)
    log_width = np.log(figures.width_px + 1)
    banks_xy = lines.xy + np.array([[1], [-1]]) * widths.normal * (widths.mask_px / 2 + _BANK_PX)
    floor, banks = (np.log(value_at(rgb, xy) + 4.0) for xy in (lines.xy, banks_xy))
    depth = np.stack([mean(channel) for channel in (banks.mean(axis=0) - floor).T])
    step = (banks[0] - banks[1]).mean(axis=1)
    offsets = lines.xy - (mean(lines.xy.real) + 1j * mean(lines.xy.imag))[crack_of]
    lopsided = np.hypot(mean((offsets**2).real), mean((offsets**2).imag)) / (
        mean(np.abs(offsets) ** 2) + 1e-9
    )
    at_border = mean(from_border_px(lines.xy, rgb.shape) < _BORDER_PX + widths.mask_px / 2)
    traits = {
        "length": np.log(length_px / 150),
        "mean_width": 1.5 * np.log((figures.mean_px + 1) / 6),
        "p95_width": 1.5 * np.log((figures.p95_px + 1) / 8),
        "mask_width": 2 * np.log((mean(widths.mask_px) + 1) / 7),
        "width_spread": 6 * np.sqrt(np.abs(mean(log_width**2) - mean(log_width) ** 2)) - 1,
        "confidence": np.log((confidence + 0.02) / (1.02 - confidence)) - 0.7,
        "sure_share": 3 * mean(sureness > 0.8) - 1,
        "read_share": 3 * mean(widths.read) - 1.5,
        "contrast": 4 * figures.contrast - 1.5,
        "darkness": np.log(np.maximum(depth.mean(axis=0), 0) + 0.05) + 1,
        "step": np.log(np.abs(mean(step)) + 0.03) + 2.3,
        "tint": np.log(depth.std(axis=0) + 0.01) + 3.5,
        "thickness": 0.6 * np.log(1.001 - lopsided) + 2,
        **{
            f"straying_{span}px": 1.5 * np.log(mean(_straying(lines, span)) + 0.01) + 4
            for span in (16, 48, 144)
        },
        "branches": np.log(np.bincount(crack_of[lines.first])),
        "border_share": 4 * at_border,
        "cut_by_border": at_border > 0,
        "longest_neighbour": 0.7
        * np.log(_longest_near(lines.xy, length_px * confidence**2, crack_of) / 200 + 0.02),
    }
    return np.stack([traits[name] for name in TRAITS], axis=1)


def _straying(lines: Lines, span_px: int) -> Floats:
    """Each point's distance from the chord of that span around it, over the span."""
    steps = round(span_px / STEP_PX / 2)
    start, stop = lines.xy[lines.along(-steps)], lines.xy[lines.along(steps)]
    return np.abs(((lines.xy - start) * np.conj(stop - start)).imag) / (np.abs(stop - start) ** 2 + span_px)


def _longest_near(xy: Points, length_px: Floats, crack_of: Indices) -> Floats:
    """For each crack, the greatest length among the cracks near it, itself included."""
    rows, columns = (np.maximum(each // _NEIGHBOUR_CELL_PX, 0).astype(np.intp) for each in (xy.imag, xy.real))
    cells = np.zeros((rows.max() + 1, columns.max() + 1), np.float32)
    np.maximum.at(cells, (rows, columns), length_px.astype(np.float32)[crack_of])
    near = cv2.dilate(cells, np.ones((_NEIGHBOUR_CELLS,) * 2, np.uint8))
    longest = np.zeros(len(length_px))
    np.maximum.at(longest, crack_of, near[rows, columns].astype(float))
    return longest
