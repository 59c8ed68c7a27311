"""Running a command as a user would, with its time and its workers' memory."""

import contextlib
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    worker_mb: float  # the peak of the largest process that the command started, with its Ray actor's


def time_command(*arguments: object) -> Timing:
    """Of `crackdist ARGUMENTS`, from a cold start."""
    start, cpu_start_s, peak_bytes = time.monotonic(), _children_cpu_s(), 0
    with tempfile.TemporaryFile("w+") as log:
        run = subprocess.Popen(
            [sys.executable, "-m", "crackdist", *map(str, arguments)], stdout=log, stderr=log
        )
        while run.returncode is None:
            with contextlib.suppress(psutil.Error, OSError):
                peak_bytes = max(
                    [peak_bytes, *map(_worker_bytes, psutil.Process(run.pid).children(recursive=True))]
                )
            with contextlib.suppress(subprocess.TimeoutExpired):
                run.wait(0.3)
        if run.returncode:
            log.seek(0)
            raise SystemExit(log.read())
    return Timing(time.monotonic() - start, _children_cpu_s() - cpu_start_s, peak_bytes / 1e6)


def copy_photos(photos: Sequence[Path], folder: Path, count: int) -> Path:
    """A survey of `count` photos, taking them in turn."""
    folder.mkdir(parents=True)
    for number in range(count):
        photo = photos[number % len(photos)]
        shutil.copyfile(photo, folder / f"{number}{photo.suffix}")
    return folder


def time_usual_stack(engine: str, photo: Path, mask: Path) -> float:
    command = [sys.executable, "-m", "benchmarks.usual_stack", engine, str(photo), str(mask)]
    return float(subprocess.check_output(command).splitlines()[-1])


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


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
