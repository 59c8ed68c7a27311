"""`tune`: search a recipe's settings for the best score on val. It never opens test."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec

from crackdist.datasets.checks import check_labelled_sets
from crackdist.errors import CrackdistError, InputError
from crackdist.runtime.startup import ray_session
from crackdist.storage import Location, PathLike
from crackdist.store.ownership import own
from crackdist.training.display import speaker
from crackdist.training.folder import RECIPE_FILE_NAME, RunFolder
from crackdist.training.loop import Job
from crackdist.training.photos import Data, find_sets
from crackdist.training.recipes import SEARCH_SECTION, Config, Recipe, checked, read_recipe, resolve_settings
from crackdist.training.records import Identity
from crackdist.training.run import check_resources
from crackdist.training.settings import FREE_SETTINGS, TrainSettings
from crackdist.training.start import starting_model
from crackdist.tuning.search import SearchSettings, check_space, usual_space
from crackdist.tuning.study import STUDY_FILE_NAME, Study, StudyRecord, Trial
from crackdist.tuning.study_files import TABLE_FILE_NAME, write_results

_MIN_VALIDATIONS = 4  # ASHA can stop a trial only at one
_FREE_SETTINGS = FREE_SETTINGS - {"max_steps", "validate_every_steps"}  # trials must stay comparable


@dataclass(frozen=True)
class TuneResult:
    model: str  # these three say where the files are
    recipe: str
    table: str
    objective: str
    best: Trial
    trials: list[Trial]  # the first is the recipe as given


def tune(
    data: Data,
    out: PathLike,
    model: str | None = None,
    *,
    trials: int | None = None,
    preset: str | None = None,
    config: Config = None,
    start_from: PathLike | None = None,
    max_steps: int | None = None,
    crack_value: str | None = None,
    workers: int | None = None,
    device: str = "auto",
    address: str | None = None,
    progress: bool = False,
) -> TuneResult:
    """Leave in `out` the best model, its recipe, a table of trials and plots.

    The options are those of `train`, and apply to each trial. A rerun resumes, or adds trials.
    """
    if not (find_spec("ray") and find_spec("optuna")):
        raise InputError("Tuning needs Ray and Optuna: pip install 'ray[default,train,tune]' optuna")
    recipe, workers = read_recipe(config), 1 if workers is None else workers
    options = {"model": model, "preset": preset, "start_from": start_from, "max_steps": max_steps}
    settings = resolve_settings(recipe, **options, crack_value=crack_value)
    folder, say = RunFolder(Location.parse(out)), speaker(progress)
    check_resources(settings, folder.root, workers, device)
    start = starting_model(settings, say)
    settings = _for_trials(settings, recipe, start.info.interval)
    search = _search_settings(recipe, trials, settings, workers)
    job = Job(
        settings,
        find_sets(data, folder.root, settings.crack_value, open_test=False),
        start,
        folder,
        folder.root,
    )
    with own(folder.root):
        study = _open_study(job, search, say)
        if study.trials_left:
            # Ray Train frees a stopped trial's workers through the dashboard.
            with ray_session(address, dashboard=workers > 1):
                from crackdist.runtime.tune import run_trials

                run_trials(study, workers, device)
        best = _conclude(study)
    recipe_file, table = folder.root / RECIPE_FILE_NAME, folder.root / TABLE_FILE_NAME
    return TuneResult(folder.model.uri, recipe_file.uri, table.uri, settings.objective, best, study.trials)


def _for_trials(
    settings: TrainSettings, recipe: Recipe, interval: tuple[float, float] | None
) -> TrainSettings:
    every = min(settings.validate_every_steps, math.ceil(settings.max_steps / _MIN_VALIDATIONS))
    often = {} if "validate_every_steps" in recipe else {"validate_every_steps": every}
    return settings.model_copy(update={"interval": settings.interval or interval, **often})


def _search_settings(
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


def _open_study(job: Job, search: SearchSettings, say: Callable[[str], None]) -> Study:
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


def _conclude(study: Study) -> Trial:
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
    return best
