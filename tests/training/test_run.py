import os
import re
import shutil
import subprocess
import sys
import tempfile

import cv2
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import crackdist
from crackdist.api.train import train
from crackdist.datasets.labelled import LabelledPhoto
from crackdist.errors import CrackdistError, InputError
from crackdist.models.files import read_model
from crackdist.models.pointrend_guide import FrontEnd
from crackdist.storage import Location
from crackdist.store.ownership import own
from crackdist.training import loop
from tests.support import exports
from tests.support.labelled import write_set
from tests.support.s3 import wait_until
from tests.support.training import assert_same_run, progress_of, tiny_recipe, write_recipe

RECIPE = tiny_recipe(
    max_steps=60,
    validate_every_steps=20,
    checkpoint_every_s=0,
    optimiser={"learning_rate": 0.02},
    terms="Ours.",
)
WITHOUT_EXTRAS = (
    "import sys; sys.modules.update(dict.fromkeys(['ray', 'optuna', 's3fs', 'rawpy']));"
    "from crackdist.cli.main import main; main('train')"
)


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """Sums are then taken in the same order here and in a process started with OMP_NUM_THREADS=1."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("data") / "walls", train=4, val=3)


@pytest.fixture(scope="module")
def unbroken(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    train(data, out, config=RECIPE)
    return out


@pytest.fixture
def finished(unbroken, tmp_path):
    return shutil.copytree(unbroken, tmp_path / "run")


def test_a_run_learns_and_its_model_scores_what_it_says(data, unbroken):
    assert read_model(unbroken).graphs()
    info, best = read_model(unbroken).info, progress_of(unbroken).best
    assert best.score > 0.9
    assert (info.threshold, info.training["val"]["step"], info.terms) == (best.threshold, best.step, "Ours.")
    assert crackdist.evaluate(data, unbroken, "val")["ods_2px"] == pytest.approx(best.score, abs=0.01)


def test_a_run_leaves_curves_and_overlays(unbroken):
    events = EventAccumulator(str(unbroken / "tensorboard")).Reload()
    losses = [event.value for event in events.Scalars("loss/total")]
    assert len(losses) == 6
    assert losses[-1] < losses[0]
    assert [event.step for event in events.Scalars("val/ods_2px")] == [0, 20, 40, 60]
    assert events.Images("samples/1")
    assert cv2.imread(unbroken / "samples/3.overlay.jpg").shape == (64, 96, 3)


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(data, unbroken, tmp_path, monkeypatch):
    """The killed run also has no Ray, Optuna, s3fs or rawpy."""
    out, scratch = tmp_path / "run", tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    options = ["--data", data, "--out", out, "--config", write_recipe(tmp_path / "recipe.yaml", RECIPE)]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "TMPDIR": str(scratch)}
    with subprocess.Popen([sys.executable, "-c", WITHOUT_EXTRAS, *options], env=environment) as process:
        wait_until(lambda: progress_of(out).step >= 30 or process.poll() is not None)
        process.kill()
    assert 30 <= progress_of(out).step < 60
    assert list(scratch.glob("crackdist-photos-*"))
    train(data, out, config=RECIPE)
    assert_same_run(out, unbroken)
    assert not list(scratch.glob("crackdist-photos-*"))


def test_point_rendering_resumes_exactly_on_s3(data, s3_bucket, tmp_path, monkeypatch):
    recipe = tiny_recipe("pointrend", validate_every_steps=2)
    for file in data.rglob("*.png"):
        Location.parse(f"{s3_bucket}/walls/{file.relative_to(data)}").write_bytes(file.read_bytes())
    train(data, tmp_path, config=recipe)
    step = loop.Learner.step
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(
            loop.Learner, "step", lambda self, batch, done: 1 / 0 if done == 3 else step(self, batch, done)
        )
        train(f"{s3_bucket}/walls", f"{s3_bucket}/run", config=recipe)
    assert progress_of(f"{s3_bucket}/run").step == 2
    train(f"{s3_bucket}/walls", f"{s3_bucket}/run", config=recipe)
    assert_same_run(f"{s3_bucket}/run", tmp_path)
    assert Location.parse(f"{s3_bucket}/run/tensorboard").list_files()


def test_the_best_model_is_kept_when_later_ones_are_worse(data, finished):
    before = read_model(finished)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop.Learner, "agree_on_average", lambda self: self.averaged.fusion.weight.data.neg_())
        result = train(data, finished, config=RECIPE, max_steps=62)
    assert result.progress.validations[-1].step == 62
    assert result.best.step <= 60
    assert read_model(finished).data == before.data


def test_a_finished_run_reads_no_photo_again(data, finished, monkeypatch):
    monkeypatch.setattr(LabelledPhoto, "decode", None)
    assert train(data, finished, config=finished / "recipe.yaml").progress == progress_of(finished)


def test_photos_are_not_decoded_for_each_crop(data, tmp_path, monkeypatch):
    names, read = [], LabelledPhoto.decode
    monkeypatch.setattr(LabelledPhoto, "decode", lambda photo: names.append(photo.name) or read(photo))
    train(data, tmp_path, config=tiny_recipe(batch_size=16, validate_every_steps=1))
    assert max(map(names.count, names)) == 2  # to check it, and to cache it


def test_fine_tuning_starts_from_the_model_and_keeps_its_terms(data, unbroken, tmp_path, capsys):
    recipe = {"crops": {"side_px": 64, "hard_share": 0.5}, "batch_size": 2, "terms": "Theirs."}
    result = train([data, data], tmp_path, config=recipe, start_from=unbroken, max_steps=1)
    info = read_model(result.model).info
    assert result.best.score > 0.8
    assert result.progress.start.score == pytest.approx(progress_of(unbroken).best.score)
    assert re.search(r"will inherit the terms of .*: Ours\.", capsys.readouterr().err)
    assert str(unbroken) not in str(info.training)
    assert (info.architecture, info.terms, len(info.training["data"])) == ("crackformer", "Ours. Theirs.", 1)


def test_false_alarms_are_mined_afresh_with_the_weights_of_the_moment(data, tmp_path, monkeypatch):
    miners, prepare = [], loop.prepare_model
    monkeypatch.setattr(
        loop, "prepare_model", lambda model, device: miners.append(model) or prepare(model, device)
    )
    recipe = tiny_recipe(max_steps=6, mine_every_steps=2, crops={"side_px": 64, "hard_share": 0.5})
    assert train(data, tmp_path, config=recipe).progress.step == 6
    assert len(miners) == len({model.weights_digest for model in miners}) == 2


def test_a_model_that_ends_worse_than_its_start_is_told(data, unbroken, tmp_path, capsys):
    train(data, unbroken, config=RECIPE)
    assert "worse" not in capsys.readouterr().err
    recipe = {"crops": {"side_px": 64}, "batch_size": 2, "optimiser": {"learning_rate": 3}}
    for _ in ("trained", "found finished"):
        train(data, tmp_path, config=recipe, start_from=unbroken, max_steps=2)
        assert "worse on val than the one that it started from" in capsys.readouterr().err


@pytest.mark.parametrize("model", ["pointrend", "crackformer"])
def test_exports_of_two_tools_train_one_model(tmp_path, model):
    exports.cvat(tmp_path / "cvat")
    exports.yolo(tmp_path / "yolo")
    result = train(
        [tmp_path / "cvat", tmp_path / "yolo"], tmp_path / "run", config=tiny_recipe(model, max_steps=2)
    )
    assert result.best.photos == 2 and result.progress.loss > 0


def test_without_the_imagenet_download_training_says_so_and_goes_on(data, tmp_path, monkeypatch, capsys):
    def offline(_):
        raise ConnectionError

    monkeypatch.setattr(FrontEnd, "load_imagenet_weights", offline)
    train(data, tmp_path, config=tiny_recipe("pointrend", imagenet_weights=True, max_steps=1))
    assert "ImageNet weights cannot be downloaded" in capsys.readouterr().err
    assert read_model(tmp_path).info.training["started_from"] == "random"


def test_divergence_is_an_error_and_leaves_no_model(data, tmp_path):
    wild = {"name": "sgd", "learning_rate": 1e30, "max_gradient_norm": None}
    with pytest.raises(CrackdistError, match="diverged"):
        train(data, tmp_path, config=tiny_recipe(optimiser=wild))
    assert not list(tmp_path.glob("*.safetensors"))
    assert train(data, tmp_path, config=tiny_recipe(max_steps=1)).best.step == 1


@pytest.mark.parametrize(
    ("changes", "damage", "message"),
    [
        ({"seed": 1}, None, "seed was 0, and is now 1"),
        ({"max_steps": 10}, None, "already at step 60"),
        ({}, lambda out: (out / "run.json").unlink(), "would replace"),
        ({}, lambda out: (out / "run.json").write_text('{"format_version": 2}'), "newer crackdist"),
        ({}, lambda out: (out / "checkpoint.safetensors").write_bytes(b"torn"), "damaged"),
    ],
)
def test_another_runs_folder_is_refused_and_left_alone(data, finished, changes, damage, message):
    if damage:
        damage(finished)
    before = {file: file.read_bytes() for file in finished.glob("*.*") if file.name != ".lock"}
    with pytest.raises(InputError, match=message):
        train(data, finished, config=RECIPE | changes)
    assert before == {file: file.read_bytes() for file in before}


def test_other_data_is_not_taken_for_a_finished_run(finished, tmp_path):
    with pytest.raises(InputError, match="other photos"):
        train(write_set(tmp_path / "few", train=2), finished, config=RECIPE)
    with pytest.raises(InputError, match="changed or copied"):
        train(write_set(tmp_path / "same-names", train=4, val=3, size_wh=(64, 64)), finished, config=RECIPE)


def test_faults_are_reported_before_training_starts(tmp_path):
    data, out = write_set(tmp_path / "data"), tmp_path / "out"
    for options, message in [
        ({"out": data / "run"}, "inside the data"),
        ({"data": tmp_path / "dtaa"}, "dtaa does not exist"),
        ({"workers": 3}, "batch size, 2"),
        ({"preset": "huge"}, "no preset"),
        ({"device": "tpu"}, "no device"),
        ({"config": tiny_recipe(network={"head": 2})}, "network.head: .*did you mean heads"),
    ]:
        with pytest.raises(InputError, match=message):
            train(**{"data": data, "out": out, "config": tiny_recipe()} | options)
    with own(Location.parse(out)), pytest.raises(CrackdistError, match="Another run"):
        train(data, out, config=tiny_recipe())
    (data / "train/masks/train0.png").unlink()
    with pytest.raises(InputError, match="train0"):
        train(data, out, config=tiny_recipe())
    assert not (out / "run.json").exists()
