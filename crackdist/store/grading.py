"""The grade stage: millimetres, severity and totals, from stored pixel figures and decisions alone."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter

from crackdist.measure.cracks import MIN_MEASURABLE_WIDTH_PX, Branch, Crack
from crackdist.pipeline.crack_scale import CrackScale, crack_scale
from crackdist.pipeline.severity import (
    Grade,
    SeverityScheme,
    grade,
    grade_photo,
    is_only_traced,
    is_too_coarse,
    of_poor_photo,
    width_range_px,
)
from crackdist.scale.sources import Scale, questioned
from crackdist.store.decisions import DecisionLog
from crackdist.store.fingerprints import fingerprint
from crackdist.store.quantities import add_quantities
from crackdist.store.reviewed import with_decisions
from crackdist.store.rows import TOO_COARSE, is_poor
from crackdist.store.schemas import JOURNAL, RANGE_COLUMNS, UNREVIEWED, Row

GRADING_VERSION = 3  # raise it when the same pixel figures and scale would give other rows
_CRACK_FIGURES = ("length", "mean_width", "p95_width", "max_width", "area")
_SCALE = TypeAdapter(Scale)
_WITHOUT_LINES = pa.schema(each for each in JOURNAL if each.name not in ("branches", "mask_png"))


@dataclass(frozen=True)
class Grader:
    scale_of: Callable[[Row], Scale]  # of a photo's row
    scheme: SeverityScheme
    decisions: DecisionLog
    lent: dict[str, Scale] = field(default_factory=dict)  # by content, for photos that have no scale

    def fingerprint(self, photo: Row) -> str:
        scales = vars(self.scale_of(photo)), vars(self._scale(photo))
        decided = self.decisions.photo_fingerprint(photo["file_hash"])
        return fingerprint(GRADING_VERSION, photo["measure_hash"], scales, self.scheme.as_option, decided)

    def bookkeeping(self, photo: Row) -> Row:
        """With `chosen_scale`, decisions are applied without the options and the table that gave it."""
        scale = _SCALE.dump_json(self.scale_of(photo), exclude_none=True).decode()
        return {"settings_hash": self.fingerprint(photo), "chosen_scale": scale}

    def __call__(self, entries: pa.Table) -> pa.Table:
        """The centre lines, which are most of an entry, never leave Arrow."""
        entries = with_decisions(entries, self.decisions)
        photos = entries.select(_WITHOUT_LINES.names).to_pylist()
        for photo, branches in zip(photos, entries["branches"], strict=True):
            if photo["status"] == "ok":
                self._grade(photo, branches)
        graded = pa.Table.from_pylist(photos, _WITHOUT_LINES)
        columns = [(graded if name in graded.column_names else entries)[name] for name in JOURNAL.names]
        return pa.table(columns, schema=JOURNAL)

    def _scale(self, photo: Row) -> Scale:
        own = self.own_scale(photo)
        return own if own.mm_per_px else self.lent.get(photo["file_hash"], own)

    def own_scale(self, photo: Row) -> Scale:
        """What a person measured on this very photo comes before every other source."""
        decisions = (each.decision for each in reversed(self.decisions.of_photo(photo["file_hash"])))
        measured = (each.scale for each in decisions if each.kind == "scale")
        return next(measured, None) or self.scale_of(photo)

    def _grade(self, photo: Row, branches: pa.ListScalar) -> None:
        standing = [each for each in photo["cracks"] if each["table"] != "rejected"]
        widest_px = max((each["p95_width_px"] for each in standing), default=0)
        scale = questioned(self._scale(photo), max(photo["width_px"], photo["height_px"]), widest_px)
        mm_per_px, quality = scale.mm_per_px, photo["image_quality"]
        cracks: list[Any] = []
        doubtful: list[Any] = []
        grades: dict[int, Any] = {}
        for piece in photo["cracks"]:
            stored: Any = _StoredCrack(piece, branches)
            grades[piece["crack_id"]] = self._grade_piece(piece, stored, scale, quality)
            if piece["table"] != "rejected":
                (doubtful if piece["table"] == "doubtful" else cracks).append(stored)
        add_quantities(photo["cracks"], branches, scale.surface, self.scheme)
        by_table = ([grades[each.crack_id] for each in table] for table in (cracks, doubtful))
        severity = grade_photo(*by_table) if mm_per_px else None
        coarsest_mm = scale.coarsest_mm_per_px((photo["width_px"], photo["height_px"]))
        if not is_poor(quality) and coarsest_mm and is_too_coarse(coarsest_mm, self.scheme):
            quality = TOO_COARSE
        if severity and is_poor(quality):
            severity = of_poor_photo(severity)
        photo |= {
            "quality": quality,
            "crack_count": len(cracks),
            "doubtful_count": len(doubtful),
            "reviewed_count": sum(crack.review != UNREVIEWED for crack in cracks),
            "rejected_count": sum(each["review"] == "rejected" for each in photo["cracks"]),
            "length_px": sum(crack.length_px for crack in cracks),
            "area_px": sum(crack.area_px for crack in cracks),
            "max_width_px": max((crack.max_width_px for crack in cracks), default=0.0),
            **self.bookkeeping(photo),
            "mm_per_px": mm_per_px,
            "scale_source": scale.source,
            "scale_note": scale.note,
            "min_measurable_width_mm": coarsest_mm and MIN_MEASURABLE_WIDTH_PX * coarsest_mm,
            "severity_scheme": self.scheme.as_option,
            **_severity_columns(severity),
        }
        photo |= _photo_in_millimetres(photo, cracks, scale)

    def _grade_piece(self, piece: Row, crack: Crack, scale: Scale, quality: str | None) -> Grade | None:
        """Fills in the row, which `crack` reads."""
        own = crack_scale(crack, scale)
        for name in _CRACK_FIGURES:
            unit = "mm2" if name == "area" else "mm"
            piece[f"{name}_{unit}"] = own and piece[f"{name}_px"] * getattr(own, name)
        piece["below_resolution"] |= quality == "blurred"  # blur widens every crack
        has_range = crack.mean_width_high_px is not None and not (is_poor(quality) or is_only_traced(crack))
        piece |= _range_columns(crack, own) if has_range else dict.fromkeys(RANGE_COLUMNS)
        found = own and grade(
            crack, getattr(own, f"{self.scheme.statistic}_width"), self.scheme, own.width_error
        )
        found = of_poor_photo(found) if found and is_poor(quality) else found
        piece |= _severity_columns(found)
        return found


def chosen_scale(photo: Row) -> Scale:
    """The scale that the last run chose for the photo, before any decision."""
    if photo["chosen_scale"]:
        return _SCALE.validate_json(photo["chosen_scale"])
    return Scale(photo["mm_per_px"], photo["scale_source"], photo["scale_note"])  # of format 1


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


def _range_columns(crack: Crack, scale: CrackScale | None) -> Row:
    columns: Row = {}
    for name in ("mean", "p95"):
        for end, width_px, sign in zip(("low", "high"), width_range_px(crack, name), (-1, 1), strict=True):
            mm_per_px = scale and getattr(scale, f"{name}_width") * (1 + scale.width_error) ** sign
            columns[f"{name}_width_{end}_px"] = width_px
            columns[f"{name}_width_{end}_mm"] = mm_per_px and width_px * mm_per_px
    return columns


def _photo_in_millimetres(photo: Row, cracks: list[Any], scale: Scale) -> Row:
    size_wh, plane, mm_per_px = (photo["width_px"], photo["height_px"]), scale.plane, scale.mm_per_px
    width_mm, height_mm = (
        plane.extent_mm(size_wh) if plane else (mm_per_px and px * mm_per_px for px in size_wh)
    )
    return {
        "width_mm": width_mm,
        "height_mm": height_mm,
        "length_mm": mm_per_px and sum(crack.length_mm for crack in cracks),
        "area_mm2": mm_per_px and sum(crack.area_mm2 for crack in cracks),
        "max_width_mm": mm_per_px and max((crack.max_width_mm for crack in cracks), default=0.0),
        "slant_deg": plane and plane.slant_deg(size_wh),
        "homography": plane and json.dumps(plane.to_mm),
    }


def _severity_columns(found: Grade | None) -> Row:
    return dict(zip(("severity", "severity_rank", "severity_at_worst"), found or [None] * 3, strict=True))
