"""The options that a result folder remembers."""

from collections.abc import Sequence
from typing import Any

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
    scale: ScaleSettings = ScaleSettings()
    scale_table: str | None = None
    severity: SeverityScheme = DEFAULT_SCHEME
    measure: MeasureSettings = MeasureSettings()
    use_masks: str | None = None
    crack_value: str | None = None
    save_masks: bool = False
    report: bool = True


OPTION_NAMES = (*_GROUP_OF, *(name for name in Settings.model_fields if name not in _GROUP_OF.values()))


def as_option(name: str) -> str:
    return "--" + name.replace("_", "-")


def choose_options(
    remembered: dict[str, Any], given: dict[str, Any], forget: Sequence[str]
) -> dict[str, Any]:
    """The options to use and to remember, by name. One given as None was left out."""
    forgotten = {name.strip("- ").replace("-", "_").removeprefix("no_") for name in forget}
    if unknown := forgotten.difference(OPTION_NAMES, ["all"]):
        known = ", ".join(as_option(name)[2:] for name in OPTION_NAMES)
        raise InputError(f"Cannot forget {min(unknown)!r}. Name one of {known}, or all.")
    if given.get("marker_size_mm") or given.get("distance_m"):
        forgotten.add("mm_per_px")  # it comes first, so the new option would have no effect
    options = {name: value for name, value in remembered.items() if forgotten.isdisjoint([name, "all"])}
    for name, value in given.items():
        if value is not None:
            is_path = name in ("model", "scale_table", "use_masks") and (name, value) != (
                "model",
                BUNDLED_NAME,
            )
            options[name] = str(Location.parse(value)) if is_path else value
    return options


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
