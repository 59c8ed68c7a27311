"""A training step as one CUDA graph. Launching its small kernels one by one takes longer than they run."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

_WARM_UP_STEPS = 3  # libraries choose their kernels, and optimisers make their state, before the recording

type Step = Callable[[Any], dict[str, Tensor]]


class Replayed:
    """`step` must take batches of one shape, never wait for the GPU, and keep what changes in tensors."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self._stream = torch.cuda.Stream()
        self._graph = torch.cuda.CUDAGraph()
        self._steps_done = 0

    def __call__(self, batch: Any) -> dict[str, Tensor]:
        self._steps_done += 1
        if self._steps_done <= _WARM_UP_STEPS:
            return self._warm_up(batch)
        if self._steps_done == _WARM_UP_STEPS + 1:
            self._inputs = {name: torch.empty_like(tensor) for name, tensor in batch.items()}
            # The loader's thread goes on pinning memory meanwhile.
            with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                self._outputs = self._step(self._inputs)
        for name, tensor in batch.items():
            self._inputs[name].copy_(tensor)
        self._graph.replay()
        return {name: tensor.clone() for name, tensor in self._outputs.items()}

    def _warm_up(self, batch: Any) -> dict[str, Tensor]:
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            outputs = self._step(batch)
        torch.cuda.synchronize()
        return outputs
