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
_FINEST_SEEN_PX = 0.5  # benchmarks/finest_crack.py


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


# Above every low photo, but below those with a real finding: a doubt must not head the list.
_NOT_KNOWN_SOUND = Grade("undetermined", 1.0)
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


def grade(crack: Crack, mm_per_px: float | None, scheme: SeverityScheme) -> Grade | None:
    """None where the scale is unknown."""
    if mm_per_px is None:
        return None
    rank = _rank(getattr(crack, f"{scheme.statistic}_width_px") * mm_per_px, scheme)
    if _is_only_traced(crack):
        return Grade("undetermined", max(rank, _MAY_BE_SEVERE_RANK))
    is_bound = crack.below_resolution or crack.width_source == "mask"
    grades = [_bounded(rank) if is_bound else _certain(rank)]
    if crack.width_source == "mixed" and crack.measured_share < _MIN_MEASURED_SHARE:
        grades.append(_bounded(_rank(_width_with_mask_px(crack, scheme) * mm_per_px, scheme)))
    return _worst(grades)


def grade_photo(cracks: Iterable[Grade], doubtful: Iterable[Grade] = ()) -> Grade:
    """The worst of the photo's cracks, and `none` without any."""
    worst = _worst([Grade("none", 0.0), *cracks])
    return _NOT_KNOWN_SOUND if worst.rank <= 1 and any(each.rank > 2 for each in doubtful) else worst


def is_too_coarse(mm_per_px: float, scheme: SeverityScheme) -> bool:
    """Whether a crack at the scheme's lowest limit would go unseen."""
    return scheme.limits_mm[0] / mm_per_px < _FINEST_SEEN_PX


def of_poor_photo(found: Grade) -> Grade:
    """Something worse may have gone unseen, or read too narrow."""
    return found if found.name == "severe" else Grade("undetermined", max(found.rank, _NOT_KNOWN_SOUND.rank))


def _is_only_traced(crack: Crack) -> bool:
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


def _certain(rank: float) -> Grade:
    return Grade(GRADES[math.ceil(rank)], rank)


def _bounded(rank: float) -> Grade:
    return Grade("low" if rank <= 1 else "undetermined", rank)


def _worst(grades: list[Grade]) -> Grade:
    """A bound leaves the answer open only where it reaches a worse grade than the worst certain one."""
    rank = max(each.rank for each in grades)
    certain_rank = max((each.rank for each in grades if each.name != "undetermined"), default=0.0)
    return _certain(rank) if math.ceil(certain_rank) == math.ceil(rank) else Grade("undetermined", rank)


def _width_with_mask_px(crack: Crack, scheme: SeverityScheme) -> float:
    widths_px = np.concatenate([branch.width_px for branch in crack.branches])
    if scheme.statistic == "mean":
        return float(widths_px.mean())
    return float(np.percentile(widths_px, 95 if scheme.statistic == "p95" else 100))
