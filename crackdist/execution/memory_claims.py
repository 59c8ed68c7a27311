"""Large photos wait for memory, so that they neither bring down a machine nor take the blame for it.

The workers on a machine share a folder with one empty file per claim, named PID-START-BYTES.
"""

import contextlib
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import filelock
import psutil

from crackdist.machine import free_memory_bytes

BYTES_PER_PIXEL = 18  # at the peak of decoding, segmenting or measuring
_TOO_SMALL_TO_MATTER_BYTES = 64 * 2**20
_HEADROOM_BYTES = 256 * 2**20
_PATIENCE_S = 10.0  # for memory that no worker holds
_LOCK_POLL_S = 0.005  # beside a GPU, dozens of photos a second come here, and a core idles while one waits


class NotEnoughMemory(Exception):
    pass


@contextlib.contextmanager
def claim_memory(pid: int, need_bytes: int) -> Iterator[None]:
    """Wait until process `pid` can grow by `need_bytes`, and keep that much for it."""
    if need_bytes < _TOO_SMALL_TO_MATTER_BYTES:
        yield
        return
    folder = claims_folder()
    # Waiting with the lock held keeps a stream of smaller photos from starving a large one.
    with filelock.FileLock(folder / "lock").acquire(poll_interval=_LOCK_POLL_S):
        _wait_for(need_bytes, folder)
        started, used_bytes = _start_and_use(pid)
        claim = folder / f"{pid}-{started}-{used_bytes + need_bytes}"
        claim.touch()
    try:
        yield
    finally:
        claim.unlink(missing_ok=True)


def claims_folder() -> Path:
    user = os.getuid() if hasattr(os, "getuid") else ""  # Windows has a temporary folder for each user
    folder = Path(tempfile.gettempdir(), f"crackdist-memory-{user}")
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _wait_for(need_bytes: int, folder: Path) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while True:
        promised = [
            amount for claim in folder.glob("*-*-*") if (amount := _still_promised(claim)) is not None
        ]
        free_bytes = free_memory_bytes() - sum(promised)
        if free_bytes >= need_bytes + _HEADROOM_BYTES:
            return
        if promised:
            deadline = time.monotonic() + _PATIENCE_S
        elif time.monotonic() > deadline:
            raise NotEnoughMemory(
                f"needs about {(need_bytes + _HEADROOM_BYTES) / 1e9:.1f} GB of free memory, which this "
                "machine does not have now. The file is not at fault: free some, or use a larger machine."
            )
        time.sleep(0.1)


def _still_promised(claim: Path) -> int | None:
    """What the claim's process may yet take. None if that process is gone."""
    pid, started, peak_bytes = map(int, claim.name.split("-"))
    started_now, used_bytes = _start_and_use(pid)
    if started_now == started and used_bytes:
        return max(peak_bytes - used_bytes, 0)
    claim.unlink(missing_ok=True)
    return None


def _start_and_use(pid: int) -> tuple[int, int]:
    """The start time tells a process from a later one with the same number."""
    try:
        process = psutil.Process(pid)
        return int(process.create_time()), process.memory_info().rss
    except psutil.Error:
        return 0, 0
