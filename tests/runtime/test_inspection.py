"""Inspection through real Ray."""

import contextlib
import ipaddress
import os

import psutil
import pytest

import crackdist
from crackdist.execution.job import Task, make_batches
from crackdist.runtime.inspection import RayEngine, size_pool
from crackdist.storage import FileInfo, Location
from crackdist.store.results import read_summary
from tests.support.ray_cluster import kill_tree
from tests.support.s3 import wait_until
from tests.support.surveys import contents, make_survey, start_command


def listening_addresses(pid):
    root = psutil.Process(pid)
    family = {process.pid for process in [root, *root.children(recursive=True)]}
    sockets = [each for each in psutil.net_connections() if each.pid in family and each.status == "LISTEN"]
    return {ipaddress.ip_address(each.laddr.ip.removeprefix("::ffff:")) for each in sockets}


def has_started_ray(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return any(child.name() == "gcs_server" for child in psutil.Process(pid).children())


def test_embedded_ray_stays_on_loopback_survives_faults_and_gives_the_same_rows(tmp_path, faults):
    names = ["a.jpg", "b/c.jpg", "crash.jpg", "gate.jpg", "parent-killed.jpg", "z.jpg"]
    photos = make_survey(tmp_path / "photos", names)
    # None of the switches that the tests set: the product must set its own.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    options = ["--save-masks", "--mm-per-px", 0.1, "--workers", 2]
    run = start_command(photos, "--out", tmp_path / "ray", *options, env=environment)
    try:
        wait_until(lambda: has_started_ray(run.pid) or run.poll() is not None)
        (faults / "break-a-worker").touch()  # only now: the isolated process that started before Ray is gone
        wait_until(lambda: any(faults.glob("waiting-*")) or run.poll() is not None, 300)
        addresses = listening_addresses(run.pid)
        (faults / "open").touch()
        output, _ = run.communicate(timeout=300)
    finally:
        kill_tree(run.pid)
    assert addresses and all(address.is_loopback for address in addresses)
    assert run.returncode == 3, output
    summary = read_summary(tmp_path / "ray")
    assert summary.throughput.engine == "ray" and [failure.path for failure in summary.failures] == [
        "crash.jpg"
    ]
    assert (faults / "seen-parent-killed.jpg").exists() and not (faults / "break-a-worker").exists()
    crackdist.inspect(photos, tmp_path / "here", save_masks=True, mm_per_px=0.1)
    assert contents(tmp_path / "ray") == contents(tmp_path / "here")


@pytest.mark.parametrize(("trouble", "message"), [("No space.", "No space"), (None, "keep dying.* of a")])
def test_rounds_go_on_while_they_finish_batches_and_then_give_up(monkeypatch, trouble, message):
    sizes = []

    def finish_one_every_other_time_but_never_the_last(self, job, waiting):
        sizes.append(len(waiting))
        if len(waiting) > 1 and len(sizes) % 2 == 0:
            yield waiting.popitem()
        return trouble

    monkeypatch.setattr(RayEngine, "_round", finish_one_every_other_time_but_never_the_last)
    monkeypatch.setattr("gc.collect", lambda: None)
    with pytest.raises(crackdist.CrackdistError, match=message):
        list(RayEngine("cpu", 1, 1, 1, 0).run(None, large_photos(5)))
    assert sizes == [5, 5, 4, 4, 3, 3, 2, 2, 1, 1, 1]


def large_photos(count):
    return make_batches([Task("a", FileInfo("a", 8_000_000, ""), None, None, "", "")] * count)


@pytest.mark.parametrize(
    ("photos", "workers", "device", "capacity", "present", "expected"),
    [
        (100, None, "auto", (2, 0), (2, 0), ("cpu", 2, 1, 0)),
        (100, 3, "auto", (2, 0), (2, 0), ("cpu", 3, 0.6666, 0)),
        (100, None, "cpu", (16, 2), (16, 2), ("cpu", 16, 1, 0)),
        (100, None, "auto", (12, 2), (12, 2), ("cuda", 12, 1, 0.1666)),
        (100, 2, "auto", (64, 2), (64, 2), ("cuda", 2, 1, 1)),
        (3, None, "auto", (64, 2), (64, 2), ("cuda", 3, 1, 0.5)),
        # GPU workers that start at zero: one is rented for a small survey, and all for a large one.
        (100, None, "auto", (40, 10), (0, 0), ("cuda", 4, 1, 0.25)),
        (10_000, None, "auto", (40, 10), (0, 0), ("cuda", 40, 1, 0.25)),
    ],
)
def test_the_pool_fits_the_cluster(photos, workers, device, capacity, present, expected):
    capacity, present = (dict(zip(["CPU", "GPU"], pair, strict=True)) for pair in (capacity, present))
    pool = size_pool(large_photos(photos), workers, device, capacity, present)
    assert (pool.device, pool.workers, pool.cpus_each, pool.gpus_each) == expected


@pytest.mark.parametrize(("cards", "workers"), [(["H100"], 48), (["H100", "L4"], 22), (["H100", "New"], 16)])
def test_workers_follow_the_cores_as_far_as_the_smallest_card_has_room(cards, workers):
    capacity = {"CPU": 48, "GPU": 2}
    present = capacity | {f"accelerator_type:{card}": 1 for card in cards}
    assert size_pool(large_photos(100), None, "cuda", capacity, present).workers == workers


def test_what_would_hang_or_be_lost_is_refused(tmp_path):
    with pytest.raises(crackdist.InputError, match="no GPU"):
        size_pool(large_photos(1), None, "cuda", {"CPU": 2, "GPU": 0}, {"CPU": 2})
    photos = make_survey(tmp_path / "photos", 1)
    job_copy = Location.parse(tmp_path / "runtime_resources/working_dir_files/_ray_pkg_1/out")
    with pytest.raises(crackdist.InputError, match="Ray deletes"):
        crackdist.inspect(photos, job_copy.uri)
    with pytest.raises(crackdist.InputError, match="ray job submit"):
        crackdist.inspect(photos, tmp_path / "out", address="http://127.0.0.1:8265")
