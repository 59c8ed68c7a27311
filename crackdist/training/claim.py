"""Whether a training run may use its folder: as a new run, or as the one that it holds."""

from collections.abc import Callable

from crackdist.datasets.checks import check_labelled_sets
from crackdist.errors import InputError
from crackdist.training.loop import Job
from crackdist.training.records import Identity, Progress
from crackdist.training.settings import FREE_SETTINGS


def claim_folder(job: Job, state: Progress, say: Callable[[str], None]) -> None:
    """Check that the job is the folder's own, or that the folder is free; then the data; then record it."""
    settings, folder = job.settings, job.folder
    identity, earlier = Identity.of(settings, job.sets, job.start), Identity.read(folder.identity)
    has_work = state.step > 0 or folder.model.exists()
    if has_work and not earlier:
        raise InputError(f"{folder.root} holds a model that this run would replace. Choose another --out.")
    if has_work and earlier:
        identity.check_resumes(
            earlier, folder.root, FREE_SETTINGS, state.scored_step == settings.max_steps, say
        )
    if state.step > settings.max_steps:
        raise InputError(
            f"{folder.root} is already at step {state.step}. Raise --max-steps, or choose another --out."
        )
    if state.best and not folder.model.exists():
        raise InputError(f"{folder.model} was removed. Put it back, or choose another --out.")
    if not (earlier and earlier.photo_files == identity.photo_files):
        for line in check_labelled_sets(job.sets):
            say(line)
    if 0 < state.step < settings.max_steps:
        say(f"Resuming from step {state.step}.")
    folder.write_identity(identity, settings)
