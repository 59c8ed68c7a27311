from math import log
from types import SimpleNamespace

import pytest
import torch

from crackdist.models.crackformer import CrackFormer
from crackdist.training.crackformer_loss import CrackFormerLoss, CrackFormerLossSettings

PAPER = {"crack_share_floor": 0, "reduction": "sum", "side_weights": (1,) * 6}


def loss_of(probabilities, labels, weights=None, **settings):
    """Every output gives the same probabilities for one row of pixels."""
    logits = torch.tensor([[[probabilities]]]).logit()
    network = SimpleNamespace(side_names=CrackFormer.side_names, side_logits=lambda _: [logits] * 6)
    batch = {
        "rgb": None,
        "label": torch.tensor([[labels]]),
        "weight": torch.tensor([[weights or [1.0] * len(labels)]]),
    }
    parts = CrackFormerLoss(network, CrackFormerLossSettings(**PAPER | settings))(batch)
    return {name: part.item() for name, part in parts.items()}


def test_equation_5_by_hand():
    # One crack pixel, three of background, and one between 0.05 and η that counts as neither.
    parts = loss_of([0.8, 0.1, 0.2, 0.5, 0.9], [1.0, 0.0, 0.04, 0.0, 0.5])
    assert parts["fused"] == pytest.approx(-3 / 4 * log(0.8) - 1.1 / 4 * log(0.9 * 0.8 * 0.5))


def test_lambda_and_eta_by_hand():
    parts = loss_of([0.8, 0.1, 0.9], [1.0, 0.0, 0.5], background_weight=3, crack_label=0.4)
    assert parts["fused"] == pytest.approx(-1 / 3 * log(0.8 * 0.9) - 3 * 2 / 3 * log(0.9))


def test_equation_6_weighs_each_output():
    parts = loss_of([0.5, 0.5], [1.0, 0.0], background_weight=1, side_weights=(0, 1, 2, 3, 4, 5))
    assert list(parts) == ["S1", "S2", "S3", "S4", "S5", "fused"]
    assert list(parts.values()) == pytest.approx([weight * log(2) for weight in range(6)])


def test_only_the_floor_makes_a_crack_free_batch_teach_anything():
    assert loss_of([0.5, 0.5], [0.0, 0.0])["fused"] == 0
    ours = loss_of([0.5, 0.5], [0.0, 0.0], crack_share_floor=0.2, reduction="mean")
    assert ours["fused"] == pytest.approx(1.1 * 0.2 * log(2))


def test_the_weighted_mean_does_not_shrink_with_the_share_of_crack():
    for background_px in (3, 300):
        parts = loss_of(
            [0.5] * (3 + background_px), [1.0] * 3 + [0.0] * background_px, reduction="weighted_mean"
        )
        assert parts["fused"] == pytest.approx(log(2))


def test_unscored_pixels_change_nothing():
    assert loss_of([0.8, 0.1, 0.7], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0]) == loss_of([0.8, 0.1], [1.0, 0.0])
    assert loss_of([0.7], [0.0], [0.0], reduction="mean")["fused"] == 0
