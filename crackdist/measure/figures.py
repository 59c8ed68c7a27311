"""Widths along the centre lines to each crack's figures, for all cracks at once."""

from dataclasses import dataclass

import numpy as np

from crackdist.measure.groups import Flags, Floats, Indices, Points, group_bounds
from crackdist.measure.lines import STEP_PX, Lines
from crackdist.measure.widths import MIN_READ_PX, Widths

_OPEN_CONTRAST = 0.35
_DARKNESS_REACH = 3  # steps to either side, over which grain averages out


@dataclass
class WidthFigures:
    # for each point
    width_px: Floats
    measured: Flags
    # for each crack
    mean_px: Floats
    p95_px: Floats
    max_px: Floats
    measured_share: Floats
    contrast: Floats  # of its darker parts; 0 where the mask stood in
    blur_px: Floats  # of its edges; 0 where the mask stood in
    mean_darkness_px: Floats
    p95_darkness_px: Floats
    widest: Indices
    widest_xy: Points


def width_figures(widths: Widths, crack_of: Indices) -> WidthFigures:
    """`crack_of` numbers the crack of each point, rising from 0."""
    shares_px = widths.lines.shares_px + 1e-9
    length_px = np.bincount(crack_of, shares_px)
    from_photo, measured = (np.bincount(crack_of, widths.read) > 0)[crack_of], widths.measured
    width_px = np.where(measured, widths.photo_px, widths.mask_px)

    counted = measured | ~from_photo
    evidence, dark_contrast, usual_blur_px = _evidence(widths, width_px, from_photo, crack_of)
    max_px = _held_maximum(width_px[evidence], crack_of[evidence])
    width_px = np.where(counted, np.minimum(width_px, max_px[crack_of]), width_px)
    # Medians flatten gentle peaks, which would lower the mean: it takes the plausible readings as they are.
    is_plausible = measured & (np.abs(widths.read_px - width_px) < 0.25 * width_px)
    weights = np.where(widths.at_corner, 1e-9, shares_px) * counted  # corners read too wide
    weighted_px = np.bincount(crack_of, np.where(is_plausible, widths.read_px, width_px) * weights)

    # Of the places that have the maximum, the one whose own two edges agree with it best.
    places = np.flatnonzero(evidence & (width_px == max_px[crack_of]))
    places = places[np.lexsort((np.abs(widths.read_px - width_px)[places], crack_of[places]))]
    widest = places[group_bounds(crack_of[places])[:-1]]

    darkness_px = widths.lines.smoothed(widths.darkness_px, _DARKNESS_REACH)
    return WidthFigures(
        width_px=width_px,
        measured=measured,
        mean_px=np.minimum(weighted_px / np.bincount(crack_of, weights), max_px),
        p95_px=_upper_quantile(width_px[counted], crack_of[counted], 20),
        max_px=max_px,
        measured_share=np.bincount(crack_of, shares_px * measured) / length_px,
        contrast=dark_contrast,
        blur_px=usual_blur_px,
        mean_darkness_px=np.bincount(crack_of, darkness_px * weights) / np.bincount(crack_of, weights),
        p95_darkness_px=_upper_quantile(darkness_px[counted], crack_of[counted], 20),
        widest=widest,
        widest_xy=np.where(from_photo[widest], widths.read_xy[widest], widths.lines.xy[widest]),
    )


def _evidence(
    widths: Widths, width_px: Floats, from_photo: Flags, crack_of: Indices
) -> tuple[Flags, Floats, Floats]:
    """The points that may set their crack's maximum, at least one each, and its contrast and blur."""
    evidence = widths.read | ~from_photo
    clear_px = np.bincount(crack_of, evidence & ~widths.at_junction) * STEP_PX
    evidence &= ~widths.at_junction | (clear_px < MIN_READ_PX)[crack_of]
    # What has softer edges than the rest of the crack, and no flat floor between them, is a stain.
    blur_px = widths.blur_px * from_photo
    usual_blur_px = _upper_quantile(blur_px[evidence], crack_of[evidence], 2)
    evidence &= blur_px <= np.maximum(1.4 * usual_blur_px[crack_of], width_px / 5)
    # An opening is darker the wider it is: what is wide and faint is a stain or a blurred hairline.
    contrast = widths.contrast * from_photo
    dark_contrast = _upper_quantile(contrast[evidence], crack_of[evidence], 4)
    evidence &= contrast >= np.minimum(_OPEN_CONTRAST, 0.9 * dark_contrast)[crack_of]
    return evidence, dark_contrast, usual_blur_px


def orientations_deg(lines: Lines, crack_of: Indices) -> Floats:
    """The principal axis of each crack's centre lines."""
    shares_px = lines.shares_px + 1e-9

    def mean(values: Points) -> Points:
        real, imaginary = (np.bincount(crack_of, part * shares_px) for part in (values.real, values.imag))
        return np.asarray((real + 1j * imaginary) / np.bincount(crack_of, shares_px), complex)

    # Squaring doubles each point's angle, so that opposite sides of the centre add up.
    return as_seen_deg(np.sqrt(mean((lines.xy - mean(lines.xy)[crack_of]) ** 2)))


def as_seen_deg(directions: Points) -> Floats:
    """Counter-clockwise from horizontal although y runs down, and under 180 even in float32."""
    return np.round(-np.angle(directions, deg=True), 3) % 180


def _largest_first(values: Floats, crack_of: Indices) -> tuple[Floats, Indices]:
    return values[np.lexsort((-values, crack_of))], group_bounds(crack_of)


def _upper_quantile(values: Floats, crack_of: Indices, one_in: int) -> Floats:
    """For each crack, the value that one in so many of its points exceed."""
    ordered, bounds = _largest_first(values, crack_of)
    return ordered[bounds[:-1] + np.diff(bounds) // one_in]


def _held_maximum(width_px: Floats, crack_of: Indices) -> Floats:
    """The largest width held over a length as great as itself, or the median where none is.

    This passes over a blot that fills a short branch, which no filter along that branch can remove.
    """
    ordered_px, bounds = _largest_first(width_px, crack_of)
    rank = np.arange(len(ordered_px)) - bounds[crack_of]
    is_held = ((rank + 1) * STEP_PX >= ordered_px) | (rank >= np.diff(bounds)[crack_of] // 2)
    return np.maximum.reduceat(ordered_px * is_held, bounds[:-1])
