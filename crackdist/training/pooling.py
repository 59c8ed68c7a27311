"""Sums over the whole batch, whichever workers hold it."""

import torch
import torch.distributed as dist
from torch import Tensor
from torch.distributed.nn.functional import all_reduce


def pooled_sums(**values: Tensor) -> dict[str, Tensor]:
    """Each tensor's sum over all workers.

    A loss made from these alone has the gradients of one worker on the joined batch: the backward pass
    adds up the workers' equal shares, and DDP divides by their number.
    """
    sums = torch.stack([value.sum(dtype=torch.float32) for value in values.values()])
    if dist.is_initialized() and dist.get_world_size() > 1:
        sums = all_reduce(sums)
    return dict(zip(values, sums.unbind(), strict=True))
