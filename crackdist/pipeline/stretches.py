"""Quantities along a photo's centre lines: the length in each grade, and the area that a network covers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from crackdist.measure.cracks import MIN_MEASURABLE_WIDTH_PX
from crackdist.pipeline.severity import SeverityScheme
from crackdist.scale.plane import Plane

STRETCH_GRADES = ("low", "moderate", "severe", "undetermined")
LENGTH_COLUMNS = tuple(f"length_{grade}_mm" for grade in STRETCH_GRADES)
POINT_COLUMNS = ("x_px", "y_px", "width_px", "width_measured")
_SEVERE, _UNDETERMINED = STRETCH_GRADES.index("severe"), STRETCH_GRADES.index("undetermined")
_LONGEST_BORROWING_PX = 40  # a point that the photo gave no width takes one from this near

Cracks = Sequence[Mapping[str, Any]]  # graded rows, by rising `crack_id`


@dataclass
class CentreLines:
    """The points of all of a photo's branches, laid end to end."""

    crack_id_of_branch: NDArray[np.int32]
    branch_sizes: NDArray[np.int32]
    x_px: NDArray[np.float32]
    y_px: NDArray[np.float32]
    width_px: NDArray[np.float32]
    width_measured: NDArray[np.bool_]

    @cached_property
    def branch_starts(self) -> NDArray[np.int64]:
        return np.cumsum(self.branch_sizes, dtype=np.int64) - self.branch_sizes

    @cached_property
    def branch_of(self) -> NDArray[np.intp]:
        return np.repeat(np.arange(len(self.branch_sizes)), self.branch_sizes)

    @cached_property
    def shares_px(self) -> NDArray[np.float64]:
        """The length that each point stands for."""
        steps_px = np.hypot(np.diff(self.x_px), np.diff(self.y_px)) * (np.diff(self.branch_of) == 0)
        padded_px = np.pad(steps_px.astype(np.float64), 1)
        return (padded_px[1:] + padded_px[:-1]) / 2 + 1e-9

    def crack_of(self, cracks: Cracks) -> NDArray[np.intp]:
        """Each point's place among the cracks."""
        ids = [crack["crack_id"] for crack in cracks]
        return np.searchsorted(ids, self.crack_id_of_branch)[self.branch_of]


def _stretch_grades(
    lines: CentreLines, cracks: Cracks, mm_per_px: NDArray[np.float64], scheme: SeverityScheme
) -> NDArray[np.intp]:
    """For each point, its place in STRETCH_GRADES. An upper bound settles only that a stretch is low."""
    crack_of = lines.crack_of(cracks)
    width_px, is_read = _read_widths_px(lines)
    grades = np.searchsorted(scheme.limits_mm, np.round(width_px.astype(float) * mm_per_px, 6))
    is_fine = np.array([each["below_resolution"] or each["width_source"] == "mask" for each in cracks])
    as_a_whole = np.array([STRETCH_GRADES.index(each["severity"]) for each in cracks])
    is_bound = is_fine[crack_of] | ~is_read | (width_px < MIN_MEASURABLE_WIDTH_PX)
    grades = np.where(is_bound & (grades > 0), np.where(is_fine, as_a_whole, _UNDETERMINED)[crack_of], grades)
    # Whatever leaves the whole crack open, such as a poor photo, may have hidden width in any stretch.
    return np.where((as_a_whole == _UNDETERMINED)[crack_of] & (grades != _SEVERE), _UNDETERMINED, grades)


def lengths_by_grade_mm(
    lines: CentreLines,
    cracks: Cracks,
    plane: Plane,
    scheme: SeverityScheme,
    is_counted: NDArray[np.bool_] | bool = True,
) -> NDArray[np.float64]:
    """(crack, grade). With every point counted, a row sums to its crack's `length_mm`."""
    crack_of, count = lines.crack_of(cracks), len(STRETCH_GRADES)
    along_mm = across_mm = np.full(len(crack_of), plane.to_mm[0])
    if plane != Plane.square_on(plane.to_mm[0]):
        xy_px = np.column_stack([lines.x_px, lines.y_px])
        _, along_mm, across_mm, _ = Plane(plane.to_mm).stretch(xy_px, lines.branch_sizes)
    cells = crack_of * count + _stretch_grades(lines, cracks, across_mm, scheme)
    shares_mm = lines.shares_px * along_mm
    lengths_mm = np.bincount(cells, shares_mm * is_counted, len(cracks) * count).reshape(-1, count)
    to_rows = np.divide([each["length_mm"] for each in cracks], np.bincount(crack_of, shares_mm))
    return np.asarray(lengths_mm * to_rows[:, None], np.float64)


def affected_area_mm2(lines: CentreLines, crack_id: int, plane: Plane) -> float:
    """Of the crack's convex hull."""
    own = (lines.crack_id_of_branch == crack_id)[lines.branch_of]
    hull_px = cv2.convexHull(np.column_stack([lines.x_px[own], lines.y_px[own]]))[:, 0]
    return cv2.contourArea(plane.points_mm(hull_px).astype(np.float32))


def _read_widths_px(lines: CentreLines) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """With short gaps, as at junctions, filled from the same branch; and which are from the photo."""
    read = np.flatnonzero(lines.width_measured)
    if not len(read):
        return lines.width_px, lines.width_measured
    along_px = np.cumsum(lines.shares_px) + lines.branch_of * 2 * _LONGEST_BORROWING_PX
    nearest = read[np.searchsorted((along_px[read[1:]] + along_px[read[:-1]]) / 2, along_px)]
    is_near = np.abs(along_px[nearest] - along_px) <= _LONGEST_BORROWING_PX
    return np.where(is_near, lines.width_px[nearest], lines.width_px), is_near
