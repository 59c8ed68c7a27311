"""The sparse half of point rendering: the pyramid transformer, and reading features at points."""

import torch
from pydantic import BaseModel
from timm.models.pvt_v2 import PyramidVisionTransformerStage
from torch import Tensor, nn
from torch.nn import functional as F


class TransformerStage(BaseModel, frozen=True, extra="forbid"):
    channels: int
    depth: int
    heads: int
    reduction: int  # spatial-reduction attention shrinks keys and values by this on each side
    mlp_ratio: int


class PyramidTransformer(nn.Module):
    """Transformer stages at halving sizes, summed back at the size of the input."""

    def __init__(self, in_channels: int, stages: tuple[TransformerStage, ...], out_channels: int) -> None:
        super().__init__()
        self.embed = nn.Conv2d(in_channels, stages[0].channels, 1)
        self.stages = nn.ModuleList(
            PyramidVisionTransformerStage(
                dim=stages[max(index - 1, 0)].channels,
                dim_out=stage.channels,
                depth=stage.depth,
                downsample=index > 0,
                num_heads=stage.heads,
                sr_ratio=stage.reduction,
                mlp_ratio=stage.mlp_ratio,
            )
            for index, stage in enumerate(stages)
        )
        self.outputs = nn.ModuleList(nn.Conv2d(stage.channels, out_channels, 1) for stage in stages)

    def forward(self, features: Tensor) -> Tensor:
        features = self.embed(features)
        if self.stages[0].downsample is None:  # timm's stages expect channels last unless they downsample
            features = features.permute(0, 2, 3, 1)
        levels = []
        for stage, output in zip(self.stages, self.outputs, strict=True):
            features = stage(features)
            levels.append(output(features))
        total = levels.pop()
        while levels:
            total = levels.pop() + F.interpolate(total, scale_factor=2, mode="bilinear")
        return total


def sample_bilinear(features: Tensor, points_nyx: Tensor, stride_px: int) -> Tensor:
    """(P, C): what enlarging `features` (N, C, H / stride, W / stride) would give at those pixels."""
    rows, height, width = _padded_rows(features, 1)
    cells = (points_nyx[:, 1:].float() + 0.5) / stride_px + 0.5  # half a cell back, one cell of padding on
    corner = cells.floor()
    down, right = (cells - corner).to(features.dtype).split(1, dim=1)
    index = (points_nyx[:, 0] * height + corner[:, 0].long()) * width + corner[:, 1].long()

    def along_row(start: Tensor) -> Tensor:
        left = rows.index_select(0, start)
        return left + right * (rows.index_select(0, start + 1) - left)

    top = along_row(index)
    return top + down * (along_row(index + width) - top)


def sample_patches(image: Tensor, points_nyx: Tensor, side_px: int) -> Tensor:
    """(P, side²): the square of `image` (N, 1, H, W) around each pixel."""
    rows, height, width = _padded_rows(image, side_px // 2)
    steps = torch.arange(side_px, device=image.device)
    offsets = (steps[:, None] * width + steps).flatten()
    corner = (points_nyx[:, 0] * height + points_nyx[:, 1]) * width + points_nyx[:, 2]
    return rows.flatten().gather(0, (corner[:, None] + offsets).flatten()).view(-1, side_px**2)


def _padded_rows(features: Tensor, padding: int) -> tuple[Tensor, int, int]:
    """One row of channels for each pixel, after repeating the border; and the padded height and width."""
    padded = F.pad(features, [padding] * 4, mode="replicate")
    return padded.permute(0, 2, 3, 1).flatten(0, 2), padded.shape[2], padded.shape[3]
