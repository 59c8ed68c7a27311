"""One photo's cracks, doubtful and rejected ones among them, each with its centre lines."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crackdist.measure.cracks import Crack
from crackdist.store.decisions import Decision, Kind
from crackdist.store.fingerprints import fingerprint
from crackdist.store.rows import nested_columns
from crackdist.store.schemas import BRANCHES, JOURNAL, PIECE, Row, in_current_format

if TYPE_CHECKING:
    from scipy.spatial import KDTree

SHAPE_COLUMNS = ("length_px", "x_min_px", "y_min_px", "x_max_px", "y_max_px", "widest_x_px", "widest_y_px")
# What review and grading add to a row, all of which is worked out again.
_LATER_COLUMNS = ("path", "crack_id", "table", "found_as", "review", "note", "severity")
_LINE_KEYS = ("path", "crack_id")
_LEAST_REACH_PX = 6  # two models' centre lines of one crack stay this close


def shape_key(crack: Row) -> str:
    """Names a crack of one photo for as long as its geometry is exactly the same."""
    return fingerprint([crack[name] for name in SHAPE_COLUMNS])


@dataclass(eq=False)
class Piece:
    row: Row  # of `PIECE`
    lines: pa.Table  # of `BRANCHES`

    @classmethod
    def of_crack(cls, crack: Crack) -> Self:
        nested = nested_columns([crack])
        return cls(
            pa.array(nested["cracks"], PIECE)[0].as_py(), pa.Table.from_pylist(nested["branches"], BRANCHES)
        )

    @classmethod
    def of_decision(cls, decision: Decision) -> Self:
        lines = pa.ipc.open_stream(decision.lines).read_all()
        return cls(dict.fromkeys(PIECE.names) | (decision.crack or {}), in_current_format(lines, BRANCHES))

    def decision(self, kind: Kind, photo: Row) -> Decision:
        """It holds the whole crack, so that it needs neither the model nor the photo again."""
        sink, lines = pa.BufferOutputStream(), self.lines.drop_columns(_LINE_KEYS)
        with pa.ipc.new_stream(sink, lines.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as out:
            out.write_table(lines)
        crack = {
            name: value
            for name, value in self.row.items()
            if value is not None and not name.startswith(_LATER_COLUMNS) and "_mm" not in name
        }
        return Decision(
            kind=kind,
            file_hash=photo["file_hash"],
            path=photo["path"],
            crack=crack,
            lines=bytes(sink.getvalue()),
        )

    @cached_property
    def key(self) -> str:
        return shape_key(self.row)

    @cached_property
    def branches(self) -> list[NDArray[np.float32]]:
        """Each as (N, 3): x, y and width."""
        values = [pc.list_flatten(self.lines[name]).to_numpy() for name in ("x_px", "y_px", "width_px")]
        ends = np.cumsum(pc.list_value_length(self.lines["x_px"]).to_numpy())
        return np.split(np.column_stack(values), ends[:-1])

    @cached_property
    def xy(self) -> NDArray[np.float32]:
        return np.concatenate(self.branches)[:, :2]

    @cached_property
    def tree(self) -> KDTree:
        from scipy.spatial import KDTree

        return KDTree(self.xy)

    def share_on(self, *others: Piece) -> float:
        """How much of this centre line runs along theirs."""
        is_on = np.zeros(len(self.xy), bool)
        for other in others:
            reach_px = max(_LEAST_REACH_PX, self.row["mean_width_px"] / 2, other.row["mean_width_px"] / 2)
            if self._boxes_meet(other, 2 * reach_px):
                is_on |= other.tree.query(self.xy, distance_upper_bound=reach_px)[0] <= reach_px
        return float(is_on.mean())

    def _boxes_meet(self, other: Piece, margin_px: float) -> bool:
        return all(
            one.row[f"{axis}_min_px"] <= another.row[f"{axis}_max_px"] + margin_px
            for axis in "xy"
            for one, another in ((self, other), (other, self))
        )


def pieces_of(entry: pa.Table) -> list[Piece]:
    """Of a table of one entry."""
    lines = pa.Table.from_struct_array(entry["branches"].combine_chunks().flatten()).sort_by("crack_id")
    ids = lines["crack_id"].to_numpy()
    return [
        Piece(row, lines[slice(*np.searchsorted(ids, [row["crack_id"], row["crack_id"] + 1]))])
        for row in entry["cracks"][0].as_py() or ()
    ]


def with_pieces(entry: pa.Table, pieces: list[Piece]) -> pa.Table:
    numbered = [
        piece.lines.set_column(1, "crack_id", pa.array([piece.row["crack_id"]] * len(piece.lines), "int32"))
        for piece in pieces
    ]
    lines = pa.concat_tables([BRANCHES.empty_table(), *numbered]).to_struct_array().combine_chunks()
    columns = {
        "cracks": pa.array([[piece.row for piece in pieces]], JOURNAL.field("cracks").type),
        "branches": pa.ListArray.from_arrays([0, len(lines)], lines),
    }
    return pa.table([columns[name] if name in columns else entry[name] for name in JOURNAL.names], JOURNAL)
