"""Running a command as a user would, with its time, its CPU use and its workers' memory."""

import contextlib
import math
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from crackdist.imaging.decode import read_size_wh

THIS_CHECKOUT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    worker_mb: float = 0  # the peak of the largest process that the command started, with its Ray actor's


def cpu_name() -> str:
    """Virtual machines hide the model's name, so its family and its widest vectors are given too."""
    info = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", info, re.MULTILINE))
    if "cpu family" not in fields:
        return platform.processor() or platform.machine()
    flags = fields["flags"].split()
    vectors = "AVX-512" if "avx512f" in flags else "AVX2" if "avx2" in flags else "no AVX2"
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']}, {vectors})"


def time_command(*arguments: object, checkout: Path = THIS_CHECKOUT) -> Timing:
    """Of `crackdist ARGUMENTS`, from a cold start."""
    start, peak_bytes = time.monotonic(), 0
    # Polled, because Ray's processes are never waited for and so are missing from the system's own total.
    cpu_s_by_pid = {}
    with tempfile.TemporaryFile("w+") as log:
        run = subprocess.Popen(
            [sys.executable, "-m", "crackdist", *map(str, arguments)],
            env=os.environ | {"PYTHONPATH": str(checkout.resolve()), "PYTHONSAFEPATH": "1"},
            stdout=log,
            stderr=log,
        )
        command = psutil.Process(run.pid)
        while run.returncode is None:
            for process in [command, *command.children(recursive=True)]:
                with contextlib.suppress(psutil.Error, OSError):
                    cpu_s_by_pid[process.pid] = sum(process.cpu_times()[:2])
                    if process is not command:
                        peak_bytes = max(peak_bytes, _worker_bytes(process))
            with contextlib.suppress(subprocess.TimeoutExpired):
                run.wait(0.3)
        if run.returncode:
            log.seek(0)
            raise SystemExit(log.read())
    return Timing(time.monotonic() - start, sum(cpu_s_by_pid.values()), peak_bytes / 1e6)


def refuse_mixed_sizes(photos: Sequence[Path]) -> None:
    """The usual stack is timed on the first photo alone, so smaller others would flatter the ratio."""
    first, *others = (math.prod(read_size_wh(photo.read_bytes(), photo.name)) for photo in photos)
    for photo, pixels in zip(photos[1:], others, strict=True):
        if not math.isclose(pixels, first, rel_tol=0.02):
            raise SystemExit(f"{photo} is not the size of {photos[0]}. Give photos of one size.")


def copy_photos(photos: Sequence[Path], folder: Path, count: int) -> Path:
    """A survey of `count` photos in turn. Each file is unique, or it would reuse its twin's stored map."""
    folder.mkdir(parents=True)
    for number in range(count):
        photo = photos[number % len(photos)]
        (folder / f"{number}{photo.suffix}").write_bytes(photo.read_bytes() + b"copy %d" % number)
    return folder


def time_usual_stack(engine: str, photo: Path, mask: Path, threads: int) -> Timing:
    command = [sys.executable, "-m", "benchmarks.usual_stack", engine, str(photo), str(mask), str(threads)]
    return Timing(*map(float, subprocess.check_output(command).splitlines()[-1].split()))


def _worker_bytes(process: psutil.Process) -> int:
    parent = process.parent()
    in_actor = parent is not None and parent.name().startswith("ray::")
    return _peak_bytes(process) + (_peak_bytes(parent) if in_actor else 0)


def _peak_bytes(process: psutil.Process) -> int:
    """Linux keeps the high-water mark, which polling alone would miss."""
    if sys.platform != "linux":
        return process.memory_info().rss
    fields = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
    return int(fields[0]) * 1024 if fields else 0
