"""A photo without a scale takes one, with its slant, from a neighbour that is well linked to it."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import replace

import cv2

from crackdist.imaging.photo import NoScale
from crackdist.matching.overlaps import Overlaps
from crackdist.scale.rectifying import scale_from_neighbour
from crackdist.scale.sources import Scale, questioned
from crackdist.store.schemas import Row

_MOST_HOPS = 3
_LEAST_ANCHORS = 15


def lent_scales(
    photos: Iterable[Row], overlaps: Overlaps, own_scale: Callable[[Row], Scale]
) -> dict[str, Scale]:
    """By content, from the lender that is fewest links away."""
    reached: dict[str, tuple[str, Scale]] = {}  # with the lender's path
    linked = (photo for photo in photos if overlaps.neighbours(photo["file_hash"]))
    for photo in sorted(linked, key=lambda photo: photo["path"]):
        scale = questioned(own_scale(photo), max(photo["width_px"], photo["height_px"]), 0)
        if scale.mm_per_px:
            reached.setdefault(photo["file_hash"], (photo["path"], scale))
    lenders = set(reached)
    for _ in range(_MOST_HOPS):
        links = [
            max(planes, key=lambda link: len(link.anchors))
            for name in reached
            for other, planes in overlaps.neighbours(name).items()
            if other not in reached
        ]
        for link in sorted(links, key=lambda link: -len(link.anchors)):
            if link.target in reached or len(link.anchors) < _LEAST_ANCHORS:
                continue
            path, known = reached[link.source]
            # The anchors are spread more evenly than the points were, so they say more about the far side.
            back, _ = cv2.findHomography(link.anchors[:, 2:].copy(), link.anchors[:, :2].copy())
            with contextlib.suppress(NoScale):
                if back is not None:
                    reached[link.target] = path, scale_from_neighbour(known, back, link.target_wh)
    return {
        name: replace(scale, note=f"The scale is taken from {path}, by their overlap.")
        for name, (path, scale) in reached.items()
        if name not in lenders
    }
