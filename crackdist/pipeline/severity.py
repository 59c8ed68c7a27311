"""Advisory grades by width, for a crack and for a photo."""

import math
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from crackdist.errors import InputError
from crackdist.measure.cracks import MIN_MEASURABLE_WIDTH_PX, Crack

GRADES = ("none", "low", "moderate", "severe", "undetermined")
# Measured over less of its length than this, a crack may well be wider where the photo said nothing.
_MIN_MEASURED_SHARE = 0.25
_TOLERATED_SCALE_ERROR = 0.1
_FINEST_SEEN_PX = 0.6  # benchmarks/finest_crack.py


class SeverityScheme(BaseModel):
    """Up to the first limit a crack is low, up to the second moderate, and above it severe."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str
    statistic: Literal["mean", "p95", "max"]
    limits_mm: tuple[float, float]

    @model_validator(mode="after")
    def _limits_rise(self) -> Self:
        if not 0 < self.limits_mm[0] < self.limits_mm[1]:
            raise ValueError("the limits must be above zero, with the lower one first")
        return self

    @property
    def as_option(self) -> str:
        """As --severity takes it."""
        lower_mm, upper_mm = self.limits_mm
        return f"{self.statistic}:{lower_mm:g},{upper_mm:g}" if self.name == "custom" else self.name


SCHEMES = {
    scheme.name: scheme
    for scheme in (
        SeverityScheme(name="aashto-reinforced", statistic="p95", limits_mm=(0.30, 1.27)),
        SeverityScheme(name="aashto-prestressed", statistic="p95", limits_mm=(0.10, 0.23)),
        SeverityScheme(name="ltpp-asphalt", statistic="mean", limits_mm=(6, 19)),
    )
}
DEFAULT_SCHEME = SCHEMES["aashto-reinforced"]


class Grade(NamedTuple):
    name: str
    # Higher is worse: 0 none, up to 1 low, up to 2 moderate, under 3 severe, rising with the width.
    # An undetermined grade has the rank of its upper bound.
    rank: float
    at_worst: str  # the grade at the top of the range


# Above every low photo, but below those with a real finding: a doubt must not head the list.
_NOT_KNOWN_SOUND = Grade("undetermined", 1.0, "severe")
_MAY_BE_SEVERE_RANK = 2.001

_NUMBER = r"(\d+(?:[.,]\d+)?|\.\d+)\s*(?:mm)?"
_COMMA_SEPARATED = re.compile(r"([\d.]+)\s*(?:mm)?\s*,\s*([\d.]+)\s*(?:mm)?")
_OTHERWISE_SEPARATED = re.compile(rf"{_NUMBER}(?:\s*[;/]\s*|,?\s+){_NUMBER}")  # decimal commas allowed


def parse_scheme(text: str) -> SeverityScheme:
    """A scheme's name, or two limits in mm such as `0.2,0.5` (95th-percentile width) or `max:0.2,0.5`."""
    wanted = text.strip().lower()
    if named := SCHEMES.get(re.sub(r"[\s_]+", "-", wanted)):
        return named
    statistic, _, limits = (part.strip() for part in wanted.rpartition(":"))
    if not (match := _COMMA_SEPARATED.fullmatch(limits) or _OTHERWISE_SEPARATED.fullmatch(limits)):
        raise InputError(
            f"Unknown severity scheme {text!r}. Use one of {', '.join(SCHEMES)}, "
            "or two limits in mm with decimal points, such as 0.2,0.5 or mean:6,19."
        )
    limits_mm = [limit.replace(",", ".") for limit in match.groups()]
    try:
        return SeverityScheme.model_validate(
            {"name": "custom", "statistic": statistic or "p95", "limits_mm": limits_mm}
        )
    except ValidationError as error:
        raise InputError(
            f"Unusable severity limits {text!r}. Give two widths in mm above zero, the lower one first, "
            "optionally after mean:, p95: or max:."
        ) from error


def grade(
    crack: Crack, mm_per_px: float | None, scheme: SeverityScheme, scale_error: float = 0
) -> Grade | None:
    """None where the scale is unknown. `scale_error` is a share, either way.

    A resolved crack has the grade of its reading. Any other has one only if its whole range lies in it.
    """
    if mm_per_px is None:
        return None
    low_px, high_px = width_range_px(crack, scheme.statistic)
    worst_rank = _rank(high_px * mm_per_px * (1 + scale_error), scheme)
    if is_only_traced(crack):
        return Grade("undetermined", max(worst_rank, _MAY_BE_SEVERE_RANK), "severe")
    if not (crack.below_resolution or crack.width_source == "mask"):
        low_px = getattr(crack, f"{scheme.statistic}_width_px")
        high_px = max(low_px, _unread_width_px(crack, scheme.statistic))
    error = scale_error if scale_error > _TOLERATED_SCALE_ERROR else 0
    least = _rank(low_px * mm_per_px / (1 + error), scheme)
    most = _rank(high_px * mm_per_px * (1 + error), scheme)
    return Grade(_name(most) if _name(least) == _name(most) else "undetermined", most, _name(worst_rank))


def width_range_px(crack: Crack, statistic: str) -> tuple[float, float]:
    """Where the true `mean`, `p95` or `max` width lies. Nothing but its reading bounds a fine maximum."""
    width_px = getattr(crack, f"{statistic}_width_px")
    stored = "mean" if statistic == "mean" else "p95"
    low_px, high_px = (getattr(crack, f"{stored}_width_{end}_px") for end in ("low", "high"))
    if high_px is None:
        low_px, high_px = 0 if crack.below_resolution or crack.width_source == "mask" else width_px, width_px
    elif statistic == "max":
        high_px = width_px * max(high_px / crack.p95_width_px, 1)
    return low_px, max(high_px, _unread_width_px(crack, statistic))


def grade_photo(cracks: Iterable[Grade], doubtful: Iterable[Grade] = ()) -> Grade:
    """The worst of the photo's cracks, and `none` without any."""
    worst = _worst([Grade("none", 0.0, "none"), *cracks])
    with_doubts = _worst([worst, *doubtful])
    if worst.rank <= 1 and with_doubts.rank > 2:
        return _NOT_KNOWN_SOUND
    return worst._replace(at_worst=with_doubts.at_worst)


def is_too_coarse(mm_per_px: float, scheme: SeverityScheme) -> bool:
    """Whether a crack at the scheme's lowest limit would go unseen."""
    return scheme.limits_mm[0] / mm_per_px < _FINEST_SEEN_PX


def of_poor_photo(found: Grade) -> Grade:
    """Something worse may have gone unseen, or read too narrow."""
    return (
        found
        if found.name == "severe"
        else _NOT_KNOWN_SOUND._replace(rank=max(found.rank, _NOT_KNOWN_SOUND.rank))
    )


def is_only_traced(crack: Crack) -> bool:
    """A supplied centre line, where the photo shows no dark line, sets no bound on the width."""
    is_supplied = crack.confidence is None
    return is_supplied and crack.width_source == "mask" and crack.mean_width_px < MIN_MEASURABLE_WIDTH_PX


def _rank(width_mm: float, scheme: SeverityScheme) -> float:
    lower_mm, upper_mm = scheme.limits_mm
    width_mm = max(round(width_mm, 6), 1e-6)  # 3 px at 0.1 mm is on the 0.3 mm limit, not above it
    if width_mm <= lower_mm:
        return width_mm / lower_mm
    if width_mm <= upper_mm:
        return 1 + (width_mm - lower_mm) / (upper_mm - lower_mm)
    return 3 - upper_mm / width_mm


def _name(rank: float) -> str:
    return GRADES[math.ceil(rank)]


def _worst(grades: list[Grade]) -> Grade:
    """A range leaves the answer open only where it reaches a worse grade than the worst certain one."""
    rank = max(each.rank for each in grades)
    certain_rank = max((each.rank for each in grades if each.name != "undetermined"), default=0.0)
    at_worst = max((each.at_worst for each in grades), key=GRADES.index)
    return Grade(_name(rank) if _name(certain_rank) == _name(rank) else "undetermined", rank, at_worst)


def _unread_width_px(crack: Crack, statistic: str) -> float:
    """With the mask's widths, for a crack that the photo shows only a glimpse of; 0 for any other."""
    if crack.width_source != "mixed" or crack.measured_share >= _MIN_MEASURED_SHARE:
        return 0
    widths_px = np.concatenate([branch.width_px for branch in crack.branches])
    if statistic == "mean":
        return float(widths_px.mean())
    return float(np.percentile(widths_px, 95 if statistic == "p95" else 100))
