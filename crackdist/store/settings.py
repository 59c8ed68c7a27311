"""The options that a result folder remembers."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from crackdist.errors import InputError
from crackdist.masks.values import parse_crack_value
from crackdist.measure.cracks import MeasureSettings
from crackdist.models.files import BUNDLED_NAME
from crackdist.pipeline.severity import DEFAULT_SCHEME, SeverityScheme, parse_scheme
from crackdist.scale.sources import ScaleSettings
from crackdist.storage import Location

_GROUP_OF = {
    **dict.fromkeys(ScaleSettings.model_fields, "scale"),
    **dict.fromkeys(MeasureSettings.model_fields, "measure"),
}


class Settings(BaseModel, frozen=True):
    model: str = BUNDLED_NAME
    threshold: float | None = None
    scale: ScaleSettings = ScaleSettings()
    scale_table: str | None = None
    severity: SeverityScheme = DEFAULT_SCHEME
    measure: MeasureSettings = MeasureSettings()
    use_masks: str | None = None
    crack_value: str | None = None
    save_masks: bool = False
    report: bool = True
    merge: bool = True


OPTION_NAMES = (*_GROUP_OF, *(name for name in Settings.model_fields if name not in _GROUP_OF.values()))


def as_option(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_options(options: dict[str, Any]) -> str:
    return " ".join(
        as_option(name if value else f"no_{name}")
        if isinstance(value, bool)
        else f"{as_option(name)} {value}"
        for name, value in options.items()
    )


def forgotten_names(forget: Sequence[str]) -> set[str]:
    names = {name.strip("- ").replace("-", "_").removeprefix("no_") for name in forget}
    if unknown := names.difference(OPTION_NAMES, ["all"]):
        known = ", ".join(as_option(name)[2:] for name in OPTION_NAMES)
        raise InputError(f"Cannot forget {min(unknown)!r}. Name one of {known}, or all.")
    return set(OPTION_NAMES) if "all" in names else names


def choose_options(
    remembered: dict[str, Any], given: dict[str, Any], forget: Sequence[str]
) -> dict[str, Any]:
    """The options to use and to remember, by name. One given as None was left out."""
    forgotten = forgotten_names(forget)
    if given.get("marker_size_mm") or given.get("distance_m"):
        forgotten.add("mm_per_px")  # it comes first, so the new option would have no effect
    options = {name: value for name, value in remembered.items() if name not in forgotten}
    typed = {name: _as_typed(name, value) for name, value in given.items() if value is not None}
    if (options | typed).get("model", BUNDLED_NAME) != remembered.get("model", BUNDLED_NAME):
        options.pop("threshold", None)  # it was chosen for the other model
    return options | typed


def _as_typed(name: str, value: Any) -> Any:
    """A Python value as the command line would have given it, which is also how JSON can keep it."""
    if name in ("model", "scale_table", "use_masks") and (name, value) != ("model", BUNDLED_NAME):
        return str(Location.parse(value))
    if name in ("severity", "crack_value"):
        return ",".join(map(str, np.ravel(value)))
    if isinstance(value, bool | np.bool_):
        return bool(value)
    # By way of its digits, since float32's 0.1 is 0.10000000149.
    return float(str(value)) if isinstance(value, np.number | Decimal) else value


def make_settings(options: dict[str, Any]) -> Settings:
    fields: dict[str, Any] = {"scale": {}, "measure": {}}
    for name, value in options.items():
        (fields[_GROUP_OF[name]] if name in _GROUP_OF else fields)[name] = value
    if "severity" in fields:
        fields["severity"] = parse_scheme(fields["severity"])
    if "crack_value" in fields:
        parse_crack_value(fields["crack_value"])
    try:
        return Settings.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"Unusable {as_option(str(problem['loc'][-1]))}: {problem['msg']}.") from None
