import torch

from crackdist.datasets.crops.cache import cache_photos
from crackdist.datasets.crops.stream import Crops
from crackdist.datasets.labelled import find_labelled_set
from crackdist.training.batches import batches
from crackdist.training.recipes import resolve_settings
from tests.support.labelled import write_set
from tests.support.training import tiny_recipe


def test_a_step_gets_the_same_crops_after_resuming_and_from_loader_processes(tmp_path):
    cached = cache_photos("set", find_labelled_set(write_set(tmp_path / "data")).train, tmp_path / "cache")

    def pictures(steps_done, loader_processes):
        settings = resolve_settings(tiny_recipe(loader_processes=loader_processes))
        stream = batches(Crops([cached], settings.crops, 0), settings, steps_done, torch.device("cpu"))
        return torch.stack([batch["rgb"] for batch in stream])

    whole = pictures(0, 0)
    assert len(whole.flatten(0, 1).unique(dim=0)) == 4 * 2
    assert torch.equal(pictures(1, 1), whole[1:])
