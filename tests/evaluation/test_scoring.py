import json

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

import crackdist
from crackdist.cli.main import app
from crackdist.datasets.labelled import find_labelled_set
from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.evaluation.predictions import Prediction, count_prediction
from crackdist.masks.labels import IGNORED, SOUND, as_label, write_label_map
from crackdist.metrics.overlay import FALSE_RGB
from crackdist.models.files import read_model
from crackdist.models.networks import build_network, preset_info, save_network
from crackdist.storage import Location
from tests.support.labelled import drawn_pair, write_pairs, write_picture, write_set


def run(*arguments):
    result = CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def test_scores_false_alarms_and_pictures(tmp_path, dark_line_model):
    data, out = write_set(tmp_path / "data", test=2), tmp_path / "data/scores"
    speck = drawn_pair("speck", cracked=False)[0]
    speck[24:32, 40:48] = 0
    write_picture(data / "test/crack-free/speck.png", speck)
    write_pairs(data, {"test/crack-free/joint.png": None})
    (out / "worst").mkdir(parents=True)
    (out / "evaluation.json").touch()
    (out / "worst/7-earlier.overlay.jpg").touch()

    result = json.loads(run("--data", data, "--model", dark_line_model, "--out", out, "--json"))

    assert result == json.loads((out / "evaluation.json").read_text())
    assert (result["photos"], result["crack_free_photos"], result["false_alarm_photos"]) == (4, 2, 1)
    assert result["recall_2px"] > 0.9 and 0.55 < result["cliou"] < 0.75  # two cracks and one joint
    assert result["precision"] > result["outputs"]["final"]["precision"]  # inspect drops the speck
    assert result["ods_2px"] > result["ods"] >= result["outputs"]["final"]["dice"]
    assert set(result["outputs"]) == {"probability_map", "final"}
    assert result["per_photo"][0]["path"] == "test/crack-free/joint.png"
    assert cv2.imread(out / "precision_recall.png").std() > 0
    assert len(list((out / "worst").iterdir())) == 4
    overlay = cv2.imread(out / "worst/1-joint.overlay.jpg", cv2.IMREAD_COLOR_RGB)
    assert np.median(overlay[drawn_pair("test/crack-free/joint.png")[1]], axis=0) == pytest.approx(
        FALSE_RGB, abs=9
    )


def test_the_scores_are_those_of_the_masks_that_inspect_saves(tmp_path):
    rgb, truth = draw_photo((480, 320), seed=3, crack_count=3)
    write_picture(tmp_path / "data/images/a.png", rgb)
    write_picture(tmp_path / "data/masks/a.png", truth)
    crackdist.inspect(tmp_path / "data/images", tmp_path / "result", save_masks=True, report=False)
    saved = cv2.imread(tmp_path / "result/masks/a.png.png", cv2.IMREAD_GRAYSCALE) > 0
    assert saved.any()
    assert crackdist.evaluate(tmp_path / "data")["iou"] == (saved & truth).sum() / (saved | truth).sum()


def test_a_transparent_border_is_no_false_alarm(tmp_path):
    rgba = np.full((128, 128, 4), 255, np.uint8)
    rgba[112:, :, 3] = 0
    write_picture(tmp_path / "crack-free/a.png", rgba)
    (labelled,) = find_labelled_set(tmp_path).train
    outputs = {"final": 255 - rgba[..., 3]}  # a model that takes the whole border for a crack
    prediction = Prediction("a.png", labelled.decode()[0], labelled.read()[1], outputs)
    counts, mask = count_prediction(prediction, read_model())
    assert not counts.rows.rows and not mask.any()


def test_crack_free_photos_alone_have_null_scores(tmp_path, dark_line_model):
    write_pairs(tmp_path, {"crack-free/a.png": None, "crack-free/b.png": None}, cracked=False)
    result = crackdist.evaluate(tmp_path / "crack-free", dark_line_model, out=tmp_path / "out")
    assert (result["split"], result["dice"], result["ods"], result["false_alarm_photos"]) == (
        "all",
        None,
        None,
        0,
    )
    assert "False alarms: 0 of 2" in run("--data", tmp_path / "crack-free", "--model", dark_line_model)


def test_a_model_is_not_scored_on_its_own_training_photos_by_default(tmp_path, dark_line_model):
    write_pairs(tmp_path / "deck", {f"images/{name}.png": f"masks/{name}.png" for name in "abc"})
    parent = {"training": {"started_from": "imagenet", "data": [{"name": "deck"}]}}
    model = read_model(dark_line_model).with_info(training={"started_from": parent, "data": []})
    (tmp_path / "tuned.safetensors").write_bytes(model.data)
    held_out = [photo.name for photo in find_labelled_set(tmp_path / "deck").val]
    result = crackdist.evaluate(tmp_path / "deck", tmp_path / "tuned.safetensors")
    assert (result["split"], [photo["path"] for photo in result["per_photo"]]) == ("val", held_out)
    assert crackdist.evaluate(tmp_path / "deck", dark_line_model)["photos"] == 3


def test_without_out_it_prints_tables_and_writes_nothing(tmp_path, dark_line_model, monkeypatch):
    monkeypatch.chdir(write_set(tmp_path))
    before = sorted(tmp_path.rglob("*"))
    printed = run("--data", ".", "--model", dark_line_model, "--split", "train")
    assert all(text in printed for text in ("train: 2 photos", "as inspect reports", "OIS 2px", "--out"))
    assert sorted(tmp_path.rglob("*")) == before


def test_coarse_mask_guidance_loses_a_line_that_the_probability_map_keeps(tmp_path, dark_line_model):
    rgb, truth = np.full((160, 3600, 3), 190, np.uint8), np.zeros((160, 3600), bool)
    truth[8:12, 100:400] = truth[32:48, 100:400] = True
    rgb[truth] = 0
    write_picture(tmp_path / "a.png", rgb)
    write_picture(tmp_path / "a_mask.png", truth)
    fine, coarse = (
        crackdist.evaluate(tmp_path, dark_line_model, guidance=guidance)
        for guidance in ("probability-map", "coarse-mask")
    )
    assert fine["recall"] > 0.95 and 0.7 < coarse["recall"] < 0.82
    assert coarse["outputs"]["final"]["iou"] > coarse["outputs"]["coarse_mask"]["iou"]


def test_crackformer_is_scored_at_each_side(tmp_path):
    info = preset_info("crackformer", "small")
    (model := tmp_path / "m.safetensors").write_bytes(save_network(build_network(info), info).data)
    data = write_set(tmp_path / "data")
    outputs = crackdist.evaluate(data, model)["outputs"]
    assert len(outputs) == 6 and all(0 <= scores["ods_2px"] <= 1 for scores in outputs.values())
    with pytest.raises(crackdist.InputError, match="renders no points"):
        crackdist.evaluate(data, model, guidance="coarse-mask")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "test"}, "no photos in test"),
        ({"split": "tset"}, "no split 'tset'"),
        ({"split": "train"}, "b.jpg has no mask"),
        ({"split": "val", "out": "val"}, "holds labelled data"),
    ],
)
def test_wrong_usage(tmp_path, dark_line_model, monkeypatch, options, message):
    monkeypatch.chdir(write_set(tmp_path, test=0))
    write_pairs(tmp_path, {"train/images/b.jpg": None})
    with pytest.raises(crackdist.InputError, match=message):
        crackdist.evaluate(tmp_path, dark_line_model, **options)


def test_a_line_that_is_ignored_changes_no_score(tmp_path, dark_line_model):
    def scores(name, grey, level):
        rgb, truth = drawn_pair("a", size_wh=(192, 64))
        rgb, label = (
            np.pad(rgb, [(0, 64), (0, 0), (0, 0)], constant_values=190),
            np.pad(truth, [(0, 64), (0, 0)]),
        )
        rgb[100:108, 20:170], label = grey, as_label(label)
        label[90:118, 10:180] = level
        write_picture(tmp_path / name / "images/a.png", rgb)
        write_picture(tmp_path / name / "masks/a.png", label)
        write_label_map(Location.parse(tmp_path / name))
        result = crackdist.evaluate(tmp_path / name, dark_line_model)
        return {key: value for key, value in result.items() if key != "data"}

    assert scores("ignored", 10, IGNORED) == scores("absent", 190, IGNORED)
    assert scores("false", 10, SOUND)["rows_real"] == 0.5


def test_a_threshold_replaces_the_models_own_in_evaluate_and_inspect(tmp_path):
    rgb, truth = draw_photo((256, 256), seed=1)
    write_picture(tmp_path / "data/images/a.png", rgb)
    write_picture(tmp_path / "data/masks/a.png", truth)
    low, high = (
        json.loads(run("--data", tmp_path / "data", "--threshold", each, "--json")) for each in (0.3, 0.98)
    )
    assert (low["threshold"], high["threshold"]) == (0.3, 0.98)
    assert low["outputs"]["final"]["recall"] > high["outputs"]["final"]["recall"]

    def inspect(**options):
        return crackdist.inspect(
            tmp_path / "data/images", tmp_path / "out", report=False, **options
        ).model.fingerprint

    assert inspect(threshold=0.3) == inspect(model="bundled") == low["model_fingerprint"]
    with pytest.raises(crackdist.InputError, match="between 0 and 1"):
        inspect(threshold=50)
    (tmp_path / "other.safetensors").write_bytes(read_model().data)
    assert inspect(model=tmp_path / "other.safetensors") == read_model().fingerprint


def test_an_export_without_a_test_split_is_scored_on_val(tmp_path, dark_line_model):
    result = crackdist.evaluate(write_set(tmp_path, test=0), dark_line_model)
    assert (result["split"], result["photos"]) == ("val", 1)
    assert "no labelled test" in result["warnings"][0]
