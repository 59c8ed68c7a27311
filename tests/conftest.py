"""Switches that keep every test on this machine, and the fixtures that all tests share."""

import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.update(
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    RAY_USAGE_STATS_ENABLED="0",
    RAY_USAGE_STATS_REPORT_URL="disabled",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_DEFAULT_REGION="us-east-1",
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_OFFLINE="1",
)
if sys.platform == "linux":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
for name in ("RAY_ADDRESS", "RAY_API_SERVER_ADDRESS"):
    os.environ.pop(name, None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

pytest_plugins = [
    "tests.support.browser",
    "tests.support.models",
    "tests.support.reports",
    "tests.support.s3",
    "tests.support.surveys",
    "tests.support.ray_cluster",
]


@pytest.fixture(scope="session")
def shared_data():
    """Real, public photos that may not be redistributed, so they lie beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is missing")
    return folder
