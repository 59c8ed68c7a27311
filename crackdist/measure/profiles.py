"""A crack's two edges, where the grey profile across it is half way from its floor to the surface."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.measure.groups import Flags, Floats, Indices, Points
from crackdist.measure.rays import from_border_px, value_at

# A profile has the same number of samples at any size: the crack is sought among the inner ones, and
# the surface on each side is the median of the outer ones.
_MIDDLE = 32
_INNER = 22
_SAMPLES = np.arange(2 * _MIDDLE + 1, dtype=np.float32)
_SURFACE = _MIDDLE + np.array([[-1], [1]]) * np.arange(_INNER + 2, _MIDDLE + 1, 2)
_AVERAGED_PX = 1.3  # three profiles this far apart along the crack
_SHELF_PX = 1.5
_GAMMA = np.float32(2.2)
_CHUNK_POINTS = 2048
_REGION_PX = 1 << 14  # cv2.remap takes no image with a side of 2**15 or more
_MOSAIC_REGION_PX = 512
_MAX_RADIUS_PX = _REGION_PX / 4


class Profiles(NamedTuple):
    """One value for each point. Grey levels run from 0 to 255."""

    centre_px: Floats  # along the normal, half way between the edges
    width_px: Floats
    depth: Floats  # of the floor below the darker side; 0 where the two edges were not found
    floor: Floats
    blur_px: Floats  # the σ of a Gaussian that would make a step as steep as the edges
    darkness_px: Floats  # the width of a black line that would take as much light, however blurred
    surface: Floats  # (N, 10): the outer samples


def read_profiles(
    rgb: NDArray[np.uint8], valid: Flags | None, xy: Points, normal: Points, radius_px: Floats
) -> Profiles:
    """Look for a dark line within `radius_px` of each point."""
    step_px = np.minimum(radius_px, _MAX_RADIUS_PX) / _INNER
    profiles = Profiles._make([*np.zeros((6, len(xy))), np.zeros((len(xy), _SURFACE.size), np.float32)])
    for points in _by_region(xy, rgb):
        for start in range(0, len(points), _CHUNK_POINTS):
            chunk = points[start : start + _CHUNK_POINTS]
            grey = _sample(rgb, xy[chunk], normal[chunk], step_px[chunk])
            for whole, part in zip(profiles, _analyse(grey, step_px[chunk]), strict=True):
                whole[chunk] = part
    centre = xy + normal * profiles.centre_px
    for outward in (normal, -normal):
        beyond_edge = centre + outward * (profiles.width_px / 2 + 1.5)
        profiles.depth[from_border_px(beyond_edge, rgb.shape) < 0] = 0
        if valid is not None:
            surface = xy + outward * step_px * (_INNER + _MIDDLE + 2) / 2
            profiles.depth[~value_at(valid, np.stack([centre, beyond_edge, surface])).all(axis=0)] = 0
    return profiles


def _by_region(xy: Points, rgb: NDArray[np.uint8]) -> list[Indices]:
    """A mosaic decodes all of a part that is sampled, so its regions are small, and follow its rows."""
    region_px = _REGION_PX if isinstance(rgb, np.ndarray) else _MOSAIC_REGION_PX
    if max(rgb.shape) <= region_px:
        return [np.arange(len(xy))]
    region_of = xy.imag // region_px * rgb.shape[1] + xy.real // region_px
    order = np.argsort(region_of, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(region_of[order])) + 1)


def _sample(rgb: NDArray[np.uint8], xy: Points, normal: Points, step_px: Floats) -> Floats:
    """(N, samples) of grey. Only these points of the photo are read."""
    margin = int(step_px.max() * (_MIDDLE + 2)) + 4
    left, top = (max(int(values.min()) - margin, 0) for values in (xy.real, xy.imag))
    part = rgb[top : int(xy.imag.max()) + margin, left : int(xy.real.max()) + margin]
    across = (normal * step_px).astype(np.complex64)[:, None] * (_SAMPLES - _MIDDLE)
    along = 1j * normal * np.maximum(_AVERAGED_PX, step_px)
    middles = (xy + np.array([[-1], [0], [1]]) * along).astype(np.complex64)
    places = middles[:, :, None] + across
    places -= np.complex64(left + 1j * top)  # after rounding, so that the result is the same for any part
    places_xy = places.view(np.float32).reshape(-1, len(_SAMPLES), 2)
    colours = cv2.remap(part, places_xy, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    greys = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY).reshape(places.shape)
    return greys.sum(axis=0, dtype=np.uint16) * np.float32(1 / 3)


def _analyse(grey: Floats, step_px: Floats) -> Profiles:
    rows = np.arange(len(grey))
    outer = grey[:, _SURFACE]
    surface = np.sort(outer)[..., _SURFACE.shape[1] // 2].T  # each side has its own: one may be in shadow
    darkest = grey[:, _MIDDLE - _INNER : _MIDDLE + _INNER + 1].argmin(axis=1) + _MIDDLE - _INNER
    floor = grey[rows, darkest]
    _stop_at_ridges(grey, darkest, surface, floor)
    edges, slopes = _find_edges(grey, darkest, (surface + floor) / 2)

    # The darkest sample of a wide crack is noise or one deep spot: take the middle of its floor instead.
    flat_steps = 0.7 * ((edges[1] - edges[0]) / 2 - 2.5 / step_px)
    wide = np.flatnonzero(flat_steps > 0)
    taps = edges[:, wide].mean(axis=0)[:, None] + flat_steps[wide, None] * np.linspace(-1, 1, 5)
    floor[wide] = np.sort(grey[wide[:, None], (taps + 0.5).astype(np.intp)], axis=1)[:, 2]
    edges[:, wide], slopes[:, wide] = _find_edges(grey[wide], darkest[wide], (surface + floor)[:, wide] / 2)

    _trim_shadows(edges, grey, darkest, surface, floor, step_px)

    found = (np.abs(edges - _MIDDLE) < _INNER + 2).all(axis=0)
    steepness = (slopes / np.maximum(surface - floor, 1)).mean(axis=0) / step_px
    return Profiles(
        centre_px=(edges.mean(axis=0) - _MIDDLE) * step_px,
        width_px=(edges[1] - edges[0]) * step_px,
        depth=np.maximum(surface.min(axis=0) - floor, 0) * found,
        floor=floor,
        blur_px=1 / (np.sqrt(2 * np.pi) * np.maximum(steepness, 1e-3)),
        darkness_px=_darkness(grey, darkest, surface) * step_px,
        surface=outer.reshape(len(grey), -1),
    )


def _darkness(grey: Floats, darkest: Indices, surface: Floats) -> Floats:
    """The missing share of each side's light, summed over the inner samples."""
    inner = slice(_MIDDLE - _INNER, _MIDDLE + _INNER + 1)
    left, right = np.maximum(surface, 1)[:, :, None]
    share = grey[:, inner] / np.where(darkest[:, None] <= _SAMPLES[inner], right, left)
    return np.asarray((1 - share**_GAMMA).sum(axis=1))


def _stop_at_ridges(grey: Floats, darkest: Indices, surface: Floats, floor: Floats) -> None:
    """Past a strip of lit surface, a dark side is another crack or a shadow. Carry the strip on over it."""
    shade, lit = np.sort(surface, axis=0)
    rows = np.flatnonzero(lit - shade > (lit - floor) / 4)
    side = surface[:, rows].argmin(axis=0)
    is_above_grain = (lit - shade)[rows] > 2 * np.ptp(grey[rows[:, None], _SURFACE[1 - side]], axis=1)
    rows, side = rows[is_above_grain], side[is_above_grain]
    outward = (2 * side - 1)[:, None] * (_SAMPLES - darkest[rows, None])
    ridge = np.where(outward > 0, grey[rows], -1).argmax(axis=1)
    level = np.minimum(grey[rows, ridge], lit[rows])
    is_strip = (level > 0.3 * shade[rows] + 0.7 * lit[rows]) & (np.abs(ridge - _MIDDLE) <= _INNER + 2)
    beyond = is_strip[:, None] & (outward > np.abs(ridge - darkest[rows])[:, None])
    grey[rows] = np.where(beyond, level[:, None], grey[rows])
    surface[side, rows] = np.where(is_strip, level, shade[rows])


def _trim_shadows(
    edges: Floats, grey: Floats, darkest: Indices, surface: Floats, floor: Floats, step_px: Floats
) -> None:
    """A strip of shadow between the crack and lit surface is dark enough to pass for crack.

    It shows as a shelf in the profile: the edge at the shaded side's level lies well inside the other.
    """
    shade = surface.min(axis=0)
    uneven = np.flatnonzero(np.ptp(surface, axis=0) > (shade - floor) / 2)
    if len(uneven):
        levels = np.tile((shade + floor)[uneven] / 2, (2, 1))
        shaded_edges, _ = _find_edges(grey[uneven], darkest[uneven], levels)
        has_shelf = np.abs(shaded_edges - edges[:, uneven]) > np.maximum(_SHELF_PX / step_px[uneven], 1)
        edges[:, uneven] = np.where(has_shelf, shaded_edges, edges[:, uneven])


def _find_edges(grey: Floats, darkest: Indices, levels: Floats) -> tuple[Floats, Floats]:
    """(2, N) each: the edges, in samples, and the rise over one sample there.

    Each edge is where the darkness summed from the darkest sample peaks. That steps over a grain lying
    in the crack, and stops before a speck beside it.
    """
    sums, rows = np.cumsum(grey, axis=1), np.arange(len(grey))
    is_right = darkest[:, None].astype(np.float32) <= _SAMPLES
    darkness = np.where(is_right, levels[1][:, None], levels[0][:, None]) * _SAMPLES - sums
    before = np.stack(
        [
            np.where(is_right, np.inf, darkness).argmin(axis=1),
            np.where(is_right, darkness, -np.inf).argmax(axis=1),
        ]
    )
    before = np.minimum(before, len(_SAMPLES) - 2)
    start = grey[rows, before]
    rise = grey[rows, before + 1] - start
    share = np.clip((levels - start) / np.where(rise == 0, 1, rise), 0, 1)
    return before + share, np.abs(rise)
