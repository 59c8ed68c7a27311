"""Where a run's batches are done: by this process's own workers, or through Ray."""

import math
import queue
import threading
from collections import deque
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

from crackdist.execution.isolation import IsolatedProcess
from crackdist.execution.job import Batch, Job
from crackdist.execution.worker import Outcome, Worker
from crackdist.machine import free_memory_bytes, usable_cores
from crackdist.segment.devices import GPU_MEMORY_PER_WORKER_BYTES, Device
from crackdist.storage import in_threads

WORKER_MEMORY_BYTES = {"cpu": 2**30, "cuda": 5 * 2**29}
WORTH_STARTING_SECONDS = 300  # of work, for the 15 s that Ray takes to start, or the minutes of a new node


class Engine(Protocol):
    name: str
    device: Device
    workers: int

    def run(self, job: Job, batches: list[Batch]) -> Generator[Outcome]: ...


def local_worker_count(device: Device, gpus: int = 1) -> int:
    """One per core, as far as memory allows. A GPU is shared, so that it never waits for a decoder."""
    count = min(usable_cores(), free_memory_bytes() // WORKER_MEMORY_BYTES[device])
    if device == "cuda":
        import torch

        free_bytes, _ = torch.cuda.mem_get_info(0)
        count = min(count, gpus * (free_bytes // GPU_MEMORY_PER_WORKER_BYTES))
    return max(count, 1)


def threads_per_worker(workers: int) -> int:
    """Where there are fewer photos than cores, each photo gets several."""
    return math.ceil(usable_cores() / workers)


@dataclass
class InProcess:
    device: Device
    workers: int
    first_process: IsolatedProcess | None = None
    name: str = "in-process"

    def run(self, job: Job, batches: list[Batch]) -> Generator[Outcome]:
        count = min(self.workers, len(batches))
        threads = threads_per_worker(count)
        workers = [Worker(job, threads, None if index else self.first_process) for index in range(count)]
        waiting = deque(batches)
        outcomes: queue.SimpleQueue[Outcome | Exception] = queue.SimpleQueue()

        taking = threading.Lock()

        def take(leave: int) -> Batch | None:
            with taking:
                return waiting.popleft() if len(waiting) > leave else None

        def work(worker: Worker, leave: int) -> None:
            try:
                while batch := take(leave):
                    outcomes.put(worker.run(batch))
            except Exception as error:
                outcomes.put(error)

        with ThreadPoolExecutor(2 * len(workers)) as pool:
            try:
                # A worker's second thread reads ahead, but leaves the last batches to whoever is free.
                for leave in (0, len(workers)):
                    for worker in workers:
                        pool.submit(work, worker, leave)
                for _ in batches:
                    outcome = outcomes.get()
                    if isinstance(outcome, Exception):
                        raise outcome
                    yield outcome
            finally:
                with taking:
                    waiting.clear()
                in_threads(Worker.close, workers)  # a process is slow to let go of a GPU
