"""Tiny training runs, and two gloo workers without Ray."""

from datetime import timedelta

import numpy as np
import torch
import torch.distributed as dist
import yaml

from crackdist.models.files import read_model
from crackdist.storage import Location
from crackdist.training.folder import RunFolder
from crackdist.training.loop import Job
from crackdist.training.photos import find_sets
from crackdist.training.recipes import resolve_settings
from crackdist.training.records import Progress
from crackdist.training.start import starting_model

TINY_CRACKFORMER = {
    "stage_widths": [8] * 5,
    "stage_depths": [1] * 5,
    "side_widths": [4] * 5,
    "key_depth": 2,
    "position_kernel_px": 3,
}


def tiny_recipe(model="crackformer", **changes):
    network = TINY_CRACKFORMER if model == "crackformer" else {}
    recipe = {"model": model, "network": network, "imagenet_weights": False, "batch_size": 2, "max_steps": 4}
    return recipe | {"crops": {"side_px": 64}} | changes


def write_recipe(path, recipe):
    path.write_text(yaml.safe_dump(recipe))
    return path


def tiny_job(data, out, recipe):
    settings, root = resolve_settings(recipe), Location.parse(out)
    sets = find_sets(data, root, None, open_test=False)
    return Job(settings, sets, starting_model(settings, print), RunFolder(root), root)


def progress_of(out):
    return Progress.read(RunFolder(Location.parse(out)).progress) or Progress()


def assert_same_run(first, second):
    """Equal to the last bit: the model kept, and the last weights, average and optimiser state."""
    assert read_model(first).fingerprint == read_model(second).fingerprint
    ours, theirs = (RunFolder(Location.parse(out)).read_checkpoint()[0] for out in (first, second))
    assert ours.keys() == theirs.keys()
    for name in ours:
        np.testing.assert_array_equal(ours[name], theirs[name], name)
    assert progress_of(first).validations == progress_of(second).validations


def on_two_workers(work, folder, *arguments):
    """Call `work(*arguments)` in two processes of one gloo group, and return what each returned."""
    torch.multiprocessing.spawn(_work, (work, folder, arguments), nprocs=2)
    return [torch.load(folder / f"outcome-{rank}.pt", weights_only=True) for rank in range(2)]


def _work(rank, work, folder, arguments):
    torch.set_num_threads(1)
    dist.init_process_group("gloo", (folder / "group").as_uri(), timedelta(seconds=120), 2, rank)
    torch.save(work(*arguments), folder / f"outcome-{rank}.pt")
    dist.destroy_process_group()
