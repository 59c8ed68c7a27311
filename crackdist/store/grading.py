"""The grade stage: millimetres, severity and totals, from stored pixel figures alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from crackdist.measure.cracks import MIN_MEASURABLE_WIDTH_PX, Branch
from crackdist.pipeline.severity import (
    Grade,
    SeverityScheme,
    grade,
    grade_photo,
    is_too_coarse,
    of_poor_photo,
)
from crackdist.scale.sources import Scale, questioned
from crackdist.store.fingerprints import fingerprint
from crackdist.store.rows import TOO_COARSE, is_poor
from crackdist.store.schemas import JOURNAL, Row

GRADING_VERSION = 2  # raise it when the same pixel figures and scale would give other rows
_CRACK_FIGURES = ("length", "mean_width", "p95_width", "max_width", "area")
_PHOTO_FIGURES = ("width", "height", "length", "area", "max_width")
_WITHOUT_LINES = pa.schema(field for field in JOURNAL if field.name not in ("branches", "mask_png"))


@dataclass(frozen=True)
class Grader:
    scale_of: Callable[[Row], Scale]  # of a photo's row
    scheme: SeverityScheme

    def fingerprint(self, photo: Row) -> str:
        scale = self.scale_of(photo)
        return fingerprint(GRADING_VERSION, photo["measure_hash"], vars(scale), self.scheme.as_option)

    def __call__(self, entries: pa.Table) -> pa.Table:
        """The centre lines, which are most of an entry, never leave Arrow."""
        photos = entries.select(_WITHOUT_LINES.names).to_pylist()
        for photo, branches in zip(photos, entries["branches"], strict=True):
            if photo["status"] == "ok":
                self._grade(photo, branches)
        graded = pa.Table.from_pylist(photos, _WITHOUT_LINES)
        columns = [(graded if name in graded.column_names else entries)[name] for name in JOURNAL.names]
        return pa.table(columns, schema=JOURNAL)

    def _grade(self, photo: Row, branches: pa.ListScalar) -> None:
        widest_px = max((each["p95_width_px"] for each in photo["cracks"]), default=0)
        scale = questioned(self.scale_of(photo), max(photo["width_px"], photo["height_px"]), widest_px)
        mm_per_px, quality = scale.mm_per_px, photo["image_quality"]
        cracks: list[Any] = []
        doubtful: list[Any] = []
        for piece in photo["cracks"]:
            stored: Any = _StoredCrack(piece, branches)
            piece |= _in_millimetres(piece, _CRACK_FIGURES, mm_per_px)
            piece["below_resolution"] |= quality == "blurred"  # blur widens every crack
            found = grade(stored, mm_per_px, self.scheme)
            piece |= _severity_columns(of_poor_photo(found) if found and is_poor(quality) else found)
            (doubtful if piece["table"] == "doubtful" else cracks).append(stored)
        severity = grade_photo(cracks, mm_per_px, self.scheme, doubtful)
        if not is_poor(quality) and mm_per_px and is_too_coarse(mm_per_px, self.scheme):
            quality = TOO_COARSE
        if severity and is_poor(quality):
            severity = of_poor_photo(severity)
        photo |= {
            "quality": quality,
            "crack_count": len(cracks),
            "doubtful_count": len(doubtful),
            "length_px": sum(crack.length_px for crack in cracks),
            "area_px": sum(crack.area_px for crack in cracks),
            "max_width_px": max((crack.max_width_px for crack in cracks), default=0.0),
            "settings_hash": self.fingerprint(photo),
            "mm_per_px": mm_per_px,
            "scale_source": scale.source,
            "scale_note": scale.note,
            "min_measurable_width_mm": mm_per_px and MIN_MEASURABLE_WIDTH_PX * mm_per_px,
            "severity_scheme": self.scheme.as_option,
            **_severity_columns(severity),
        }
        photo |= _in_millimetres(photo, _PHOTO_FIGURES, mm_per_px)


class _StoredCrack:
    """A row, read as the `Crack` that it came from."""

    def __init__(self, row: Row, photo_branches: pa.ListScalar) -> None:
        self._row, self._photo_branches = row, photo_branches

    def __getattr__(self, name: str) -> Any:
        return self._row[name]

    @property
    def branches(self) -> list[Branch]:
        lines = self._photo_branches.values
        own = lines.filter(pc.equal(lines.field("crack_id"), self._row["crack_id"]))
        columns = (own.field(name).to_numpy(zero_copy_only=False) for name in Branch.__annotations__)
        return [Branch(*values) for values in zip(*columns, strict=True)]


def _in_millimetres(row: Row, figures: tuple[str, ...], mm_per_px: float | None) -> Row:
    columns = {}
    for name in figures:
        unit, power = ("mm2", 2) if name == "area" else ("mm", 1)
        columns[f"{name}_{unit}"] = mm_per_px and row[f"{name}_px"] * mm_per_px**power
    return columns


def _severity_columns(found: Grade | None) -> Row:
    return {"severity": found and found.name, "severity_rank": found and found.rank}
