"""The probability-map-guided point-rendering network (Chu, Chen and Deng).

`guide` gives a cheap probability map for every pixel; `render` re-decides chosen pixels at full resolution.
"""

import torch
from pydantic import BaseModel
from torch import Tensor, nn
from torch.nn import functional as F

from crackdist.models.base import PointNetwork
from crackdist.models.pointrend_guide import FRONT_END_CHANNELS, FrontEnd, ProbabilityBranch, local_contrast
from crackdist.models.pointrend_render import (
    PyramidTransformer,
    TransformerStage,
    sample_bilinear,
    sample_patches,
)

MAP_STRIDE_PX = 4


class PointRendConfig(BaseModel, frozen=True, extra="forbid"):
    branch_channels: int
    map_channels: int
    transformer_stride_px: int  # of the front-end features that it takes; each later stage doubles it
    transformer: tuple[TransformerStage, ...]
    context_channels: int
    patch_px: int
    head_channels: tuple[int, ...]


PRESETS = {
    "compact": PointRendConfig(
        branch_channels=32,
        map_channels=16,
        transformer_stride_px=16,
        transformer=(
            TransformerStage(channels=32, depth=1, heads=1, reduction=4, mlp_ratio=2),
            TransformerStage(channels=64, depth=1, heads=1, reduction=2, mlp_ratio=2),
        ),
        context_channels=16,
        patch_px=7,
        head_channels=(64, 64),
    ),
    "paper": PointRendConfig(
        branch_channels=64,
        map_channels=64,
        transformer_stride_px=8,
        transformer=(
            TransformerStage(channels=128, depth=2, heads=2, reduction=4, mlp_ratio=8),
            TransformerStage(channels=320, depth=5, heads=5, reduction=2, mlp_ratio=4),
            TransformerStage(channels=512, depth=2, heads=8, reduction=1, mlp_ratio=4),
        ),
        context_channels=256,
        patch_px=7,
        head_channels=(256, 256, 256),
    ),
}


class PointRend(PointNetwork):
    config: PointRendConfig

    def __init__(self, config: PointRendConfig) -> None:
        super().__init__()
        self.config = config
        self.front_end = FrontEnd()
        self.branch = ProbabilityBranch(config.branch_channels, config.map_channels)
        self.classifier = nn.Conv2d(config.map_channels, 1, 1)
        self.transformer = PyramidTransformer(
            FRONT_END_CHANNELS[config.transformer_stride_px], config.transformer, config.context_channels
        )
        width = config.patch_px**2 + config.map_channels + config.context_channels
        hidden: list[nn.Module] = []
        for channels in config.head_channels:
            hidden += [nn.Linear(width, channels), nn.ReLU()]
            width = channels
        self.head = nn.Sequential(*hidden, correction := nn.Linear(width, 1, bias=False))
        # Start from "cracks are rare", and from a head that agrees with the map.
        nn.init.constant_(self.classifier.get_parameter("bias"), -3.5)
        nn.init.zeros_(correction.weight)

    def guide(self, tiles: Tensor) -> tuple[Tensor, list[Tensor]]:
        image = self.normalise(tiles)
        contrast = local_contrast(image)
        pyramid = self.front_end(torch.cat([image, contrast], dim=1))
        fine = self.branch(pyramid)
        # Not as a convolution: ONNX Runtime would pad its one channel to a block of 8 or 16, and enlarge all.
        coarse = self._classify(fine.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        logits = F.interpolate(coarse, scale_factor=MAP_STRIDE_PX, mode="bilinear")
        return logits, [contrast, fine, pyramid[self.config.transformer_stride_px]]

    def render(self, points_nyx: Tensor, features: list[Tensor]) -> Tensor:
        contrast, fine, deep = features
        fine_at_points = sample_bilinear(fine, points_nyx, MAP_STRIDE_PX)
        context = sample_bilinear(self.transformer(deep), points_nyx, self.config.transformer_stride_px)
        patches = sample_patches(contrast, points_nyx, self.config.patch_px)
        map_logits = self._classify(fine_at_points)  # being linear, it commutes with interpolation
        return (map_logits + self.head(torch.cat([patches, fine_at_points, context], dim=1)))[:, 0]

    def _classify(self, channels_last: Tensor) -> Tensor:
        return F.linear(channels_last, self.classifier.weight.flatten(1), self.classifier.bias)
