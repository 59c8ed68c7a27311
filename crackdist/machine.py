"""The cores and memory that this process may really use, container limits included."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

CGROUP_ROOT = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")

# Limit, use, and the part of that use which is only cached files: for cgroups v2, then v1.
_MEMORY_NAMES = (
    ("", "memory.max", "memory.current", "inactive_file"),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


def usable_cores() -> int:
    counts = [os.process_cpu_count() or 1]
    for controller, names in (("", ["cpu.max"]), ("cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"])):
        for group in _control_groups(controller):
            with contextlib.suppress(OSError, ValueError):  # no such controller, or a limit of "max"
                quota, period = map(int, " ".join((group / name).read_text() for name in names).split())
                if quota > 0:
                    counts.append(math.ceil(quota / period))
    return min(counts)


def free_memory_bytes() -> int:
    amounts = [int(psutil.virtual_memory().available)]
    for controller, limit_name, use_name, cache_name in _MEMORY_NAMES:
        for group in _control_groups(controller):
            with contextlib.suppress(OSError, ValueError):
                limit, use = (int((group / name).read_text()) for name in (limit_name, use_name))
                statistics = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
                amounts.append(limit - use + int(statistics.get(cache_name, 0)))
    return min(amounts)


def _control_groups(controller: str) -> Iterator[Path]:
    """This process's group and those above it, any of which may set the limit. v2 names no controller."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []:
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            yield from (CGROUP_ROOT / controller / folder for folder in (group, *group.parents))
