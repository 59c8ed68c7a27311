"""Two photos' features to their links. A wrong link hides a crack, so points propose and grain decides."""

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.matching.features import Features
from crackdist.matching.links import Homography, Link, stretches_at
from crackdist.matching.texture import compare_grain

_RATIO = 0.85
_INLIER_THUMBNAIL_PX = 2.5
_MIN_INLIERS = 12
_MOST_PLANES = 3
_MOST_ZOOM, _MOST_SQUEEZE = 10, 3
_MIN_AGREEING_CELLS = 8
_MIN_AGREEING_SHARE = 0.25  # of the overlap; a gauge or a sign that two walls both carry covers less


def link_pair(names: tuple[str, str], first: Features, second: Features) -> list[Link]:
    """One link for each plane that both show."""
    here, there = _matches(first, second)
    links: list[Link] = []
    share = 0.0
    for _ in range(_MOST_PLANES):
        if len(here) < _MIN_INLIERS:
            break
        limit_px = _INLIER_THUMBNAIL_PX * second.to_photo[0, 0]
        homography, flags = cv2.findHomography(here, there, cv2.USAC_MAGSAC, limit_px, maxIters=1000)
        if homography is None or (inliers := flags.ravel() > 0).sum() < _MIN_INLIERS:
            break
        homography = homography * np.sign(homography[2] @ [*here[inliers].mean(axis=0), 1])
        found = compare_grain(first, second, homography) if _is_a_view(homography, here[inliers]) else None
        if found and len(found.anchors) >= _MIN_AGREEING_CELLS:
            sizes = first.size_wh, second.size_wh
            links.append(Link(*names, *sizes, homography, found.anchors, found.spacing_px, found.slack_px))
            share = max(share, len(found.anchors) / found.cell_count)
            if share > 0.85:
                break
        here, there = here[~inliers], there[~inliers]
    return links if share >= _MIN_AGREEING_SHARE else []


def _matches(first: Features, second: Features) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Points that are each other's likest, by a margin, and that agree with others on the turn and zoom."""
    if min(len(first.points), len(second.points)) < _MIN_INLIERS:
        return first.points[:0, :2], second.points[:0, :2]
    likeness = first.unit_descriptors() @ second.unit_descriptors().T
    each, likest = np.arange(len(likeness)), likeness.argmax(axis=1)
    best = likeness[each, likest]
    is_mutual = likeness.max(axis=0)[likest] == best
    likeness[each, likest] = 0
    kept = is_mutual & (1 - best < _RATIO**2 * (1 - likeness.max(axis=1)))
    here, there = first.points[kept], second.points[likest[kept]]
    if len(here):
        turns, zooms = there[:, 3] - here[:, 3], np.log2(there[:, 2] / here[:, 2])
        alike = (abs((turns[:, None] - turns + 180) % 360 - 180) < 30) & (abs(zooms[:, None] - zooms) < 0.8)
        usual = alike[alike.sum(axis=1).argmax()]
        here, there = here[usual], there[usual]
    # SIFT gives a point once for each of its directions, which is no further evidence.
    pairs = np.unique(np.hstack([here[:, :2], there[:, :2]]), axis=0)
    return pairs[:, :2].copy(), pairs[:, 2:].copy()


def _is_a_view(homography: Homography, xy: NDArray[np.float32]) -> bool:
    """No camera mirrors a wall, or squeezes it to a line."""
    most, least = stretches_at(homography, xy[:: len(xy) // 10]).T
    is_sound = (most < _MOST_ZOOM) & (least > 1 / _MOST_ZOOM) & (most < _MOST_SQUEEZE * least)
    return bool(np.linalg.det(homography) > 0 and is_sound.all())
