"""`tune`: search a recipe's settings for the best score on val. It never opens test."""

from dataclasses import dataclass

from crackdist.api.train import check_resources
from crackdist.install import require_train_extra
from crackdist.models.graphs import store_graphs
from crackdist.runtime.startup import ray_session
from crackdist.storage import Location, PathLike
from crackdist.store.ownership import own
from crackdist.training.display import speaker
from crackdist.training.folder import RECIPE_FILE_NAME, RunFolder
from crackdist.training.loop import Job
from crackdist.training.photos import Data, find_sets
from crackdist.training.recipes import Config, read_recipe, resolve_settings
from crackdist.training.start import starting_model
from crackdist.tuning.run import conclude, for_trials, open_study, search_settings
from crackdist.tuning.study import Trial
from crackdist.tuning.study_files import TABLE_FILE_NAME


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
    require_train_extra("`tune`", "ray", "optuna")
    recipe, workers = read_recipe(config), 1 if workers is None else workers
    options = {"model": model, "preset": preset, "start_from": start_from, "max_steps": max_steps}
    settings = resolve_settings(recipe, **options, crack_value=crack_value)
    folder, say = RunFolder(Location.parse(out)), speaker(progress)
    check_resources(settings, folder.root, workers, device)
    start = starting_model(settings, say)
    settings = for_trials(settings, recipe, start.info.interval)
    search = search_settings(recipe, trials, settings, workers)
    job = Job(
        settings,
        find_sets(data, folder.root, settings.crack_value, open_test=False),
        start,
        folder,
        folder.root,
    )
    with own(folder.root):
        study = open_study(job, search, say)
        if study.trials_left:
            # Ray Train frees a stopped trial's workers through the dashboard.
            with ray_session(address, dashboard=workers > 1):
                from crackdist.runtime.tune import run_trials

                run_trials(study, workers, device)
        best = conclude(study)
        store_graphs(folder.model)
    recipe_file, table = folder.root / RECIPE_FILE_NAME, folder.root / TABLE_FILE_NAME
    return TuneResult(folder.model.uri, recipe_file.uri, table.uri, settings.objective, best, study.trials)
