"""PyTorch: batched and in half precision on CUDA. Training also validates with it."""

import copy

import torch
from torch import Tensor

from crackdist.models.base import CrackNetwork, PointNetwork
from crackdist.models.files import ModelInfo
from crackdist.models.folding import fold_for_inference
from crackdist.models.graphs import GuideGraph, RenderGraph
from crackdist.segment.arrays import Arrays
from crackdist.segment.backend import POINTS_PER_TILE, is_out_of_memory
from crackdist.segment.devices import GPU_MEMORY_PER_WORKER_BYTES
from crackdist.segment.segmenter import Segmenter
from crackdist.segment.torch_arrays import TorchArrays

# The rest is for CUDA's context, the photo and its map, and the gaps that the allocator leaves.
_BATCH_BYTES = GPU_MEMORY_PER_WORKER_BYTES * 3 // 8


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
        self.arrays: Arrays = TorchArrays(device)
        self.max_batch_px = 0
        dtype = torch.float16 if (device.type == "cuda" if half is None else half) else torch.float32
        fold_for_inference(network)  # while the weights are still in single precision
        network.to(device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._guide = GuideGraph(network, side_outputs)
        self._render = RenderGraph(network) if isinstance(network, PointNetwork) else None

    @torch.no_grad()
    def guide(self, tiles: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        levels, *features = self._guide(torch.stack(tiles))
        return levels, features

    @torch.no_grad()
    def render(self, points_nyx: Tensor, features: list[Tensor]) -> Tensor:
        assert self._render is not None
        return self._render(points_nyx, *features)

    def size_batches(self, tile_px: int) -> None:
        """By what one tile takes on CUDA, which differs greatly between networks."""
        torch.cuda.reset_peak_memory_stats(self._device)
        held_bytes = torch.cuda.memory_allocated(self._device)
        try:
            _, features = self.guide(
                [torch.zeros(tile_px, tile_px, 3, dtype=torch.uint8, device=self._device)]
            )
            if self._render:
                self.render(torch.zeros(POINTS_PER_TILE, 3, dtype=torch.long, device=self._device), features)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            return  # one tile at a time, and a small photo's may yet fit
        tile_bytes = torch.cuda.max_memory_allocated(self._device) - held_bytes
        self.max_batch_px = tile_px**2 * _BATCH_BYTES // tile_bytes


def torch_segmenter(
    network: CrackNetwork, info: ModelInfo, device: torch.device, side_names: tuple[str, ...] = ()
) -> Segmenter:
    """Takes over `network`."""
    backend = TorchBackend(network, device, bool(side_names))
    if device.type == "cuda":
        backend.size_batches(info.tile_px)
        torch.cuda.empty_cache()  # the blocks of that one tile would fit no batch
    return Segmenter(backend, info, side_names)


def network_segmenter(network: CrackNetwork, info: ModelInfo) -> Segmenter:
    """A segmenter over a copy of a network that is being trained, on the same device."""
    return torch_segmenter(copy.deepcopy(network), info, next(network.parameters()).device)
