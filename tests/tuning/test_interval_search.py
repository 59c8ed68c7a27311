import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import crackdist
from crackdist.cli.main import app
from crackdist.datasets.labelled import find_labelled_set
from crackdist.metrics.counts import Counts, count_photo
from crackdist.metrics.scores import score
from crackdist.models.files import read_model, threshold_level
from crackdist.models.networks import save_network
from crackdist.segment.loading import open_segmenter, prepare_model
from crackdist.tuning.interval_counts import count_intervals
from tests.support.labelled import write_pairs, write_set
from tests.support.models import dark_line_network


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Its point head adds a constant to the map's logit, so rendering widens each line."""
    network, info = dark_line_network()
    with torch.no_grad():
        network.classifier.weight /= 4
        network.classifier.bias /= 4
        *_, last_hidden, _, correction = network.head
        last_hidden.weight.zero_()
        last_hidden.bias.fill_(1)
        correction.weight.fill_(3 / correction.in_features)
    path = tmp_path_factory.mktemp("run") / "model.safetensors"
    path.write_bytes(save_network(network, info).data)
    return path


@pytest.fixture
def data(tmp_path):
    write_set(tmp_path / "data", val=2)
    write_pairs(tmp_path / "data", {"val/crack-free/joint.png": None})
    for path in (tmp_path / "data/test").rglob("*.png"):
        path.write_bytes(b"never opened")
    return tmp_path / "data"


def test_cached_scores_equal_a_fresh_run_with_each_interval(data, model):
    photos, prepared = find_labelled_set(data).val, prepare_model(read_model(model), "cpu", side_outputs=True)
    counts = count_intervals(prepared.model, photos, (0.01, 1.0), "cpu")
    for interval in (None, (0.01, 1.0), (0.2, 0.6), (0.45, 0.55)):
        segmenter = open_segmenter(replace(prepared, model=prepared.model.with_info(interval=interval)), 1)
        runs = [(segmenter.outputs(rgb), truth) for rgb, truth in (photo.read() for photo in photos)]
        fresh = score(sum((count_photo(maps["final"], truth) for maps, truth in runs), Counts()), 0.5)
        levels = np.stack([maps["probability_map"] for maps, _ in runs])
        low, high = map(threshold_level, interval) if interval else (1, 0)
        expected = {name: fresh[name] for name in ("iou", "mba", "dice")}
        expected["rendered_share"] = np.mean((levels >= low) & (levels <= high))
        assert counts.scores(interval) == pytest.approx(expected)


def test_the_command_leaves_the_best_model_a_table_and_a_plot(tmp_path, data, model):
    out = tmp_path / "out"
    arguments = ["tune-interval", "--data", data, "--model", model, "--out", out, "--trials", 25]
    assert (
        "probability map alone"
        in CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False).stdout
    )
    with (out / "interval_trials.csv").open() as table:
        trials = [{name: float(value) for name, value in row.items()} for row in csv.DictReader(table)]
    best = max(trials, key=lambda trial: trial["iou"])
    assert best["iou"] > min(trial["iou"] for trial in trials) + 0.05
    assert all(trial["alpha"] < trial["beta"] for trial in trials)
    assert read_model(out).info.interval == (best["alpha"], best["beta"])
    assert crackdist.evaluate(data, out, "val")["outputs"]["final"]["iou"] == pytest.approx(best["iou"])
    assert cv2.imread(out / "interval_search.png").std() > 0


def test_the_share_rendered_can_be_capped(tmp_path, data, model):
    search = crackdist.tune_interval(
        data, tmp_path / "out", model, trials=20, objective="mba", max_share=0.01
    )
    assert search.best.rendered_share <= 0.01 < max(trial.rendered_share for trial in search.trials)
    assert search.best.mba == max(trial.mba for trial in search.trials if trial.rendered_share <= 0.01)


def test_another_model_is_never_overwritten(data, model, dark_line_model):
    before = model.read_bytes()
    with pytest.raises(crackdist.InputError, match="another model"):
        crackdist.tune_interval(data, model.parent, dark_line_model)
    assert model.read_bytes() == before


def test_val_must_have_cracks(tmp_path, model):
    write_pairs(tmp_path, {"crack-free/a.png": None, "crack-free/b.png": None})
    with pytest.raises(crackdist.InputError, match="No photo in val has a crack"):
        crackdist.tune_interval(tmp_path / "crack-free", tmp_path / "out", model)
