from dataclasses import replace

import numpy as np
import pytest
import torch

from crackdist.models.networks import load_network, save_network
from crackdist.training.learner import Learner, choose_dtype
from crackdist.training.recipes import resolve_settings
from crackdist.training.start import starting_model
from tests.support.labelled import drawn_pair, write_picture, write_set
from tests.support.training import on_two_workers, tiny_job, tiny_recipe
from tests.support.training_workers import CPU, compare


@pytest.fixture(scope="module")
def alone_and_shared(tmp_path_factory, dark_line_model):
    """Three crops a batch and three photos in val, so that the two workers' shares are unequal."""
    folder = tmp_path_factory.mktemp("workers")
    data = write_set(folder / "data", train=3, val=3)
    write_picture(data / "val/masks/val1.png", np.zeros((64, 96), bool))  # its dark line is now a false alarm
    changes = {"batch_size": 3, "max_steps": 1, "optimiser": {"max_gradient_norm": None}}
    jobs = [
        tiny_job(data, folder / "out", tiny_recipe(model, **changes))
        for model in ("pointrend", "crackformer")
    ]
    network = load_network(jobs[0].start)
    torch.nn.init.constant_(network.head[-1].weight, 0.1)  # at zero, no gradient would reach the transformer
    jobs[0] = replace(jobs[0], start=save_network(network, jobs[0].start.info))
    return compare(jobs, dark_line_model), on_two_workers(compare, folder, jobs, dark_line_model)


@pytest.mark.parametrize("model", ["pointrend", "crackformer"])
def test_two_workers_give_the_gradients_of_one_on_the_joined_batch(alone_and_shared, model):
    alone, workers = alone_and_shared
    assert np.mean([gradient.any() for gradient in alone[model].values()]) > 0.9
    largest = max(gradient.norm() for gradient in alone[model].values())
    for shared in workers:
        for name, gradient in alone[model].items():
            assert (shared[model][name] - gradient).norm() <= 1e-3 * gradient.norm() + 1e-7 * largest, name


def test_two_workers_count_each_val_photo_once(alone_and_shared):
    alone, workers = alone_and_shared
    assert 0.2 < alone["scores"]["iou"] < 0.9
    for shared in workers:
        assert (shared["photos"], shared["scores"]) == (3, alone["scores"])


def test_two_workers_find_the_same_false_alarms_as_one(alone_and_shared):
    alone, workers = alone_and_shared
    assert [bool(spots) for spots in alone["false_alarms"]] == [False, True, False]
    assert [shared["false_alarms"] for shared in workers] == [alone["false_alarms"]] * 2


def learner_of(model="crackformer", **changes):
    settings = resolve_settings(tiny_recipe(model, **changes))
    return Learner(load_network(starting_model(settings, print)), settings, CPU)


def drawn_batch():
    rgb, mask = (torch.from_numpy(np.stack([array] * 2)) for array in drawn_pair("a", (64, 64)))
    return {
        "rgb": rgb,
        "label": mask.float(),
        "weight": torch.ones(mask.shape),
        "centre_line": mask,
        "seed": torch.arange(2),
    }


@pytest.mark.parametrize(
    ("model", "precision"),
    [("crackformer", "float16"), ("crackformer", "bfloat16"), ("pointrend", "bfloat16")],
)
def test_mixed_precision_follows_float32(model, precision):
    mixed, plain = learner_of(model, precision=precision), learner_of(model)
    for step in range(2):
        ours, exact = (sum(learner.step(drawn_batch(), step).values()).item() for learner in (mixed, plain))
        assert ours != exact
        assert ours == pytest.approx(exact, rel=0.05)


def test_a_float16_overflow_is_survived_and_the_lowered_scale_is_saved():
    learner, resumed = learner_of(precision="float16"), learner_of(precision="float16")
    learner.load_tensors(learner.tensors() | {"scaler/scale": torch.tensor(2.0**40)})
    learner.step(drawn_batch(), 0)
    assert learner.is_finite()
    resumed.load_tensors(learner.tensors())
    assert resumed.tensors()["scaler/scale"] == 2.0**39


@pytest.mark.parametrize(("native", "dtype"), [(True, torch.bfloat16), (False, torch.float16)])
def test_only_gpus_mix_precision_unasked(monkeypatch, native, dtype):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: native)
    assert choose_dtype("auto", torch.device("cuda")) == dtype
    assert choose_dtype("float32", torch.device("cuda")) is choose_dtype("auto", CPU) is None


def test_cudnn_tries_out_kernels_for_crops_and_not_for_the_photos_of_validation():
    learner, during = learner_of(), []
    learner.network.fusion.register_forward_hook(lambda *_: during.append(torch.backends.cudnn.benchmark))
    learner.step(drawn_batch(), 0)
    assert during == [True]
    assert not torch.backends.cudnn.benchmark


def test_the_average_starts_at_the_weights_and_then_trails_them():
    learner, seen = learner_of(), []
    for step in range(2):
        learner.step(drawn_batch(), step)
        seen.append(learner.network.fusion.weight.detach().clone())
    assert not torch.equal(*seen)
    torch.testing.assert_close(
        learner.averaged.fusion.weight, seen[0].lerp(seen[1], 9 / 11), atol=1e-7, rtol=0
    )
