import copy

import pytest
import torch
from torch.nn.modules.batchnorm import _BatchNorm

from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.models.base import PointNetwork
from crackdist.models.folding import fold_for_inference
from crackdist.models.networks import _PRESETS, build_network, preset_info
from crackdist.models.turning import TurningConv, TurningNorm

TILES = torch.from_numpy(draw_photo((96, 64), seed=0)[0])[None]


def as_if_trained(network):
    """No normalisation is left as the identity that it starts as, and no head as zero."""
    with torch.no_grad():
        for parameter in network.parameters():
            if parameter.ndim == 1 or not parameter.any():
                parameter += 0.2 * torch.randn_like(parameter)
        for module in network.modules():
            if isinstance(module, _BatchNorm):
                module.running_mean.normal_(0, 0.2)
                module.running_var.uniform_(0.5, 1.5)
    return network.eval()


@torch.no_grad()
def outputs(network):
    if not isinstance(network, PointNetwork):
        return network.side_logits(TILES)
    logits, features = network.guide(TILES)
    return [logits, *features, network.render(torch.ones(1, 64, 96).nonzero()[::7], features)]


@pytest.mark.parametrize("name", [(kind, preset) for kind in _PRESETS for preset in _PRESETS[kind]], ids=str)
def test_folding_leaves_no_normalisation_and_changes_no_output(name):
    torch.manual_seed(0)
    network = as_if_trained(build_network(preset_info(*name)))
    folded = copy.deepcopy(network)
    fold_for_inference(folded)
    assert not [each for each in folded.modules() if isinstance(each, _BatchNorm | TurningNorm | TurningConv)]
    for before, after in zip(outputs(network), outputs(folded), strict=True):
        assert (before - after).abs().mean() < 1e-3 * before.std()
