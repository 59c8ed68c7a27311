"""Arrays on a PyTorch device, moved with as little work for the host as can be."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

_RUN_PX = 256  # of a map in reading order; a run with no trace of a crack is not sent back


class TorchArrays:
    def __init__(self, device: torch.device) -> None:
        self._device = device

    def upload(self, pixels: NDArray[np.uint8]) -> Tensor:
        staged = self._on_host(pixels.shape, torch.uint8)
        np.copyto(staged.numpy(), pixels)
        # PyTorch hands out pinned memory again only once the copies from it have ended.
        return staged.to(self._device, non_blocking=True)

    def canvas(self, zeros: NDArray[np.uint8]) -> Tensor:
        return torch.empty(zeros.shape, dtype=torch.uint8, device=self._device)

    def download(self, canvas: Tensor, zeros: NDArray[np.uint8]) -> None:
        source, target = canvas.view(-1), zeros.reshape(-1)
        whole_px = len(target) // _RUN_PX * _RUN_PX
        runs = source[:whole_px].view(-1, _RUN_PX)
        used = runs.amax(1).nonzero()[:, 0]
        target[:whole_px].reshape(-1, _RUN_PX)[self._fetch(used)] = self._fetch(runs[used])
        target[whole_px:] = self._fetch(source[whole_px:])

    def mirror(self, pixels: Tensor, below_px: int, beside_px: int) -> Tensor:
        for axis, added_px in enumerate((below_px, beside_px)):
            if added_px:  # not `pad`, which cannot add more than there is
                length_px = pixels.shape[axis]
                period = max(2 * length_px - 2, 1)
                phase = torch.arange(length_px + added_px, device=self._device) % period
                pixels = pixels.index_select(axis, torch.minimum(phase, period - phase))
        return pixels

    def find(self, flags: Tensor) -> Tensor:
        return flags.nonzero()

    def _fetch(self, values: Tensor) -> np.ndarray:
        return self._on_host(values.shape, values.dtype).copy_(values).numpy()

    def _on_host(self, shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
        return torch.empty(shape, dtype=dtype, pin_memory=self._device.type == "cuda" and all(shape))
