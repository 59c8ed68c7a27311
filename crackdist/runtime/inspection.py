"""Inspection as a Ray Data actor pool. Only paths go in and counts come out: workers do their own I/O."""

import logging
import math
import os
import pickle
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import ray
import ray.data
from ray.data.exceptions import ExecutionTimeoutError

from crackdist.errors import CrackdistError, InputError
from crackdist.runtime.startup import cluster_capacity
from crackdist.s3 import endpoint_variables
from crackdist.segment.segmenter import Device, resolve_device
from crackdist.survey.engines import WORTH_STARTING_SECONDS, local_worker_count, threads_per_worker
from crackdist.survey.job import Batch, Job, estimate_core_seconds
from crackdist.survey.worker import Outcome, Worker

_MOST_BLOCKS = 5000  # each costs the driver a few milliseconds before any work starts
_MOST_WORKERS_PER_REMOTE_GPU = 8  # the card's memory is unknown to the driver; these fit in 16 GB
_LONGEST_SILENCE_S = 6 * 3600  # Ray's 30 minutes are too few for a huge photo, or for a lack of spot nodes


@dataclass
class RayEngine:
    device: Device
    workers: int
    threads: int
    cpus_each: float
    gpus_each: float
    name: str = "ray"

    def run(self, job: Job, batches: list[Batch]) -> Generator[Outcome, None, None]:
        items = [{"batch": pickle.dumps(batch)} for batch in batches]
        # Nothing but the actors needs a CPU in this plan, so they can have them all.
        dataset = ray.data.from_items(items, override_num_blocks=min(len(items), _MOST_BLOCKS))
        dataset.context.enable_progress_bars = False
        if "RAY_DATA_EXECUTION_NO_PROGRESS_TIMEOUT_S" not in os.environ:
            dataset.context.execution_no_progress_timeout_s = _LONGEST_SILENCE_S
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        # Asking for all actors at once is what makes an autoscaler add nodes. One is enough to go on.
        pool = ray.data.ActorPoolStrategy(
            min_size=1,
            initial_size=self.workers,
            max_size=self.workers,
            max_tasks_in_flight_per_actor=2,
            max_concurrent_calls_per_actor=2,
            enable_true_multi_threading=True,
        )
        outcomes: Any = dataset.map(
            BatchActor,
            fn_constructor_args=(job, self.threads, endpoint_variables()),
            compute=pool,
            num_cpus=self.cpus_each,
            num_gpus=self.gpus_each,
        )
        try:
            for block in outcomes.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
                for outcome in map(pickle.loads, block["outcome"].to_pylist()):
                    if isinstance(outcome, CrackdistError):
                        raise outcome
                    yield outcome
        except (ray.exceptions.RayError, ExecutionTimeoutError) as error:
            raise CrackdistError(
                f"Ray failed. Finished photos are kept for the next run.\n{error}"
            ) from error


class BatchActor:
    """No photo can crash it, as its helper process does the work. So Ray's endless retries are safe."""

    def __init__(self, job: Job, threads: int, variables: dict[str, str]) -> None:
        os.environ.update(variables | os.environ)
        self._worker = Worker(job, threads)

    def __call__(self, row: dict[str, Any]) -> dict[str, bytes]:
        try:
            return {"outcome": pickle.dumps(self._worker.run(pickle.loads(row["batch"])))}
        except CrackdistError as error:  # returned, as Ray would bury its message in a traceback
            return {"outcome": pickle.dumps(error)}


def embedded_engine(batches: list[Batch], workers: int | None, device: str) -> RayEngine:
    resolved = resolve_device(device)
    cpus, gpus = (ray.cluster_resources().get(resource, 0) for resource in ("CPU", "GPU"))
    count = min(workers or local_worker_count(resolved, int(gpus)), len(batches))
    return _share(resolved, count, threads_per_worker(count), cpus, gpus)


def cluster_engine(batches: list[Batch], workers: int | None, device: str) -> RayEngine:
    capacity = {resource: cluster_capacity(resource) for resource in ("CPU", "GPU")}
    return size_pool(batches, workers, device, capacity, ray.cluster_resources())


def size_pool(
    batches: list[Batch],
    workers: int | None,
    device: str,
    capacity: dict[str, float],
    present: dict[str, float],
) -> RayEngine:
    """Every core or GPU that is present, and those that the autoscaler can add if the work repays them."""
    if device == "cuda" and not capacity["GPU"]:
        raise InputError(
            "This Ray cluster has no GPU. Use --device cpu or, if its autoscaler adds GPU workers, "
            "set CRACKDIST_MAX_GPUS and CRACKDIST_MAX_CPUS to the most that it may have."
        )
    cpus, gpus = max(capacity["CPU"], 1), capacity["GPU"] if device != "cpu" else 0
    if gpus:
        per_gpu = max(1, min(int(cpus // gpus), _MOST_WORKERS_PER_REMOTE_GPU))
        most, ready = gpus * per_gpu, max(present.get("GPU", 0), 1) * per_gpu
    else:
        most, ready = cpus, max(present.get("CPU", 0), 1)
    worth_adding = estimate_core_seconds(batches) / WORTH_STARTING_SECONDS
    count = min(workers or int(min(most, max(ready, worth_adding))), len(batches))
    if not gpus:
        return _share("cpu", count, 1, cpus, 0)
    return _share("cuda", count, 1, cpus, min(gpus, max(present.get("GPU", 0), math.ceil(count / per_gpu))))


def _share(device: Device, count: int, threads: int, cpus: float, gpus: float) -> RayEngine:
    """Ray counts resources in steps of 0.0001, and a fraction of a GPU must come from one card."""
    per_gpu = math.ceil(count / max(gpus, 1))
    gpus_each = 10_000 // per_gpu / 10_000 if device == "cuda" else 0
    return RayEngine(device, count, threads, min(1, 10_000 * cpus // count / 10_000), gpus_each)
