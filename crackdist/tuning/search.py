"""What tuning searches: ranges of settings, named by their dotted paths in a recipe."""

from itertools import combinations_with_replacement, product
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from crackdist.errors import InputError
from crackdist.training.recipes import checked, flatten, full_recipe
from crackdist.training.settings import TrainSettings

type Params = dict[str, Any]

# Anything else would change the network that all trials start from, or what their scores mean.
_SEARCHABLE = (
    "optimiser",
    "crops",
    "pointrend_loss",
    "crackformer_loss",
    "interval",
    "batch_size",
    "average_decay",
)
_UNSEARCHABLE = "crops.centre_line_tolerance_px"  # decides which sets are scored


class Range(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """From `low` to `high`, or among `choices`. Whole-number settings get whole numbers."""

    low: float | None = None
    high: float | None = None
    log: bool = False
    choices: tuple[bool | int | float | str, ...] = Field(default=(), max_length=20)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.choices and self.low is None and self.high is None:
            return self
        if self.choices or self.low is None or self.high is None or self.low >= self.high:
            raise ValueError("give `low` and a larger `high`, or else `choices`")
        if self.log and self.low <= 0:
            raise ValueError("with `log`, `low` must be above 0")
        return self

    @property
    def extremes(self) -> tuple[Any, ...]:
        return self.choices or (self.low, self.high)

    def holds(self, value: Any) -> bool:
        return value in self.choices if self.choices else value is not None and self.low <= value <= self.high


class SearchSettings(BaseModel, frozen=True, extra="forbid"):
    trials: int = Field(default=20, ge=1, le=1000)  # the first is the recipe as it stands
    space: dict[str, Range] = Field(default={}, max_length=20)  # replaces the model's usual space
    reduction_factor: float = Field(default=2, gt=1, le=100)  # about one trial in this many passes each rung
    concurrent_trials: int | None = Field(default=None, ge=1)


def usual_space(settings: TrainSettings) -> dict[str, Range]:
    rate = settings.optimiser.learning_rate
    space = {
        f"{settings.model}_loss.background_weight": Range(low=0.25, high=4, log=True),
        "optimiser.learning_rate": Range(low=rate / 8, high=rate * 4, log=True),
    }
    if settings.model == "crackformer":
        sides = range(len(settings.crackformer_loss.side_weights))
        return space | {
            f"crackformer_loss.side_weights.{side}": Range(low=0.05, high=2, log=True) for side in sides
        }
    return space | {
        "pointrend_loss.point_weight": Range(low=0.1, high=4, log=True),
        "interval.0": Range(low=0.05, high=0.45),
        "interval.1": Range(low=0.55, high=0.95),
    }


def own_params(settings: TrainSettings, space: dict[str, Range]) -> Params:
    """The recipe's own point in the space."""
    values = flatten(full_recipe(settings))
    known = [name for name in values if name.startswith(_SEARCHABLE) and name != _UNSEARCHABLE]
    for name in space:
        if name not in known:
            raise InputError(
                f"{name} cannot be searched for {settings.model}. These can: {', '.join(known)}."
            )
    return {name: values[name] for name in space}


def with_params(settings: TrainSettings, params: Params) -> TrainSettings:
    recipe = full_recipe(settings)
    for name, value in params.items():
        *path, last = name.split(".")
        holder: Any = recipe
        for part in path:
            holder = holder[part]
        holder[int(last) if isinstance(holder, list) else last] = value
    return checked(TrainSettings, recipe)


def check_space(settings: TrainSettings, space: dict[str, Range], workers: int) -> None:
    """Try the ends of the ranges in pairs, so that no trial is spent on, say, α above β."""
    own_params(settings, space)
    if "crops.side_px" in space and not space["crops.side_px"].choices:
        raise InputError("crops.side_px takes multiples of 32 only, so give it `choices`.")
    for first, second in combinations_with_replacement(space, 2):
        for one, other in product(space[first].extremes, space[second].extremes):
            params = {first: one, second: other}
            try:
                if with_params(settings, params).batch_size < workers:
                    raise InputError("A batch needs a crop for each of the --workers.")
            except InputError as error:
                point = " and ".join(f"{name} = {value}" for name, value in params.items())
                raise InputError(f"The search space reaches {point}. {error}") from None
