"""One queue over the whole survey, worst first."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crackdist.defects.schedule import worst_first
from crackdist.reviewing.requests import Filters
from crackdist.reviewing.snapshot import CrackName, Snapshot, piece_rows
from crackdist.store.entries import of_photos
from crackdist.store.pieces import shape_key
from crackdist.store.schemas import UNREVIEWED

_BATCH = 96
_SHOWN = {
    "unreviewed": pc.field("review") == UNREVIEWED,
    "doubtful": pc.field("table") == "doubtful",
    "accepted": pc.field("review").isin(["accepted", "drawn"]),
    "rejected": pc.field("review") == "rejected",
    "all": pc.scalar(True),
}


class Queue:
    """A defect stands in it once, as its best view; or once for each way in which its views were decided."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._stored = self._with_defects(snapshot.stored_pieces)

    def next_cracks(self, filters: Filters) -> dict[str, Any]:
        rows = _each_defect_once(self._current().filter(_wanted(filters)))
        first = worst_first(rows.sort_by([("path", "ascending"), ("crack_id", "ascending")]))
        names = (
            CrackName(row["path"], shape_key(row)) for row in first[: len(filters.known) + _BATCH].to_pylist()
        )
        known = set(filters.known)
        return {"cracks": [name._asdict() for name in names if name not in known], "matching": len(rows)}

    def progress(self) -> dict[str, int]:
        counts = _each_defect_once(self._current())["review"].value_counts().to_pylist()
        return dict.fromkeys([UNREVIEWED, "accepted", "drawn", "rejected"], 0) | {
            each["values"]: each["counts"] for each in counts
        }

    def _current(self) -> pa.Table:
        outdated = self._snapshot.outdated_paths()
        if not outdated:
            return self._stored
        regraded = piece_rows(pa.concat_tables(map(self._snapshot.entry, outdated)))
        return pa.concat_tables(
            [self._stored.filter(~pc.field("path").isin(outdated)), self._with_defects(regraded)]
        )

    def _with_defects(self, rows: pa.Table) -> pa.Table:
        keys = ["path", "crack_id", "length_px"]
        sightings = of_photos(self._snapshot.sightings, rows["path"])
        return rows.join(sightings.select([*keys, "defect_id", "is_best"]), keys)


def _each_defect_once(rows: pa.Table) -> pa.Table:
    is_shared = pc.field("defect_id").is_valid()
    shared = rows.filter(is_shared).sort_by([("is_best", "descending"), ("path", "ascending")])
    numbered = shared.select(["defect_id", "review"]).append_column("place", [np.arange(len(shared))])
    firsts = numbered.group_by(["defect_id", "review"]).aggregate([("place", "min")])["place_min"]
    return pa.concat_tables([rows.filter(~is_shared), shared.take(firsts)])


def _wanted(filters: Filters) -> pc.Expression:
    wanted = _SHOWN[filters.show]
    if filters.folder:
        wanted &= pc.starts_with(pc.field("path"), f"{filters.folder}/")
    if filters.grade:
        wanted &= pc.coalesce(pc.field("severity"), "ungraded") == filters.grade
    if filters.confidence:
        lowest, highest = filters.confidence
        wanted &= (pc.field("confidence") >= lowest) & (pc.field("confidence") < highest)
    return wanted
