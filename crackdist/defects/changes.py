"""One row for each physical crack of either visit: what became of it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crackdist.defects.dark_line import Finding
from crackdist.defects.sightings import sighting_rows
from crackdist.defects.tracing import (
    PIECE_PX,
    LookAt,
    Trace,
    check_pixels,
    match_lines,
    paired_widths_px,
    runs_of,
)
from crackdist.defects.union import Sighting, Union
from crackdist.defects.views import View
from crackdist.defects.visits import Visit, Visits
from crackdist.store.schemas import Row

CHANGES_IN_ORDER = ("new", "grown", "gone", "not_covered", "unchanged")
_LEAST_CHANGE_PX = 2 * PIECE_PX  # of the coarser photo: one piece alone may be a twig or a shadow
_MOST_OLD_SHARE = 0.2  # of a new crack, which may touch or cross what was there
_LEAST_GONE_SHARE = 0.6
_LEAST_SAME_SHARE = 0.2
_LEAST_PAIRED_PX = 100
_WIDTH_ERROR_PX, _WIDTH_ERROR_SHARE = 1.0, 0.25


@dataclass
class Change:
    row: Row
    view: View  # that shows the change best
    is_earlier: bool  # the view is of the earlier visit
    cover: Row | None  # the other visit's photo of the place
    samples: NDArray[np.bool_]  # of the view: the crack
    changed: NDArray[np.bool_]  # and what of it is new, or gone


@dataclass
class _Side:
    """One visit's defects, traced in the other."""

    visit: Visit
    other: Visit
    union: Union
    traces: dict[View, Trace]

    @cached_property
    def best(self) -> list[Sighting]:
        """Each defect's best view."""
        rows = sighting_rows(self.union, self.visit.scheme)
        sightings = (each for group in self.union.defects for each in group)
        return [each for each, row in zip(sightings, rows, strict=True) if row["is_best"]]

    def counted(self, each: Sighting) -> NDArray[np.bool_]:
        return np.asarray(self.union.is_counted[each.view] & (each.view.crack_of == each.number))

    def length(self, each: Sighting, finding: Finding | None = None) -> float:
        """In its defect's unit."""
        chosen = self.counted(each) & (finding is None or self.traces[each.view].finding == finding)
        return float(each.view.shares_px[chosen].sum()) * each.pixel_size

    def lengths(self, group: list[Sighting]) -> list[float]:
        """For each `Finding`."""
        return [sum(self.length(each, finding) for each in group) for finding in Finding]


def find_changes(visits: Visits, look_at: LookAt) -> list[Change]:
    before, after = (
        _Side(own, other, visits.unite(own), {view: match_lines(view, other, visits) for view in own.views})
        for own, other in ((visits.before, visits.after), (visits.after, visits.before))
    )
    earlier_of = _same_cracks(before, after)
    followed = {number for numbers in earlier_of for number in numbers}
    lost = [group for number, group in enumerate(before.union.defects) if number not in followed]
    for side, groups in (after, after.union.defects), (before, lost):
        wanted = {view: np.zeros(len(view.xy), bool) for view in side.traces}
        for each in (each for group in groups for each in group):
            wanted[each.view] |= side.counted(each)
        for view, trace in side.traces.items():
            check_pixels(view, trace, wanted[view], side.visit, side.other, look_at)
    widths = {view: paired_widths_px(view, trace, visits.before) for view, trace in after.traces.items()}
    changes = [
        _of_later(group, [before.union.defects[number] for number in numbers], before, after, widths, visits)
        for group, numbers in zip(after.union.defects, earlier_of, strict=True)
    ]
    changes += [_of_lost(group, before, visits) for group in lost]
    return sorted(
        changes,
        key=lambda each: (CHANGES_IN_ORDER.index(each.row["change"]), -(each.row["new_length_px"] or 0)),
    )


def _same_cracks(before: _Side, after: _Side) -> list[list[int]]:
    """For each later defect, the earlier ones that it runs along, the longest match first."""
    shared: list[Counter[int]] = [Counter() for _ in after.union.defects]
    for side, other in (before, after), (after, before):
        for number, theirs, share in _shares_on(side, other):
            later, earlier = (number, theirs) if side is after else (theirs, number)
            if share >= _LEAST_SAME_SHARE:
                shared[later][earlier] += share  # type: ignore[assignment]
    return [[number for number, _ in each.most_common()] for each in shared]


def _shares_on(side: _Side, other: _Side) -> Iterator[tuple[int, int, float]]:
    """A defect, one of the other visit's, and the share of the first one's covered length that lies on it."""
    defect_of = {(each.view, each.number): each.defect for group in other.union.defects for each in group}
    for number, group in enumerate(side.union.defects):
        on, covered = Counter[int](), 0
        for each in group:
            trace, own = side.traces[each.view], side.counted(each)
            covered += int((trace.cover[own] >= 0).sum())
            for cover, sample in zip(trace.cover[own].tolist(), trace.sample[own].tolist(), strict=True):
                if sample >= 0:
                    view = side.other.view_of[trace.covers[cover][0]["path"]]
                    on[defect_of[view, int(view.crack_of[sample])]] += 1
        yield from ((number, theirs, count / covered) for theirs, count in on.items())


def _shown(group: list[Sighting], side: _Side, finding: Finding | None) -> tuple[Sighting, Row | None, float]:
    """The sighting with most of that finding, the other visit's photo of it, and the coarser one's pixel."""
    best = max(group, key=lambda each: side.length(each, finding)) if finding else side.best[group[0].defect]
    trace, own = side.traces[best.view], best.view.crack_of == best.number
    covers = trace.cover[own & (trace.cover >= 0) & (finding is None or trace.finding == finding)]
    if not len(covers):
        return best, None, best.pixel_size
    photo, placed = trace.covers[int(np.bincount(covers).argmax())]
    return best, photo, best.pixel_size / min(placed.zoom, 1)


def _of_later(
    group: list[Sighting],
    earlier: list[list[Sighting]],
    before: _Side,
    after: _Side,
    widths: dict[View, NDArray[np.float64]],
    visits: Visits,
) -> Change:
    unseen, new, old = after.lengths(group)
    whole = unseen + new + old
    least = _LEAST_CHANGE_PX * _shown(group, after, Finding.ABSENT)[2]
    if new < least and (earlier or new < _LEAST_GONE_SHARE * whole):
        unseen, new = unseen + new, 0
    best, cover, pixel = _shown(group, after, Finding.ABSENT if new else Finding.PRESENT if old else None)
    width, earlier_width, width_error = _widths(group, after, widths)
    if new:
        change = "grown" if earlier or old > _MOST_OLD_SHARE * (old + new) else "new"
    elif earlier or old > _LEAST_SAME_SHARE * whole:
        change = "grown" if width - earlier_width > width_error else "unchanged"
    else:
        change = "not_covered"
    is_new = {
        each: after.counted(each) & (after.traces[each.view].finding == Finding.ABSENT) for each in group
    }
    stretch_count = sum(len(runs_of(each.view, samples)) for each, samples in is_new.items()) if new else 0
    former = before.best[earlier[0][0].defect] if earlier else None
    # What either visit shows of the crack and the other does not is not known to be unchanged.
    earlier_shares = [1 - _uncovered_share(each, before) for each in earlier]
    is_compared = change != "not_covered"
    lengths = {
        "length": whole,
        "new_length": new if is_compared else None,
        "new_length_uncertainty": PIECE_PX * pixel * max(stretch_count, 1) ** 0.5 + 0.05 * new
        if is_compared
        else None,
        "width": width,
        "width_change": width - earlier_width,
        "width_change_uncertainty": width_error,
    }
    row = {
        "change": change,
        "path": best.view.photo["path"],
        "defect_id": _defect_id(best, after),
        "before_path": cover["path"] if cover else former and former.view.photo["path"],
        "before_defect_id": former and _defect_id(former, before),
        "before_severity": former and former.row["severity"],
        "severity": after.best[group[0].defect].row["severity"],
        "compared_share": min([(new + old) / whole, *earlier_shares[:1]]),
        **_figures(best, lengths, visits),
    }
    return Change(row, best.view, False, cover, best.view.crack_of == best.number, is_new[best] & bool(new))


def _of_lost(group: list[Sighting], before: _Side, visits: Visits) -> Change:
    """The later visit lists no crack here."""
    unseen, gone, kept = before.lengths(group)
    whole = unseen + gone + kept
    if kept > _MOST_OLD_SHARE * whole:
        change, finding = "unchanged", Finding.PRESENT
    elif gone >= _LEAST_GONE_SHARE * whole:
        change, finding = "gone", Finding.ABSENT
    else:
        change, finding = "not_covered", None
    best, cover, _ = _shown(group, before, finding)
    row = {
        "change": change,
        "path": cover and cover["path"],
        "before_path": best.view.photo["path"],
        "before_defect_id": _defect_id(best, before),
        "before_severity": before.best[group[0].defect].row["severity"],
        "compared_share": (gone + kept) / whole,
        **_figures(best, {"length": whole, "new_length": finding and 0}, visits),
    }
    samples = best.view.crack_of == best.number
    is_gone = samples & (before.traces[best.view].finding == Finding.ABSENT) & (change == "gone")
    return Change(row, best.view, True, cover, samples, is_gone)


def _widths(
    group: list[Sighting], after: _Side, widths: dict[View, NDArray[np.float64]]
) -> tuple[float, float, float]:
    """Now and before, over the stretches that both resolve, and by how much the two may differ by chance."""
    pairs = np.concatenate([widths[each.view][after.counted(each)] * each.pixel_size for each in group])
    weights = np.concatenate([each.view.shares_px[after.counted(each)] * each.pixel_size for each in group])
    is_paired = np.isfinite(pairs[:, 0])
    if not is_paired.any() or (weights / pairs[:, 2])[is_paired].sum() < _LEAST_PAIRED_PX:
        return np.nan, np.nan, np.nan
    now, then, pixel = np.average(pairs[is_paired], axis=0, weights=weights[is_paired])
    return now, then, width_uncertainty(min(now, then), pixel)


def width_uncertainty(width: float, coarser_pixel: float) -> float:
    """By how much two real views of one crack may differ. `benchmarks.repeat_views` checks it."""
    return _WIDTH_ERROR_PX * coarser_pixel + _WIDTH_ERROR_SHARE * width


def _uncovered_share(group: list[Sighting], side: _Side) -> float:
    uncovered = sum(
        each.view.shares_px[side.counted(each) & (side.traces[each.view].cover < 0)].sum() * each.pixel_size
        for each in group
    )
    return float(uncovered / sum(map(side.length, group)))


def _defect_id(each: Sighting, side: _Side) -> int:
    return side.visit.defect_ids[each.view.photo["path"], each.row["crack_id"]]


def _figures(best: Sighting, figures: dict[str, float | None], visits: Visits) -> Row:
    """From the defect's unit to the pixels of `best` and, if there is a scale, to millimetres."""
    view, along_mm, across_mm = best.view, np.nan, np.nan
    if (scale := visits.scales.get(view.photo["file_hash"])) and scale.surface:
        own = view.lines.crack_id_of_branch == best.row["crack_id"]
        xy_px = np.column_stack([view.lines.x_px, view.lines.y_px])[own[view.lines.branch_of]]
        stretch = scale.surface.stretch(xy_px, view.lines.branch_sizes[own])
        along_mm, across_mm = np.average([stretch.along_mm, stretch.across_mm], 1, stretch.share_px)
    row: Row = {}
    for name, value in figures.items():
        pixels = np.nan if value is None else value / best.pixel_size
        row |= {f"{name}_px": pixels, f"{name}_mm": pixels * (along_mm if "length" in name else across_mm)}
    known = {name: float(value) for name, value in row.items() if np.isfinite(value)}
    return dict.fromkeys(row) | known | {"element": view.photo["element"]}
