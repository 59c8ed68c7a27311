"""Outages that together outlast a job's limit on waiting, and then one that alone does, on a real cluster.

python -m benchmarks.outages [--limit-s 90] [--jobs train,tune,tune-on-two]

Each job loses a node twice, for three fifths of the limit, and must go on. Then a node stays away, and the
job must give up with its message. The limit has to be well above the start-up time of a node and a worker.
"""

import argparse
import tempfile
import time
from pathlib import Path

from tests.support.labelled import write_set
from tests.support.ray_cluster import LocalCluster, local_cluster
from tests.support.s3 import copy_folder, new_bucket, s3_server
from tests.support.training import progress_of, tiny_recipe, write_recipe

# The script, its workers, and the training run to watch.
JOBS = {
    "train": ("jobs/train.py", 2, "out"),
    "tune": ("jobs/tune.py", 1, "out/trials/000"),
    "tune-on-two": ("jobs/tune.py", 2, "out/trials/000"),
}


def drill(cluster: LocalCluster, name: str, scratch: Path, limit_s: float) -> None:
    (script, workers, run), bucket = JOBS[name], new_bucket()
    data = copy_folder(scratch / "data", f"{bucket}/data")
    cluster.resize(workers)
    options = ["--data", data, "--out", f"{bucket}/out", "--config", scratch / "recipe.yaml"]
    job = cluster.start_job(
        script, *options, "--workers", workers, CRACKDIST_MAX_WAIT_MINUTES=f"{limit_s / 60}"
    )
    for outage in range(3):
        step = progress_of(f"{bucket}/{run}").step
        job.wait_until(lambda step=step: progress_of(f"{bucket}/{run}").step > step)
        cluster.lose_worker()
        lost_at = time.monotonic()
        print(f"{name}: lost a node at step {progress_of(f'{bucket}/{run}').step}", flush=True)
        if outage < 2:
            time.sleep(0.6 * limit_s)
            cluster.add_worker()
    output = job.output(status=1)
    if "Waited" not in output:
        raise SystemExit(output)
    print(f"{name}: gave up {time.monotonic() - lost_at:.0f} s into the third outage", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit-s", type=float, default=90)
    parser.add_argument("--jobs", default=",".join(JOBS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, s3_server(), local_cluster() as cluster:
        scratch = Path(folder)
        write_set(scratch / "data")
        recipe = tiny_recipe(max_steps=100_000, checkpoint_every_s=0, search={"trials": 1})
        write_recipe(scratch / "recipe.yaml", recipe)
        for name in arguments.jobs.split(","):
            drill(cluster, name, scratch, arguments.limit_s)


if __name__ == "__main__":
    main()
