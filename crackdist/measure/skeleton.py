"""A thinned mask as branches between junctions and ends, without its spurs."""

from dataclasses import dataclass

import numpy as np

from crackdist.measure.groups import Flags, Floats, Indices, Points, group_bounds, lowest_connected
from crackdist.measure.lines import Lines
from crackdist.measure.pieces import Pieces
from crackdist.measure.rays import radii_px
from crackdist.measure.thinning import thin_framed

FREE_END = -1
_MIN_SPUR_PX = 8  # beyond the edge of the mask that it leaves
_PRUNING_ROUNDS = 6


@dataclass
class Skeleton:
    lines: Lines  # one for each branch, piece by piece
    radius_px: Floats  # of the mask, at each point
    piece: Indices  # of each line
    junction: Indices  # (2, lines): the junction at each end, or FREE_END; a ring has one where it closes

    def only(self, kept: Flags) -> Skeleton:
        """The kept lines."""
        points = kept[self.lines.line_of]
        return Skeleton(
            self.lines.only(points), self.radius_px[points], self.piece[kept], self.junction[:, kept]
        )


def trace_skeleton(solid: Flags, pieces: Pieces) -> Skeleton:
    """`solid` is the framed mask with its small holes filled."""
    thinned = thin_framed(solid)
    pixels = np.flatnonzero(thinned)
    rows, columns = np.divmod(pixels, solid.shape[1])
    xy = columns - 1 + 1j * (rows - 1)
    radius_px, piece = radii_px(solid, pixels), pieces.piece_at(pixels)
    edges = neighbour_pairs(thinned, pixels)
    del thinned
    for _ in range(_PRUNING_ROUNDS):
        nodes, lines, degree = _trace(edges, xy, piece)
        junction = np.where(degree[nodes[lines.ends]] > 1, nodes[lines.ends], FREE_END)
        skeleton = Skeleton(lines, radius_px[nodes], piece[nodes[lines.first]], junction)
        is_spur = _find_spurs(skeleton, degree)
        if not is_spur.any():
            break
        on_spur = np.zeros(len(pixels), bool)
        on_spur[nodes[is_spur[lines.line_of]]] = True
        edges = edges[~(on_spur & (degree <= 2))[edges].any(axis=1)]
    return _merge_junctions(skeleton)


def neighbour_pairs(thinned: Flags, pixels: Indices) -> Indices:
    """(E, 2): neighbours among `pixels`, without the short cuts that would make tiny loops."""
    flat, stride = thinned.reshape(-1), thinned.shape[1]
    right, left, down = flat[pixels + 1], flat[pixels - 1], flat[pixels + stride]
    linked_by_step = {
        1: right & ~(flat[pixels - stride] & flat[pixels - stride + 1]),
        stride: down,
        stride + 1: flat[pixels + stride + 1] & ~down & ~right,
        stride - 1: flat[pixels + stride - 1] & ~down & ~left,
    }
    tails = np.concatenate([np.flatnonzero(linked) for linked in linked_by_step.values()])
    heads = np.concatenate([pixels[linked] + step for step, linked in linked_by_step.items()])
    return np.stack([tails, np.searchsorted(pixels, heads)], axis=1)


def _trace(edges: Indices, xy: Points, piece: Indices) -> tuple[Indices, Lines, Indices]:
    """The node at each point of the branches, the branches, and each node's degree."""
    # Each edge is two arrows, 2i and 2i + 1, one each way.
    tail, head = edges.ravel(), edges[:, ::-1].ravel()
    degree = np.bincount(tail, minlength=len(xy))
    stops = degree != 2
    last, remaining = _follow(tail, head, stops)
    on_ring = ~stops[head[last]]
    if on_ring.any():
        stops[lowest_connected(len(xy), tail[on_ring], head[on_ring])[tail[on_ring]]] = True
        last, remaining = _follow(tail, head, stops)
    back = np.arange(len(tail)) ^ 1
    forward = np.flatnonzero(last < last[back])
    finals = forward[remaining[forward] == 0]
    finals = finals[np.argsort(piece[tail[finals]], kind="stable")]
    bounds = np.concatenate([[0], np.cumsum(remaining[back[finals]] + 2)])
    final_point = np.zeros(len(tail), np.intp)
    final_point[finals] = bounds[1:] - 1
    points = final_point[last[forward]] - remaining[forward]
    nodes = np.empty(bounds[-1], np.intp)
    nodes[points], nodes[points - 1] = head[forward], tail[forward]
    return nodes, Lines(xy[nodes], bounds), degree


def _follow(tail: Indices, head: Indices, stops: Flags) -> tuple[Indices, Indices]:
    """For each arrow, the last one of its branch and the number of steps to it, by doubling the stride."""
    arrows = np.arange(len(tail))
    leaving = np.bincount(tail, arrows, len(stops)).astype(np.intp)  # the sum of the two at a plain node
    ahead = np.where(stops[head], arrows, leaving[head] - (arrows ^ 1))
    remaining = (ahead != arrows).astype(np.intp)
    for _ in range(len(arrows).bit_length()):
        more = remaining.take(ahead)
        if not more.any():
            break
        remaining += more
        ahead = ahead.take(ahead)
    return ahead, remaining


def _find_spurs(skeleton: Skeleton, degree: Indices) -> Flags:
    """Short dead ends, shortest first. Each junction keeps two branches, so no crack loses its own end."""
    lines, is_free = skeleton.lines, skeleton.junction == FREE_END
    root_px = np.where(is_free, 0, skeleton.radius_px[lines.ends]).max(axis=0)
    is_short = lines.lengths_px < root_px + np.maximum(_MIN_SPUR_PX, root_px)
    spurs = np.flatnonzero((is_free[0] != is_free[1]) & is_short)
    junction = skeleton.junction.max(axis=0)
    spurs = spurs[np.lexsort((lines.lengths_px[spurs], junction[spurs]))]
    bounds = group_bounds(junction[spurs])
    rank = np.arange(len(spurs)) - np.repeat(bounds[:-1], np.diff(bounds))
    is_spur = np.zeros(len(junction), bool)
    is_spur[spurs[rank < degree[junction[spurs]] - 2]] = True
    return is_spur


def _merge_junctions(skeleton: Skeleton) -> Skeleton:
    """Thinning splits a crossing into two junctions and a short link: make it one again."""
    lines, junction = skeleton.lines, skeleton.junction
    is_link = (junction != FREE_END).all(axis=0) & (junction[0] != junction[1])
    is_link &= lines.lengths_px < skeleton.radius_px[lines.ends].sum(axis=0) + 1
    if not is_link.any():
        return skeleton
    at_junction = junction != FREE_END
    merged = lowest_connected(int(junction.max()) + 1, *junction[:, is_link])[junction[at_junction]]
    ends = lines.ends[at_junction]
    sums = np.zeros(merged.max() + 1, complex)
    np.add.at(sums, merged, lines.xy[ends])
    xy, junction = lines.xy.copy(), junction.copy()
    xy[ends], junction[at_junction] = sums[merged] / np.bincount(merged)[merged], merged
    return Skeleton(lines.moved(xy), skeleton.radius_px, skeleton.piece, junction).only(~is_link)
