"""Optimisers and the learning rate's schedule."""

from collections import defaultdict
from collections.abc import Sequence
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
        return [torch.optim.SGD(network.parameters(), rate, _MOMENTUM, weight_decay=decay)]
    if settings.name == "adam":
        return [torch.optim.Adam(network.parameters(), rate, weight_decay=decay, fused=True)]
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
            parameters = [parameter for parameter in group["params"] if parameter.grad is not None]
            for parameter in parameters:
                if "momentum" not in self.state[parameter]:
                    self.state[parameter]["momentum"] = torch.zeros_like(parameter)
            gradients = [parameter.grad for parameter in parameters]
            momenta = [self.state[parameter]["momentum"] for parameter in parameters]
            torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
            updates = _orthogonalised(torch._foreach_lerp(gradients, momenta, _MOMENTUM))
            torch._foreach_mul_(updates, group["lr"])
            torch._foreach_mul_(parameters, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_sub_(parameters, updates)


def _orthogonalised(directions: Sequence[Tensor]) -> list[Tensor]:
    """Layers of one shape go through the iteration together."""
    by_shape, updates = defaultdict(list), list(directions)
    for index, direction in enumerate(directions):
        by_shape[direction.shape].append(index)
    for shape, indices in by_shape.items():
        matrices = orthogonalise(torch.stack([directions[index] for index in indices]).flatten(2))
        matrices = 0.2 * max(matrices.shape[1:]) ** 0.5 * matrices
        for index, matrix in zip(indices, matrices, strict=True):
            updates[index].copy_(matrix.reshape(shape))  # in the weights' own layout
    return updates


def orthogonalise(matrices: Tensor) -> Tensor:
    """Each of (N, rows, columns) with its singular values moved to about 1, by a Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=3.4445)
    return matrices
