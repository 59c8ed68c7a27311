"""A network as it is quickest to run: each normalisation folded into the filters before it."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from crackdist.models.base import CrackNetwork
from crackdist.models.steady import Steady
from crackdist.models.turning import TurningConv, TurningNorm

_Norm = nn.BatchNorm2d | nn.SyncBatchNorm | TurningNorm


class _TurnedOnce(nn.Conv2d):
    """Stands in for a `TurningConv`, which turns its filters at every call."""

    def __init__(self, turning: TurningConv) -> None:
        filters = turning.filters()
        out_channels, in_channels, side, _ = filters.shape
        super().__init__(
            in_channels, out_channels, side, turning.stride, turning.padding, bias=False, device="meta"
        )
        self.weight = nn.Parameter(filters)

    def filters(self) -> Tensor:
        return self.weight

    def at_points(self, rows: Tensor) -> Tensor:
        return F.linear(rows, self.weight.flatten(1))


@torch.no_grad()
def fold_for_inference(network: CrackNetwork) -> None:
    """In place. The network can then no longer be trained or saved.

    Every network here declares a normalisation right after the convolution whose output it takes.
    """
    network.eval()
    for parent in list(network.modules()):
        for name, child in list(parent.named_children()):
            if isinstance(child, TurningConv):
                setattr(parent, name, _TurnedOnce(child))
        for (_, conv), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, _Norm):
                scale, shift = _as_line(norm)
                conv.weight *= scale.view(-1, 1, 1, 1)
                conv.bias = nn.Parameter(shift if conv.bias is None else shift + scale * conv.bias)
                if isinstance(parent, Steady):  # its first normalisation takes the sum of two convolutions
                    parent.detail.weight.mul_(scale.view(-1, 1, 1, 1))
                setattr(parent, name, getattr(norm, "act", nn.Identity()))  # timm's hold their activation


def _as_line(norm: _Norm) -> tuple[Tensor, Tensor]:
    """Each channel's scale and shift."""
    if isinstance(norm, TurningNorm):
        probe = norm.gain.new_tensor([0, 1], dtype=torch.float64).repeat(
            1, norm.statistics.num_features, 1, 1
        )
        shift, at_one = norm.double()(probe)[0, :, 0].unbind(1)
        return (at_one - shift).float(), shift.float()
    assert norm.running_mean is not None and norm.running_var is not None
    scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
    return scale, norm.bias - scale * norm.running_mean
