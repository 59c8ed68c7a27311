"""Each stretch of one visit's cracks, looked for in the other visit: among its cracks, then in its pixels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crackdist.defects.dark_line import Evidence, Finding, Look, findings, read_line
from crackdist.defects.views import View
from crackdist.defects.visits import Visit, Visits
from crackdist.matching.links import is_inside, mapped, stretches_at
from crackdist.matching.overlaps import Placed
from crackdist.store.rows import is_poor
from crackdist.store.schemas import Row

PIECE_PX = 64  # of the coarser photo: the length that is judged at a time
_MOST_LOOKS = 3
_RIM_PX = 12

LookAt = Callable[[Visit, Row], Look | None]


@dataclass
class Trace:
    """Of one view. Every array has a value for each of its samples."""

    covers: list[tuple[Row, Placed]]  # the other visit's photos that show some, finest first
    finding: NDArray[np.int8]
    cover: NDArray[np.intp]  # the one that decided, or else the finest that shows it; −1 for none
    sample: NDArray[np.intp]  # of that photo's view, where it lies on a crack; otherwise −1


def match_lines(view: View, other: Visit, visits: Visits) -> Trace:
    covers = [
        (photo, placed)
        for content, placed in visits.overlaps.place(view.photo["file_hash"], view.xy).items()
        for photo in other.by_content.get(content, ())
    ]
    covers.sort(
        key=lambda each: (
            is_poor(each[0]["quality"]),
            visits.blur_px.get(each[0]["file_hash"], 1) / each[1].zoom,
        )
    )
    count = len(view.xy)
    trace = Trace(covers, np.zeros(count, np.int8), np.full(count, -1), np.full(count, -1))
    for number, (photo, placed) in enumerate(covers):
        trace.cover[(trace.cover < 0) & placed.is_shown] = number
        if theirs := other.view_of.get(photo["path"]):
            under = theirs.samples_under(view, placed)
            first = (under >= 0) & (trace.sample < 0)
            trace.finding[first], trace.cover[first], trace.sample[first] = (
                Finding.PRESENT,
                number,
                under[first],
            )
    return trace


def check_pixels(
    view: View, trace: Trace, is_wanted: NDArray[np.bool_], own: Visit, other: Visit, look_at: LookAt
) -> None:
    """Decide the wanted samples that lie on none of the other visit's cracks."""
    looks = np.zeros(len(view.xy), int)
    for number, (photo, placed) in enumerate(trace.covers):
        is_open = is_wanted & (trace.finding == Finding.UNSEEN) & (looks < _MOST_LOOKS)
        is_open &= is_inside(placed.xy, (photo["width_px"], photo["height_px"]), _RIM_PX)
        if not (is_open.any() and (here := look_at(own, view.photo)) and (there := look_at(other, photo))):
            continue
        looks += is_open
        for run in runs_of(view, is_open):
            count = round(view.shares_px[run].sum() * min(placed.zoom, 1) / PIECE_PX)
            pieces = np.array_split(run, min(max(count, 1), len(run)))
            found = findings([_read_piece(view, piece, placed, here, there) for piece in pieces])
            for piece, finding in zip(pieces, found, strict=True):
                if finding == Finding.PRESENT or (
                    finding == Finding.ABSENT and not is_poor(photo["quality"])
                ):
                    trace.finding[piece], trace.cover[piece] = finding, number


def _read_piece(view: View, piece: NDArray[np.intp], placed: Placed, here: Look, there: Look) -> Evidence:
    misses = placed.xy[piece] - mapped(placed.homography, view.xy[piece])
    correction = np.eye(3)
    correction[:2, 2] = misses.mean(axis=0)
    width_px = float(np.median(view.width_px[piece]))
    slack_px = placed.slack_px + float(np.ptp(misses, axis=0).max()) / 2
    return read_line(here, _line_of(view, piece), width_px, there, correction @ placed.homography, slack_px)


def runs_of(view: View, is_in: NDArray[np.bool_]) -> list[NDArray[np.intp]]:
    """The samples of each unbroken stretch along one branch."""
    samples = np.flatnonzero(is_in)
    breaks = np.flatnonzero((np.diff(samples) > 1) | (np.diff(view.branch_of[samples]) > 0)) + 1
    return np.split(samples, breaks) if len(samples) else []


def paired_widths_px(view: View, trace: Trace, other: Visit) -> NDArray[np.float64]:
    """(sample, 3) in the view's pixels: its width, the other visit's, and the size of the coarser pixel.

    NaN where either photo did not resolve the width.
    """
    pairs = np.full((len(view.xy), 3), np.nan)
    for number, (photo, placed) in enumerate(trace.covers):
        if len(own := np.flatnonzero((trace.cover == number) & (trace.sample >= 0) & view.is_resolved)):
            theirs = other.view_of[photo["path"]]
            own = own[theirs.is_resolved[trace.sample[own]]]
            zoom = np.sqrt(stretches_at(placed.homography, view.xy[own]).prod(axis=1))
            pairs[own] = np.column_stack(
                [view.width_px[own], theirs.width_px[trace.sample[own]] / zoom, np.maximum(1, 1 / zoom)]
            )
    return pairs


def _line_of(view: View, piece: NDArray[np.intp]) -> NDArray[np.float64]:
    """Every stored point of those samples, and one more where they have only one."""
    start, stop = np.searchsorted(view.sample_of, [piece[0], piece[-1] + 1])
    if stop - start < 2:
        start = (
            start - 1 if start and view.lines.branch_of[start - 1] == view.lines.branch_of[start] else start
        )
    points = np.s_[start : max(stop, start + 2)]
    return np.column_stack([view.lines.x_px[points], view.lines.y_px[points]]).astype(np.float64)
