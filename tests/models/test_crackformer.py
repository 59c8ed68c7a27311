import math

import numpy as np
import pytest
import torch
from pydantic import ValidationError
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.crackformer_literal import LiteralSelfAttention, literal_copy
from crackdist.models.crackformer import PRESETS, CrackFormer, CrackFormerConfig
from crackdist.models.crackformer_blocks import ScalingAttention, SelfAttention, pool, unpool
from crackdist.models.graphs import GuideGraph, export_graphs
from crackdist.segment.onnx_backend import OnnxBackend

NARROW_PAPER = CrackFormerConfig(stage_widths=(16, 16, 32, 32, 32), side_widths=(2,) * 5, key_depth=3)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def random_tiles(*shape):
    return torch.randint(256, (*shape, 3), dtype=torch.uint8)


@pytest.mark.parametrize("form", [lambda layer: layer, LiteralSelfAttention])
def test_self_attention_by_hand(form):
    layer = SelfAttention(width=1, heads=1, key_depth=1, position_kernel_px=3).requires_grad_(False)
    for parameter in layer.parameters():
        parameter.zero_()
    layer.queries.weight += 2
    layer.keys.weight += math.log(3)
    layer.values.weight += 10
    layer.position_kernel[0, 0, 1] = torch.tensor([1, 0.5, -1])
    # For pixels 1 and 2: queries 2 and 4, values 10 and 20, and softmax weights 3/12 and 9/12.
    content = 10 / 4 + 20 * 3 / 4
    position = [0.5 * 10 - 20, 10 + 0.5 * 20]
    attended = form(layer)(torch.tensor([[[[1.0, 2.0]]]]))
    assert attended.flatten().tolist() == pytest.approx(
        [2 * (content + position[0]), 4 * (content + position[1])]
    )


@pytest.mark.parametrize("config", [NARROW_PAPER, PRESETS["small"]])
def test_the_fast_form_equals_the_literal_equations_and_so_do_its_gradients(config):
    network = CrackFormer(config).double()
    literal = literal_copy(network)
    tiles = random_tiles(2, 32, 64)
    ours, theirs = (torch.cat(each.side_logits(tiles), 1) for each in (network, literal))
    assert ours.shape == (2, 6, 32, 64)
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-8)
    (ours.square().mean() + theirs.square().mean()).backward()
    for one, other in zip(network.parameters(), literal.parameters(), strict=True):
        torch.testing.assert_close(one.grad, other.grad, rtol=1e-6, atol=1e-7)


def test_scaling_attention_by_hand():
    side = ScalingAttention(encoder_width=2, decoder_width=2, side_width=1).eval().requires_grad_(False)
    side.gate[0].weight[0, :, 1, 1] = torch.tensor([1.0, -1.0])
    side.features[0].weight[0, :, 1, 1] = torch.tensor([2.0, 1.0])
    side.to_logit.weight.fill_(1)
    side.to_logit.bias.zero_()

    def pixels(*values):
        return [torch.full((1, 1, 1, 1), value) for value in values]

    mask = side.mask(pixels(1 + math.log(3), 1.0))
    assert mask.item() == pytest.approx(3 / 4, abs=1e-4)
    assert side(mask, pixels(3.0, 2.0)).item() == pytest.approx(3 / 4 * (2 * 3 + 2), abs=1e-3)


def test_unpooling_puts_values_where_the_maxima_were():
    pooled, indices = pool(torch.tensor([[[[1.0, 2, 0, 0], [7, 3, 0, 0]]]]))
    assert pooled.flatten().tolist() == [7, 0]
    assert unpool(torch.tensor([[[[5.0, 6]]]]), indices)[0, 0].tolist() == [[0, 0, 6, 0], [5, 0, 0, 0]]


def test_sides_run_from_the_coarsest_to_the_finest():
    with torch.no_grad():
        sides = CrackFormer(PRESETS["small"]).side_logits(random_tiles(2, 64, 64))[:5]
    roughness = [side.diff().std() / side.std() for side in sides]
    assert roughness == sorted(roughness)


def test_the_paper_preset_has_the_papers_size_and_no_more_than_its_cost():
    network = CrackFormer(PRESETS["paper"]).eval()
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        network.side_logits(random_tiles(1, 32, 32))
    multiply_adds = counter.get_total_flops() / 2 * (512 // 32) ** 2  # every layer is linear in the pixels
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(7.35e6, rel=0.02)
    assert 20e9 < multiply_adds <= 67.2e9


def test_the_export_unpools_as_pytorch_does_at_any_size():
    network = CrackFormer(NARROW_PAPER.model_copy(update={"stage_depths": (2, 1, 1, 1, 1)}))
    with torch.no_grad():
        for module in network.modules():
            module.momentum = 1  # so that one batch gives the norms their statistics
        network.side_logits(random_tiles(4, 64, 64))
        for side in network.sides:
            side.to_logit.bias.zero_()
            side.to_logit.weight *= 8
    backend = OnnxBackend(export_graphs(network, side_outputs=True), threads=1)
    for size in [(32, 32), (64, 160)]:
        tiles = random_tiles(1, *size)
        with torch.no_grad():
            expected = GuideGraph(network, side_outputs=True)(tiles)[0].numpy().astype(int)
        assert expected[0, 4].std() > 5
        assert np.mean(np.abs(backend.guide([tiles[0].numpy()])[0] - expected) > 1) < 0.001


def test_attention_over_a_large_tile_survives_half_precision():
    layer = SelfAttention(width=2, heads=1, key_depth=2, position_kernel_px=1)
    features = torch.rand(1, 2, 1024, 1024)
    with torch.no_grad():
        expected = layer(features)
        torch.testing.assert_close(layer.half()(features.half()).float(), expected, rtol=0, atol=3e-3)


@pytest.mark.parametrize("change", [{"position_kernel_px": 4}, {"stage_widths": (24, 64, 64, 64, 64)}])
def test_impossible_shapes_are_refused(change):
    with pytest.raises(ValidationError, match=next(iter(change))):
        CrackFormerConfig(**change)
