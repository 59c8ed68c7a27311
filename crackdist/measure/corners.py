"""Sharp corners, which thinning and smoothing cut across."""

import numpy as np

from crackdist.measure.groups import Flags, Floats, Indices, Points, expand_ranges
from crackdist.measure.lines import Lines, steps_in, unit
from crackdist.measure.rays import reach_px

_MIN_TURN = np.radians(30)  # cutting a gentler corner loses next to nothing


def restore_corners(lines: Lines, solid: Flags, mask_px: Floats, at_junction: Flags) -> Points:
    """The points, with the line on both sides of each corner carried straight on to where the two meet."""
    heading = lines.normals(steps_in(mask_px / 8, 1)) / 1j
    nearby = steps_in(0.75 * mask_px + 1, 3)
    turn = np.abs(np.angle(heading[lines.along(nearby)] / heading[lines.along(-nearby)]))
    reach = steps_in((0.45 + 0.2 * turn) * mask_px + 1, 3)  # the sharper the corner, the longer the cut
    is_clear = (lines.steps_from_ends.min(axis=0) >= reach) & ~at_junction
    corner = _sharpest(lines, reach, is_clear & (turn > _MIN_TURN))
    reach = reach[corner]
    before, after = corner - reach, corner + reach
    start, middle, stop = lines.xy[[before, corner, after]]
    meeting = _meeting(start, heading[before], stop, heading[after])

    # Only a real corner leaves more than half the mask's width outside the line. A round bend does not.
    outward, cut_px = unit(meeting - middle), np.abs(meeting - middle)
    room_px = reach_px(solid, middle, outward, cut_px + mask_px[corner]) - mask_px[corner] / 2
    apex = middle + outward * np.clip(room_px, 0, cut_px)
    along_px = lines.from_ends_px[0]
    is_cut = np.abs(apex - start) + np.abs(stop - apex) > along_px[after] - along_px[before]
    is_cut &= room_px < cut_px + mask_px[corner] / 4 + 1  # any more room is a pore beside the crack
    is_cut &= (((apex - start) / heading[before]).real > 0) & (((stop - apex) / heading[after]).real > 0)

    point, own = expand_ranges(before, np.where(is_cut, after, before))
    share = (point - corner[own]) / reach[own]
    straight = apex[own] + np.abs(share) * (np.where(share < 0, start[own], stop[own]) - apex[own])
    xy = lines.xy.copy()
    np.add.at(xy, point, straight - lines.xy[point])  # the stretches of two corners may overlap
    return xy


def _sharpest(lines: Lines, reach: Indices, candidates: Flags) -> Indices:
    """The candidates at which the line bends more than anywhere within reach."""
    bend_px, points = lines.bend_px(np.maximum(reach // 2, 2)) * candidates, np.flatnonzero(candidates)
    near, own = expand_ranges(points - reach[points], points + reach[points] + 1)
    own_px = bend_px[points[own]]
    is_sharper = np.where(near < points[own], bend_px[near] >= own_px, bend_px[near] > own_px)
    return points[np.bincount(own, is_sharper, len(points)) == 0]


def _meeting(one: Points, one_heading: Points, other: Points, other_heading: Points) -> Points:
    """Where two straight lines cross. For parallel ones, that is far away."""
    sine = (one_heading / other_heading).imag
    return one + one_heading * ((other - one) / other_heading).imag / np.where(sine == 0, 1e-9, sine)
