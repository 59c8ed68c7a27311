"""The result tables as the page and the exports need them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crackdist.errors import CrackdistError
from crackdist.pipeline.stretches import POINT_COLUMNS, CentreLines
from crackdist.scale.plane import Plane
from crackdist.storage import Location
from crackdist.store.results import read_part, read_summary
from crackdist.store.schemas import LINES_OF, Row
from crackdist.store.summary import Summary

# Columns of `photos` that serve reruns and the page, and tell a reader nothing.
_BOOKKEEPING_COLUMNS = frozenset(
    {
        "chosen_scale",
        "decisions_hash",
        "file_hash",
        "file_size_bytes",
        "file_version",
        "find_hash",
        "image_quality",
        "measure_hash",
        "scale_facts",
        "georeference",
        "homography",
        "mask_hash",
        "mask_version",
        "pictures",
        "settings_hash",
    }
)


@dataclass
class PhotoCracks(CentreLines):
    """One photo's cracks, with the points of all their branches laid end to end."""

    cracks: pa.Table  # with the added columns `width_is_upper_bound` and `is_doubtful`

    def simplified_lines(self, tolerance_px: float = 0.2) -> Iterator[tuple[Row, list[NDArray[np.float64]]]]:
        """Each crack's row and its branches as (N, 2) x and y, without points that add nothing."""
        import cv2

        points = np.column_stack([self.x_px, self.y_px])
        lines: dict[int, list[NDArray[np.float64]]] = {}
        for crack_id, line in zip(
            self.crack_id_of_branch.tolist(), np.split(points, self.branch_starts[1:]), strict=True
        ):
            # OpenCV would drop the last point of a loop, as it repeats the first.
            half = len(line) // 2
            first, second = (
                cv2.approxPolyDP(p, tolerance_px, False) for p in (line[: half + 1], line[half:])
            )
            simplified = np.concatenate([first, second[1:] if len(second) > 1 else second])
            lines.setdefault(crack_id, []).append(simplified.reshape(-1, 2).astype(np.float64))
        for crack in self.cracks.to_pylist():
            yield crack, lines[crack["crack_id"]]


def plane_of(photo: Row) -> Plane:
    """From a photo's pixels to millimetres on its surface, or to pixels again if it has no scale."""
    if photo["homography"]:
        return Plane(tuple(json.loads(photo["homography"])))
    return Plane.square_on(photo["mm_per_px"] or 1)


@contextmanager
def finished_run(result: Location) -> Iterator[Summary]:
    """Read the tables inside this: they agree with each other only between runs."""
    summary = read_summary(result)
    yield summary
    now = read_summary(result)
    if (now.started_at, now.decisions_hash) != (summary.started_at, summary.decisions_hash):
        raise CrackdistError(f"A run changed {result} while it was being read. Run this command again.")


def read_photo_cracks(result: Location, part: str, with_doubtful: bool = False) -> dict[str, PhotoCracks]:
    """By path, for the photos of one part that have any."""
    names = ["cracks", "doubtful"] if with_doubtful else ["cracks"]
    tables = {table: read_part(result, table, part) for name in names for table in (name, LINES_OF[name])}
    return photo_cracks(tables, names)


def photo_cracks(tables: dict[str, pa.Table], names: list[str]) -> dict[str, PhotoCracks]:
    """The pieces in the tables of those names, by path."""
    marked = (
        tables[name].append_column("is_doubtful", pa.repeat(name == "doubtful", len(tables[name])))
        for name in names
    )
    cracks, branches = pa.concat_tables(marked), pa.concat_tables(tables[LINES_OF[name]] for name in names)
    if len(names) > 1:
        cracks, branches = cracks.sort_by("path"), branches.sort_by("path")  # stable, so ids keep their order
    crack_ids = branches["crack_id"].to_numpy()
    sizes = pc.list_value_length(branches["x_px"]).to_numpy()
    offsets = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
    values = {name: pc.list_flatten(branches[name]).to_numpy() for name in POINT_COLUMNS}
    cracks = with_upper_bounds(cracks)
    crack_rows = _rows_by_path(cracks)
    return {
        path: PhotoCracks(
            crack_ids[rows],
            sizes[rows],
            **{name: column[offsets[rows.start] : offsets[rows.stop]] for name, column in values.items()},
            cracks=cracks[crack_rows[path]],
        )
        for path, rows in _rows_by_path(branches).items()
    }


def is_upper_bound(cracks: pa.Table) -> pa.ChunkedArray:
    """For each crack, whether its true width may be less than the one stated."""
    return pc.or_(cracks["below_resolution"], pc.equal(cracks["width_source"], "mask"))


def with_upper_bounds(cracks: pa.Table) -> pa.Table:
    return cracks.append_column("width_is_upper_bound", is_upper_bound(cracks))


def with_widest_bounds(photos: pa.Table, cracks: pa.Table) -> pa.Table:
    """A photo's maximum width is only an upper bound unless a crack was measured to be that wide."""
    measured = cracks.select(["path", "max_width_px"]).filter(pc.invert(is_upper_bound(cracks)))
    widest = measured.group_by("path").aggregate([("max_width_px", "max")])
    measured_px = widest["max_width_px_max"].take(pc.index_in(photos["path"], widest["path"]))
    is_bound = pc.greater(photos["max_width_px"], pc.fill_null(measured_px, 0))
    return photos.append_column("width_is_upper_bound", is_bound)


def photos_for_readers(photos: pa.Table, cracks: pa.Table) -> pa.Table:
    told = [name for name in photos.column_names if name not in _BOOKKEEPING_COLUMNS]
    return with_widest_bounds(photos.select(told), cracks)


def with_presence(cracks: pa.Table, photos: pa.Table) -> pa.Table:
    """Each crack with its photo's `in_source`."""
    return cracks.append_column(
        "in_source", photos["in_source"].take(pc.index_in(cracks["path"], photos["path"]))
    )


def json_ready(table: pa.Table) -> pa.Table:
    """Times as ISO 8601 text, and figures without the digits that only lengthen the file."""
    return pa.table({name: _json_ready_column(name, table[name]) for name in table.column_names})


def _json_ready_column(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_timestamp(column.type):
        # Without its zone, so that no time zone database is needed.
        seconds = column.cast(pa.timestamp("s"), safe=False)
        iso = pc.replace_substring(seconds.cast(pa.string()), " ", "T")
        return pc.binary_join_element_wise(iso, "Z", "") if column.type.tz else iso
    if pa.types.is_floating(column.type):
        digits = 9 if name in ("latitude", "longitude", "mm_per_px") else 4
        return pc.if_else(pc.is_finite(column), pc.round(column, digits), None)
    return column


def _rows_by_path(table: pa.Table) -> dict[str, slice]:
    """A part is sorted by path, so each photo's rows are adjacent."""
    runs = pc.run_end_encode(table["path"].combine_chunks())
    ends = runs.run_ends.to_pylist()
    return dict(zip(runs.values.to_pylist(), starmap(slice, pairwise([0, *ends])), strict=True))
