"""The width at each point of the centre lines: from the photo where it shows the crack, else from the mask."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crackdist.measure.groups import Flags, Floats, Points
from crackdist.measure.lines import STEP_PX, Lines, steps_in
from crackdist.measure.profiles import Profiles, read_profiles
from crackdist.measure.rays import reach_px
from crackdist.measure.skeleton import FREE_END, Skeleton

# A crack shows where it is this much darker than the surface, in grey levels and in the surface's own grain.
_MIN_DEPTH = 4
_MIN_DEPTH_GRAINS = 1.8
_MIN_TYPICAL_DEPTH_GRAINS = 2.6  # over some 30 px: grain alone reaches about 1.5
# Blur widens a line that is only a few blurs wide. By how much, for a Gaussian, against width over blur:
_WIDTH_PER_BLUR, _TRUE_SHARE = (3.5, 3.7, 4.2, 5.0), (0.87, 0.93, 0.985, 1.0)
_MAX_BLUR_CORRECTION_PX = 0.5


@dataclass
class Widths:
    """One value for each point."""

    lines: Lines  # moved onto the crack that the photo shows
    normal: Points
    at_junction: Flags  # where a profile may run into another branch
    mask_px: Floats
    photo_px: Floats  # smoothed; meaningful where `measured`
    measured: Flags  # read here, or carried over a pore, a junction or an end
    read: Flags
    read_px: Floats  # between this very point's two edges
    read_xy: Points


def measure_widths(rgb: NDArray[np.uint8], valid: Flags | None, skeleton: Skeleton, solid: Flags) -> Widths:
    lines = skeleton.lines
    normal = lines.normals(steps_in(skeleton.radius_px / 2, 2))
    at_junction, skipped_px, away = _junction_zones(skeleton)
    usable = skipped_px == 0
    mask_px = _mask_widths(skeleton, solid, normal, usable)

    # First find the crack near the mask's centre line, then measure square to its own course.
    search_px = np.maximum(mask_px, 2 * skeleton.radius_px) / 2 + 3
    rough = read_profiles(rgb, valid, lines.xy, normal, search_px)
    grain = _grain(lines, rough)
    _look_wider(rgb, valid, lines.xy, normal, search_px, rough, grain)
    found = _shows_crack(lines, rough, grain) & usable
    typical_px, distance_px = lines.filled(found, lines.only(found).median(rough.width_px[found], 5))
    is_near = distance_px <= skipped_px + typical_px + 6
    shift_px = lines.filled(found, lines.only(found).median(rough.centre_px[found], 2))[0] * is_near * away
    lines = lines.moved(
        _inside(lines.xy + normal * lines.smoothed(shift_px, steps_in(typical_px / 3, 1)), rgb.shape)
    )
    normal = lines.normals(steps_in(typical_px / 2, 2))
    expected_px = np.maximum(typical_px, rough.width_px * found)
    fine = read_profiles(rgb, valid, lines.xy, normal, np.where(is_near, 0.6 * expected_px + 3, search_px))

    read = _shows_crack(lines, fine, grain) & usable
    read_lines = lines.only(read)
    read_px = np.zeros(len(read))
    read_px[read] = _without_blur(fine.width_px[read], read_lines.median(fine.blur_px[read], 10))
    photo_px, distance_px = lines.filled(read, _without_blots(read_lines, read_px[read]))
    measured = distance_px <= skipped_px + photo_px + 4
    read_xy = lines.xy + normal * fine.centre_px
    return Widths(lines, normal, at_junction, mask_px, photo_px, measured, read, read_px, read_xy)


def _junction_zones(skeleton: Skeleton) -> tuple[Flags, Floats, Floats]:
    """For each point: whether it is at a junction, the length of the zone that skips it (0 for none), and a
    weight that falls to 0 at the junction itself. The middle of even the shortest branch is not skipped.
    """
    lines, junction = skeleton.lines, skeleton.junction
    own_px = np.add.reduceat(skeleton.radius_px, lines.first) / np.diff(lines.bounds)
    narrowest_px = np.full(junction.max() + 2, np.inf)
    np.minimum.at(narrowest_px, junction.ravel(), np.tile(own_px, 2))
    # A branch has to clear the wider ones; a hairline that leaves a wide crack hides little of it.
    zone_px = 1.5 * np.maximum(skeleton.radius_px[lines.ends] - own_px, 0) + 3 * narrowest_px[junction] + 2
    zone_px = np.where(junction == FREE_END, 0, zone_px)[:, lines.line_of]
    skip_px = np.minimum(zone_px, 0.4 * (lines.lengths_px[lines.line_of] - STEP_PX))
    away = np.where(zone_px > 0, lines.from_ends_px / np.maximum(skip_px, 1), 1).min(axis=0).clip(0, 1)
    skipped_px = (skip_px * (lines.from_ends_px < skip_px)).max(axis=0)
    return (lines.from_ends_px < zone_px).any(axis=0), skipped_px, away


def _mask_widths(skeleton: Skeleton, solid: Flags, normal: Points, usable: Flags) -> Floats:
    lines = skeleton.lines.only(usable)
    limit_px = 2 * skeleton.radius_px[usable] + 2
    across_px = np.add(*(reach_px(solid, lines.xy, sign * normal[usable], limit_px) for sign in (1, -1)))
    return skeleton.lines.filled(usable, _without_blots(lines, lines.smoothed(across_px, 1)))[0]


def _grain(lines: Lines, profiles: Profiles) -> Floats:
    """The surface's σ in grey levels, from differences along the crack, which shadows beside it do not touch."""
    change = np.abs(profiles.surface[lines.along(2)] - profiles.surface[lines.along(-2)]).mean(axis=1)
    return np.maximum(lines.median(change, 15) * np.sqrt(np.pi) / 2, _MIN_DEPTH / _MIN_DEPTH_GRAINS)


def _shows_crack(lines: Lines, profiles: Profiles, grain: Floats) -> Flags:
    grains = profiles.depth / grain
    return (grains >= _MIN_DEPTH_GRAINS) & (lines.median(grains, 7) >= _MIN_TYPICAL_DEPTH_GRAINS)


def _look_wider(
    rgb: NDArray[np.uint8],
    valid: Flags | None,
    xy: Points,
    normal: Points,
    search_px: Floats,
    profiles: Profiles,
    grain: Floats,
) -> None:
    """A narrow mask on a wide crack sees only its floor. Put in place any plain crack that a wider look finds."""
    for factor in (2.5, 6):
        blank = np.flatnonzero(profiles.depth < 4 * grain)
        wider = read_profiles(rgb, valid, xy[blank], normal[blank], factor * search_px[blank])
        is_plain = (wider.depth > np.maximum(wider.floor / 2, 6 * grain[blank])) & (
            wider.width_px > search_px[blank]
        )
        is_plain &= np.abs(wider.centre_px) < wider.width_px / 2
        for whole, part in zip(profiles, wider, strict=True):
            whole[blank[is_plain]] = part[is_plain]


def _without_blur(width_px: Floats, blur_px: Floats) -> Floats:
    """The correction stops where width and blur cannot be told apart, so that the result is still an upper bound."""
    true_share = np.interp(width_px / blur_px, _WIDTH_PER_BLUR, _TRUE_SHARE)
    return width_px - np.minimum(width_px * (1 - true_share), _MAX_BLUR_CORRECTION_PX)


def _without_blots(lines: Lines, width_px: Floats) -> Floats:
    """A pore or a corner is no longer than it is wide, so a median over 2.5 of its widths removes it."""
    widest_px = width_px
    for _ in range(2):  # the second time for a pore's flanks, which need the window of its middle
        reach = steps_in(widest_px / 3, 1)
        widest_px = np.maximum(
            widest_px, np.maximum(widest_px[lines.along(reach)], widest_px[lines.along(-reach)])
        )
    return lines.median(width_px, steps_in(1.25 * widest_px, 5))


def _inside(xy: Points, shape: tuple[int, ...]) -> Points:
    return np.clip(xy.real, 0, shape[1] - 1) + 1j * np.clip(xy.imag, 0, shape[0] - 1)
