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
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"  # torch's threads spin on a core that another worker needs
for name in ("RAY_ADDRESS", "RAY_API_SERVER_ADDRESS"):
    os.environ.pop(name, None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

pytest_plugins = [
    "tests.support.browser",
    "tests.support.models",
    "tests.support.mosaics",
    "tests.support.reports",
    "tests.support.s3",
    "tests.support.surveys",
    "tests.support.ray_cluster",
]

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

# Tests here start Ray, worker processes or torch. The longest come first, so that no core ends up waiting.
SLOW_PLACES = [
    "runtime",
    "reviewing",
    "test_installed.py",
    "training",
    "execution",
    "survey",
    "defects",
    "models",
    "tuning",
    "evaluation",
    "cluster",
    "segment",
    "datasets/test_crops.py",
]
SLOW_FIXTURES = {"browser", "dark_line_model", "faults", "s3_environment", "shared_data"}


def slow_place_of(path):
    return next((place for place in SLOW_PLACES if path.is_relative_to(Path(__file__).parent / place)), None)


def pytest_ignore_collect(collection_path, config):
    """The quick part does not wait for the imports of tests that it leaves out."""
    return True if config.option.markexpr == "not slow" and slow_place_of(collection_path) else None


@pytest.hookimpl(tryfirst=True)  # before markers are read
def pytest_collection_modifyitems(items):
    for item in items:
        place = slow_place_of(item.path)
        if place or SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        # One worker takes a whole file, to build its fixtures once, and all of Ray, for its fixed ports.
        item.add_marker(pytest.mark.xdist_group(place if place == "runtime" else item.path.stem))
    rank = {place: index for index, place in enumerate(SLOW_PLACES)}
    items.sort(key=lambda item: rank.get(slow_place_of(item.path), len(rank)))


@pytest.fixture(scope="session")
def shared_data():
    """Real, public photos that may not be redistributed, so they lie beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("../shared/data is missing")
    return SHARED_DATA
