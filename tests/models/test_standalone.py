import numpy as np
import onnx
import pytest
from typer.testing import CliRunner

import crackdist
from crackdist.cli.main import app
from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.models.files import read_model
from crackdist.models.networks import build_network, preset_info, save_network
from crackdist.segment.loading import open_segmenter, prepare_model
from crackdist.segment.onnx_backend import onnxruntime
from tests.support.training import TINY_CRACKFORMER


@pytest.mark.parametrize("name", ["bundled", "crackformer"])
def test_the_file_alone_gives_what_crackdist_finds(tmp_path, name):
    if name == "crackformer":
        info = preset_info(name, "small", **TINY_CRACKFORMER)
        (name := tmp_path / "model.safetensors").write_bytes(save_network(build_network(info), info).data)
    model, file = read_model(name), tmp_path / "new/cracks.onnx"
    assert CliRunner().invoke(app, ["export-model", str(name), "--out", str(file)]).exit_code == 0
    onnx.checker.check_model(file)
    session, segmenter = onnxruntime.InferenceSession(file), open_segmenter(prepare_model(model, "cpu"), 1)
    assert session.get_modelmeta().custom_metadata_map["terms"] == model.info.terms
    for rgb in (draw_photo((301, 215), seed=1)[0], np.full((64, 96, 3), 150, np.uint8)):
        (probability,), (mask,) = session.run(["probability", "mask"], {"rgb": rgb[None]})
        levels = segmenter.probability(rgb)
        assert np.abs(probability * 255 - levels).max() < 1.5
        assert (mask != segmenter.to_mask(levels)).mean() < 1e-3


def test_the_model_is_never_overwritten(dark_line_model):
    with pytest.raises(crackdist.InputError, match="ONNX file"):
        crackdist.export_model(dark_line_model, dark_line_model)
