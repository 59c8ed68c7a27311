import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from crackdist.models.networks import build_network, preset_info
from crackdist.training.optimisers import OptimiserSettings, build_optimisers, learning_rate, orthogonalise


def test_the_rate_warms_up_and_then_falls_evenly():
    settings = OptimiserSettings(learning_rate=1, warmup_steps=9)
    rates = [learning_rate(settings, step, 100) for step in (0, 4, 10, 50, 99)]
    assert rates == pytest.approx([0.1, 0.5, 0.9, 0.5, 0.01])


@given(st.integers(1, 300), st.integers(0, 1000))
def test_any_run_gets_near_the_rate_and_every_step_moves(max_steps, warmup_steps):
    settings = OptimiserSettings(learning_rate=1, warmup_steps=warmup_steps)
    rates = [learning_rate(settings, step, max_steps) for step in range(max_steps)]
    assert min(rates) > 0
    assert 0.75 <= max(rates) <= 1


@pytest.mark.parametrize("shape", [(8, 72), (64, 16)])
def test_orthogonalising_keeps_directions_and_evens_their_sizes(shape):
    left, sizes, right = torch.linalg.svd(
        torch.randn(shape, generator=torch.Generator().manual_seed(0)), False
    )
    evened = left.T @ orthogonalise((left * torch.logspace(0, -2, len(sizes)) @ right)[None])[0] @ right.T
    assert 0.6 < evened.diag().min() <= evened.diag().max() < 1.25
    torch.testing.assert_close(evened, evened.diag().diag(), atol=1e-3, rtol=0)


@pytest.mark.parametrize("name", ["adamw", "muon", "adam", "sgd"])
def test_each_parameter_is_moved_once_and_downhill(name):
    network = build_network(preset_info("crackformer", "small"))
    optimisers = build_optimisers(network, OptimiserSettings(name=name, weight_decay=0))
    owned = [id(p) for optimiser in optimisers for group in optimiser.param_groups for p in group["params"]]
    assert sorted(owned) == sorted(map(id, network.parameters()))
    before = [parameter.detach().clone() for parameter in network.parameters()]
    for parameter in network.parameters():
        parameter.grad = torch.randn_like(parameter)
    for optimiser in optimisers:
        optimiser.step()
    assert all(
        ((now - then) * now.grad).sum() < 0 for now, then in zip(network.parameters(), before, strict=True)
    )
