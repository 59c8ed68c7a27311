import math

import pytest
import torch

from crackdist.training.pointrend_loss import PointRendLoss, PointRendLossSettings, sample_points


class ConstantNetwork(torch.nn.Module):
    """The map says 0.75 everywhere, and the point head 0.5."""

    def guide(self, tiles):
        return torch.full((len(tiles), 1, 20, 20), math.log(3)), []

    def render(self, points_nyx, features):
        return torch.zeros(len(points_nyx))


def test_each_part_equals_its_definition():
    label, weight, centre_line = (
        torch.zeros(1, 20, 20),
        torch.ones(1, 20, 20),
        torch.zeros(1, 20, 20, dtype=bool),
    )
    label[:, :3], centre_line[:, 1], weight[:, 3:5] = 1, True, 0  # 60 crack, 40 unscored and 300 sound pixels
    batch = {
        "rgb": torch.zeros(1),
        "label": label,
        "weight": weight,
        "centre_line": centre_line,
        "seed": torch.tensor([1]),
    }
    weights = {"dice_weight": 1, "centre_line_weight": 1, "point_weight": 1}

    parts = PointRendLoss(ConstantNetwork(), PointRendLossSettings(background_weight=2, **weights))(batch)
    assert parts["map"] == pytest.approx((-60 * math.log(0.75) - 2 * 300 * math.log(0.25)) / 361, rel=1e-5)
    assert parts["dice"] == pytest.approx(1 - (2 * 45 + 100) / (270 + 60 + 100), rel=1e-5)
    assert parts["centre_line"] == pytest.approx(0.25 * 20 / 21, rel=1e-5)
    even = PointRendLoss(ConstantNetwork(), PointRendLossSettings(**weights))(batch)
    assert even["points"] == pytest.approx(math.log(2), rel=0.01)


def test_three_quarters_of_the_points_go_where_the_map_is_least_sure():
    logits = torch.full((2, 64, 64), -9.0)
    logits[0, :, :32], logits[1, :32] = 0.1, -0.1
    settings = PointRendLossSettings(points_per_crop=100, candidates_per_point=3)
    points = sample_points(logits, torch.tensor([1, 2]), settings)
    unsure = (logits[points.unbind(1)].abs() < 1).view(2, 100)
    assert unsure[:, :75].all()
    assert 0.25 < unsure[:, 75:].float().mean() < 0.75


def test_a_crops_points_depend_on_its_seed_and_not_on_its_batch():
    logits = torch.randn(2, 32, 32, generator=torch.Generator().manual_seed(0))
    settings = PointRendLossSettings(points_per_crop=16)
    together = sample_points(logits, torch.tensor([5, 6]), settings)
    assert torch.equal(together[16:, 1:], sample_points(logits[1:], torch.tensor([6]), settings)[:, 1:])
