"""The training loop."""

from collections.abc import Callable, Iterable

import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel

from crackdist.datasets.crops import Crop
from crackdist.models.base import CrackNetwork
from crackdist.training.settings import TrainSettings


def train_loop(
    network: CrackNetwork,
    loss: nn.Module,
    batches: Iterable[Crop],
    settings: TrainSettings,
    after_step: Callable[[int, dict[str, float], nn.Module], None],
) -> None:
    options = settings.optimiser
    filters = [p for p in network.parameters() if p.ndim > 1]
    others = [p for p in network.parameters() if p.ndim <= 1]
    optimiser = torch.optim.AdamW(
        [{"params": filters}, {"params": others, "weight_decay": 0.0}],
        lr=options.learning_rate,
        betas=(0.9, 0.99),
        weight_decay=options.weight_decay,
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (options.warmup_steps + 1), 1 - step / settings.max_steps)
    )

    def average(averaged: torch.Tensor, current: torch.Tensor, count: torch.Tensor | int) -> torch.Tensor:
        decay = min(settings.average_decay, (1 + int(count)) / (10 + int(count)))
        return averaged.lerp(current, 1 - decay) if current.is_floating_point() else current

    averaged = AveragedModel(network, avg_fn=average, use_buffers=True)
    if settings.compile:
        network.guide = torch.compile(network.guide)  # type: ignore[method-assign]
    network.train()
    for step, batch in enumerate(batches, start=1):
        parts = loss(batch)
        optimiser.zero_grad()
        sum(parts.values()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), options.max_gradient_norm)
        optimiser.step()
        schedule.step()
        averaged.update_parameters(network)
        after_step(step, {name: part.item() for name, part in parts.items()}, averaged.module)
