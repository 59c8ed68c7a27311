"""CrackFormer: a SegNet whose layers are self-attention blocks, with five gated side outputs."""

from itertools import pairwise
from typing import Annotated, Self

import torch
import torch.nn.functional as F
from pydantic import BaseModel, Field, model_validator
from torch import Tensor, nn

from crackdist.models.base import CrackNetwork
from crackdist.models.crackformer_blocks import (
    ScalingAttention,
    SelfAttention,
    SelfAttentionBlock,
    plain_block,
    pool,
    unpool,
)

STAGE_COUNT = 5
_START_LOGIT = -3.0  # cracks are rare, and a network that starts at 0.5 spends its first steps learning that

type Width = Annotated[int, Field(ge=1, le=1024)]
type Depth = Annotated[int, Field(ge=1, le=8)]


class CrackFormerConfig(BaseModel, frozen=True, extra="forbid"):
    """Tuples run from the finest stage to the coarsest. The defaults are the `paper` preset."""

    stage_widths: tuple[Width, Width, Width, Width, Width] = (64, 128, 256, 512, 512)
    stage_depths: tuple[Depth, Depth, Depth, Depth, Depth] = (2, 2, 3, 3, 3)
    side_widths: tuple[Width, Width, Width, Width, Width] = (8, 8, 16, 32, 144)
    bottleneck_divisor: Depth = 4
    heads: Depth = 4
    key_depth: int = Field(default=16, ge=1, le=64)
    position_kernel_px: int = Field(default=7, ge=1, le=23)
    plain_stages: int = Field(default=0, ge=0, lt=STAGE_COUNT)  # the finest ones keep SegNet's 3×3 layers
    skip_connections: bool = False  # add each encoder stage's output to the unpooled features

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.position_kernel_px % 2 == 0:
            raise ValueError("position_kernel_px must be odd")
        multiple = self.bottleneck_divisor * self.heads
        if any(width % multiple for width in self.stage_widths):
            raise ValueError(f"stage_widths must be multiples of bottleneck_divisor × heads, here {multiple}")
        return self


PRESETS = {
    "paper": CrackFormerConfig(),
    "small": CrackFormerConfig(
        stage_widths=(8, 24, 48, 64, 64),
        stage_depths=(1, 2, 2, 2, 2),
        side_widths=(8, 8, 8, 8, 8),
        bottleneck_divisor=2,
        heads=2,
        key_depth=8,
        position_kernel_px=5,
        plain_stages=3,
        skip_connections=True,
    ),
}


class Stage(nn.ModuleList):
    def forward(self, features: Tensor) -> list[Tensor]:
        """Every block's output, since scaling attention reads them all."""
        outputs = []
        for block in self:
            features = block(features)
            outputs.append(features)
        return outputs


class CrackFormer(CrackNetwork):
    config: CrackFormerConfig
    side_names = ("S1", "S2", "S3", "S4", "S5", "fused")  # S1 is the coarsest

    def __init__(self, config: CrackFormerConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder, self.decoder = nn.ModuleList(), nn.ModuleList()
        self.sides = nn.ModuleList()
        widths = config.stage_widths
        for level, depth in enumerate(config.stage_depths):
            encoder_widths = [widths[level - 1] if level else 3] + [widths[level]] * depth
            decoder_widths = [widths[level]] * depth + [widths[max(level - 1, 0)]]
            self.encoder.append(self._stage(level, encoder_widths))
            self.decoder.append(self._stage(level, decoder_widths))
            side = ScalingAttention(
                sum(encoder_widths[1:]), sum(decoder_widths[1:]), config.side_widths[level]
            )
            nn.init.constant_(side.to_logit.get_parameter("bias"), _START_LOGIT)
            self.sides.append(side)
        self.fusion = nn.Conv2d(STAGE_COUNT, 1, 1)
        nn.init.constant_(self.fusion.weight, 1 / STAGE_COUNT)
        nn.init.zeros_(self.fusion.get_parameter("bias"))

    def _stage(self, level: int, widths: list[int]) -> Stage:
        return Stage(self._block(level, *pair) for pair in pairwise(widths))

    def _block(self, level: int, in_width: int, out_width: int) -> nn.Module:
        config = self.config
        is_stem = in_width == 3
        if is_stem or level < config.plain_stages:
            return plain_block(in_width, out_width)
        inner_width = out_width // config.bottleneck_divisor
        attention = SelfAttention(inner_width, config.heads, config.key_depth, config.position_kernel_px)
        return SelfAttentionBlock(in_width, out_width, attention)

    def side_logits(self, tiles: Tensor) -> list[Tensor]:
        *coarse, finest = self._descend(0, self.normalise(tiles))[1]
        sides = [F.interpolate(side, finest.shape[2:], mode="bilinear") for side in coarse] + [finest]
        return [*sides, self.fusion(torch.cat(sides, 1))]

    def _descend(self, level: int, features: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Encode and decode at `level` and below: the decoded features, and the side logits so far."""
        if level == STAGE_COUNT:
            return features, []
        side = self.sides[level]
        assert isinstance(side, ScalingAttention)
        encoded = self.encoder[level](features)
        mask = side.mask(encoded)
        skip = encoded[-1] if self.config.skip_connections else None
        pooled, indices = pool(encoded[-1])
        del encoded  # 130 MB at the finest level of a 512 px tile
        coarser, logits = self._descend(level + 1, pooled)
        features = unpool(coarser, indices)
        decoded = self.decoder[level](features if skip is None else features + skip)
        return decoded[-1], [*logits, side(mask, decoded)]
