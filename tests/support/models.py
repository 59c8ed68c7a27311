"""A model with weights set by hand, for tests that must not depend on what training learned."""

import pytest


def dark_line_network():
    """The compact network, wired to call every pixel darker than grey level 90 a crack."""
    import torch

    from crackdist.models.networks import build_network, preset_info

    info = preset_info("pointrend", "compact")
    network = build_network(info).eval()
    front, branch = network.front_end, network.branch
    with torch.no_grad():
        for module in network.modules():
            if isinstance(module, torch.nn.Conv2d):
                for parameter in module.parameters():
                    parameter.zero_()
        # Channel 0 carries darkness, averaged over each 4×4 cell, past everything else.
        front.conv_stem.weight[0, 1, 1:, 1:] = -1 / 4
        front.bn1.bias[0] = 6  # well inside the straight part of hard-swish
        block = front.blocks[1][0]
        block.conv_dw.weight[0, 0, 1:, 1:] = 1 / 4
        for conv in (block.conv_pw, block.conv_pwl, branch.laterals[2]):
            conv.weight[0, 0] = 1
        for conv_block in branch.merges[2]:
            conv_block[0].weight[0, 0, 1, 1] = 1
        network.classifier.weight[0, 0] = 12
        network.classifier.bias[0] = -12 * (6 - (90 - 116.28) / 57.12)
    return network, info


@pytest.fixture(scope="session")
def dark_line_model(tmp_path_factory):
    from crackdist.models.graphs import with_graphs
    from crackdist.models.networks import save_network

    path = tmp_path_factory.mktemp("model") / "dark_lines.safetensors"
    path.write_bytes(with_graphs(save_network(*dark_line_network())).data)
    return path


@pytest.fixture
def hide_train_extra(monkeypatch):
    return lambda: monkeypatch.setattr("crackdist.install.find_spec", lambda name: None)
