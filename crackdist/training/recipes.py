"""Recipe files: YAML in, checked settings out, and back."""

import difflib
import reprlib
from collections.abc import Mapping
from functools import reduce
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from crackdist.errors import InputError
from crackdist.models.files import Architecture, ModelInfo, read_model
from crackdist.storage import Location, PathLike
from crackdist.text import decode_text
from crackdist.training.settings import TrainSettings, defaults_for

type Recipe = dict[str, Any]
type Config = PathLike | Mapping[str, Any] | None

SEARCH_SECTION = "search"  # tuning's part of a recipe
_MAX_RECIPE_BYTES = 100_000
_WHOLE_VALUES = {"stairs", "set_weights"}  # tables that replace an earlier layer's, and do not add to it


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:  # PyYAML would keep the last one, and say nothing
                    raise yaml.MarkedYAMLError(
                        problem=f"{key.value} is set twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_recipe(config: Config) -> Recipe:
    if config is None or isinstance(config, Mapping):
        return dict(config or {})
    location = Location.parse(config)
    file = location.file_info()
    if file is None:
        raise InputError(f"There is no recipe at {location}. Give --config a YAML file.")
    if file.size_bytes > _MAX_RECIPE_BYTES:
        raise InputError(f"{location} is too large for a recipe. Give --config a YAML file under 100 kB.")
    try:
        recipe = yaml.load(decode_text(location.read_bytes()), _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{location} is not valid YAML: {error}") from None
    if not isinstance(recipe, dict):
        raise InputError(
            f"{location} must hold lines such as `max_steps: 2000`, with a space after the colon."
        )
    return recipe


def recipe_text(settings: TrainSettings) -> bytes:
    """Every setting that applies, so that the file means the same when defaults change."""
    return yaml.safe_dump(full_recipe(settings), sort_keys=False, allow_unicode=True).encode()


def full_recipe(settings: TrainSettings) -> Recipe:
    return settings.model_dump(mode="json", exclude={_other_loss(settings)})


def resolve_settings(recipe: Recipe, **options: Any) -> TrainSettings:
    """Options win over the recipe, and the recipe over the defaults. An option of None is not given."""
    given = {name: value for name, value in recipe.items() if name != SEARCH_SECTION}
    given |= {name: value for name, value in options.items() if value is not None}
    if "model" in given:
        given["model"] = _architecture(given["model"])
    if start_from := given.get("start_from"):
        given["start_from"] = str(start_from)
        given = _take_network(given, read_model(str(start_from)).info)
    layers = defaults_for(given.get("model"), given.get("preset"), bool(start_from))
    settings = checked(TrainSettings, reduce(_merge, [TrainSettings().model_dump(), *layers, given]))
    if _other_loss(settings) in given:
        raise InputError(
            f"The recipe sets {_other_loss(settings)}, but the model is {settings.model}. Check --model."
        )
    return settings


def _architecture(name: Any) -> str:
    """The papers write CrackFormer and PointRend."""
    if isinstance(name, str) and name.lower() in get_args(Architecture.__value__):
        return name.lower()
    raise InputError(
        f"The model must be pointrend or crackformer, not {reprlib.repr(name)}. "
        "To fine-tune a model file, use --start-from."
    )


def _other_loss(settings: TrainSettings) -> str:
    return "crackformer_loss" if settings.model == "pointrend" else "pointrend_loss"


def _take_network(given: Recipe, start: ModelInfo) -> Recipe:
    fixed = {"model": start.architecture, "preset": start.preset, "network": {}}
    for name, value in fixed.items():
        if given.get(name, value) != value:
            raise InputError(
                f"{given['start_from']} is a {start.preset} {start.architecture} model, and fine-tuning "
                f"keeps its network. Leave `{name}` out."
            )
    return given | fixed


def _merge(base: Recipe, changes: Recipe) -> Recipe:
    merged = dict(base)
    for name, value in changes.items():
        if isinstance(base.get(name), dict) and isinstance(value, dict | None):  # None: an empty section
            value = _merge({} if name in _WHOLE_VALUES else base[name], value or {})
        merged[name] = value
    return merged


def checked[Settings: BaseModel](kind: type[Settings], values: Any, section: str = "") -> Settings:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise explain(error, kind, section) from None


def explain(error: ValidationError, kind: type[BaseModel], section: str = "") -> InputError:
    lines = []
    for problem in error.errors()[:5]:
        path = [str(part) for part in problem["loc"]]
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            known = {name.rpartition(".")[2]: name for name in _setting_names(kind)}
            near = difflib.get_close_matches(path[-1].lower(), known, 1)
            message = "there is no such setting" + (f"; did you mean {known[near[0]]}?" if near else "")
        elif isinstance(problem["input"], str | int | float):
            message += f" (it is {problem['input']!r:.60})"
        lines.append(f"  {'.'.join(filter(None, [section, *path])) or 'settings'}: {message}")
    return InputError("\n".join(["These settings cannot be used:", *lines]))


def _setting_names(kind: type[BaseModel]) -> list[str]:
    names = []
    for name, field in kind.model_fields.items():
        names.append(name)
        if isinstance(field.default, BaseModel):
            names += [f"{name}.{inner}" for inner in _setting_names(type(field.default))]
    return names


def flatten(values: Any, path: str = "") -> dict[str, Any]:
    """Nested settings by dotted path, such as `optimiser.learning_rate` and `interval.0`."""
    if not isinstance(values, dict | list) or not values:
        return {path: values}
    items = values.items() if isinstance(values, dict) else enumerate(values)
    parts = (flatten(value, f"{path}.{name}" if path else str(name)) for name, value in items)
    return {name: value for part in parts for name, value in part.items()}
