"""Optimisers and the learning rate's schedule."""

from typing import Annotated, Literal

import torch
from pydantic import BaseModel, Field
from torch import Tensor, nn
from torch.optim import Optimizer

_MOMENTUM = 0.9
_NEWTON_SCHULZ_STEPS = 5
_MIN_MUON_CHANNELS = 8  # stems, heads and depthwise filters are not matrices worth orthogonalising


class OptimiserSettings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    name: Literal["adamw", "muon", "adam", "sgd"] = "muon"
    learning_rate: float = Field(default=3e-3, gt=0)
    weight_decay: float = Field(default=0.05, ge=0)
    warmup_steps: int = Field(default=100, ge=0)  # and at most a quarter of the run
    # The share of the run done -> the share of the rate from then on. With none, it falls evenly to zero.
    stairs: dict[Annotated[float, Field(ge=0, le=1)], Annotated[float, Field(gt=0)]] = {}
    max_gradient_norm: float | None = Field(default=2.0, gt=0)


def learning_rate(settings: OptimiserSettings, steps_done: int, max_steps: int) -> float:
    warmup = (steps_done + 1) / (min(settings.warmup_steps, max_steps // 4) + 1)
    done = steps_done / max_steps
    if not settings.stairs:
        return settings.learning_rate * min(warmup, 1 - done)
    passed = [start for start in settings.stairs if start <= done]
    return settings.learning_rate * min(warmup, 1) * (settings.stairs[max(passed)] if passed else 1)


def build_optimisers(network: nn.Module, settings: OptimiserSettings) -> list[Optimizer]:
    """Each parameter belongs to one of them."""
    rate, decay = settings.learning_rate, settings.weight_decay
    if settings.name == "sgd":
        return [torch.optim.SGD(network.parameters(), rate, momentum=_MOMENTUM, weight_decay=decay)]
    if settings.name == "adam":
        return [torch.optim.Adam(network.parameters(), rate, weight_decay=decay)]
    matrices, filters, others = [], [], []
    for parameter in network.parameters():
        if parameter.ndim <= 1:
            others.append(parameter)
        elif settings.name == "muon" and min(parameter.shape[:2]) >= _MIN_MUON_CHANNELS:
            matrices.append(parameter)
        else:
            filters.append(parameter)
    groups = [{"params": filters, "weight_decay": decay}, {"params": others, "weight_decay": 0.0}]
    adamw = torch.optim.AdamW(groups, rate, betas=(0.9, 0.99), fused=True)
    return [adamw, Muon(matrices, {"lr": rate, "weight_decay": decay})] if matrices else [adamw]


class Muon(Optimizer):
    """Nesterov momentum with each layer's update made near-orthogonal, and sized like AdamW's.

    PyTorch's takes no convolutions, and timm's works in bfloat16, which most CPUs only emulate.
    """

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is None:
                    continue
                momentum = self.state[parameter].setdefault("momentum", torch.zeros_like(parameter))
                momentum.lerp_(parameter.grad, 1 - _MOMENTUM)
                update = orthogonalise(parameter.grad.lerp(momentum, _MOMENTUM).flatten(1))
                parameter.mul_(1 - group["lr"] * group["weight_decay"])
                size = 0.2 * max(update.shape) ** 0.5
                parameter.sub_(update.reshape(parameter.shape), alpha=group["lr"] * size)


def orthogonalise(matrix: Tensor) -> Tensor:
    """The matrix with its singular values moved to about 1, by a Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix
