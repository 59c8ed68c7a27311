"""The width at each point of the centre lines, from the photo and from the mask."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from crackdist.measure.corners import restore_corners
from crackdist.measure.groups import Flags, Floats, Indices, Points
from crackdist.measure.junctions import JunctionZones, find_junction_zones
from crackdist.measure.lines import STEP_PX, Lines, steps_in
from crackdist.measure.profiles import Profiles, read_profiles
from crackdist.measure.rays import SIDEWAYS, from_border_px, reach_px, value_at
from crackdist.measure.skeleton import FREE_END, Skeleton

# A crack shows where it is this much darker than the surface, in units of the surface's own grain.
_MIN_DEPTH_GRAINS = 1.8
_MIN_TYPICAL_DEPTH_GRAINS = 2.6  # over some 30 px, where grain alone reaches about 1.5
_MIN_GRAIN = 2  # grey levels: JPEG flattens smooth surfaces
_MAX_GRAIN_SHARE = 0.22  # of the surface's grey: a near-black crack shows on the roughest surface
# Blur widens a line that is only a few blurs wide. By how much, for a Gaussian, against width over blur:
_WIDTH_PER_BLUR, _TRUE_SHARE = (3.5, 3.7, 4.2, 5.0), (0.86, 0.92, 0.985, 1.0)
_MAX_BLUR_CORRECTION_PX = 0.6
_CENTRE_LINE_MASK_PX = 2.5  # a mask this thin says where the crack is, and nothing of its width
_MAX_OVERSHOOT_PX = 2.5
_CUT_CORNER_PX = 1  # a profile this far inside a corner runs across its diagonal
# Dark grain can pass for a crack over a short way. A crack is measured once this much of it was read.
MIN_READ_PX = 8
_ENOUGH_READ_SHARE, _ENOUGH_READ_PX = 0.1, 60

type ProfileReader = Callable[[Points, Points, Floats], Profiles]


@dataclass
class Widths:
    """One value for each point."""

    lines: Lines  # moved onto the crack that the photo shows
    normal: Points
    at_junction: Flags
    at_corner: Flags
    mask_px: Floats
    photo_px: Floats  # smoothed; meaningful where `measured`
    measured: Flags  # read here, or carried over a pore, a junction or an end
    read: Flags
    read_px: Floats  # between this very point's two edges
    read_xy: Points
    blur_px: Floats
    contrast: Floats  # from 0 to 1, for a black crack
    darkness_px: Floats  # at every point, read or not; too noisy to use unaveraged


@dataclass(frozen=True)
class _MaskCourse:
    """What the mask alone says of each point."""

    lines: Lines
    normal: Points
    width_px: Floats
    search_px: Floats  # how far to either side the crack may lie
    zones: JunctionZones
    usable: Flags  # far enough from a junction for a profile to cross one crack only
    is_tip: Flags  # (2, lines)
    goes_on: Flags  # the line's nearer end is no tip


@dataclass(frozen=True)
class _PhotoCourse:
    """Where the photo shows the crack, and the profiles square to it."""

    lines: Lines
    normal: Points
    profiles: Profiles
    read: Flags


def measure_widths(rgb: NDArray[np.uint8], valid: Flags | None, skeleton: Skeleton, solid: Flags) -> Widths:
    """First find the crack near the mask's centre line, then measure square to the crack's own course."""
    mask = _follow_mask(skeleton, solid, rgb.shape)
    photo = _follow_photo(partial(read_profiles, rgb, valid), mask, solid, rgb.shape)
    photo = _keep_mask_where_unread(photo, mask, _is_read_enough(skeleton, photo.read), rgb.shape)
    read_px, blur_px, contrast = _readings(photo)
    photo_px, measured = _carry_readings(read_px, photo, mask)
    lines, at_corner = _finish_lines(photo, mask, solid, rgb.shape)
    return Widths(
        lines=lines,
        normal=photo.normal,
        at_junction=mask.zones.inside,
        at_corner=at_corner,
        mask_px=mask.width_px,
        photo_px=photo_px,
        measured=measured,
        read=photo.read,
        read_px=read_px,
        read_xy=photo.lines.xy + photo.normal * photo.profiles.centre_px,
        blur_px=blur_px,
        contrast=contrast,
        darkness_px=photo.profiles.darkness_px,
    )


def _follow_mask(skeleton: Skeleton, solid: Flags, shape: tuple[int, ...]) -> _MaskCourse:
    lines, zones = skeleton.lines, find_junction_zones(skeleton)
    usable, is_tip = zones.skipped_px == 0, _tips(skeleton, shape)
    goes_on = ~is_tip[lines.from_ends_px.argmin(axis=0), lines.line_of]
    normal = lines.normals(steps_in(skeleton.radius_px / 2, 2))
    width_px = _mask_widths(skeleton, solid, normal, usable, goes_on)
    search_px = np.maximum(width_px, 2 * skeleton.radius_px) / 2 + 3
    return _MaskCourse(lines, normal, width_px, search_px, zones, usable, is_tip, goes_on)


def _follow_photo(
    read_at: ProfileReader, mask: _MaskCourse, solid: Flags, shape: tuple[int, ...]
) -> _PhotoCourse:
    """Rough profiles move the lines onto the crack, where the fine ones are read."""
    rough = read_at(mask.lines.xy, mask.normal, mask.search_px)
    grain = _grain(mask.lines, rough)
    _look_wider(read_at, solid, mask.lines.xy, mask.normal, mask.width_px, rough, grain)
    found = _shows_crack(mask.lines, rough, grain) & mask.usable
    shift_px, expected_px = _locate(mask.lines, rough, found, mask.zones)
    lines = mask.lines.moved(_within_photo(mask.lines.xy + mask.normal * shift_px, shape))
    normal = lines.normals(steps_in(expected_px / 2, 2))
    fine = read_at(lines.xy, normal, np.where(expected_px > 0, 0.6 * expected_px + 3, mask.search_px))
    return _PhotoCourse(lines, normal, fine, _shows_crack(lines, fine, grain) & mask.usable)


def _keep_mask_where_unread(
    photo: _PhotoCourse, mask: _MaskCourse, is_read_enough: Flags, shape: tuple[int, ...]
) -> _PhotoCourse:
    xy = np.where(is_read_enough, photo.lines.xy, _within_photo(mask.lines.xy, shape))
    normal = np.where(is_read_enough, photo.normal, mask.normal)
    return _PhotoCourse(photo.lines.moved(xy), normal, photo.profiles, photo.read & is_read_enough)


def _readings(photo: _PhotoCourse) -> tuple[Floats, Floats, Floats]:
    """Width, blur and contrast; 0 where nothing was read."""
    read, profiles = photo.read, photo.profiles
    lines, (read_px, blur_px, contrast) = photo.lines.only(read), np.zeros((3, len(read)))
    blur_px[read] = lines.median(profiles.blur_px[read], 7)
    read_px[read] = _without_blur(profiles.width_px[read], blur_px[read])
    contrast[read] = lines.median(profiles.depth[read] / (profiles.depth + profiles.floor)[read], 5)
    return read_px, blur_px, contrast


def _carry_readings(read_px: Floats, photo: _PhotoCourse, mask: _MaskCourse) -> tuple[Floats, Flags]:
    """A smooth width for every point, and whether a reading is near enough to vouch for it."""
    lines, read = photo.lines, photo.read
    smooth_px = _without_blots(lines.only(read), read_px[read], mask.goes_on[read])
    width_px, distance_px = lines.filled(read, smooth_px)
    return width_px, _is_carried(distance_px, width_px, mask.zones)


def _finish_lines(
    photo: _PhotoCourse, mask: _MaskCourse, solid: Flags, shape: tuple[int, ...]
) -> tuple[Lines, Flags]:
    """The lines with their corners restored and their tips drawn in, and which points had cut a corner."""
    xy = restore_corners(photo.lines, solid, mask.width_px, mask.zones.inside)
    cornered = photo.lines.moved(_within_photo(xy, shape))
    at_corner = np.abs(((cornered.xy - photo.lines.xy) / photo.normal).real) > _CUT_CORNER_PX
    return _without_overshoot(cornered, mask.is_tip, photo.profiles.depth, photo.read), at_corner


def _tips(skeleton: Skeleton, shape: tuple[int, ...]) -> Flags:
    """(2, lines): the ends at which a crack stops, rather than meeting another or leaving the photo."""
    ends = skeleton.lines.ends
    in_photo = from_border_px(skeleton.lines.xy[ends], shape) > skeleton.radius_px[ends]
    return (skeleton.junction == FREE_END) & in_photo


def _mask_widths(skeleton: Skeleton, solid: Flags, normal: Points, usable: Flags, goes_on: Flags) -> Floats:
    lines, normal, radius_px = skeleton.lines.only(usable), normal[usable], skeleton.radius_px[usable]
    # Rays count whole steps. Starting them at varying fractions of a step makes their mean exact.
    starts = lines.xy + normal * (lines.steps_from_ends[0] * 0.382 % 1 - 0.49)
    across_px = reach_px(solid, starts, 1j * SIDEWAYS * normal, 2 * radius_px + 2).sum(axis=0)
    across_px = lines.smoothed(np.maximum(across_px, 2 * radius_px - 1).clip(1), 2)
    return skeleton.lines.filled(usable, _without_blots(lines, across_px, goes_on[usable]))[0]


def _grain(lines: Lines, profiles: Profiles) -> Floats:
    """The surface's σ in grey levels, from differences along the crack: a shadow beside it adds nothing."""
    change = np.abs(profiles.surface[lines.along(2)] - profiles.surface[lines.along(-2)]).mean(axis=1)
    grain = np.minimum(change * np.sqrt(np.pi) / 2, _MAX_GRAIN_SHARE * (profiles.floor + profiles.depth))
    return np.maximum(lines.median(grain, 15), _MIN_GRAIN)


def _shows_crack(lines: Lines, profiles: Profiles, grain: Floats) -> Flags:
    grains = profiles.depth / grain
    return (grains >= _MIN_DEPTH_GRAINS) & (lines.median(grains, 7) >= _MIN_TYPICAL_DEPTH_GRAINS)


def _is_read_enough(skeleton: Skeleton, read: Flags) -> Flags:
    """For each point, whether its crack is. Where not, what was read is grain, and must not bend the line."""
    piece = skeleton.piece[skeleton.lines.line_of]
    length_px = np.bincount(skeleton.piece, skeleton.lines.lengths_px)
    enough_px = np.clip(_ENOUGH_READ_SHARE * length_px, MIN_READ_PX, _ENOUGH_READ_PX)
    return (np.bincount(piece, read) * STEP_PX >= enough_px)[piece]


def _look_wider(
    read_at: ProfileReader,
    solid: Flags,
    xy: Points,
    normal: Points,
    mask_px: Floats,
    profiles: Profiles,
    grain: Floats,
) -> None:
    """A mask that is too narrow sees only the crack's floor. Put in place what a wider look clearly shows.

    A dark band of several times the mask's width is more often the damp around a crack than the crack.
    """
    is_centre_line = mask_px <= _CENTRE_LINE_MASK_PX
    for radius_px, widest_px in (
        (1.25 * mask_px + 6, 2.5 * mask_px + 4),
        (30.0 * is_centre_line, 60.0 * is_centre_line),
    ):
        blank = np.flatnonzero((profiles.depth < 4 * grain) & (radius_px > 0))
        if not len(blank):
            continue
        wider = read_at(xy[blank], normal[blank], radius_px[blank])
        is_clear = wider.depth > np.maximum(wider.floor / 2, 6 * grain[blank])
        is_clear &= (wider.width_px > mask_px[blank]) & (wider.width_px < widest_px[blank])
        is_clear &= np.abs(wider.centre_px) < wider.width_px / 2
        across_px = wider.centre_px + wider.width_px * np.linspace(-0.5, 0.5, 33)[:, None]
        across_xy = _within_photo(
            xy[blank] + normal[blank] * across_px, (solid.shape[0] - 2, solid.shape[1] - 2)
        )
        in_mask = value_at(solid, across_xy + (1 + 1j))
        is_clear &= in_mask[0] + (in_mask[1:] > in_mask[:-1]).sum(axis=0) <= 1  # not cracks side by side
        for whole, part in zip(profiles, wider, strict=True):
            whole[blank[is_clear]] = part[is_clear]


def _locate(lines: Lines, rough: Profiles, found: Flags, zones: JunctionZones) -> tuple[Floats, Floats]:
    """How far along the normal the crack lies, and about how wide it is; both 0 where it does not show."""
    found_lines = lines.only(found)
    width_px, distance_px = lines.filled(found, found_lines.median(rough.width_px[found], 5))
    is_near = _is_carried(distance_px, width_px, zones)
    shift_px = lines.filled(found, found_lines.median(rough.centre_px[found], 2))[0] * is_near * zones.freedom
    smooth_shift_px = lines.smoothed(shift_px, steps_in(width_px / 3, 1))
    return smooth_shift_px, np.maximum(width_px, rough.width_px * found) * is_near


def _is_carried(distance_px: Floats, width_px: Floats, zones: JunctionZones) -> Flags:
    """A reading holds for a little way along the crack, and on into a junction."""
    return distance_px <= zones.skipped_px + width_px + 4


def _without_blur(width_px: Floats, blur_px: Floats) -> Floats:
    """The correction stops growing where width and blur cannot be told apart, to leave an upper bound."""
    true_share = np.interp(width_px / blur_px, _WIDTH_PER_BLUR, _TRUE_SHARE)
    return width_px - np.minimum(width_px * (1 - true_share), _MAX_BLUR_CORRECTION_PX)


def _without_blots(lines: Lines, width_px: Floats, goes_on: Flags) -> Floats:
    """Remove bulges about as long as they are wide, such as corners; and twice as long where they are
    over twice as wide as the crack around them, such as oval pores. A bulge at a junction or at the
    photo's border `goes_on`, for all that is known.
    """
    reach = steps_in(width_px / 2, 2)
    nearby_px = np.max([width_px, width_px[lines.along(reach)], width_px[lines.along(-reach)]], axis=0)
    around_px = lines.median(width_px, steps_in(2 * nearby_px, 8), goes_on)
    width_px = np.where(nearby_px > 2 * around_px + 1, np.minimum(width_px, around_px), width_px)
    reach = steps_in(1.25 * nearby_px, 5)
    held_px = lines.median(width_px, reach)
    return np.clip(lines.median(width_px, 2), held_px, held_px + _taper_px(lines, held_px, reach))


def _taper_px(lines: Lines, median_px: Floats, reach: Indices) -> Floats:
    """A running median levels off within reach of an end. What a steady widening before that would add."""
    from_first, from_last = lines.steps_from_ends
    level_steps = np.maximum(reach - np.minimum(from_first, from_last), 0)
    inward = np.where(from_first < from_last, 1, -1)
    near, middle, far = median_px[lines.along(inward * (level_steps + np.arange(3)[:, None] * reach))]
    return np.minimum(near - middle, middle - far).clip(0) * level_steps / reach


def _without_overshoot(lines: Lines, is_tip: Flags, depth: Floats, read: Flags) -> Lines:
    """A mask that is too wide is too long as well. Draw in each end by the darkness that is missing there."""
    side, line = np.nonzero(is_tip & (lines.last - lines.first > 6))
    points = lines.ends[side, line] + (1 - 2 * side) * np.arange(4)[:, None]
    points = points[:, read[points[3]]]
    last_three, anchor = points[:3], points[3]
    missing_px = ((1 - depth[last_three] / depth[anchor]) * lines.shares_px[last_three]).sum(axis=0)
    stretch_px = lines.shares_px[points].sum(axis=0) - lines.shares_px[anchor] / 2
    kept_share = 1 - np.clip(missing_px, 0, _MAX_OVERSHOOT_PX) / np.maximum(stretch_px, 2 * _MAX_OVERSHOOT_PX)
    xy = lines.xy.copy()
    xy[last_three] = xy[anchor] + (xy[last_three] - xy[anchor]) * kept_share
    return lines.moved(xy)


def _within_photo(xy: Points, shape: tuple[int, ...]) -> Points:
    return np.clip(xy.real, 0, shape[1] - 1) + 1j * np.clip(xy.imag, 0, shape[0] - 1)
