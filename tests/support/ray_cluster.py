"""A real Ray cluster on loopback, started as an operator would, in processes of its own."""

import contextlib
import http.client
import json
import os
import secrets
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from tests.support.s3 import free_port, is_listening, wait_until

REPOSITORY = Path(__file__).parents[2]
RAY = [sys.executable, "-m", "ray.scripts.scripts"]
# `ray start --address` refuses to run while Ray is kept on loopback.
WORKER_NODE = """
import signal, sys
from ray._private.node import Node
from ray._private.parameter import RayParams

address, folder = sys.argv[1:]
options = dict(object_store_memory=2**28, min_worker_port=0, max_worker_port=0, dashboard_agent_listen_port=0)
node = Node(RayParams(gcs_address=address, num_cpus=1, temp_dir=folder or None, **options), head=False)
print("Ray runtime started")
signal.pause()
"""


def kill_tree(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


class LocalCluster:
    """A head without CPUs, and worker nodes of one each. A process joins at `address` with `environment`."""

    def __init__(self, home):
        self.home = Path(home)
        (self.home / "ray_bootstrap_config.yaml").write_text("{}")  # stops the cloud metadata probe
        self.port, self.dashboard_port, self.agent_port = free_port(), free_port(), free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.environment = {name: value for name, value in os.environ.items() if name != "RAY_ADDRESS"} | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "disabled",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "GLOO_SOCKET_IFNAME": "lo",
            # A lost node is noticed in about 5 s, not 30.
            "RAY_health_check_period_ms": "1000",
            "RAY_health_check_initial_delay_ms": "2000",
            # On a busy machine, Ray's own processes need longer to start than it allows.
            "RAY_DASHBOARD_STARTUP_TIMEOUT_S": "300",
            "RAY_DASHBOARD_SUBPROCESS_MODULE_WAIT_READY_TIMEOUT": "300",
            "RAY_worker_register_timeout_seconds": "300",
            "RAY_worker_niceness": "0",  # at Ray's 15, any other test would starve its workers
            # Ray Train's tries to find room take 2 s, not 60.
            "RAY_TRAIN_WORKER_GROUP_START_TIMEOUT_S": "2",
        }
        self.processes, self.workers = [], []

    def start_head(self):
        self._start(
            [
                *[*RAY, "start", "--block", "--head", "--num-cpus=0", "--num-gpus=0"],
                *[f"--port={self.port}", f"--dashboard-port={self.dashboard_port}"],
                *[f"--dashboard-agent-listen-port={self.agent_port}", f"--object-store-memory={2**28}"],
                *["--min-worker-port=0", "--max-worker-port=0"],
            ],
            self.home,
        )

    def add_worker(self, own_disk=True):
        """With its own disk, it has its own copy of a job's files, and its own training cache."""
        disk = self.home / str(len(self.processes)) if own_disk else self.home
        disk.mkdir(exist_ok=True)
        command = [sys.executable, "-c", WORKER_NODE, self.address, str(disk) if own_disk else ""]
        self.workers.append(self._start(command, disk))

    def lose_worker(self):
        """The oldest goes without warning, as when a spot machine vanishes."""
        node = self.workers.pop(0)
        kill_tree(node.pid)
        node.wait()

    def resize(self, workers, own_disk=True):
        while len(self.workers) > workers:
            self.lose_worker()
        while len(self.workers) < workers:
            self.add_worker(own_disk)
        wait_until(self.knows_its_nodes, every_s=0.2)

    def knows_its_nodes(self):
        return len(self.listed("nodes", "ALIVE")) == len(self.workers) + 1

    def listed(self, kind, state):
        """The ids of the "nodes", "actors" or "placement_groups" in that state."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.dashboard_port)) as dashboard:
            query = f"filter_keys=state&filter_predicates=%3D&filter_values={state}"
            token = self.environment["RAY_AUTH_TOKEN"]
            dashboard.request("GET", f"/api/v0/{kind}?{query}", headers={"Authorization": f"Bearer {token}"})
            rows = json.load(dashboard.getresponse())["data"]["result"]["result"]
        return {row[f"{kind.removesuffix('s')}_id"] for row in rows}

    def start_job(self, script, *arguments, **variables):
        """`ray job submit --working-dir . -- python SCRIPT ARGUMENTS`, still running."""
        wait_until(lambda: is_listening(self.agent_port))  # a submission waits only 10 s for it
        submit = [*RAY, "job", "submit", f"--address=http://127.0.0.1:{self.dashboard_port}"]
        submit += ["--working-dir", ".", "--runtime-env-json", json.dumps({"env_vars": variables})]
        log = self.home / f"{len(self.processes)}.log"
        process = self._spawn([*submit, "--", sys.executable, script, *map(str, arguments)], log, self.home)
        return RunningJob(self, process, log)

    def _start(self, command, disk, tries=4):
        log = self.home / f"{len(self.processes)}.log"
        node = self._spawn(command, log, disk)
        wait_until(lambda: "Ray runtime started" in log.read_text() or node.poll() is not None, 300, 0.1)
        if tries > 1 and "timed out during startup" in log.read_text():  # Ray's 30 s cannot be raised
            return self._start(command, disk, tries - 1)
        assert node.poll() is None, log.read_text()
        return node

    def _spawn(self, command, log, disk):
        environment = self.environment | {"PYTHONUNBUFFERED": "1", "TMPDIR": str(disk)}
        with log.open("w") as output:
            self.processes.append(
                subprocess.Popen(command, cwd=REPOSITORY, env=environment, stdout=output, stderr=output)
            )
        return self.processes[-1]


@dataclass
class RunningJob:
    cluster: LocalCluster
    process: subprocess.Popen
    log: Path

    def wait_until(self, condition):
        def holds():
            assert self.process.poll() is None, self.log.read_text()
            return condition()

        return wait_until(holds, 300, every_s=0.2)

    def wait_for_demand(self, kind, tries=1):
        """As an autoscaler would: until the job has asked that often for room that is not there."""
        state, asked = {"actors": "PENDING_CREATION", "placement_groups": "PENDING"}[kind], set()
        self.wait_until(self.cluster.knows_its_nodes)
        self.wait_until(lambda: asked.update(self.cluster.listed(kind, state)) or len(asked) >= tries)

    def replace_worker_late(self, kind, tries=1):
        self.cluster.lose_worker()
        self.wait_for_demand(kind, tries)
        self.cluster.add_worker()

    def output(self, status=0):
        """Once it has ended."""
        wait_until(lambda: self.process.poll() is not None, 600, 0.1)
        assert self.process.returncode == status, self.log.read_text()
        return self.log.read_text()


@contextlib.contextmanager
def local_cluster():
    # Not pytest's folder: the paths of Ray's sockets must stay under 108 bytes.
    with tempfile.TemporaryDirectory(prefix="r", dir="/tmp", ignore_cleanup_errors=True) as home:
        cluster = LocalCluster(home)
        try:
            cluster.start_head()
            yield cluster
        finally:
            for process in cluster.processes:
                if process.poll() is None:
                    kill_tree(process.pid)
                    process.wait()


@pytest.fixture(scope="module")
def cluster(s3_environment):
    """Its jobs can reach the S3 server. Each test begins by resizing it."""
    with local_cluster() as cluster:
        yield cluster
