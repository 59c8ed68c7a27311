"""Ray Tune over a study: Optuna proposes, ASHA stops the weak, and each trial is a training run."""

import contextlib
import io
import logging
import math
import time
from types import SimpleNamespace
from typing import Any

import optuna
import torch
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from ray import tune
from ray.tune.integration.ray_train import TuneReportCallback
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search.optuna import OptunaSearch

from crackdist.errors import CrackdistError, StorageError
from crackdist.runtime.patience import MOST_RESTARTS, longest_wait_s, waited_in_vain
from crackdist.runtime.train import (
    cache_removed_after,
    describe,
    fit,
    metrics,
    prepare_worker,
    scratch_folder,
)
from crackdist.runtime.train_placement import Capacity, Placement, place
from crackdist.storage import Location, s3
from crackdist.training.display import speaker
from crackdist.training.loop import Diverged, Job, train_loop
from crackdist.training.records import Progress
from crackdist.tuning.search import Range, own_params
from crackdist.tuning.study import Study, Trial, trial_folder, trial_job

_LOOK_EVERY_S = 10
_RANDOM_TRIALS = 5  # before Optuna starts to learn from results
_ROUNDS = 4  # with all trials at once, neither Optuna nor ASHA would have anything to go by
# A trial of several workers also has a driver. It takes no CPU, and stays on the head, which is never spot.
_DRIVER = {"node:__internal_head__": 0.001}


def run_trials(study: Study, workers: int, device: str) -> None:
    base, search = study.base, study.search
    at_most = search.concurrent_trials or max(2, math.ceil(search.trials / _ROUNDS))
    placement = place(
        Capacity.of_cluster(), workers, device, base.settings.batch_size, min(at_most, study.trials_left)
    )
    study.say(
        f"Trials to run: {study.trials_left}, {placement.runs} at a time, each with {describe(placement)}."
    )
    alone = {"CPU": placement.cpus_each, "GPU": int(placement.use_gpu)}
    trainable = tune.with_resources(
        tune.with_parameters(
            _run_trial, base=base, placement=placement, s3_variables=s3.endpoint_variables()
        ),
        alone if workers == 1 else _DRIVER,
    )
    tune_config = tune.TuneConfig(
        search_alg=StudySearch(study),
        scheduler=StudyScheduler(study),
        num_samples=study.trials_left,
        max_concurrent_trials=placement.runs,
        reuse_actors=workers == 1,  # a stopped trial's workers end only when its driver does
        trial_dirname_creator=lambda trial: trial.trial_id,
    )
    run_config = tune.RunConfig(
        storage_path=scratch_folder(base),
        verbose=0,
        failure_config=tune.FailureConfig(MOST_RESTARTS),
        callbacks=[ProgressWatch(base.folder.root)],
    )
    # Tune's banner and its advice on resuming both point to the scratch folder.
    logging.getLogger("ray.tune.tune").setLevel(logging.ERROR)
    with cache_removed_after(base.cache_owner), contextlib.redirect_stdout(io.StringIO()):
        tune.Tuner(trainable, tune_config=tune_config, run_config=run_config).fit()


def _run_trial(
    config: dict[str, Any], base: Job, placement: Placement, s3_variables: dict[str, str]
) -> dict[str, Any]:
    job = trial_job(base, config["number"], config["params"])

    def report(progress: Progress) -> None:
        if 0 < progress.scored_step == progress.step < job.settings.max_steps:
            tune.report(metrics(progress))

    try:
        prepare_worker(job, placement.threads, s3_variables)
        for result in _results_so_far(Progress.read(job.folder.progress) or Progress()):
            tune.report(result)  # a resumed trial is judged at each rung by the score that it had there
        if placement.workers == 1:
            return metrics(train_loop(job, torch.device("cuda" if placement.use_gpu else "cpu"), report))
        # No limit of its own: it may be waiting for other trials' workers.
        return metrics(fit(job, placement, speaker(False), wait_s=None, callbacks=[TuneReportCallback()]))
    except CrackdistError as error:  # returned, since Ray would restart the trial after anything raised
        return metrics(Progress()) | {"failure": str(error), "diverged": isinstance(error, Diverged)}


def _results_so_far(progress: Progress) -> list[dict[str, Any]]:
    scored = progress.validations
    return [metrics(Progress(validations=scored[: index + 1])) for index in range(len(scored))]


class ProgressWatch(tune.Callback):
    """Tune counts a trial's failures over its whole life, and would wait for room for ever."""

    def __init__(self, root: Location) -> None:
        self._root, self._wait_s = root, longest_wait_s()
        self._steps: dict[int, int] = {}
        self._looked_at = self._moved_at = time.monotonic()

    def on_step_end(self, iteration: int, trials: list[Any], **info: Any) -> None:
        now = time.monotonic()
        if now - self._looked_at < _LOOK_EVERY_S:
            return
        self._looked_at = now
        for trial in trials:
            if not trial.is_finished() and self._has_moved(trial.config["number"]):
                trial.max_failures = trial.num_failures + MOST_RESTARTS
                self._moved_at = now
        if now - self._moved_at > self._wait_s:
            raise CrackdistError(
                f"The search stopped. Run the same command to resume.\n{waited_in_vain('a new checkpoint')}"
            )

    def _has_moved(self, number: int) -> bool:
        before = self._steps.get(number)
        with contextlib.suppress(StorageError):  # the next look will do
            self._steps[number] = trial_folder(self._root, number).saved_step()
        return self._steps.get(number) != before


class StudySearch(OptunaSearch):
    """Runs the study's chosen trials before Optuna's own, and records each one's beginning and end."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._waiting = study.chosen_trials()
        self._running: dict[str, Trial] = {}
        self._chosen_ids: set[str] = set()
        own = own_params(study.base.settings, study.search.space)
        space = {name: _distribution(span, own[name]) for name, span in study.search.space.items()}
        # With the same seed, a resumed search would draw its first points again.
        seed = (study.base.settings.seed + len(study.trials)) % 2**32
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS)
        super().__init__(space, metric="score", mode="max", sampler=sampler)
        for trial in study.trials:
            self._learn_from(trial)

    def suggest(self, trial_id: str) -> Any:
        if self._study.best is None and any(not t.ended and t.error for t in self._running.values()):
            return self.FINISHED  # the fault is not in a trial's settings, so the others would fail too
        if self._waiting:
            trial = self._waiting.pop(0)
            trial.error = ""
            self._chosen_ids.add(trial_id)
        else:
            trial = self._study.add(super().suggest(trial_id) or {})
        self._running[trial_id] = trial
        return {"number": trial.number, "params": trial.params}

    def on_trial_result(self, trial_id: str, result: dict[str, Any]) -> None:
        """Only Optuna's own pruners, which are not used, read scores along the way."""

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        trial, result = self._running[trial_id], result or {}
        failure = (
            "Its process died or failed repeatedly; see Ray's log above."
            if error
            else result.get("failure", "")
        )
        self._study.end(trial, failure, for_good=not failure or result.get("diverged", False))
        if trial_id in self._chosen_ids:
            self._learn_from(trial)
        else:
            super().on_trial_complete(
                trial_id, {"score": trial.score or 0.0} if trial.ended else None, not trial.ended
            )

    def _learn_from(self, trial: Trial) -> None:
        space = self._study.search.space
        if trial.ended and all(span.holds(trial.params[name]) for name, span in space.items()):
            self.add_evaluated_point(trial.params, trial.score or 0.0)

    def save(self, checkpoint_path: str) -> None:
        """The study has already recorded all that there is to save."""


class StudyScheduler(ASHAScheduler):
    """ASHA that knows the trials of earlier runs, and lets the recipe itself finish as the yardstick."""

    def __init__(self, study: Study) -> None:
        settings = study.base.settings
        first_rung = min(settings.validate_every_steps, settings.max_steps)
        super().__init__(
            time_attr="step",
            metric="score",
            mode="max",
            max_t=max(settings.max_steps - 1, first_rung),  # a rung at the last step would save nothing
            grace_period=first_rung,
            reduction_factor=study.search.reduction_factor,
            stop_last_trials=False,
        )
        for trial in study.trials:
            if trial.ended:
                self._replay(trial)

    def on_trial_result(self, tune_controller: Any, trial: Any, result: dict[str, Any]) -> str:
        decision = super().on_trial_result(tune_controller, trial, result)
        return self.CONTINUE if trial.config["number"] == 0 else decision

    def _replay(self, trial: Trial) -> None:
        earlier: Any = SimpleNamespace(trial_id=f"earlier-{trial.number}", config={"number": trial.number})
        self.on_trial_add(None, earlier)  # type: ignore[arg-type]
        for result in _results_so_far(trial.progress):
            self.on_trial_result(None, earlier, result)


def _distribution(span: Range, own_value: Any) -> BaseDistribution:
    if span.low is None or span.high is None:
        return CategoricalDistribution(span.choices)
    if isinstance(own_value, int):
        return IntDistribution(int(span.low), int(span.high), log=span.log)
    return FloatDistribution(span.low, span.high, log=span.log)
