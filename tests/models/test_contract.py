"""Every preset of every model trains, saves, reloads and inspects, and its back ends agree."""

import cv2
import numpy as np
import pandas as pd
import pytest
import torch

import crackdist
from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.models.files import read_model
from crackdist.models.graphs import with_graphs
from crackdist.models.networks import build_network, load_network, preset_info, save_network
from crackdist.segment.loading import open_segmenter, prepare_model
from crackdist.segment.torch_backend import network_segmenter
from crackdist.training.crackformer_loss import CrackFormerLoss, CrackFormerLossSettings
from crackdist.training.pointrend_loss import PointRendLoss, PointRendLossSettings

LOSSES = {
    "pointrend": lambda network: PointRendLoss(network, PointRendLossSettings(uncertain_share=0)),
    "crackformer": lambda network: CrackFormerLoss(network, CrackFormerLossSettings()),
}
PRESETS = [
    ("pointrend", "steady"),
    ("pointrend", "compact"),
    ("pointrend", "paper"),
    ("crackformer", "small"),
    ("crackformer", "paper"),
]


def small_batch():
    rgb, mask = (
        torch.from_numpy(np.stack(each))
        for each in zip(*(draw_photo((64, 64), s) for s in (0, 1)), strict=True)
    )
    return {
        "rgb": rgb,
        "label": mask.float(),
        "weight": torch.ones(mask.shape),
        "centre_line": mask,
        "seed": torch.arange(2),
    }


@pytest.mark.parametrize(("architecture", "preset"), PRESETS)
def test_a_preset_goes_from_training_to_rows(architecture, preset, tmp_path):
    torch.manual_seed(0)
    info = preset_info(architecture, preset)
    network = build_network(info)
    loss, optimiser = LOSSES[architecture](network), torch.optim.SGD(network.parameters(), 1e-5)
    losses = []
    for _ in range(2):
        optimiser.zero_grad()
        losses.append(sum(loss(small_batch()).values()))
        losses[-1].backward()
        optimiser.step()
    assert losses[1] < losses[0]
    assert all(parameter.grad is not None for parameter in network.parameters())

    model = with_graphs(save_network(network, info))
    model = model.with_info(interval=(0.0, 1.0)) if info.interval else model
    path = tmp_path / "model.safetensors"
    path.write_bytes(model.data)
    rgb, _ = draw_photo((150, 70), seed=2)
    trained = network_segmenter(network, model.info).probability(rgb)
    assert np.array_equal(
        network_segmenter(load_network(read_model(path)), model.info).probability(rgb), trained
    )
    exported = open_segmenter(prepare_model(model, "cpu"), 1).probability(rgb)
    assert np.abs(exported.astype(int) - trained).max() <= 1

    (tmp_path / "survey").mkdir()
    cv2.imwrite(str(tmp_path / "survey/a.png"), rgb)
    path.write_bytes(model.with_info(threshold=0.99).data)  # two steps leave doubt everywhere
    crackdist.inspect(tmp_path / "survey", tmp_path / "out", model=path, report=False)
    assert pd.read_parquet(tmp_path / "out/photos")[["status", "width_px"]].values.tolist() == [["ok", 150]]
