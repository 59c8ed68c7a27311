import pickle
import shutil
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
import safetensors.numpy

from crackdist.cli.upgrade_model import upgrade_model
from crackdist.errors import InputError
from crackdist.models.files import ModelFile, read_model
from crackdist.models.networks import load_network, preset_info
from crackdist.segment.loading import open_segmenter, prepare_model

# Written by release 0.1.0: a model, a photo, and that release's side outputs and result, one above the other.
FORMAT_1 = Path(__file__).parent / "format_1"


def test_a_run_folder_stands_for_its_model(dark_line_model, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(dark_line_model.read_bytes())
    assert read_model(tmp_path).fingerprint == read_model(dark_line_model).fingerprint


def test_the_fingerprint_follows_whatever_changes_masks(dark_line_model):
    model = read_model(dark_line_model)
    assert model.with_info(terms="other").fingerprint == model.fingerprint
    weights = model.weights() | {"classifier.bias": np.ones(1, np.float32)}
    changed = [
        model,
        model.with_info(threshold=0.4),
        model.with_info(interval=(0.1, 0.8)),
        model.with_info(halo_px=64),
        ModelFile.pack("", weights, model.info),
    ]
    assert len({each.fingerprint for each in changed}) == len(changed)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: pickle.dumps({"weights": 1}), "never loaded"),
        (lambda data: data[: len(data) // 2], "not a whole safetensors file"),
        (lambda data: b"", "not a whole safetensors file"),
        (lambda data: safetensors.numpy.save({"a": np.ones(2)}), "not crackdist's settings"),
        (lambda data: data.replace(b'format_version\\":2', b'format_version\\":3'), "Upgrade crackdist"),
        (lambda data: data.replace(b"[0.3,0.8]", b"[0.8,0.3]"), "alpha < beta"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(dark_line_model, tmp_path, spoil, message):
    path = tmp_path / "bad.safetensors"
    path.write_bytes(spoil(dark_line_model.read_bytes()))
    with pytest.raises(InputError, match=message):
        read_model(path)


@pytest.mark.parametrize("name", ["missing.safetensors", "."])
def test_a_missing_model_names_the_choices(tmp_path, name):
    with pytest.raises(InputError, match=r"no model at .*'bundled'"):
        read_model(tmp_path / name)


def test_weights_that_cannot_work_are_refused(dark_line_model):
    model = read_model(dark_line_model)
    with pytest.raises(InputError, match="do not fit"):
        load_network(model.with_info(network=model.info.network | {"patch_px": 5}))
    diverged = model.weights() | {"classifier.bias": np.full(1, np.nan, np.float32)}
    with pytest.raises(InputError, match="NaN"):
        load_network(ModelFile.pack("diverged", diverged, model.info))


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(InputError, match="compact, paper"):
        preset_info("pointrend", "small")


def test_a_format_1_file_gives_its_old_outputs_before_and_after_upgrading(tmp_path, hide_train_extra):
    def check(model):
        segmenter = open_segmenter(prepare_model(model, "cpu", side_outputs=True), 1)
        outputs = segmenter.outputs(cv2.imread(str(FORMAT_1 / "photo.png")))
        released = cv2.imread(str(FORMAT_1 / "outputs.png"), cv2.IMREAD_GRAYSCALE)
        assert np.abs(np.vstack(list(outputs.values())).astype(int) - released).max() <= 1
        assert model.fingerprint == "23dd6e0180057499"

    check(read_model(FORMAT_1))
    shutil.copy(FORMAT_1 / "model.safetensors", tmp_path)
    upgrade_model(str(tmp_path))
    hide_train_extra()
    check(read_model(tmp_path))
    with pytest.raises(InputError, match=r"crackdist\[train\].*upgrade-model"):
        check(read_model(FORMAT_1))


def test_graphs_outlast_new_settings_and_leave_the_fingerprint_alone():
    model = read_model()
    assert model.with_info(threshold=0.4).graphs() == model.graphs() != {}
    assert ModelFile.pack("", model.weights(), model.info).fingerprint == model.fingerprint


@pytest.mark.parametrize("spoilt", ["weights", "graph"])
def test_graphs_and_weights_that_have_parted_are_refused(spoilt):
    model = read_model()
    part = (
        model.graphs()["guide"] if spoilt == "graph" else max(model.weights().values(), key=np.size).tobytes()
    )
    data = model.data.replace(part, bytes(len(part)), 1)
    with pytest.raises(InputError, match="is damaged"):
        prepare_model(ModelFile("m", data, model.info), "cpu")


def test_a_graph_cannot_read_another_file(tmp_path):
    model = read_model()
    graph = onnx.load_from_string(model.graphs()["guide"])
    onnx.save(graph, tmp_path / "guide.onnx", save_as_external_data=True)
    graphs = model.graphs() | {"guide": (tmp_path / "guide.onnx").read_bytes()}
    with pytest.raises(InputError, match="would read other files"):
        prepare_model(ModelFile.pack("m", model.weights(), model.info, graphs), "cpu")
