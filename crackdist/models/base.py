"""What the tiler, the exporter and the training loop need from any network.

Shapes: N tiles, H and W their sides (multiples of 32), C channels, P points.
"""

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from crackdist.models.files import PROBABILITY_MAP

_IMAGENET_MEAN = (123.675, 116.28, 103.53)
_IMAGENET_STD = (58.395, 57.12, 57.375)


class CrackNetwork(nn.Module):
    config: BaseModel
    side_names: tuple[str, ...]  # one for each of `side_logits`
    pixel_mean: Tensor
    pixel_gain: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("pixel_mean", torch.tensor(_IMAGENET_MEAN).view(1, 3, 1, 1), persistent=False)
        self.register_buffer("pixel_gain", 1 / torch.tensor(_IMAGENET_STD).view(1, 3, 1, 1), persistent=False)

    def normalise(self, tiles: Tensor) -> Tensor:
        """uint8 RGB (N, H, W, 3) to standardised (N, 3, H, W) in the network's own precision."""
        return (tiles.permute(0, 3, 1, 2).to(self.pixel_mean.dtype) - self.pixel_mean) * self.pixel_gain

    def side_logits(self, tiles: Tensor) -> list[Tensor]:
        """Every dense output, each (N, 1, H, W). The last is the network's probability map."""
        raise NotImplementedError

    def guide(self, tiles: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The probability map's logits (N, 1, H, W), and the features that rendering points needs."""
        return self.side_logits(tiles)[-1], []


class PointNetwork(CrackNetwork):
    """A network that can re-decide chosen pixels of its probability map."""

    side_names = (PROBABILITY_MAP,)

    def side_logits(self, tiles: Tensor) -> list[Tensor]:
        return [self.guide(tiles)[0]]

    def render(self, points_nyx: Tensor, features: list[Tensor]) -> Tensor:
        """Logits (P,) at the pixels `points_nyx` (P, 3), from the features that `guide` gave."""
        raise NotImplementedError
