"""The columns of a graded crack that come from its centre lines."""

import pyarrow as pa
import pyarrow.compute as pc

from crackdist.pipeline.severity import SeverityScheme
from crackdist.pipeline.stretches import (
    LENGTH_COLUMNS,
    POINT_COLUMNS,
    CentreLines,
    affected_area_mm2,
    lengths_by_grade_mm,
)
from crackdist.scale.plane import Plane
from crackdist.store.schemas import Row

_NONE = dict.fromkeys([*LENGTH_COLUMNS, "affected_area_mm2", "density_m_per_m2"])


def add_quantities(
    pieces: list[Row], branches: pa.ListScalar, plane: Plane | None, scheme: SeverityScheme
) -> None:
    """To one photo's pieces, once they have their millimetres and severity."""
    for piece in pieces:
        piece |= _NONE
    if not (pieces and plane):
        return
    pieces, stored = sorted(pieces, key=lambda piece: piece["crack_id"]), branches.values
    lines = CentreLines(
        stored.field("crack_id").to_numpy(),
        pc.list_value_length(stored.field("x_px")).to_numpy(),
        *(stored.field(name).flatten().to_numpy(zero_copy_only=False) for name in POINT_COLUMNS),
    )
    for piece, lengths_mm in zip(
        pieces, lengths_by_grade_mm(lines, pieces, plane, scheme).tolist(), strict=True
    ):
        piece |= zip(LENGTH_COLUMNS, lengths_mm, strict=True)
        if piece["pattern"] == "network" and (area_mm2 := affected_area_mm2(lines, piece["crack_id"], plane)):
            piece |= {"affected_area_mm2": area_mm2, "density_m_per_m2": 1000 * piece["length_mm"] / area_mm2}
