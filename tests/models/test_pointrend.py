import pytest
import torch
from torch.nn import functional as F

from crackdist.models.networks import build_network, preset_info
from crackdist.models.pointrend_guide import local_contrast
from crackdist.models.pointrend_render import sample_bilinear, sample_patches


def every_pixel(count, height, width):
    return torch.cartesian_prod(torch.arange(count), torch.arange(height), torch.arange(width))


def test_the_paper_preset_has_the_papers_size():
    network = build_network(preset_info("pointrend", "paper"))
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(18.76e6, rel=0.02)


@pytest.mark.parametrize("stride_px", [4, 16])
def test_sampling_equals_enlarging(stride_px):
    features = torch.randn(2, 3, 3, 5, generator=torch.Generator().manual_seed(0))
    enlarged = F.interpolate(features, scale_factor=stride_px, mode="bilinear")
    sampled = sample_bilinear(features, every_pixel(2, 3 * stride_px, 5 * stride_px), stride_px)
    torch.testing.assert_close(sampled, enlarged.permute(0, 2, 3, 1).flatten(0, 2))


def test_a_patch_is_the_square_around_its_pixel():
    image = torch.arange(2 * 4 * 5.0).view(2, 1, 4, 5)
    patches = sample_patches(image, torch.tensor([[1, 1, 2], [0, 0, 0]]), 3)
    assert patches.tolist() == [[21, 22, 23, 26, 27, 28, 31, 32, 33], [0, 0, 1, 0, 0, 1, 5, 5, 6]]


def test_an_untrained_point_head_repeats_the_map():
    torch.manual_seed(0)
    network = build_network(preset_info("pointrend", "compact"))
    logits, features = network.guide(torch.randint(256, (2, 64, 96, 3), dtype=torch.uint8))
    assert logits.std() > 0.01
    torch.testing.assert_close(network.render(every_pixel(2, 64, 96), features), logits.flatten())


def test_local_contrast_lifts_a_faint_line_and_ignores_brightness():
    image = torch.zeros(1, 3, 64, 64)
    image[..., 32] = -5 / 58
    contrast = local_contrast(image)
    assert contrast[0, 0, 32, 32] < -1
    torch.testing.assert_close(local_contrast(image + 1), contrast, atol=1e-4, rtol=0)
