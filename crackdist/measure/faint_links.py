"""Join the pieces of one crack where the model still sees a line between them, though under its threshold."""

import numpy as np
from numpy.typing import NDArray

from crackdist.measure.groups import Flags, lowest_connected
from crackdist.measure.pieces import find_pieces
from crackdist.measure.skeleton import neighbour_pairs
from crackdist.measure.thinning import framed, thin_framed

MAX_LINK_PX = 200
_MAX_FAINT_SHARE = 0.5  # of the photo; a haze over more than this shows no lines


def draw_faint_links(canvas: Flags, faint: Flags) -> None:
    """Draw into the framed mask the middle of each stretch of `faint` that leads from one piece to another.

    `faint` is the mask at a lower threshold, without a frame.
    """
    pieces = find_pieces(canvas)
    if len(pieces.cell_counts) < 2 or np.count_nonzero(faint) > _MAX_FAINT_SHARE * faint.size:
        return
    within = framed(faint)
    thinned, flat = thin_framed(within), canvas.reshape(-1)
    pixels = np.flatnonzero(thinned)
    pairs, in_mask = neighbour_pairs(thinned, pixels), flat[pixels]
    stretch = lowest_connected(len(pixels), *pairs[~in_mask[pairs].any(axis=1)].T)
    contacts = pairs[in_mask[pairs].sum(axis=1) == 1]
    inner, outer = contacts[in_mask[contacts]], contacts[~in_mask[contacts]]
    met: NDArray[np.intp] = np.unique(np.stack([stretch[outer], pieces.piece_at(pixels[inner])]), axis=1)
    joins = np.bincount(met[0], minlength=len(pixels)) >= 2
    joins &= np.bincount(stretch, minlength=len(pixels)) <= MAX_LINK_PX
    stride = canvas.shape[1]
    widened = pixels[joins[stretch]] + np.array([[0], [1], [-1], [stride], [-stride]])
    flat[widened[within.reshape(-1)[widened]]] = True
