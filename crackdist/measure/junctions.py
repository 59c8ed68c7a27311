"""The stretches next to junctions, where a profile across one branch runs into another."""

from typing import NamedTuple

import numpy as np

from crackdist.measure.groups import Flags, Floats
from crackdist.measure.lines import STEP_PX
from crackdist.measure.skeleton import FREE_END, Skeleton


class JunctionZones(NamedTuple):
    """One value for each point."""

    inside: Flags
    skipped_px: Floats  # the length of the unmeasured stretch that the point is in, or 0
    freedom: Floats  # falls from 1 to 0 over that stretch, so that branches stay joined when they move


def find_junction_zones(skeleton: Skeleton) -> JunctionZones:
    """The middle of even the shortest branch is not skipped, so that each has some width of its own."""
    lines, junction = skeleton.lines, skeleton.junction
    own_px = np.add.reduceat(skeleton.radius_px, lines.first) / np.diff(lines.bounds)
    narrowest_px = np.full(junction.max() + 2, np.inf)
    np.minimum.at(narrowest_px, junction.ravel(), np.tile(own_px, 2))
    # A branch has to clear the wider ones, but a hairline that leaves a wide crack hides little of it.
    zone_px = 1.5 * np.maximum(skeleton.radius_px[lines.ends] - own_px, 0) + 3 * narrowest_px[junction] + 2
    zone_px = np.where(junction == FREE_END, 0, zone_px)[:, lines.line_of]
    skip_px = np.minimum(zone_px, 0.4 * (lines.lengths_px[lines.line_of] - STEP_PX))
    return JunctionZones(
        inside=np.logical_or(*(lines.from_ends_px < zone_px)),
        skipped_px=np.where(lines.from_ends_px < skip_px, skip_px, 0).max(axis=0),
        freedom=np.where(zone_px > 0, lines.from_ends_px / np.maximum(skip_px, 1), 1).min(axis=0).clip(0, 1),
    )
