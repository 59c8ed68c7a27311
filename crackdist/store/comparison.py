"""What `compare` writes: the `changes` table, and comparison.json."""

import pyarrow as pa
from pydantic import BaseModel

from crackdist.store.schemas import FORMAT_VERSION, declare

COMPARISON_FILE = "comparison.json"
CHANGES_FOLDER = "changes"

_FIGURES = (
    "length",
    "new_length",
    "new_length_uncertainty",
    "width",
    "width_change",
    "width_change_uncertainty",
)
CHANGES = declare(
    change=pa.string(),
    element=pa.string(),
    path=pa.string(),
    defect_id=pa.int32(),
    severity=pa.string(),
    before_path=pa.string(),
    before_defect_id=pa.int32(),
    before_severity=pa.string(),
    compared_share=pa.float64(),
    **{f"{name}_{unit}": pa.float64() for unit in ("mm", "px") for name in _FIGURES},
)


class Comparison(BaseModel):
    format_version: int = FORMAT_VERSION
    complete: bool = False
    before: str
    after: str
    out: str
    report: str | None = None
    counts: dict[str, int] = {}  # of cracks, by `change`
    new_length_mm: float = 0  # of the cracks that have a scale
    unscaled_count: int = 0  # new and grown cracks that have none
    not_photographed_again: list[str] = []  # photos of BEFORE that overlap none of AFTER
    first_photographed: list[str] = []  # and the other way round
    unreadable_photos: list[str] = []  # whose pixels were needed, and that are gone or have changed

    @property
    def exit_status(self) -> int:
        return 3 if self.unreadable_photos else 0
