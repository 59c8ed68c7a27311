"""Which photos are worth matching, at a cost that grows with their number and not its square.

Each point is hashed to 128 bits. All of a survey's hashes are sorted in several ways, and only neighbours in
an order are compared, as in "Similarity estimation techniques from rounding algorithms".
"""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crackdist.matching.features import Features

SKETCH = np.dtype([("bits", "u1", 16), ("turn", "u1"), ("zoom", "u1")])
type Sketch = NDArray[np.void]

_NEIGHBOURS = 4
_MOST_DIFFERING_BITS = 24
_MIN_VOTES = 4
_TURN_BINS, _ZOOM_BINS = 12, 16
# A fixed scramble, since a library's random numbers may change with its version.
_PLANES = np.unpackbits(np.frombuffer(hashlib.shake_128(b"crackdist").digest(2048), np.uint8)).reshape(
    128, 128
) - np.float32(0.5)


def sketch_of(features: Features) -> Sketch:
    sketch = np.zeros(len(features.points), SKETCH)
    if len(sketch):
        sides = features.unit_descriptors() @ _PLANES
        sketch["bits"] = np.packbits(sides > sides.mean(axis=0), axis=1)
        sketch["turn"] = (features.points[:, 3] * (256 / 360)).astype(int) % 256
        sketch["zoom"] = np.clip(16 * np.log2(features.points[:, 2]), 0, 127)
    return sketch


def count_votes(sketches: Sequence[Sketch], is_new: NDArray[np.bool_]) -> dict[tuple[int, int], int]:
    """For pairs with a new photo, lower number first: how many like points agree on one turn and zoom."""
    points = np.concatenate(sketches)
    photo_of = np.repeat(np.arange(len(sketches), dtype=np.int32), [len(each) for each in sketches])
    one, other = _like_points(np.ascontiguousarray(points["bits"]), photo_of, is_new[photo_of])
    # A point that is like several of one photo's, as a pore is, tells nothing.
    is_sole = _is_sole(one << 32 | photo_of[other]) & _is_sole(other << 32 | photo_of[one])
    one, other = one[is_sole], other[is_sole]
    pairs = photo_of[one].astype(np.int64) * len(sketches) + photo_of[other]
    turns = (points["turn"][one] - points["turn"][other]) * (_TURN_BINS / 256)
    zooms = (points["zoom"][one].astype(int) - points["zoom"][other]) / 16 + _ZOOM_BINS / 2
    votes: dict[tuple[int, int], int] = {}
    for turn_shift, zoom_shift in ((0, 0), (0, 0.5), (0.5, 0), (0.5, 0.5)):  # a bin's edge splits votes
        bins = (turns + turn_shift).astype(int) % _TURN_BINS * _ZOOM_BINS
        bins += (zooms + zoom_shift).astype(int) % _ZOOM_BINS
        keys, counts = np.unique(pairs * (_TURN_BINS * _ZOOM_BINS) + bins, return_counts=True)
        enough = counts >= _MIN_VOTES
        for key, count in zip(keys[enough].tolist(), counts[enough].tolist(), strict=True):
            pair = divmod(key // (_TURN_BINS * _ZOOM_BINS), len(sketches))
            votes[pair] = max(votes.get(pair, 0), count)
    return votes


def _is_sole(keys: NDArray[np.int64]) -> NDArray[np.bool_]:
    _, kind, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.asarray(counts[kind] == 1)


def _like_points(
    bits: NDArray[np.uint8], photo_of: NDArray[np.int32], is_new: NDArray[np.bool_]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    halves, found = bits.view(np.uint64), []
    numbers = np.arange(len(bits), dtype=np.uint64)
    for start in range(16):
        keys = np.ascontiguousarray(bits[:, np.arange(start, start + 4) % 16]).view(np.uint32)[:, 0]
        order = np.sort(keys.astype(np.uint64) << 32 | numbers).astype(np.uint32).astype(np.int64)
        low, high = halves[order, 0], halves[order, 1]
        for step in range(1, _NEIGHBOURS + 1):
            differing = np.bitwise_count(low[step:] ^ low[:-step]) + np.bitwise_count(
                high[step:] ^ high[:-step]
            )
            at = np.flatnonzero(differing <= _MOST_DIFFERING_BITS)
            one, other = np.sort([order[at], order[at + step]], axis=0)
            found.append(
                (one << 32 | other)[(photo_of[one] != photo_of[other]) & (is_new[one] | is_new[other])]
            )
    return np.divmod(np.unique(np.concatenate(found)), 1 << 32)
