"""Ray Train around the one loop. The loop keeps its own checkpoint, so a restarted worker simply goes on."""

import contextlib
import logging
import math
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import cv2
import ray
import ray.train
import torch
from ray.train.torch import get_device
from ray.train.v2._internal import constants
from ray.train.v2._internal.exceptions import WorkerGroupStartupTimeoutError
from ray.train.v2.api.config import FailureConfig, LoggingConfig, RunConfig, ScalingConfig
from ray.train.v2.torch.torch_trainer import TorchTrainer
from ray.util.queue import Queue
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from crackdist.errors import CrackdistError, InputError
from crackdist.runtime.patience import MOST_RESTARTS, longest_wait_s, waited_in_vain
from crackdist.runtime.train_placement import Capacity, Placement, place
from crackdist.storage import Location, s3
from crackdist.training.cache_folder import make_cache, remove_cache
from crackdist.training.distributed import is_first_worker
from crackdist.training.loop import Diverged, Job, Report, train_loop
from crackdist.training.records import Progress
from crackdist.wording import counted


def train_with_ray(
    job: Job, workers: int | None, device: str, display: Report, say: Callable[[str], None]
) -> Progress:
    placement = place(Capacity.of_cluster(), workers, device, job.settings.batch_size)
    say(f"Training through Ray: {describe(placement)}.")
    with cache_removed_after(job.cache_owner), _relayed(display) as relay, _own_interrupt():
        return fit(job, placement, say, longest_wait_s(), relay)


def describe(placement: Placement) -> str:
    return counted(placement.workers, "GPU worker" if placement.use_gpu else "CPU worker")


def fit(
    job: Job,
    placement: Placement,
    say: Callable[[str], None],
    wait_s: float | None,
    relay: Report | None = None,
    callbacks: Sequence[Any] = (),
) -> Progress:
    """Ray Train counts failures and tries to find room over a trainer's life, so each outage gets a new one.

    `wait_s` limits each wait for room.
    """
    step, restarts = job.folder.saved_step(), 0
    while True:
        try:
            outcome = _trainer(job, placement, wait_s, relay, callbacks).fit().return_value
            break
        except (ray.train.TrainingFailedError, ray.exceptions.RayError) as error:
            if isinstance(getattr(error, "controller_failure", None), WorkerGroupStartupTimeoutError):
                raise _stopped(waited_in_vain(describe(placement))) from error
            step_before, step = step, job.folder.saved_step()
            restarts = 1 if step > step_before else restarts + 1
            if restarts > MOST_RESTARTS:
                raise _explained(error) from error
            say(f"warning: a worker failed or was lost. Waiting for room to go on from step {step}.")
    if isinstance(outcome, CrackdistError):
        raise outcome
    assert isinstance(outcome, Progress)
    return outcome


def _trainer(
    job: Job, placement: Placement, wait_s: float | None, relay: Report | None, callbacks: Sequence[Any]
) -> Any:
    config = {"job": job, "threads": placement.threads, "relay": relay, "s3": s3.endpoint_variables()}
    resources = {"CPU": placement.cpus_each, "GPU": int(placement.use_gpu)}
    scaling = ScalingConfig(
        num_workers=placement.workers, use_gpu=placement.use_gpu, resources_per_worker=resources
    )
    run = RunConfig(
        storage_path=scratch_folder(job),
        callbacks=list(callbacks),
        worker_runtime_env={"env_vars": _loopback_variables()},
        logging_config=LoggingConfig("WARNING"),
        failure_config=FailureConfig(
            max_failures=0, max_preemption_failures=0, controller_failure_limit=_retries_within(wait_s)
        ),
    )
    # It chooses NCCL on GPUs, and gloo on CPUs.
    return TorchTrainer(_work, train_loop_config=config, scaling_config=scaling, run_config=run)


def _retries_within(wait_s: float | None) -> int:
    """Ray Train waits for room in tries of a minute, and keeps the autoscaler asking between them."""
    try_s = os.environ.get(
        constants.WORKER_GROUP_START_TIMEOUT_S_ENV_VAR, constants.DEFAULT_WORKER_GROUP_START_TIMEOUT_S
    )
    return -1 if wait_s is None else math.ceil(wait_s / float(try_s)) - 1


def scratch_folder(job: Job) -> str:
    """For Ray's own files, of which a rerun needs none. It goes with the cache, even after a kill."""
    return tempfile.mkdtemp(dir=make_cache(job.cache_owner))


def _loopback_variables() -> dict[str, str]:
    """Where Ray keeps to loopback, so do gloo and NCCL. They would choose the host name's interface."""
    if ray.util.get_node_ip_address() != "127.0.0.1" or sys.platform == "win32":
        return {}
    return dict.fromkeys(("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"), socket.if_indextoname(1))


def _work(config: dict[str, Any]) -> Any:
    def report(progress: Progress) -> None:
        if config["relay"] and is_first_worker():
            config["relay"](progress)
        if 0 < progress.scored_step == progress.step:  # a barrier, so it is kept for validations
            ray.train.report(metrics(progress))

    prepare_worker(config["job"], config["threads"], config["s3"])
    logging.getLogger().setLevel(logging.WARNING)  # Ray Train lowers it, and S3's client then chatters
    try:
        return train_loop(config["job"], get_device(), report)
    except Diverged as error:  # returned, since Ray would restart after anything raised
        return error


def prepare_worker(job: Job, threads: int, s3_variables: dict[str, str]) -> None:
    os.environ.update(s3_variables | os.environ)
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    if not job.folder.identity.exists():
        raise InputError(
            f"A worker's machine cannot see {job.folder.root}. Put --out and --data on S3 or a shared disk."
        )


def metrics(progress: Progress) -> dict[str, Any]:
    return {"step": progress.scored_step, "score": progress.best.score if progress.best else 0.0}


def _explained(error: Exception) -> CrackdistError:
    for failure in getattr(error, "worker_failures", {}).values():
        if isinstance(failure, CrackdistError):
            return failure
    return _stopped(str(error))


def _stopped(cause: str) -> CrackdistError:
    return CrackdistError(
        f"Training stopped. Run the same command to resume from the last checkpoint.\n{cause}"
    )


@contextlib.contextmanager
def _relayed(display: Report) -> Iterator[Report]:
    """A function for a worker to call, which calls `display` here."""
    queue = Queue(actor_options=_on_node(ray.get_runtime_context().get_node_id()))

    def show() -> None:
        while progress := queue.get():
            display(progress)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield queue.put_nowait
    finally:
        queue.put(None)
        thread.join()
        queue.shutdown(force=True)


@contextlib.contextmanager
def _own_interrupt() -> Iterator[None]:
    """On Ctrl-C, Ray Train stops its workers but exits with status 0; and it leaves its handler in place."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    except SystemExit:
        raise KeyboardInterrupt from None
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, handler)


@contextlib.contextmanager
def cache_removed_after(owner: Location) -> Iterator[None]:
    try:
        yield
    finally:
        task = ray.remote(remove_cache)
        nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"]]
        ray.wait(
            [task.options(**_on_node(node)).remote(owner) for node in nodes],
            num_returns=len(nodes),
            timeout=60,
        )


def _on_node(node_id: str) -> dict[str, Any]:
    return {"num_cpus": 0, "scheduling_strategy": NodeAffinitySchedulingStrategy(node_id, soft=False)}
