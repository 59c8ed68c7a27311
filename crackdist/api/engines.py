"""Choosing the engine of an inspection: this process's own workers, an embedded Ray, or a cluster."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

from crackdist.defects.linking import over_cores
from crackdist.execution.engines import WORTH_STARTING_SECONDS, Engine, InProcess, local_worker_count
from crackdist.execution.isolation import IsolatedProcess
from crackdist.execution.job import Batch, estimate_core_seconds
from crackdist.machine import usable_cores
from crackdist.runtime.startup import inside_cluster, ray_is_installed, ray_session
from crackdist.segment.devices import resolve_device

_MOST_LOCAL_TASKS = 4  # of a fraction of a second each, so joining a cluster would take longer


def spread(function: Callable, items: Sequence, address: str | None) -> list:
    """`map`, on the cluster if there is one."""
    if len(items) <= _MOST_LOCAL_TASKS or not (address or inside_cluster()):
        return list(over_cores(function, items))
    with ray_session(address):
        from crackdist.runtime.spreading import over_cluster

        return list(over_cluster(function, items))


@contextlib.contextmanager
def open_engine(
    batches: list[Batch],
    workers: int | None,
    device: str,
    address: str | None,
    first_process: IsolatedProcess,
) -> Iterator[Engine]:
    on_cluster = bool(address) or inside_cluster()
    is_long = estimate_core_seconds(batches) / usable_cores() > WORTH_STARTING_SECONDS
    if on_cluster or (workers > 1 if workers else is_long and ray_is_installed()):
        first_process.close()
        with ray_session(address):
            from crackdist.runtime.inspection import cluster_engine, embedded_engine

            yield (cluster_engine if on_cluster else embedded_engine)(batches, workers, device)
    else:
        resolved = resolve_device(device)
        yield InProcess(resolved, min(workers or local_worker_count(resolved), len(batches)), first_process)
