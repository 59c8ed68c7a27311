"""A training recipe."""

from pydantic import BaseModel, Field

from crackdist.datasets.crops import CropSettings
from crackdist.models.files import Architecture
from crackdist.training.pointrend_loss import PointRendLossSettings


class OptimiserSettings(BaseModel, frozen=True, extra="forbid"):
    learning_rate: float = Field(default=2e-3, gt=0)
    weight_decay: float = Field(default=0.05, ge=0)
    warmup_steps: int = Field(default=100, ge=0)
    max_gradient_norm: float = Field(default=2.0, gt=0)


class TrainSettings(BaseModel, frozen=True, extra="forbid"):
    model: Architecture = "pointrend"
    preset: str = "compact"
    start_from: str | None = None  # a model file to fine-tune
    imagenet_weights: bool = True
    max_steps: int = Field(default=4000, ge=1)
    batch_size: int = Field(default=8, ge=1)  # over all workers
    seed: int = 0
    compile: bool = False
    average_decay: float = Field(default=0.998, ge=0, lt=1)
    validate_every_steps: int = Field(default=1000, ge=1)
    objective: str = "iou"
    interval: tuple[float, float] | None = None
    terms: str = ""
    optimiser: OptimiserSettings = OptimiserSettings()
    crops: CropSettings = CropSettings()
    pointrend_loss: PointRendLossSettings = PointRendLossSettings()
