"""Where the network runs."""

import ctypes
import sys
from typing import Literal

from crackdist.errors import InputError

Device = Literal["cpu", "cuda"]


def resolve_device(device: str) -> Device:
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"There is no device '{device}'. Choose auto, cpu or cuda.")
    if device != "cpu" and _has_cuda():
        return "cuda"
    if device == "cuda":
        raise InputError("PyTorch finds no CUDA GPU on this machine. Check the driver, or use --device cpu.")
    return "cpu"


def _has_cuda() -> bool:
    try:  # without the driver there is no need to spend seconds importing torch
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()
