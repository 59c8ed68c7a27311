"""A real S3 server on loopback."""

import contextlib
import os
import socket
import subprocess
import sys
import time
import uuid

import pytest

from crackdist.storage import Location, s3


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=120, every_s=0.02):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(every_s)
    return outcome


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def s3_server():
    """Sets and yields the variables that lead to the server, for this process and those that it starts."""
    port = free_port()
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
    }
    command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(port)]
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        wait_until(lambda: is_listening(port))
        with pytest.MonkeyPatch.context() as patch:
            for name in ("AWS_PROFILE", "AWS_ENDPOINT_URL_S3", "AWS_SESSION_TOKEN"):
                patch.delenv(name, raising=False)
            for name, value in variables.items():
                patch.setenv(name, value)
            yield variables
    finally:
        server.kill()
        server.wait()


def new_bucket():
    """s3://NAME of a new, empty bucket."""
    name = f"test-{uuid.uuid4().hex[:12]}"
    s3.filesystem().call_s3("create_bucket", Bucket=name)
    return f"s3://{name}"


def copy_folder(source, target):
    source, target = Location.parse(source), Location.parse(target)
    for file in source.list_files():
        (target / file.relative_path).write_bytes((source / file.relative_path).read_bytes())
    return target


@pytest.fixture(scope="session")
def s3_environment():
    with s3_server() as variables:
        yield variables


@pytest.fixture
def s3_bucket(s3_environment):
    return new_bucket()
