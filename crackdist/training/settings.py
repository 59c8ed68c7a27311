"""A training recipe, and what it holds where the user says nothing."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from crackdist.datasets.crops.stream import CropSettings
from crackdist.models.files import Architecture
from crackdist.training.crackformer_loss import CrackFormerLossSettings
from crackdist.training.judging import JudgeSettings
from crackdist.training.optimisers import OptimiserSettings
from crackdist.training.pointrend_loss import PointRendLossSettings

type Objective = Literal["iou", "dice", "cliou", "mba", "ods", "ods_2px", "ois", "ois_2px", "ap", "ap_2px"]
type Precision = Literal["auto", "float32", "bfloat16", "float16"]
type Probability = Annotated[float, Field(ge=0, le=1)]


class TrainSettings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True):
    """The defaults here are point rendering's; `defaults_for` has the others."""

    model: Architecture = "pointrend"
    preset: str = "compact"
    network: dict[str, Any] = {}  # changes to the preset
    start_from: str | None = None  # a model file to fine-tune
    imagenet_weights: bool = True  # for point rendering's front end, where there is no `start_from`
    crack_value: str | None = None
    held_out: tuple[
        str, ...
    ] = ()  # patterns such as pier7_*: training photos that only the judge learns from
    max_steps: int = Field(default=4000, ge=1)
    batch_size: int = Field(default=8, ge=1, le=4096)  # over all workers
    seed: int = Field(default=0, ge=0, lt=2**32)
    average_decay: float = Field(default=0.998, ge=0, lt=1)  # the averaged weights are scored and kept
    objective: Objective = "iou"
    validate_every_steps: int = Field(default=1000, ge=1)
    mine_every_steps: int | None = Field(default=None, ge=1)  # find false alarms afresh, for `hard_share`
    checkpoint_every_s: float = Field(default=60, ge=0)
    precision: Precision = "auto"
    compile: bool = False
    loader_processes: int | None = Field(default=None, ge=0, le=64)  # for each worker
    interval: tuple[Probability, Probability] | None = None
    threshold: float | None = Field(default=None, gt=0, lt=1)  # by default the best on val
    link_threshold: float | None = Field(default=0.15, gt=0, lt=1)  # lines this likely join a crack's pieces
    terms: str = ""
    judge: JudgeSettings = JudgeSettings()
    optimiser: OptimiserSettings = OptimiserSettings()
    crops: CropSettings = CropSettings()
    pointrend_loss: PointRendLossSettings = PointRendLossSettings()
    crackformer_loss: CrackFormerLossSettings = CrackFormerLossSettings()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.interval and self.model != "pointrend":
            raise ValueError("only pointrend has an interval")
        if self.interval and self.interval[0] >= self.interval[1]:
            raise ValueError("the interval's first value, alpha, must be under its second, beta")
        return self


# These may change when a run is resumed; any other change makes it another run.
# The model to start from is compared by its weights, wherever it lies.
FREE_SETTINGS = {
    "max_steps",
    "validate_every_steps",
    "checkpoint_every_s",
    "precision",
    "compile",
    "loader_processes",
    "start_from",
}

_CRACKFORMER_DEFAULTS: dict[str, Any] = {
    "preset": "small",
    "max_steps": 5500,
    "objective": "ods_2px",
    "optimiser": {"learning_rate": 4e-3},
    "crops": {
        "side_px": 128,
        "crack_share": 0.7,
        "augment": {
            "warp_share": 0.3,
            "zoom": (0.8, 1.25),
            "gamma": 1.3,
            "colour_share": 0.3,
            "camera_share": 0.0,
        },
    },
}
_CRACKFORMER_PAPER_DEFAULTS: dict[str, Any] = {
    "max_steps": 50_000,
    "optimiser": {"learning_rate": 1e-3},
    "crops": {"side_px": 256},
}
_FINE_TUNING_DEFAULTS: dict[str, Any] = {"max_steps": 1000, "optimiser": {"learning_rate": 5e-4}}


def defaults_for(model: Any, preset: Any, fine_tuning: bool) -> list[dict[str, Any]]:
    """Layers of settings, of which the later ones win."""
    layers = []
    if model == "crackformer":
        layers += [_CRACKFORMER_DEFAULTS, _CRACKFORMER_PAPER_DEFAULTS if preset == "paper" else {}]
    return [*layers, _FINE_TUNING_DEFAULTS] if fine_tuning else layers
