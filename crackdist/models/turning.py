"""Layers whose output turns with their input, so that a photo and its quarter turns get the same cracks.

Each filter is used in all four quarter turns, as in "Group Equivariant Convolutional Networks". Channels are
ordered turn first: channel `turn * F + f` is filter `f` at that turn. Exported, they are plain convolutions.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

TURNS = 4


class TurningConv(nn.Module):
    """`from_picture`: the input's channels have no turns of their own, as colours do not."""

    def __init__(
        self, in_channels: int, out_channels: int, side: int, stride: int = 1, from_picture: bool = False
    ) -> None:
        super().__init__()
        self.stride, self.padding = stride, (side - stride) // 2  # alike on all sides, or a turn would shift
        self.channels_per_turn = 0 if from_picture else in_channels // TURNS
        self.weight = nn.Parameter(torch.empty(out_channels // TURNS, in_channels, side, side))
        nn.init.kaiming_uniform_(self.weight, a=5**0.5)

    def filters(self) -> Tensor:
        turned: list[Tensor] = [self.weight]
        while len(turned) < TURNS:
            quarter = turned[-1].flip(3).transpose(2, 3)  # rot90, which ONNX lacks
            turned.append(quarter.roll(self.channels_per_turn, 1) if self.channels_per_turn else quarter)
        return torch.cat(turned)

    def forward(self, features: Tensor) -> Tensor:
        return F.conv2d(features, self.filters(), None, self.stride, self.padding)

    def at_points(self, rows: Tensor) -> Tensor:
        """The same for (P, in_channels × side²) patches that are already cut."""
        return F.linear(rows, self.filters().flatten(1))


class TurningNorm(nn.Module):
    """Batch normalisation that treats a filter's four turns alike."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.ones(channels // TURNS))
        self.shift = nn.Parameter(torch.zeros(channels // TURNS))
        self.statistics = nn.BatchNorm2d(channels, affine=False)

    def forward(self, features: Tensor) -> Tensor:
        norm = self.statistics
        assert norm.running_mean is not None and norm.running_var is not None
        mean, variance = norm.running_mean, norm.running_var
        if not self.training:
            mean, variance = (each.view(TURNS, -1).mean(0).repeat(TURNS) for each in (mean, variance))
        gain, shift = self.gain.repeat(TURNS), self.shift.repeat(TURNS)
        return F.batch_norm(features, mean, variance, gain, shift, self.training, 0.05, norm.eps)


def turning_block(in_channels: int, out_channels: int, side: int = 3, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        TurningConv(in_channels, out_channels, side, stride), TurningNorm(out_channels), nn.ReLU(inplace=True)
    )
