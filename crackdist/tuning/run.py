"""A search's beginning and end: its settings, the study that it resumes, and its results."""

import math
from collections.abc import Callable

from crackdist.datasets.checks import check_labelled_sets
from crackdist.errors import CrackdistError, InputError
from crackdist.storage import Location
from crackdist.training.loop import Job
from crackdist.training.recipes import SEARCH_SECTION, Recipe, checked
from crackdist.training.records import Identity, warn_if_worse
from crackdist.training.settings import FREE_SETTINGS, TrainSettings
from crackdist.tuning.search import SearchSettings, check_space, usual_space
from crackdist.tuning.study import STUDY_FILE_NAME, Study, StudyRecord, Trial
from crackdist.tuning.study_files import write_results

_MIN_VALIDATIONS = 4  # ASHA can stop a trial only at one
_FREE_SETTINGS = FREE_SETTINGS - {"max_steps", "validate_every_steps"}  # trials must stay comparable


def for_trials(
    settings: TrainSettings, recipe: Recipe, interval: tuple[float, float] | None
) -> TrainSettings:
    every = min(settings.validate_every_steps, math.ceil(settings.max_steps / _MIN_VALIDATIONS))
    often = {} if "validate_every_steps" in recipe else {"validate_every_steps": every}
    return settings.model_copy(update={"interval": settings.interval or interval, **often})


def search_settings(
    recipe: Recipe, trials: int | None, settings: TrainSettings, workers: int
) -> SearchSettings:
    search = checked(SearchSettings, recipe.get(SEARCH_SECTION) or {}, SEARCH_SECTION)
    changes = {
        "space": search.space or usual_space(settings),
        "trials": search.trials if trials is None else trials,
    }
    search = checked(SearchSettings, dict(search) | changes)
    check_space(settings, search.space, workers)
    return search


def open_study(job: Job, search: SearchSettings, say: Callable[[str], None]) -> Study:
    folder = job.folder
    identity = Identity.of(job.settings, job.sets, job.start)
    identity.recipe[SEARCH_SECTION] = search.model_dump(mode="json", include={"space"})
    record = StudyRecord.read(folder.root / STUDY_FILE_NAME)
    if not record and (folder.model.exists() or folder.checkpoint.exists()):
        raise InputError(f"{folder.root} holds a model that this search would replace. Choose another --out.")
    if not (record and record.identity.photo_files == identity.photo_files):
        for line in check_labelled_sets(job.sets):
            say(line)
    if not (record and _has_work(folder.root)):
        return Study(job, search, StudyRecord(identity=identity, trials=[]), say)
    study = Study(job, search, record, say)
    identity.check_resumes(record.identity, folder.root, _FREE_SETTINGS, not study.trials_left, say)
    record.identity = identity
    say(f"Resuming after {sum(trial.ended for trial in record.trials)} trials.")
    return study


def _has_work(root: Location) -> bool:
    return any(file.relative_path.endswith(".safetensors") for file in (root / "trials").list_files())


def conclude(study: Study) -> Trial:
    for trial in study.trials:
        if not trial.ended:
            study.read_progress(trial)
    best, errors = study.best, [trial.error for trial in study.trials if trial.error]
    if best is None:
        raise CrackdistError(f"No trial gave a model. {errors[0] if errors else ''}".strip())
    write_results(study, best)
    if study.trials_left:
        cause = next((trial.error for trial in study.trials if trial.error and not trial.ended), "")
        raise CrackdistError(
            f"{study.trials_left} of the trials did not end. {study.base.folder.root} holds the results "
            f"so far; run the same command to resume. {cause}".strip()
        )
    warn_if_worse(
        study.trials[0].progress.start, best.progress.best, study.base.settings.objective, study.say
    )
    return best
