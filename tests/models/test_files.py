import pickle

import numpy as np
import pytest
import safetensors.numpy

from crackdist.errors import InputError
from crackdist.models.files import ModelFile, read_model
from crackdist.models.networks import load_network, preset_info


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
        (lambda data: data.replace(b'format_version\\":1', b'format_version\\":2'), "Upgrade crackdist"),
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
