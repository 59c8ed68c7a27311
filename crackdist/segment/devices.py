"""Where the network runs."""

import ctypes
import logging
import sys
from functools import cache
from typing import Literal

from crackdist.errors import InputError
from crackdist.install import INSTALL_TRAIN_EXTRA, has_train_extra, require_train_extra

Device = Literal["cpu", "cuda"]
GPU_MEMORY_PER_WORKER_BYTES = 2 * 2**30
_CU_CTX_SCHED_BLOCKING_SYNC = 4


def resolve_device(device: str) -> Device:
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"There is no device '{device}'. Choose auto, cpu or cuda.")
    if device == "cuda":
        require_train_extra("Running on a GPU")
    if device == "cpu" or not _has_cuda():
        if device == "cuda":
            raise InputError(
                "PyTorch finds no CUDA GPU on this machine. Check the driver, or use --device cpu."
            )
        return "cpu"
    fault = _card_fault()
    if fault and device == "cuda":
        raise InputError(f"{fault} Or use --device cpu.")
    if fault:
        _warn_once(f"warning: running on the CPU. {fault}")
    return "cpu" if fault else "cuda"


@cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)


def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")


@cache
def _has_cuda() -> bool:
    try:  # without the driver there is no need to spend seconds importing torch
        driver = _driver()
    except OSError:
        return False
    if not has_train_extra():
        if driver.cuInit(0) == 0:  # it fails where the driver finds no GPU
            logging.getLogger(__name__).warning(
                "warning: this machine's GPU sits idle. To use it: %s", INSTALL_TRAIN_EXTRA
            )
        return False
    import torch

    return torch.cuda.is_available()


def _card_fault() -> str | None:
    """PyTorch also calls a card available when it has no kernels for it, so only running some can tell."""
    import torch

    _sleep_while_waiting()
    try:
        _run_tile("cuda")
    except RuntimeError as error:
        if "out of memory" in str(error):
            advice = "Free its memory."
        else:
            advice = "Install a build of PyTorch that supports this card and its driver."
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        return f"PyTorch {torch.__version__} cannot run on this GPU ({cause}). {advice}"
    return None


def _sleep_while_waiting() -> None:
    """By default, a thread that waits for the card spins on a core that could be decoding."""
    driver, card = _driver(), ctypes.c_int()
    if driver.cuInit(0) == 0 and driver.cuDeviceGet(ctypes.byref(card), 0) == 0:
        driver.cuDevicePrimaryCtxSetFlags_v2(card, _CU_CTX_SCHED_BLOCKING_SYNC)


def _run_tile(device: str) -> None:
    """Through PyTorch's own kernels, cuDNN and cuBLAS, each of which supports its own list of cards."""
    import torch

    tile = torch.ones(1, 8, 64, 64, dtype=torch.float16, device=device)
    features = torch.nn.functional.conv2d(tile, tile.new_ones(8, 8, 3, 3))[0, 0]
    (features / 72 @ features).max().item()
