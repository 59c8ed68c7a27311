"""This worker's part of each batch, made while the one before is being learned."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
import torch
from torch.utils.data import DataLoader, default_collate

from crackdist.datasets.crops.stream import Crops
from crackdist.machine import usable_cores
from crackdist.training.distributed import own_share
from crackdist.training.settings import TrainSettings

_MAX_LOADER_PROCESSES = 15
_SHARES = ("label", "weight")  # 0 to 1; they travel as bytes, which halves a batch


def batches(crops: Crops, settings: TrainSettings, steps_done: int, device: torch.device) -> Generator[Any]:
    """Step `s` always takes the same crops, so the step is all that a resumed run needs of the data."""
    size = settings.batch_size
    indices = (
        own_share(range(step * size, (step + 1) * size)) for step in range(steps_done, settings.max_steps)
    )
    processes = _loader_processes(settings, device)
    loader: DataLoader[Any] = DataLoader(
        crops,  # type: ignore[arg-type]
        batch_sampler=map(list, indices),
        num_workers=processes,
        multiprocessing_context="spawn" if processes else None,  # OpenMP can deadlock after a fork
        collate_fn=_pack,
        worker_init_fn=_use_one_thread,
        pin_memory=device.type == "cuda",
    )
    stream = iter(loader)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, stream, None)
        while (batch := coming.result()) is not None:
            coming = pool.submit(next, stream, None)
            batch = {name: tensor.to(device, non_blocking=True) for name, tensor in batch.items()}
            yield batch | {name: batch[name] / 255 for name in _SHARES}


def _pack(crops: list[Any]) -> Any:
    return default_collate(
        [crop | {name: cv2.convertScaleAbs(crop[name], alpha=255) for name in _SHARES} for crop in crops]
    )


def _loader_processes(settings: TrainSettings, device: torch.device) -> int:
    """One thread keeps ahead of training on a CPU; a GPU needs all its share of the cores."""
    if settings.loader_processes is not None:
        return settings.loader_processes
    if device.type != "cuda":
        return 0
    return min(max(usable_cores() // torch.cuda.device_count() - 1, 1), _MAX_LOADER_PROCESSES)


def _use_one_thread(_: int) -> None:
    cv2.setNumThreads(1)
