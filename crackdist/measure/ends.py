"""Where cracks really end. Thinning stops short of a blunt end, or curls into one of its corners."""

from dataclasses import dataclass, replace

import numpy as np

from crackdist.measure.groups import Flags, Floats, Indices, Points
from crackdist.measure.lines import steps_in, unit
from crackdist.measure.rays import from_border_px, reach_px
from crackdist.measure.skeleton import FREE_END, Skeleton

_CURL_RADII = 1.5
_BORDER_CURL_RADII = 6  # the corner is long where the photo's border cuts a crack at a slant
_SIDE_RAYS = 0.8  # of the radius, to each side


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
    is_free = (skeleton.junction == FREE_END) & (lines.xy[lines.first] != lines.xy[lines.last])
    side, line = np.nonzero(is_free)
    inward, end = 1 - 2 * side, lines.ends[side, line]
    curl_steps = _curl_steps(skeleton, shape) * is_free
    inner = end + inward * curl_steps[side, line]
    radius_px = skeleton.radius_px[inner]
    trusted_steps = (lines.last - lines.first - curl_steps.sum(axis=0))[line]
    behind = inner + inward * np.minimum(steps_in(2 * radius_px, 4), trusted_steps)
    inner_xy = lines.xy[inner]
    outward = unit(inner_xy - lines.xy[behind])
    tip_px, cap_px = _measure_caps(solid, inner_xy, outward, radius_px)
    tip_xy = inner_xy + outward * tip_px
    cap_px[from_border_px(tip_xy, shape) < 0.5] = 0

    xy, radii_px = lines.xy.copy(), skeleton.radius_px.copy()
    xy[end], radii_px[end] = inner_xy + outward * np.maximum(tip_px - cap_px, 0), radius_px
    steps = np.abs(np.arange(len(xy)) - lines.ends[:, lines.line_of])
    kept = ((steps == 0) | (steps >= curl_steps[:, lines.line_of])).all(axis=0)
    extended = replace(skeleton, lines=lines.moved(xy).only(kept), radius_px=radii_px[kept])
    return extended, FreeEnds(line, inner_xy, tip_xy, outward, radius_px)


def _curl_steps(skeleton: Skeleton, shape: tuple[int, int]) -> Indices:
    """(2, lines): how many steps from each end the end's own shape still bends the line."""
    lines, radius_px = skeleton.lines, skeleton.radius_px
    at_border = from_border_px(lines.xy, shape) <= 1.1 * radius_px + 1
    curl_px = np.where(at_border, _BORDER_CURL_RADII, _CURL_RADII) * radius_px + 2
    steps = np.abs(np.arange(len(lines.xy)) - lines.ends[:, lines.line_of])
    furthest = np.maximum.reduceat(steps * (lines.from_ends_px <= curl_px), lines.first, axis=1)
    return np.minimum(furthest, (lines.last - lines.first) // 3)


def _measure_caps(solid: Flags, xy: Points, outward: Points, radius_px: Floats) -> tuple[Floats, Floats]:
    """How far on the mask ends, and how much of that is the round cap that a brush or a model leaves."""
    starts = xy + np.array([[0], [1j], [-1j]]) * outward * _SIDE_RAYS * radius_px
    limit_px = 2 * _BORDER_CURL_RADII * (radius_px + 1)
    middle, one_side, other_side = reach_px(
        solid, starts.ravel(), np.tile(outward, 3), np.tile(limit_px, 3)
    ).reshape(3, -1)
    bulge_per_radius = 1 - np.sqrt(1 - _SIDE_RAYS**2)
    return middle, np.clip((middle - (one_side + other_side) / 2) / bulge_per_radius, 0, radius_px)
