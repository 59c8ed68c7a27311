"""Where the network runs."""

import ctypes
import logging
import sys
from functools import cache
from typing import Literal

from crackdist.errors import InputError
from crackdist.install import INSTALL_TRAIN_EXTRA, has_train_extra, require_train_extra

Device = Literal["cpu", "cuda"]


def resolve_device(device: str) -> Device:
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"There is no device '{device}'. Choose auto, cpu or cuda.")
    if device == "cuda":
        require_train_extra("Running on a GPU")
    if device != "cpu" and _has_cuda():
        return "cuda"
    if device == "cuda":
        raise InputError("PyTorch finds no CUDA GPU on this machine. Check the driver, or use --device cpu.")
    return "cpu"


@cache  # so that the warning comes once
def _has_cuda() -> bool:
    try:  # without the driver there is no need to spend seconds importing torch
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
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
