"""What a back end does: run the two graphs of `models.graphs` on batches of tiles."""

from typing import Protocol, runtime_checkable

from crackdist.segment.arrays import Array, Arrays

POINTS_PER_TILE = 65_536  # rendered at a time, so that a tile full of doubt takes no more memory
# As PyTorch, CUDA, cuBLAS and cuDNN say it. The last two come when no algorithm finds room to work in.
_OUT_OF_MEMORY = (
    "out of memory",
    "ALLOC_FAILED",
    "ALLOCATION_FAILED",
    "CUBLAS_STATUS_NOT_INITIALIZED",
    "CUDNN_STATUS_NOT_INITIALIZED",
    "CUDNN_STATUS_INTERNAL_ERROR",
    "unable to find an engine",
    "Unable to find a valid cuDNN algorithm",
)


class Backend(Protocol):
    max_batch_px: int

    def guide(self, tiles: list[Array]) -> tuple[Array, list[Array]]:
        """uint8 levels (N, K, H, W), which the caller may change, and the features for `render`."""

    def render(self, points_nyx: Array, features: list[Array]) -> Array:
        """uint8 levels (P,)."""


@runtime_checkable
class OnDevice(Protocol):
    """A back end that takes and gives arrays of its own kind, not NumPy's."""

    arrays: Arrays


def is_out_of_memory(error: RuntimeError) -> bool:
    return any(words in str(error) for words in _OUT_OF_MEMORY)
