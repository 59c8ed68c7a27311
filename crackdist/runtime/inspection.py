"""Inspection as a Ray Data actor pool. Only paths go in and counts come out: workers do their own I/O."""

import gc
import logging
import math
import os
import pickle
import traceback
import warnings
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import ray
import ray.data
from ray.data.exceptions import ExecutionTimeoutError

from crackdist.errors import CrackdistError, InputError
from crackdist.execution.engines import WORTH_STARTING_SECONDS, local_worker_count, threads_per_worker
from crackdist.execution.job import Batch, Job, estimate_core_seconds
from crackdist.execution.worker import Outcome, Worker
from crackdist.runtime.patience import longest_wait_s, waited_in_vain
from crackdist.runtime.startup import cluster_capacity
from crackdist.segment.devices import GPU_MEMORY_PER_WORKER_BYTES, Device, resolve_device
from crackdist.storage.s3 import endpoint_variables

_MOST_BLOCKS = 5000  # each costs the driver a few milliseconds before any work starts
_MOST_SETBACKS = 3  # rounds in a row that finish no batch
# The driver cannot ask a remote card for its memory, but Ray names its type. Others count as the smallest.
_CARD_GIB = {"L4": 22, "A10G": 22, "A100": 38, "L40S": 44, "H100": 78, "H200": 138, "B200": 178}
_SMALLEST_CARD_GIB = 16


@dataclass
class RayEngine:
    device: Device
    workers: int
    threads: int
    cpus_each: float
    gpus_each: float
    name: str = "ray"

    def run(self, job: Job, batches: list[Batch]) -> Generator[Outcome]:
        """In rounds: each does the batches that the one before lost with a worker or a node."""
        waiting = {batch.number: batch for batch in batches}
        setbacks = 0
        while waiting:
            count_before = len(waiting)
            trouble = yield from self._round(job, waiting)
            setbacks = setbacks + 1 if len(waiting) == count_before else 0
            if setbacks == _MOST_SETBACKS:
                example = next(iter(waiting.values())).tasks[0].path
                raise _failure(trouble or f"Workers keep dying, for example on the batch of {example}.")
            gc.collect()  # an actor keeps its CPU for as long as a handle to it exists

    def _round(self, job: Job, waiting: dict[int, Batch]) -> Generator[Outcome, None, str | None]:
        """Takes finished batches out of `waiting`. Returns the error that ended the round early, if any."""
        dataset = self._dataset(job, list(waiting.values()))
        try:
            for block in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
                for row in block.to_pylist():
                    outcome = pickle.loads(row["outcome"])
                    if isinstance(outcome, InputError):
                        raise outcome
                    if isinstance(outcome, CrackdistError):  # perhaps from a node that is shutting down
                        return str(outcome)
                    del waiting[row["number"]]
                    yield outcome
        except ExecutionTimeoutError as error:
            raise _failure(waited_in_vain("a photo to be finished")) from error
        except ray.exceptions.RayError as error:
            return str(error)
        return None

    def _dataset(self, job: Job, batches: list[Batch]) -> Any:
        items = [{"batch": pickle.dumps(batch)} for batch in batches]
        # Nothing but the actors needs a CPU in this plan, so they can have them all.
        dataset = ray.data.from_items(items, override_num_blocks=min(len(items), _MOST_BLOCKS))
        workers = min(self.workers, len(batches))
        _configure(dataset.context, workers)
        # Of a fixed size, so that a dead actor is asked for again, which makes an autoscaler add a node.
        # Work starts as soon as one is up.
        pool = ray.data.ActorPoolStrategy(
            size=workers,
            max_tasks_in_flight_per_actor=2,
            max_concurrent_calls_per_actor=2,
            enable_true_multi_threading=True,
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")  # it goes in Ray 2.64
            return dataset.map(
                BatchActor,
                fn_constructor_args=(job, self.threads, endpoint_variables()),
                compute=pool,
                num_cpus=self.cpus_each,
                num_gpus=self.gpus_each,
                max_restarts=0,  # Ray would retry for ever, and hold the batches until there is room again
            )


def _configure(context: ray.data.DataContext, workers: int) -> None:
    context.enable_progress_bars = False
    context.max_errored_blocks = -1  # left to the next round
    context.max_consecutive_actor_init_deaths = 2 * workers  # a node can go while its actors start
    context.execution_no_progress_timeout_s = longest_wait_s()
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)  # it logs a traceback for each lost batch


def _failure(cause: str) -> CrackdistError:
    return CrackdistError(f"{cause}\nFinished photos are kept for the next run.")


class BatchActor:
    """Errors are returned: the pool passes over a block that raises, as if its node had been lost."""

    def __init__(self, job: Job, threads: int, variables: dict[str, str]) -> None:
        os.environ.update(variables | os.environ)
        self._worker = Worker(job, threads)

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        batch = pickle.loads(row["batch"])
        outcome: Outcome | CrackdistError
        try:
            outcome = self._worker.run(batch)
        except CrackdistError as error:
            outcome = error
        except Exception:
            outcome = CrackdistError(f"A worker failed. {traceback.format_exc()}")
        return {"number": batch.number, "outcome": pickle.dumps(outcome)}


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
        per_gpu = max(1, min(int(cpus // gpus), _workers_that_fit_a_card(present)))
        most, ready = gpus * per_gpu, max(present.get("GPU", 0), 1) * per_gpu
    else:
        most, ready = cpus, max(present.get("CPU", 0), 1)
    worth_adding = estimate_core_seconds(batches) / WORTH_STARTING_SECONDS
    count = min(workers or int(min(most, max(ready, worth_adding))), len(batches))
    if not gpus:
        return _share("cpu", count, 1, cpus, 0)
    return _share("cuda", count, 1, cpus, min(gpus, max(present.get("GPU", 0), math.ceil(count / per_gpu))))


def _workers_that_fit_a_card(present: dict[str, float]) -> int:
    types = [name.partition(":")[2] for name in present if name.startswith("accelerator_type:")]
    card_gib = min((_CARD_GIB.get(each, _SMALLEST_CARD_GIB) for each in types), default=_SMALLEST_CARD_GIB)
    return card_gib * 2**30 // GPU_MEMORY_PER_WORKER_BYTES


def _share(device: Device, count: int, threads: int, cpus: float, gpus: float) -> RayEngine:
    """Ray counts resources in steps of 0.0001, and a fraction of a GPU must come from one card."""
    per_gpu = math.ceil(count / max(gpus, 1))
    gpus_each = 10_000 // per_gpu / 10_000 if device == "cuda" else 0
    return RayEngine(device, count, threads, min(1, 10_000 * cpus // count / 10_000), gpus_each)
