"""A mask to smooth, evenly spaced centre lines, with one piece for each crack."""

from dataclasses import dataclass, replace

import numpy as np

from crackdist.measure.bridges import draw_bridges
from crackdist.measure.ends import extend_ends
from crackdist.measure.faint_links import draw_faint_links
from crackdist.measure.groups import Flags
from crackdist.measure.lines import steps_in
from crackdist.measure.pieces import Pieces, find_pieces
from crackdist.measure.skeleton import Skeleton, trace_skeleton
from crackdist.measure.thinning import framed

_BRIDGING_ROUNDS = 6


@dataclass
class CentreLines:
    skeleton: Skeleton
    pieces: Pieces
    solid: Flags  # the framed mask with its bridges, and its small holes filled


def find_centre_lines(
    mask: Flags, valid: Flags | None, max_gap_px: float, faint: Flags | None = None
) -> CentreLines | None:
    """None where the mask has no line. Bridging repeats until it adds nothing, so its result is stable.

    `faint` is the mask at a lower threshold, whose lines join the pieces.
    """
    if valid is not None:
        mask = mask & valid
    if not mask.any():
        return None
    canvas = framed(mask)
    if faint is not None and max_gap_px:
        draw_faint_links(canvas, faint if valid is None else faint & valid)
    rounds_left = _BRIDGING_ROUNDS if max_gap_px else 0
    while True:
        pieces = find_pieces(canvas)
        pieces.small_holes.paint(canvas.reshape(-1), True)
        skeleton = trace_skeleton(canvas, pieces)
        if not len(skeleton.piece):
            return None
        skeleton, ends = extend_ends(_evenly_spaced(_smoothed(skeleton)), canvas)
        pieces.small_holes.paint(canvas.reshape(-1), False)
        is_broken = skeleton.piece[0] != skeleton.piece[-1]
        if not (rounds_left and is_broken and draw_bridges(canvas, skeleton, ends, max_gap_px, valid)):
            break
        rounds_left -= 1
    pieces.small_holes.paint(canvas.reshape(-1), True)
    return CentreLines(_evenly_spaced(skeleton), pieces, canvas)


def _smoothed(skeleton: Skeleton) -> Skeleton:
    """Remove the pixel staircase, and the wobble that a wide mask's rough edges leave."""
    lines = skeleton.lines
    reach = steps_in(skeleton.radius_px, 3)
    xy = lines.smoothed(lines.xy, reach)
    xy += lines.smoothed(lines.xy - xy, reach)  # smoothing cuts across bends: give that back
    return replace(skeleton, lines=lines.moved(xy))


def _evenly_spaced(skeleton: Skeleton) -> Skeleton:
    lines, radius_px = skeleton.lines.resampled(skeleton.radius_px)
    return replace(skeleton, lines=lines, radius_px=np.round(radius_px, 3))
