"""Join a Ray cluster, or start a private Ray that listens on loopback only and contacts nothing.

Importing this module does not import Ray.
"""

import contextlib
import importlib.util
import logging
import os
import secrets
import site
import socket
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crackdist.errors import CrackdistError, InputError
from crackdist.machine import usable_cores
from crackdist.storage import Location

# Jobs pass paths and small rows, never pixels. Ray's default would claim 30% of the memory.
_OBJECT_STORE_BYTES = 256 * 2**20
_UNPACKING_LIMIT_S = 60


def ray_is_installed() -> bool:
    return importlib.util.find_spec("ray") is not None


def inside_cluster() -> bool:
    """True in a Ray job, where RAY_ADDRESS names a cluster, and after the caller's own `ray.init`."""
    # An http address is the dashboard's, set for the sake of `ray job submit`.
    address = os.environ.get("RAY_ADDRESS", "")
    named = address not in ("", "local") and not address.startswith(("http://", "https://"))
    ray = sys.modules.get("ray")
    return named or bool(ray and ray.is_initialized())


def refuse_job_copy(out: Location) -> None:
    if out.is_local and "/runtime_resources/working_dir_files/" in out.uri:
        raise InputError(
            f"{out} is inside the job's temporary copy of the working directory, which Ray deletes. "
            "Give --out an absolute path or an s3:// address."
        )


@contextlib.contextmanager
def ray_session(
    address: str | None = None, *, dashboard: bool = False, cpus: int | None = None
) -> Iterator[None]:
    """Ray, ready for use. `dashboard` and `cpus` apply only to an embedded Ray."""
    if not ray_is_installed():
        raise InputError("This needs Ray: pip install 'ray[data,default]', or use --workers 1.")
    import ray

    if ray.is_initialized():
        yield
        return
    with contextlib.ExitStack() as stack:
        if address or inside_cluster():
            working_directory = os.getcwd()
            _join(address or os.environ["RAY_ADDRESS"])
            _wait_for_nodes_of_this_machine()
            os.chdir(working_directory)  # it may be a new folder of the same name
        else:
            _start_embedded(stack, dashboard, cpus or usable_cores())
        stack.callback(ray.shutdown)
        yield


def cluster_capacity(resource: str) -> float:
    """The most "CPU" or "GPU" that the cluster has now or that its autoscaler may add.

    Ray does not tell a job the autoscaler's limits, so the cluster's files state them in variables.
    """
    import ray

    variable = f"CRACKDIST_MAX_{resource}S"
    limit = os.environ.get(variable, "").strip() or "0"
    if not limit.isdecimal():
        raise InputError(f"{variable} must be a whole number, not {limit!r}.")
    return float(max(ray.cluster_resources().get(resource, 0), int(limit)))


def _join(address: str) -> None:
    import ray

    if "://" in address:
        raise InputError(
            f"{address} is not a Ray head's address. Give HOST:6379 on a machine of the cluster, "
            "or send the job there with `ray job submit`."
        )
    try:
        if address != "auto":
            # Ray itself would keep trying for minutes.
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        ray.init(address, logging_level=logging.WARNING)
    except (OSError, ValueError, ray.exceptions.AuthenticationError) as error:
        raise CrackdistError(f"Cannot join the Ray cluster at {address} (HOST:PORT): {error}") from error


def _wait_for_nodes_of_this_machine() -> None:
    """Nodes on one machine share a job's working directory, and each deletes and unpacks it again.

    They do so as the driver joins, which may then miss its own modules. A task runs only after that.
    """
    import ray

    host = socket.gethostname()
    nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"] and node["NodeManagerHostname"] == host]
    if len(nodes) > 1:
        nothing = ray.remote(num_cpus=0)(lambda: None)
        tasks = [nothing.options(label_selector={"ray.io/node-id": node}).remote() for node in nodes]
        for late in ray.wait(tasks, num_returns=len(tasks), timeout=_UNPACKING_LIMIT_S)[1]:
            ray.cancel(late)


def _start_embedded(stack: contextlib.ExitStack, dashboard: bool, cpus: int) -> None:
    import ray
    from ray._private import ray_constants
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    real_home = str(Path.home())
    switches = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on Linux too, this is what keeps servers on loopback
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "PYTHONUSERBASE": site.getuserbase(),
    }
    stack.enter_context(_changed(os.environ, switches))
    # Ray read the first switch when it was imported, and caches the token.
    stack.enter_context(_changed(vars(ray_constants), {"ENABLE_RAY_CLUSTER": False}))
    AuthenticationTokenLoader.instance().reset_cache()
    stack.callback(AuthenticationTokenLoader.instance().reset_cache)

    # A head asks cloud metadata addresses where it runs, unless it finds this file in its home.
    private_home = stack.enter_context(tempfile.TemporaryDirectory(prefix="crackdist-ray-"))
    Path(private_home, "ray_bootstrap_config.yaml").write_text("{}")
    with _changed(os.environ, {"HOME": private_home, "USERPROFILE": private_home}):
        ray.init(
            "local",
            num_cpus=cpus,
            include_dashboard=dashboard,
            object_store_memory=_OBJECT_STORE_BYTES,
            logging_level=logging.WARNING,
            runtime_env={"env_vars": {"HOME": real_home, "USERPROFILE": real_home}},
        )


@contextlib.contextmanager
def _changed(mapping: Any, changes: dict[str, Any]) -> Iterator[None]:
    before = {name: mapping[name] for name in changes if name in mapping}
    mapping.update(changes)
    try:
        yield
    finally:
        for name in changes:
            mapping.pop(name, None)
        mapping.update(before)
