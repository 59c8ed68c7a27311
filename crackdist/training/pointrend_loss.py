"""The point-rendering network's loss: one on the probability map, and one on sampled points."""

import torch
from pydantic import BaseModel, Field
from torch import Tensor, nn
from torch.nn import functional as F

from crackdist.datasets.crops.stream import Crop
from crackdist.models.base import PointNetwork
from crackdist.training.distributed import pooled_sums

_GOLDEN_STEP = 1_640_531_527  # of 2**32
_ALARM_CELL_PX = 16


class PointRendLossSettings(BaseModel, frozen=True, extra="forbid"):
    background_weight: float = Field(default=1.0, gt=0)  # λ: above 1, a false alarm costs more than a miss
    dice_weight: float = Field(default=0.5, ge=0)
    centre_line_weight: float = Field(default=0.1, ge=0)  # counts a hairline as much as a wide crack
    alarm_weight: float = Field(default=0, ge=0)  # counts false and missed lines by their length
    point_weight: float = Field(default=0.5, ge=0)
    points_per_crop: int = Field(default=1024, ge=1)
    # PointRend draws 3 candidates a point, but cracks fill so little of a crop that few would touch one.
    candidates_per_point: int = Field(default=12, ge=1)
    uncertain_share: float = Field(default=0.75, ge=0, le=1)


class PointRendLoss(nn.Module):
    def __init__(self, network: PointNetwork, settings: PointRendLossSettings) -> None:
        super().__init__()
        self.network = network
        self.settings = settings

    def forward(self, batch: Crop) -> dict[str, Tensor]:
        """The weighted parts of the loss. Their sum is what training lowers."""
        settings = self.settings
        logits, features = self.network.guide(batch["rgb"])
        logits = logits[:, 0].float()
        label, weight, centre_line = batch["label"], batch["weight"], batch["centre_line"]
        points_nyx = sample_points(logits.detach(), batch["seed"], settings)
        at_points = points_nyx.unbind(1)
        point_logits = self.network.render(points_nyx, features).float()
        probability = logits.sigmoid() * weight
        alarms, sound_cells = _alarms(logits, (label > 0) | (weight == 0))
        sums = pooled_sums(
            map_errors=self._cross_entropy(logits, label) * weight,
            map_pixels=weight,
            point_errors=self._cross_entropy(point_logits, label[at_points]) * weight[at_points],
            points=weight[at_points],
            overlap=probability * label,
            areas=probability + label,
            missed_line=(1 - probability) * centre_line,
            line=centre_line,
            alarms=alarms,
            misses=F.softplus(-logits) * centre_line / _ALARM_CELL_PX,
            sound_cells=sound_cells,
        )
        return {
            "map": sums["map_errors"] / (sums["map_pixels"] + 1),
            "dice": settings.dice_weight * (1 - (2 * sums["overlap"] + 100) / (sums["areas"] + 100)),
            "centre_line": settings.centre_line_weight * sums["missed_line"] / (sums["line"] + 1),
            "alarms": settings.alarm_weight * (sums["alarms"] + sums["misses"]) / (sums["sound_cells"] + 1),
            "points": settings.point_weight * sums["point_errors"] / (sums["points"] + 1),
        }

    def _cross_entropy(self, logits: Tensor, label: Tensor) -> Tensor:
        on_crack = F.softplus(-logits)
        return label * on_crack + self.settings.background_weight * (1 - label) * (on_crack + logits)


def _alarms(logits: Tensor, may_be_crack: Tensor) -> tuple[Tensor, Tensor]:
    """The loss of the worst pixel of each cell that lies clear of all labels, and which cells those are."""
    is_sound = 1 - F.max_pool2d(F.max_pool2d(may_be_crack.float(), _ALARM_CELL_PX), 3, stride=1, padding=1)
    return F.softplus(F.max_pool2d(logits, _ALARM_CELL_PX)) * is_sound, is_sound


def sample_points(logits: Tensor, seeds: Tensor, settings: PointRendLossSettings) -> Tensor:
    """(N × points, 3) pixels of `logits` (N, H, W): the most uncertain candidates, then uniform ones.

    Uncertainty is taken after enlarging: midway between logits -2 and 2 lies 0, surer of nothing than either.
    """
    count, _, width = logits.shape
    uncertain_count = int(settings.uncertain_share * settings.points_per_crop)
    draws = (
        settings.candidates_per_point * settings.points_per_crop + settings.points_per_crop - uncertain_count
    )
    # Steps of the golden ratio spread evenly, and need no generator on the device.
    shares = (seeds[:, None] + torch.arange(draws, device=logits.device)) * _GOLDEN_STEP % 2**32
    pixels = shares * logits[0].numel() // 2**32
    uniform, candidates = pixels.tensor_split([settings.points_per_crop - uncertain_count], 1)
    doubt = -logits.flatten(1).gather(1, candidates).abs()
    chosen = torch.cat([candidates.gather(1, doubt.topk(uncertain_count, sorted=False).indices), uniform], 1)
    crops = torch.arange(count, device=logits.device)[:, None].expand_as(chosen)
    return torch.stack([crops, chosen // width, chosen % width], dim=2).flatten(0, 1)
