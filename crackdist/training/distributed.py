"""Sharing work among the workers of a run, and adding up what they find. One process is a team of one."""

from collections.abc import Sequence

import torch
import torch.distributed as dist
from torch import Tensor


def pooled_sums(**values: Tensor) -> dict[str, Tensor]:
    """Each tensor's sum over all workers.

    A loss made from these alone has the gradients of one worker on the joined batch. DDP takes the mean
    of the workers' gradients where their sum is wanted, so each worker's own is multiplied by their number.
    """
    sums = torch.stack([value.sum(dtype=torch.float32) for value in values.values()])
    if worker_count() > 1:
        totals = sums.detach().clone()
        dist.all_reduce(totals)
        sums = totals + worker_count() * (sums - sums.detach())
    return dict(zip(values, sums.unbind(), strict=True))


def worker_count() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def is_first_worker() -> bool:
    """The one that writes."""
    return not dist.is_initialized() or dist.get_rank() == 0


def own_share[Item](items: Sequence[Item]) -> Sequence[Item]:
    """Each item goes to exactly one worker. None is repeated to even out the shares."""
    return items[dist.get_rank() :: dist.get_world_size()] if dist.is_initialized() else items


def gather[Item](item: Item) -> list[Item]:
    """Every worker's item, in the order of their ranks."""
    items = [item] * worker_count()
    if len(items) > 1:
        dist.all_gather_object(items, item)
    return items
