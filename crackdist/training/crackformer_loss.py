"""CrackFormer's class-balanced cross-entropy over its five sides and their fusion (eq. 5 and 6)."""

from typing import Literal

import torch
from pydantic import BaseModel, Field, NonNegativeFloat
from torch import Tensor, nn
from torch.nn import functional as F

from crackdist.datasets.crops.stream import Crop
from crackdist.models.base import CrackNetwork
from crackdist.training.distributed import pooled_sums

_BACKGROUND_LABEL = 0.05  # labels up to here are background; from here to η they go unscored


class CrackFormerLossSettings(BaseModel, frozen=True, extra="forbid"):
    background_weight: float = Field(default=1.1, gt=0)  # λ
    crack_label: float = Field(default=0.5, ge=_BACKGROUND_LABEL, lt=1)  # η
    # Eq. 5 weighs background by the share of crack, so a crack-free batch teaches nothing. 0 is the paper.
    crack_share_floor: float = Field(default=0.15, ge=0, le=1)
    side_weights: tuple[NonNegativeFloat, ...] = Field(  # S1, the coarsest, to S5, then the fusion
        default=(0.1, 0.1, 0.2, 0.4, 0.5, 1.0), min_length=6, max_length=6
    )
    reduction: Literal["mean", "weighted_mean", "sum"] = "mean"  # over pixels; eq. 6 sums


class CrackFormerLoss(nn.Module):
    def __init__(self, network: CrackNetwork, settings: CrackFormerLossSettings) -> None:
        super().__init__()
        self.network = network
        self.settings = settings

    def forward(self, batch: Crop) -> dict[str, Tensor]:
        """Each output's weighted loss. Their sum is what training lowers."""
        is_crack = batch["label"] > self.settings.crack_label
        pixel_weights = self._pixel_weights(is_crack, batch)
        sign = torch.where(is_crack, -1.0, 1.0)  # -log p is softplus(-logit); -log(1 - p) is softplus(logit)
        sides = zip(self.network.side_names, self.network.side_logits(batch["rgb"]), strict=True)
        sums = pooled_sums(
            **{name: F.softplus(logits[:, 0] * sign) * pixel_weights for name, logits in sides}
        )
        return {
            name: weight * sums[name]
            for name, weight in zip(self.network.side_names, self.settings.side_weights, strict=True)
        }

    def _pixel_weights(self, is_crack: Tensor, batch: Crop) -> Tensor:
        settings = self.settings
        crack = is_crack * batch["weight"]
        background = (batch["label"] <= _BACKGROUND_LABEL) * batch["weight"]
        counts = pooled_sums(crack=crack, background=background)
        scored = (counts["crack"] + counts["background"]).clamp(min=1)
        crack_share = (counts["crack"] / scored).clamp(min=settings.crack_share_floor)
        on_crack, on_background = counts["background"] / scored, settings.background_weight * crack_share
        weights = crack * on_crack + background * on_background
        if settings.reduction == "weighted_mean":
            return weights / (counts["crack"] * on_crack + counts["background"] * on_background).clamp(min=1)
        return weights / scored if settings.reduction == "mean" else weights
