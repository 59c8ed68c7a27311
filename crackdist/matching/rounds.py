"""Which pairs are tried. Each photo tries its likeliest few, but none that a chain of links covers."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from crackdist.matching.links import Link, grid_over, is_inside, mapped
from crackdist.matching.overlaps import Overlaps
from crackdist.matching.shortlist import Sketch, count_votes

Pair = tuple[str, str]  # sorted

_TRIES_PER_ROUND = 2
_MOST_ROUNDS = 8
_FAILURES_ALONE, _FAILURES_LINKED = 6, 2  # after so many, a photo's further candidates are chance
_COVERED_SHARE = 0.75
_VOTES_FOR_NEARNESS = 10
_NEAREST_BY_GPS = 3


class Shot(NamedTuple):
    name: str
    size_wh: tuple[int, int]
    sketch: Sketch
    position: tuple[float, float] | None  # latitude and longitude


@dataclass
class Matches:
    """What matching has found so far, so that no run repeats it."""

    overlaps: Overlaps = field(default_factory=Overlaps)
    tried: set[Pair] = field(default_factory=set)
    settled: set[str] = field(default_factory=set)  # photos that have been shortlisted against all others

    def among(self, photos: set[str]) -> Matches:
        """A photo that goes may have been the chain between its neighbours, so they look again."""
        links = self.overlaps.links
        bereft = {
            end for each in links if {each.source, each.target} - photos for end in (each.source, each.target)
        }
        return Matches(
            Overlaps(each for each in links if each.source in photos and each.target in photos),
            {pair for pair in self.tried if photos.issuperset(pair)},
            self.settled & photos - bereft,
        )


def match_new(shots: Sequence[Shot], matches: Matches, link: Callable[[list[Pair]], list[Link]]) -> None:
    """`shots` are in the order of their taking. `link` is called once for each round."""
    sizes, overlaps = {shot.name: shot.size_wh for shot in shots}, matches.overlaps
    waiting = _candidates(shots, matches)
    failures = Counter[str]()
    for _ in range(_MOST_ROUNDS):
        pairs: set[Pair] = set()
        for name, others in waiting.items():
            if failures[name] >= (_FAILURES_LINKED if overlaps.neighbours(name) else _FAILURES_ALONE):
                continue
            others[:] = [other for other in others if _pair(name, other) not in matches.tried]
            if others and overlaps.neighbours(name):
                covered = _covered(overlaps, name, sizes)
                others[:] = [other for other in others if other not in covered]
            pairs.update(_pair(name, other) for other in others[:_TRIES_PER_ROUND])
        if not pairs:
            break
        overlaps.add(link(sorted(pairs)))
        matches.tried |= pairs
        for name, others in waiting.items():  # only its own choices count against a photo
            chosen = (other for other in others[:_TRIES_PER_ROUND] if _pair(name, other) in pairs)
            failures[name] += sum(other not in overlaps.neighbours(name) for other in chosen)
    matches.settled |= sizes.keys()


def _pair(one: str, other: str) -> Pair:
    return min(one, other), max(one, other)


def _candidates(shots: Sequence[Shot], matches: Matches) -> dict[str, list[str]]:
    """For each photo, likeliest first. Two photos that are settled have had their turn."""
    is_new = np.array([shot.name not in matches.settled for shot in shots])
    votes = Counter(count_votes([shot.sketch for shot in shots], is_new))
    for one, other in set(_near_pairs(shots)):
        if is_new[one] or is_new[other]:
            votes[one, other] += _VOTES_FOR_NEARNESS
    candidates = defaultdict(list)
    for one, other in sorted(votes, key=lambda pair: (-votes[pair], pair)):
        candidates[shots[one].name].append(shots[other].name)
        candidates[shots[other].name].append(shots[one].name)
    return candidates


def _near_pairs(shots: Sequence[Shot]) -> Iterator[tuple[int, int]]:
    yield from itertools.pairwise(range(len(shots)))
    located = [number for number, shot in enumerate(shots) if shot.position]
    if len(located) > 1:
        from scipy.spatial import KDTree

        north, east = np.radians([shots[number].position or () for number in located]).T
        points = np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
        nearest = KDTree(points).query(points, min(_NEAREST_BY_GPS + 1, len(points)))[1]
        for one, others in zip(located, np.take(located, nearest).tolist(), strict=True):
            yield from ((min(one, other), max(one, other)) for other in others if other != one)


def _covered(overlaps: Overlaps, name: str, sizes: dict[str, tuple[int, int]]) -> set[str]:
    """The photos to which chains of links carry most of what they share with this one."""
    probes = grid_over(sizes[name], 14).reshape(14, 14, 2)[1:-1, 1:-1].reshape(-1, 2)
    return {
        other
        for other, placed in overlaps.place(name, probes).items()
        if other in sizes
        and placed.is_shown.sum()
        >= _COVERED_SHARE * is_inside(mapped(placed.homography, probes), sizes[other]).sum()
    }
