"""`train`: from labelled folders to a model file, in this process or through Ray Train."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch

from crackdist.errors import InputError
from crackdist.models.graphs import store_graphs
from crackdist.runtime.startup import inside_cluster, ray_is_installed, ray_session, refuse_job_copy
from crackdist.segment.devices import resolve_device
from crackdist.storage import Location, PathLike
from crackdist.store.ownership import own
from crackdist.training.cache_folder import remove_cache
from crackdist.training.claim import claim_folder
from crackdist.training.display import progress_display, speaker
from crackdist.training.folder import RunFolder
from crackdist.training.loop import Job, train_loop
from crackdist.training.photos import Data, find_sets
from crackdist.training.recipes import Config, read_recipe, resolve_settings
from crackdist.training.records import Progress, Scored, warn_if_worse
from crackdist.training.settings import TrainSettings
from crackdist.training.start import starting_model


@dataclass(frozen=True)
class TrainResult:
    model: str  # where the model file is
    objective: str
    best: Scored  # the validation of the model that was kept
    progress: Progress


def train(
    data: Data,
    out: PathLike,
    model: str | None = None,
    *,
    preset: str | None = None,
    config: Config = None,
    start_from: PathLike | None = None,
    max_steps: int | None = None,
    crack_value: str | None = None,
    workers: int | None = None,
    device: str = "auto",
    address: str | None = None,
    progress: bool = False,
) -> TrainResult:
    """Train on one labelled folder or several, and leave the best model on val in `out`.

    `config` is a recipe file or its content as a mapping; the other settings win over it. A rerun resumes.
    """
    options = {"model": model, "preset": preset, "start_from": start_from, "max_steps": max_steps}
    settings = resolve_settings(read_recipe(config), **options, crack_value=crack_value)
    folder, say = RunFolder(Location.parse(out)), speaker(progress)
    check_resources(settings, folder.root, workers, device)
    sets = find_sets(data, folder.root, settings.crack_value, open_test=True)
    with own(folder.root):
        checkpoint = folder.read_checkpoint()
        state = checkpoint[1].progress if checkpoint else Progress()
        job = Job(settings, sets, starting_model(settings, say, download=not checkpoint), folder, folder.root)
        del checkpoint
        claim_folder(job, state, say)
        if state.scored_step == settings.max_steps:
            say(f"This run is finished. Raise --max-steps above {state.step} to go on with it.")
        else:
            job = replace(job, sets=[replace(each, test=[]) for each in sets])
            with progress_display(settings, state, progress) as display:
                state = _run(job, workers, device, address, display, say)
        store_graphs(folder.model)  # only now, since exporting takes seconds
    assert state.best is not None
    warn_if_worse(state.start, state.best, settings.objective, say)
    return TrainResult(str(folder.model), settings.objective, state.best, state)


def check_resources(settings: TrainSettings, out: Location, workers: int | None, device: str) -> None:
    refuse_job_copy(out)
    if device != "cuda":  # a cluster's GPUs need not be on this machine
        resolve_device(device)
    if workers is not None and not 1 <= workers <= settings.batch_size:
        raise InputError(
            f"--workers must be from 1 to the batch size, {settings.batch_size}, since the workers share "
            "each batch. Raise batch_size in the recipe for more."
        )


def _run(
    job: Job,
    workers: int | None,
    device: str,
    address: str | None,
    display: Callable[[Progress], None],
    say: Callable[[str], None],
) -> Progress:
    by_default = torch.cuda.device_count() if device != "cpu" and ray_is_installed() else 1
    if address or inside_cluster() or (workers or by_default) > 1:
        with ray_session(address, dashboard=True):  # without it, Ray Train warns every second
            from crackdist.runtime.train import train_with_ray

            return train_with_ray(job, workers, device, display, say)
    try:
        return train_loop(job, torch.device(resolve_device(device)), display)
    finally:
        remove_cache(job.cache_owner)
