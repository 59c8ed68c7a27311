"""The three scripts of jobs/ on a real cluster that loses nodes, with data and results on S3."""

import io
import os
import re
import subprocess
import sys

import cv2
import pandas as pd
import pytest

import crackdist
from benchmarks.overlapping import write_grid
from crackdist.models.files import read_model
from crackdist.storage import Location
from crackdist.training.recipes import read_recipe, resolve_settings
from crackdist.tuning.study import StudyRecord
from tests.support.labelled import write_set
from tests.support.s3 import copy_folder, wait_until
from tests.support.surveys import contents, make_survey
from tests.support.training import (
    assert_same_run,
    on_two_workers,
    progress_of,
    tiny_job,
    tiny_recipe,
    write_recipe,
)
from tests.support.training_workers import train_unbroken
from tests.support.walls import course, cracked_wall


@pytest.fixture
def data(tmp_path, s3_bucket):
    return copy_folder(write_set(tmp_path / "data", train=4, val=3), f"{s3_bucket}/data")


@pytest.fixture
def out(s3_bucket):
    return Location.parse(f"{s3_bucket}/out")


def options(tmp_path, data, out, recipe):
    return ["--data", data, "--out", out, "--config", write_recipe(tmp_path / "recipe.yaml", recipe)]


def inspect_with(model, tmp_path):
    crackdist.inspect(tmp_path / "data/val/images", tmp_path / "results", model=model, report=False)
    photos = pd.read_parquet(tmp_path / "results/photos")
    assert list(photos.status) == ["ok"] * 3
    return list(photos.crack_count)


def trial_table(out):
    return pd.read_csv(io.BytesIO((out / "trials.csv").read_bytes()), index_col="trial")


def starts(run):
    """How often a training run has started and then reached a checkpoint."""
    return len((run / "tensorboard").list_files())


def test_inspection_loses_its_only_node_twice_and_gives_the_same_rows(
    cluster, s3_bucket, out, tmp_path, faults
):
    photos = make_survey(f"{s3_bucket}/photos", [f"gate-{number}.jpg" for number in range(8)])
    cluster.resize(1, own_disk=False)  # as when a user tries two nodes on one machine
    variables = {name: os.environ[name] for name in ("PYTHONPATH", "FAULT_SIGNALS")}
    job = cluster.start_job("jobs/inspect_survey.py", photos, "--out", out, "--save-masks", **variables)

    def wait_for_a_photo_at_the_gate():
        job.wait_until(lambda: next(faults.glob("waiting-*"), None)).unlink()

    for _ in range(2):
        wait_for_a_photo_at_the_gate()
        (faults / "pass-one").touch()
        wait_for_a_photo_at_the_gate()
        job.replace_worker_late("actors")
    (faults / "open").touch()
    output = job.output()
    assert "8 photos: 8 inspected." in output, output
    assert not re.search("constructor arguments|`ray_remote_args` is deprecated", output), output
    crackdist.inspect(photos, tmp_path / "unbroken", save_masks=True)
    assert contents(out) == contents(tmp_path / "unbroken")


def test_a_cluster_matches_photos_as_one_machine_does(cluster, tmp_path):
    def tasks_run():
        return sum(log.read_text().count(":task_name:_call") for log in cluster.home.rglob("worker-*.out"))

    write_grid(tmp_path, "", *cracked_wall(0, (700, 500), [(course((30, 100), (670, 400)), 5)]), 0.6, 5)
    settings = {"use_masks": tmp_path / "masks", "mm_per_px": 0.1, "report": False}
    for name, merge in ("here", True), ("ray", False):
        crackdist.inspect(tmp_path / "photos", tmp_path / name, merge=merge, **settings)
    cluster.resize(1)
    before = tasks_run()
    job = cluster.start_job(
        "jobs/inspect_survey.py", tmp_path / "photos", "--out", tmp_path / "ray", "--merge"
    )
    assert "1 crack in" in job.output() and tasks_run() > before
    assert contents(tmp_path / "ray")["defects"] == contents(tmp_path / "here")["defects"]


def test_a_killed_search_resumes_loses_its_only_node_twice_and_keeps_the_best_recipe(
    cluster, data, out, tmp_path
):
    cluster.resize(1)
    # Long enough to be interrupted, and scored only at the end, so that none is stopped early.
    steps = {"max_steps": 100, "validate_every_steps": 100, "checkpoint_every_s": 0}
    recipe = tiny_recipe("pointrend", **steps, objective="ap", search={"concurrent_trials": 1})
    arguments = [*options(tmp_path, data, out, recipe), "--trials", "3"]

    def recorded_trials():
        record = StudyRecord.read(out / "study.json")
        return record.trials if record else []

    command = [sys.executable, "-m", "crackdist", "tune", *arguments, "--address", cluster.address]
    with subprocess.Popen(command, env=cluster.environment) as process:
        wait_until(lambda: len(recorded_trials()) > 1 or process.poll() is not None, 300, every_s=0.2)
        process.kill()
    before = recorded_trials()
    assert before[0].ended

    job = cluster.start_job("jobs/tune.py", *arguments)
    for run in (out / "trials/001", out / "trials/002"):
        job.wait_until(lambda run=run: progress_of(run).step)
        job.replace_worker_late("placement_groups")
    job.output()
    after = recorded_trials()
    assert [trial.status(100) for trial in after] == ["finished"] * 3
    assert [starts(out / f"trials/00{number}") for number in range(3)] == [1, 2, 2]
    assert (after[0], after[1].params) == (before[0], before[1].params)
    best = trial_table(out).iloc[0]
    settings = resolve_settings(read_recipe(out / "recipe.yaml"))
    assert len({trial.score for trial in after}) > 1
    assert best.ap == pytest.approx(max(trial.score for trial in after))
    assert settings.optimiser.learning_rate == pytest.approx(best["optimiser.learning_rate"])
    assert (
        read_model(out).info.interval
        == settings.interval
        == pytest.approx((best["interval.0"], best["interval.1"]))
    )
    plots = copy_folder(out / "plots", tmp_path / "plots")
    assert all(cv2.imread(f"{plots}/{name}.png").std() > 0 for name in ("trials", "settings"))


def test_training_loses_each_of_its_two_nodes_and_ends_with_the_weights_of_an_unbroken_run(
    cluster, data, out, tmp_path
):
    cluster.resize(2)
    recipe = tiny_recipe(max_steps=60, checkpoint_every_s=0, optimiser={"learning_rate": 0.02}, batch_size=4)
    job = cluster.start_job("jobs/train.py", *options(tmp_path, data, out, recipe), "--workers", 2)
    for _ in range(2):
        step = progress_of(out).step
        job.wait_until(lambda step=step: progress_of(out).step > step)
        job.replace_worker_late("placement_groups", tries=2)
    output = job.output()
    assert "2 CPU workers" in output and "step 60/60" in output
    assert len(set(re.findall(r"go on from step (\d+)", output))) == 2, output
    assert starts(out) == 3
    on_two_workers(train_unbroken, tmp_path, tiny_job(tmp_path / "data", tmp_path / "unbroken", recipe))
    assert_same_run(out, tmp_path / "unbroken")
    assert min(inspect_with(out, tmp_path)) >= 1


def test_training_gives_up_on_gpus_that_never_come(cluster, data, out, tmp_path):
    variables = {"CRACKDIST_MAX_GPUS": "2", "CRACKDIST_MAX_WAIT_MINUTES": "0.01"}
    job = cluster.start_job("jobs/train.py", *options(tmp_path, data, out, tiny_recipe()), **variables)
    assert "Waited 0.01 minutes for 2 GPU workers" in job.output(status=1)


def test_a_trial_on_two_nodes_starts_after_another_was_stopped_early(cluster, data, out, tmp_path):
    cluster.resize(2)
    hopeless = {"space": {"optimiser.learning_rate": {"low": 1e-9, "high": 1e-8}}}
    recipe = tiny_recipe(
        max_steps=60, validate_every_steps=12, optimiser={"learning_rate": 0.02}, search=hopeless
    )
    (data / "test/images/test0.png").write_bytes(b"reading this would be an error")
    arguments = [*options(tmp_path, data, out, recipe), "--workers", 2, "--trials", 3]
    cluster.start_job("jobs/tune.py", *arguments).output()
    trials = trial_table(out)
    assert list(trials.status[[0, 1]]) == ["finished", "stopped"]
    assert trials.steps[2] >= 12
    assert trials.index[0] == 0
    assert read_model(out).fingerprint == read_model(out / "trials/000").fingerprint
    assert read_model(out).graphs()
    assert min(inspect_with(out, tmp_path)) >= 1
