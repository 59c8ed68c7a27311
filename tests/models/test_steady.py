"""What the steady network is blind to by its build, whatever its weights."""

import numpy as np
import pytest
import torch

from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.models.networks import build_network, preset_info


@pytest.fixture(scope="module")
def tile():
    return torch.from_numpy(draw_photo((96, 64), seed=0)[0])[None]


@pytest.fixture(scope="module")
def network(tile):
    torch.manual_seed(0)
    network = build_network(preset_info("pointrend", "steady"))
    with torch.no_grad():
        network.correction.normal_()
        for _ in range(20):  # the norms' statistics now differ from turn to turn
            network.guide(tile)
    return network.eval()


@torch.no_grad()
def outputs(network, tile):
    """The map's logits and the point head's, for every pixel."""
    logits, features = network.guide(tile)
    points = torch.ones(tile.shape[:3]).nonzero()
    return torch.stack([logits[0, 0], network.render(points, features).view(tile.shape[1:3])]).numpy()


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_the_answer_turns_with_the_photo(network, tile, quarters):
    upright = outputs(network, tile)
    assert upright.std(axis=(1, 2)).min() > 0.05
    turned = outputs(network, tile.rot90(quarters, (1, 2)))
    np.testing.assert_allclose(turned, np.rot90(upright, quarters, (1, 2)), atol=1e-3)


@pytest.mark.parametrize("gains", [(0.6, 0.6, 0.6), (1.15, 1, 0.7)], ids=["dark", "warm"])
def test_light_hardly_matters(network, tile, gains):
    usual, relit = outputs(network, tile), outputs(network, tile * torch.tensor(gains))
    assert np.abs(relit - usual).mean() < 0.05 * usual.std()


def test_training_reads_the_same_detail_by_its_quicker_way(network):
    grey = torch.rand(1, 1, 36, 68)
    quick = network.train()._read_detail(grey)
    torch.testing.assert_close(quick, network.eval()._read_detail(grey))
