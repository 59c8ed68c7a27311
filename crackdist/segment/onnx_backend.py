"""ONNX Runtime on the CPU, one tile at a time."""

import os
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read once, as the library loads

import onnxruntime


@cache
def _register_shared_arena() -> None:
    """The graphs take turns, so one arena serves both: about 90 MB less at 24 MP."""
    kind = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", kind, 0, onnxruntime.OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({}))


class OnnxBackend:
    max_batch_px = 0  # batches only spill out of the cache

    def __init__(self, graphs: dict[str, bytes], threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # A memory plan is kept for every input shape, and each tile has its own number of points.
        options.enable_mem_pattern = False
        # Idle threads of one graph would spin on the cores that the other graph, and measuring, need.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # Model files are checked as ONNX, so the bytes must not be taken for the runtime's own format.
        options.add_session_config_entry("session.load_model_format", "ONNX")
        _register_shared_arena()
        options.add_session_config_entry("session.use_env_allocators", "1")
        self._sessions = {
            name: onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            for name, graph in graphs.items()
        }

    def guide(self, tiles: list[NDArray[np.uint8]]) -> tuple[NDArray[np.uint8], list[Any]]:
        (tile,) = tiles
        levels, *features = self._sessions["guide"].run(None, {"tiles": tile[None]})
        return levels, features

    def render(self, points_nyx: NDArray[np.int64], features: list[Any]) -> NDArray[np.uint8]:
        inputs = {f"features_{index}": feature for index, feature in enumerate(features)}
        return self._sessions["render"].run(None, {"points_nyx": points_nyx, **inputs})[0]
