"""A real Ray cluster on loopback, started as an operator would, in processes of its own."""

import contextlib
import os
import secrets
import subprocess
import sys
import tempfile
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

address, cpus, gpus = sys.argv[1:]
options = dict(object_store_memory=2**28, min_worker_port=0, max_worker_port=0, dashboard_agent_listen_port=0)
node = Node(RayParams(gcs_address=address, num_cpus=int(cpus), num_gpus=int(gpus), **options), head=False)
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
    """`environment` is what a process needs in order to join it at `address`."""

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
        }
        self.nodes = []

    def add_node(self, cpus=2, gpus=0):
        """The first node is the head. Its GPUs are only counted, so they need not exist."""
        if self.nodes:
            command = [sys.executable, "-c", WORKER_NODE, self.address, str(cpus), str(gpus)]
        else:
            command = [
                *[*RAY, "start", "--block", "--head", f"--num-cpus={cpus}", f"--num-gpus={gpus}"],
                *[f"--port={self.port}", f"--dashboard-port={self.dashboard_port}"],
                *[f"--dashboard-agent-listen-port={self.agent_port}", f"--object-store-memory={2**28}"],
                *["--min-worker-port=0", "--max-worker-port=0"],
            ]
        log = self.home / f"node-{len(self.nodes)}.log"
        with log.open("w") as output:
            node = subprocess.Popen(
                command,
                env=self.environment | {"PYTHONUNBUFFERED": "1"},
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        self.nodes.append(node)
        wait_until(lambda: "Ray runtime started" in log.read_text() or node.poll() is not None)
        assert node.poll() is None, log.read_text()
        return node

    def remove_node(self, node):
        """Without warning, as when a spot machine vanishes."""
        kill_tree(node.pid)
        node.wait()

    def start_job(self, script, *arguments):
        """`ray job submit --working-dir . -- python SCRIPT ARGUMENTS`, still running."""
        wait_until(lambda: is_listening(self.agent_port))  # a submission waits only 10 s for it
        submit = [*RAY, "job", "submit", f"--address=http://127.0.0.1:{self.dashboard_port}"]
        return subprocess.Popen(
            [*submit, "--working-dir", ".", "--", sys.executable, script, *map(str, arguments)],
            cwd=REPOSITORY,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run_job(self, script, *arguments, timeout=300):
        job = self.start_job(script, *arguments)
        try:
            output, _ = job.communicate(timeout=timeout)
        finally:
            job.kill()
        return subprocess.CompletedProcess(job.args, job.returncode, output)


@contextlib.contextmanager
def local_cluster(cpus=2, gpus=0):
    # Not pytest's folder: the paths of Ray's sockets must stay under 108 bytes.
    with tempfile.TemporaryDirectory(prefix="r", dir="/tmp", ignore_cleanup_errors=True) as home:
        cluster = LocalCluster(home)
        try:
            cluster.add_node(cpus, gpus)
            yield cluster
        finally:
            for node in cluster.nodes:
                if node.poll() is None:
                    cluster.remove_node(node)


@pytest.fixture(scope="module")
def ray_head(s3_environment):
    """A plain two-CPU head, whose jobs can reach the S3 server."""
    with local_cluster() as cluster:
        yield cluster
