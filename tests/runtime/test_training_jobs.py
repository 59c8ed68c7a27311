"""jobs/train.py and jobs/tune.py on a real two-CPU head."""

import subprocess
import sys

import cv2
import pandas as pd
import psutil
import pytest

import crackdist
from crackdist.models.files import read_model
from crackdist.storage import Location
from crackdist.training.recipes import read_recipe, resolve_settings
from crackdist.tuning.study import StudyRecord
from tests.support.labelled import write_set
from tests.support.s3 import wait_until
from tests.support.training import (
    assert_same_run,
    on_two_workers,
    progress_of,
    tiny_job,
    tiny_recipe,
    write_recipe,
)
from tests.support.training_workers import train_unbroken


@pytest.fixture
def data(tmp_path):
    return write_set(tmp_path / "data", train=4, val=3)


def options(tmp_path, data, out, recipe):
    return ["--data", data, "--out", out, "--config", write_recipe(tmp_path / "recipe.yaml", recipe)]


def inspect_with(model, data, tmp_path):
    crackdist.inspect(data / "val/images", tmp_path / "results", model=model, report=False)
    photos = pd.read_parquet(tmp_path / "results/photos")
    assert list(photos.status) == ["ok"] * 3
    return list(photos.crack_count)


def training_workers(cluster):
    below_head = psutil.Process(cluster.nodes[0].pid).children(recursive=True)
    return [process for process in below_head if process.is_running() and "RayTrainWork" in process.name()]


def test_two_workers_train_point_rendering_into_s3(ray_head, s3_bucket, data, tmp_path):
    out = f"{s3_bucket}/run"
    job = ray_head.run_job(
        "jobs/train.py", *options(tmp_path, data, out, tiny_recipe("pointrend")), "--workers", 2
    )
    assert job.returncode == 0, job.stdout
    assert "2 CPU workers" in job.stdout
    assert "step 4/4" in job.stdout
    assert progress_of(out).best.photos == 3
    inspect_with(out, data, tmp_path)


def test_crackformer_loses_a_worker_and_ends_with_the_weights_of_an_unbroken_run(ray_head, data, tmp_path):
    recipe = tiny_recipe(max_steps=60, checkpoint_every_s=0, optimiser={"learning_rate": 0.02}, batch_size=4)
    out = tmp_path / "run"
    job = ray_head.start_job("jobs/train.py", *options(tmp_path, data, out, recipe), "--workers", 2)
    wait_until(lambda: progress_of(out).step or job.poll() is not None, 300)
    training_workers(ray_head)[-1].kill()
    assert progress_of(out).step < 60
    output, _ = job.communicate(timeout=300)
    assert job.returncode == 0, output
    on_two_workers(train_unbroken, tmp_path, tiny_job(data, tmp_path / "unbroken", recipe))
    assert_same_run(out, tmp_path / "unbroken")
    assert len(list(out.glob("tensorboard/*"))) == 2  # one for each start
    assert min(inspect_with(out, data, tmp_path)) >= 1


def test_asking_for_gpus_that_the_cluster_lacks_fails_at_once(ray_head, data, tmp_path):
    arguments = options(tmp_path, data, tmp_path / "run", tiny_recipe())
    job = ray_head.run_job("jobs/train.py", *arguments, "--workers", 2, "--device", "cuda", timeout=120)
    assert job.returncode != 0
    assert "error: This asks for 2 GPUs, one for each worker, but Ray has 0" in job.stdout


def test_a_trial_of_two_workers_starts_after_another_was_stopped_early(ray_head, data, tmp_path):
    hopeless = {"space": {"optimiser.learning_rate": {"low": 1e-9, "high": 1e-8}}}
    recipe = tiny_recipe(
        max_steps=60, validate_every_steps=12, optimiser={"learning_rate": 0.02}, search=hopeless
    )
    out = tmp_path / "search"
    (data / "test/images/test0.png").write_bytes(b"reading this would be an error")
    arguments = [*options(tmp_path, data, out, recipe), "--workers", 2, "--trials", 3]
    job = ray_head.run_job("jobs/tune.py", *arguments, timeout=600)
    assert job.returncode == 0, job.stdout
    trials = pd.read_csv(out / "trials.csv", index_col="trial")
    assert list(trials.status[[0, 1]]) == ["finished", "stopped"]
    assert trials.steps[2] >= 12
    assert trials.index[0] == 0
    assert read_model(out).fingerprint == read_model(out / "trials/000").fingerprint
    assert read_model(out).graphs()
    assert min(inspect_with(out, data, tmp_path)) >= 1


def test_a_killed_search_resumes_and_its_recipe_is_the_best_trials(ray_head, data, tmp_path):
    out = tmp_path / "search"
    search = {"concurrent_trials": 1, "reduction_factor": 100}
    recipe = tiny_recipe("pointrend", max_steps=8, objective="ap", search=search)  # IoU would still be 0
    command = [sys.executable, "-m", "crackdist", "tune", *options(tmp_path, data, out, recipe)]
    command += ["--address", ray_head.address, "--trials", "3"]

    def recorded_trials():
        record = StudyRecord.read(Location.parse(out / "study.json"))
        return record.trials if record else []

    with subprocess.Popen(command, env=ray_head.environment) as process:
        wait_until(lambda: len(recorded_trials()) > 1 or process.poll() is not None, 300)
        process.kill()
    before = recorded_trials()
    assert before[0].ended

    subprocess.run(command, env=ray_head.environment, timeout=300, check=True)
    after = recorded_trials()
    assert [trial.ended for trial in after] == [True] * 3
    assert (after[0], after[1].params) == (before[0], before[1].params)
    best = pd.read_csv(out / "trials.csv").iloc[0]
    settings = resolve_settings(read_recipe(out / "recipe.yaml"))
    assert len({trial.score for trial in after}) > 1
    assert best.ap == pytest.approx(max(trial.score for trial in after))
    assert settings.optimiser.learning_rate == pytest.approx(best["optimiser.learning_rate"])
    assert (
        read_model(out).info.interval
        == settings.interval
        == pytest.approx((best["interval.0"], best["interval.1"]))
    )
    assert all(cv2.imread(out / "plots" / name).std() > 0 for name in ("trials.png", "settings.png"))
