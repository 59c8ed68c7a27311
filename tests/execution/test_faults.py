"""Runs that are killed, that share a folder, or that meet bad files and a full disk."""

import errno
import itertools
import os
import signal
import subprocess
import sys

import psutil
import pytest

import crackdist
from crackdist.execution import memory_claims, worker
from crackdist.store.journal import JOURNAL_FOLDER
from crackdist.store.ownership import FolderBusy
from crackdist.store.pictures import PICTURES_FOLDER
from crackdist.store.results import read_summary
from tests.support.s3 import wait_until
from tests.support.surveys import contents, make_survey, photo_rows, start_command

PHOTO_COUNT = 12


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """A survey, and what a run over it leaves."""
    folder = tmp_path_factory.mktemp("unbroken")
    crackdist.inspect(make_survey(folder / "photos", PHOTO_COUNT), folder / "out", save_masks=True)
    return folder / "photos", contents(folder / "out")


def test_a_file_that_brings_down_its_decoder_fails_alone(tmp_path, faults, monkeypatch):
    monkeypatch.setattr(worker, "DECODING_LIMIT_S", (2, 0))
    names = ["a.jpg", "always-killed.jpg", "crash.jpg", "hang.jpg", "killed-once.jpg", "z.jpg"]
    photos, out = make_survey(tmp_path / "photos", names), tmp_path / "out"
    assert crackdist.inspect(photos, out).exit_status == 3
    rows = photo_rows(out)
    assert [rows[name]["error_kind"] for name in names] == [
        None,
        "passing",
        "crashed",
        "crashed",
        None,
        None,
    ]
    assert "crashed (SIGSEGV)" in rows["crash.jpg"]["error"] and "hung" in rows["hang.jpg"]["error"]

    for seen in faults.iterdir():
        seen.unlink()
    assert crackdist.inspect(photos, out).exit_status == 3  # one is still not inspected
    assert [seen.name for seen in faults.iterdir()] == ["seen-always-killed.jpg"]


def test_a_photo_too_large_for_the_memory_keeps_its_rows_and_is_tried_again(tmp_path, monkeypatch):
    photos, out = make_survey(tmp_path / "photos", 1), tmp_path / "out"
    crackdist.inspect(photos, out)
    before = contents(out)
    with monkeypatch.context() as patch:
        patch.setattr(worker, "BYTES_PER_PIXEL", 2**30)
        patch.setattr(memory_claims, "_PATIENCE_S", 0)
        summary = crackdist.inspect(photos, out, max_gap_px=10)
    [failure] = summary.failures
    assert summary.exit_status == 3 and failure.earlier_rows_kept and "not at fault" in failure.error
    assert contents(out) == before
    assert crackdist.inspect(photos, out).counts.inspected == 1


def test_runs_killed_one_after_another_lose_nothing(tmp_path, unbroken):
    photos, expected = unbroken
    out = tmp_path / "out"
    moments = [("crackdist.json", 1), ("journal/*.arrow", 3), ("masks/*.png", 1), ("masks/*.png", 10)]
    for pattern, count in moments:
        run = start_command(photos, "--out", out, "--save-masks", "--workers", 1)
        wait_until(lambda: len(list(out.glob(pattern))) >= count or run.poll() is not None)  # noqa: B023
        run.kill()
        run.communicate(timeout=60)  # ends once the children, which share the pipe, have gone too
    assert crackdist.inspect(photos, out).counts.inspected <= PHOTO_COUNT - 10
    assert contents(out) == expected


def test_a_second_run_is_refused_until_the_first_is_killed(tmp_path, faults):
    photos, out = make_survey(tmp_path / "photos", ["gate.jpg"]), tmp_path / "out"
    (photos / "bad.jpg").write_bytes(b"x" * 100_000)  # the largest goes first
    first = start_command(photos, "--out", out, "--workers", 1)
    try:
        wait_until(lambda: any(faults.glob("waiting-*")) and any(out.glob("journal/*.arrow")))
        children = psutil.Process(first.pid).children()
        with pytest.raises(FolderBusy, match="Another run"):
            crackdist.inspect(photos, out)
    finally:
        first.kill()
    wait_until(
        lambda: all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in children)
    )
    with pytest.raises(crackdist.InputError, match="has not finished"):
        read_summary(out)
    (faults / "open").touch()
    summary = crackdist.inspect(photos, out)
    assert (summary.counts.inspected, summary.exit_status) == (1, 3)  # the killed run never told of bad.jpg


def test_ctrl_c_stops_at_once_and_blames_no_photo(tmp_path, faults):
    photos, out = make_survey(tmp_path / "photos", ["gate.jpg"]), tmp_path / "out"
    # Tests started as a shell's background job ignore SIGINT, and would pass that on.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    run = start_command(photos, "--out", out, start_new_session=True)
    signal.signal(signal.SIGINT, inherited)
    wait_until(lambda: any(faults.glob("waiting-*")))
    os.killpg(run.pid, signal.SIGINT)
    output, _ = run.communicate(timeout=60)
    assert run.returncode == 130 and "Traceback" not in output
    assert not list(out.glob("journal/*"))


def test_a_run_frozen_past_its_lease_cannot_harm_its_successor(tmp_path, faults, s3_bucket):
    # At the real lease length: both runs must count the same one.
    photos, out = make_survey(tmp_path / "photos", ["gate.jpg"]), f"{s3_bucket}/out"
    frozen = start_command(photos, "--out", out, "--mm-per-px", 9, "--no-report")
    try:
        wait_until(lambda: any(faults.glob("waiting-*")))
        frozen.send_signal(signal.SIGSTOP)
        (faults / "open").touch()
        crackdist.inspect(photos, out, mm_per_px=0.1, save_masks=True)
        expected = contents(out)
    finally:
        frozen.send_signal(signal.SIGCONT)
    output, _ = frozen.communicate(timeout=60)
    assert frozen.returncode == 1 and "Another run" in output, output
    assert read_summary(out).settings["scale"]["mm_per_px"] == 0.1
    assert crackdist.inspect(photos, out).counts.unchanged == 1
    assert contents(out) == expected


@pytest.mark.parametrize("syncs_that_fit", [36, 78])  # while inspecting, and while publishing
def test_a_full_disk_fails_the_job_and_blames_no_photo(tmp_path, unbroken, monkeypatch, syncs_that_fit):
    photos, expected = unbroken
    syncs = itertools.count()

    def fsync(descriptor):
        if next(syncs) >= syncs_that_fit:
            raise OSError(errno.ENOSPC, "No space left on device")

    with (
        monkeypatch.context() as patch,
        pytest.raises(crackdist.CrackdistError, match="No space left") as raised,
    ):
        patch.setattr(os, "fsync", fsync)
        crackdist.inspect(photos, tmp_path, save_masks=True, workers=1)
    assert raised.value.exit_status == 1
    assert crackdist.inspect(photos, tmp_path).counts.inspected < PHOTO_COUNT
    assert contents(tmp_path) == expected


def test_what_a_worker_killed_in_mid_write_leaves_is_gone_when_that_run_ends(tmp_path, faults):
    photos, out = make_survey(tmp_path / "photos", ["gate.jpg"]), tmp_path / "out"
    run = start_command(photos, "--out", out)
    try:
        wait_until(lambda: any(faults.glob("waiting-*")))
        for folder in (PICTURES_FOLDER, JOURNAL_FOLDER):
            write = "import os, sys; from crackdist.storage import Location; os.fsync = os._exit; "
            subprocess.run(
                [
                    sys.executable,
                    "-c",
                    f"{write}Location(sys.argv[1]).write_bytes(b'half')",
                    out / folder / "a",
                ]
            )
        assert len(list(out.rglob("*.partial"))) == 2
        (out / "mine.partial").touch()
        (faults / "open").touch()
        output, _ = run.communicate(timeout=60)
    finally:
        run.kill()
    assert run.returncode == 0, output
    assert list(out.rglob("*.partial")) == [out / "mine.partial"]
