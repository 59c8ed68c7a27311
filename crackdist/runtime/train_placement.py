"""What each training worker asks of the cluster."""

from collections.abc import Sequence
from dataclasses import dataclass

from crackdist.errors import InputError
from crackdist.runtime.startup import cluster_capacity
from crackdist.wording import counted


@dataclass(frozen=True)
class Placement:
    workers: int  # of one run
    runs: int  # at a time
    use_gpu: bool
    cpus_each: float
    threads: int


@dataclass(frozen=True)
class Capacity:
    cpus: float  # these two include what an autoscaler may add
    gpus: float
    node_cpus: Sequence[float]  # of the nodes that are up

    @classmethod
    def of_cluster(cls) -> Capacity:
        import ray

        node_cpus = [node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"]]
        return cls(cluster_capacity("CPU"), cluster_capacity("GPU"), node_cpus)


def place(
    capacity: Capacity, workers: int | None, device: str, batch_size: int, max_runs: int = 1
) -> Placement:
    """Ray would wait for ever for resources that cannot come, so those are refused here."""
    use_gpu = device == "cuda" or (device == "auto" and capacity.gpus > 0)
    workers = workers or (min(max(int(capacity.gpus), 1), batch_size) if use_gpu else 1)
    if use_gpu and workers > capacity.gpus:
        raise InputError(
            f"This asks for {counted(workers, 'GPU')}, one for each worker, but Ray has "
            f"{capacity.gpus:g}. Use fewer --workers, or --device cpu. If an autoscaler adds GPU nodes, set "
            "CRACKDIST_MAX_GPUS and CRACKDIST_MAX_CPUS to the most that it may have."
        )
    if not use_gpu and not capacity.cpus:
        raise InputError("This Ray cluster has no CPU for workers. If it autoscales, set CRACKDIST_MAX_CPUS.")
    runs = max(1, min(max_runs, int(capacity.gpus if use_gpu else capacity.cpus) // workers))
    count = runs * workers
    if use_gpu:  # one GPU's node may have few of the CPUs, and loaders use what is there
        return Placement(workers, runs, True, 0, 1)
    nodes = capacity.node_cpus
    for cpus in range(int(max(nodes, default=0)), 0, -1):
        if sum(node // cpus for node in nodes) >= count:  # a worker cannot span nodes
            return Placement(workers, runs, False, cpus, cpus)
    # Fewer cores than workers: they share, unless more nodes can come.
    return Placement(workers, runs, False, int(100 / -(-count // capacity.cpus)) / 100, 1)
