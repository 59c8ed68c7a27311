"""Where cracks really end. Thinning stops short of a blunt end, or curls into one of its corners."""

from dataclasses import dataclass, replace

import numpy as np

from crackdist.measure.groups import Flags, Floats, Indices, Points
from crackdist.measure.lines import steps_in, unit
from crackdist.measure.rays import SIDEWAYS, from_border_px, reach_px
from crackdist.measure.skeleton import FREE_END, Skeleton

_CURL_RADII = 2
_BORDER_CURL_RADII = 6  # the corner is long where the photo's border cuts a crack at a slant
_THIN_RADIUS_PX = 2
# The lengths of a fan of rays from about the middle of an end, as a circle plus a term with four corners.
_FAN = np.exp(1j * np.radians(np.arange(-95, 96, 10)))[:, None]
_FIT_OF_FAN = np.linalg.pinv(np.hstack([(_FAN**4).real, (_FAN**4).imag, _FAN.real, _FAN.imag, np.abs(_FAN)]))


@dataclass
class FreeEnds:
    line: Indices
    inner_xy: Points  # the last point of the centre line that can be trusted
    tip_xy: Points  # where the mask ends, straight on from there
    outward: Points
    radius_px: Floats


def extend_ends(skeleton: Skeleton, solid: Flags) -> tuple[Skeleton, FreeEnds]:
    """Replace each curl by a straight line to the crack's end. The result is not evenly spaced."""
    lines = skeleton.lines
    shape = (solid.shape[0] - 2, solid.shape[1] - 2)
    is_free = skeleton.junction == FREE_END
    side, line = np.nonzero(is_free)
    inward, end = 1 - 2 * side, lines.ends[side, line]
    curl_steps = _curl_steps(skeleton, shape) * is_free
    inner = end + inward * curl_steps[side, line]
    radius_px = skeleton.radius_px[inner]
    trusted_steps = (lines.last - lines.first - curl_steps.sum(axis=0))[line]
    behind = inner + inward * np.minimum(steps_in(0.7 * radius_px, 4), trusted_steps)
    inner_xy = lines.xy[inner]
    outward, half_width_px = _aim(solid, inner_xy, unit(inner_xy - lines.xy[behind]), radius_px, shape)
    tip_px, cap_px = _measure_caps(solid, inner_xy, outward, half_width_px)
    # A ray soon leaves a thin, winding mask; but then thinning has left that mask's own end in place.
    own_end_px = ((lines.xy[end] - inner_xy) / outward).real * (radius_px < _THIN_RADIUS_PX)
    tip_px = np.maximum(tip_px, own_end_px + cap_px)
    tip_xy = inner_xy + outward * tip_px
    cap_px[from_border_px(tip_xy, shape) < 0.5] = 0

    xy, radii_px = lines.xy.copy(), skeleton.radius_px.copy()
    xy[end], radii_px[end] = inner_xy + outward * (tip_px - cap_px), radius_px
    steps = lines.steps_from_ends
    kept = ((steps == 0) | (steps >= curl_steps[:, lines.line_of])).all(axis=0)
    extended = replace(skeleton, lines=lines.moved(xy).only(kept), radius_px=radii_px[kept])
    return extended, FreeEnds(line, inner_xy, tip_xy, outward, radius_px)


def _curl_steps(skeleton: Skeleton, shape: tuple[int, int]) -> Indices:
    """(2, lines): how many steps from each end the end's own shape still bends the line."""
    lines, radius_px = skeleton.lines, skeleton.radius_px
    at_border = from_border_px(lines.xy, shape) <= 1.5 * radius_px + 1
    curl_px = np.where(at_border, _BORDER_CURL_RADII, _CURL_RADII) * radius_px + 2
    furthest = np.maximum.reduceat(
        lines.steps_from_ends * (lines.from_ends_px <= curl_px), lines.first, axis=1
    )
    return np.minimum(furthest, (lines.last - lines.first) // 3)


def _aim(
    solid: Flags, xy: Points, outward: Points, radius_px: Floats, shape: tuple[int, int]
) -> tuple[Points, Floats]:
    """Turn towards the middle of the mask's last stretch, as a crack may bend there. Also its half width."""
    ahead_px = np.maximum(reach_px(solid, xy, outward, _longest_px(radius_px)) - radius_px, 1)
    ahead = xy + outward * ahead_px
    one_side, other_side = reach_px(
        solid, np.stack([ahead, xy])[:, None], SIDEWAYS * outward, 2 * radius_px + 1
    ).swapaxes(0, 1)
    off_centre_px = (one_side - other_side)[0] / 2 * (from_border_px(ahead, shape) > radius_px + 1)
    turned = unit(outward * (np.maximum(ahead_px, radius_px) + 1j * off_centre_px))
    return turned, np.clip((one_side + other_side)[1] / 2, radius_px, radius_px + 1)


def _measure_caps(solid: Flags, xy: Points, outward: Points, radius_px: Floats) -> tuple[Floats, Floats]:
    """How far on the mask ends, and how much of that is the round cap that a brush or a model leaves."""
    tip_px = reach_px(solid, xy, outward, _longest_px(radius_px))
    fan_px = reach_px(solid, xy + outward * (tip_px - radius_px), outward * _FAN, 2 * radius_px)
    cornered = np.hypot(*_FIT_OF_FAN[:2] @ fan_px) / radius_px  # 0 for a circle, about 0.15 for a square
    return tip_px, radius_px * np.clip((0.11 - cornered) / 0.03, 0, 1)


def _longest_px(radius_px: Floats) -> Floats:
    return 2 * _BORDER_CURL_RADII * (radius_px + 1)
