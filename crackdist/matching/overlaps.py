"""All the links of a survey: its surfaces, and where a point of one photo lies in the others."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from crackdist.matching.links import Homography, Link, Points

_MOST_HOPS = 4  # each adds to the error


@dataclass
class Placed:
    """Some points of one photo, in another."""

    xy: Points  # NaN for those that it does not show, or not on a plane that was checked
    homography: Homography  # roughly, by the shortest chain of links
    zoom: float  # its pixels to one of the first photo's
    slack_px: float  # by how much a point may miss, in its pixels

    @property
    def is_shown(self) -> np.ndarray:
        return np.isfinite(self.xy[:, 0])


class Overlaps:
    def __init__(self, links: Iterable[Link] = ()) -> None:
        self.links: list[Link] = []
        self._from: dict[str, dict[str, list[Link]]] = defaultdict(lambda: defaultdict(list))
        self.add(links)

    def add(self, links: Iterable[Link]) -> None:
        for link in links:
            self.links.append(link)
            self._from[link.source][link.target].append(link)
            self._from[link.target][link.source].append(link.reversed)

    def neighbours(self, photo: str) -> dict[str, list[Link]]:
        """With a link for each plane."""
        return self._from.get(photo, {})

    def walk(self, start: str) -> Iterator[Link]:
        """The strongest link into each other photo of the surface, nearest first."""
        seen, waiting = {start}, deque([start])
        while waiting:
            around = self.neighbours(waiting.popleft())
            planes = (max(around[name], key=lambda link: len(link.anchors)) for name in sorted(around))
            for link in sorted(planes, key=lambda link: -len(link.anchors)):
                if link.target not in seen:
                    seen.add(link.target)
                    waiting.append(link.target)
                    yield link

    def surfaces(self, photos: Iterable[str]) -> dict[str, str]:
        """For each photo, the first of `photos` that is joined to it by overlaps."""
        first_of: dict[str, str] = {}
        for photo in photos:
            if photo not in first_of:
                first_of |= dict.fromkeys([photo, *(link.target for link in self.walk(photo))], photo)
        return first_of

    def place(self, photo: str, xy: Points) -> dict[str, Placed]:
        """In `photo` itself, and in each that shows some of the points. They go only where links hold."""
        placed = {photo: Placed(xy, np.eye(3), 1.0, 0.0)}
        is_missing = {photo: np.zeros(len(xy), bool)}
        arrivals = {photo: np.arange(len(xy))}
        for _ in range(_MOST_HOPS):
            leaving, arrivals = arrivals, {}
            for source, numbers in leaving.items():
                here = placed[source]
                for target, links in self.neighbours(source).items():
                    going = numbers[is_missing[target][numbers]] if target in placed else numbers
                    if not len(going):
                        continue
                    there, holds = _carry(links, here.xy[going])
                    if not holds.any():
                        continue
                    if target not in placed:
                        link, is_missing[target] = links[0], np.ones(len(xy), bool)
                        placed[target] = Placed(
                            np.full(xy.shape, np.nan),
                            link.homography @ here.homography,
                            link.zoom * here.zoom,
                            link.zoom * float(np.hypot(link.slack_px, here.slack_px)),
                        )
                    going = going[holds]
                    placed[target].xy[going], is_missing[target][going] = there[holds], False
                    arrivals[target] = np.concatenate([arrivals.get(target, going[:0]), going])
        return placed


def _carry(planes: list[Link], xy: Points) -> tuple[Points, np.ndarray]:
    """Each point goes by the plane that was checked nearest to it."""
    there, distance = planes[0].carry(xy)
    for link in planes[1:]:
        elsewhere, other_distance = link.carry(xy)
        there = np.where((other_distance < distance)[:, None], elsewhere, there)
        distance = np.minimum(distance, other_distance)
    return there, np.isfinite(distance)
