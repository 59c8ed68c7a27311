"""PyTorch: batched and in half precision on CUDA. Training also validates with it."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from crackdist.models.base import CrackNetwork, PointNetwork
from crackdist.models.files import ModelInfo
from crackdist.models.graphs import GuideGraph, RenderGraph
from crackdist.segment.backend import BatchTooLarge
from crackdist.segment.segmenter import Segmenter

_CUDA_BATCH_PX = 8 * 1024**2


class TorchBackend:
    def __init__(
        self,
        network: CrackNetwork,
        device: torch.device,
        side_outputs: bool = False,
        half: bool | None = None,
    ) -> None:
        """Takes over `network`. `half` is true on CUDA unless given."""
        self._device = device
        self._on_cuda = device.type == "cuda"
        self.max_batch_px = _CUDA_BATCH_PX if self._on_cuda else 0
        dtype = torch.float16 if (self._on_cuda if half is None else half) else torch.float32
        with self._running():
            network.eval().to(device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._guide = GuideGraph(network, side_outputs)
        self._render = RenderGraph(network) if isinstance(network, PointNetwork) else None

    def guide(self, tiles: list[NDArray[np.uint8]]) -> tuple[NDArray[np.uint8], list[Any]]:
        batch = torch.empty((len(tiles), *tiles[0].shape), dtype=torch.uint8, pin_memory=self._on_cuda)
        np.stack(tiles, out=batch.numpy())
        with self._running():
            levels, *features = self._guide(batch.to(self._device, non_blocking=True))
            return self._to_host(levels), features

    def render(self, points_nyx: NDArray[np.int64], features: list[Any]) -> NDArray[np.uint8]:
        assert self._render is not None
        with self._running():
            return self._to_host(self._render(torch.from_numpy(points_nyx).to(self._device), *features))

    def _to_host(self, levels: torch.Tensor) -> NDArray[np.uint8]:
        return torch.empty(levels.shape, dtype=levels.dtype, pin_memory=self._on_cuda).copy_(levels).numpy()

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            with torch.no_grad():
                yield
        except torch.OutOfMemoryError:
            raise BatchTooLarge from None


def network_segmenter(network: CrackNetwork, info: ModelInfo) -> Segmenter:
    """A segmenter over a copy of a network that is being trained, on the same device."""
    return Segmenter(TorchBackend(copy.deepcopy(network), next(network.parameters()).device), info)
