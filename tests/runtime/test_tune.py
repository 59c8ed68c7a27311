"""The searcher and the scheduler, without a cluster."""

from types import SimpleNamespace

import pytest

from crackdist.runtime.tune import StudyScheduler, StudySearch
from crackdist.training.records import Identity, Progress, Scored
from crackdist.tuning.search import SearchSettings
from crackdist.tuning.study import STUDY_FILE_NAME, Study, StudyRecord, trial_folder
from tests.support.labelled import write_set
from tests.support.training import tiny_job, tiny_recipe

SPACE = {
    "optimiser.learning_rate": {"low": 1e-4, "high": 1e-2, "log": True},
    "optimiser.name": {"choices": ["adamw", "muon"]},
    "batch_size": {"low": 2, "high": 5},
}


@pytest.fixture
def reopen(tmp_path):
    job = tiny_job(
        write_set(tmp_path / "data"), tmp_path / "out", tiny_recipe(max_steps=40, validate_every_steps=10)
    )
    fresh = StudyRecord(identity=Identity.of(job.settings, job.sets, job.start), trials=[])

    def reopen():
        record = StudyRecord.read(job.folder.root / STUDY_FILE_NAME) or fresh
        return Study(job, SearchSettings(trials=6, space=SPACE), record, print)

    return reopen


def run_trial(study, search, score, result=None):
    trial_id = f"trial-{len(study.trials)}-{score}"
    config = search.suggest(trial_id)
    if score is not None:
        scored = Scored(step=10, score=score, threshold=0.5, photos=1, scores={})
        Progress(step=10, validations=[scored]).write(
            trial_folder(study.base.folder.root, config["number"]).progress
        )
    search.on_trial_complete(trial_id, result)
    return config


def test_a_reopened_study_remembers_its_trials_and_repeats_only_the_unfinished(reopen):
    study = reopen()
    search = StudySearch(study)
    first, second = run_trial(study, search, 0.6), run_trial(study, search, 0.7)
    interrupted = search.suggest("killed")
    assert first["params"] == {"optimiser.learning_rate": 0.004, "optimiser.name": "muon", "batch_size": 2}
    assert isinstance(second["params"]["batch_size"], int)

    study = reopen()
    search = StudySearch(study)
    assert (study.trials_left, study.best.number) == (4, 1)
    assert [trial.value for trial in search._ot_study.trials] == [0.6, 0.7]
    assert search.suggest("again") == interrupted
    new = search.suggest("new")
    assert new["number"] == 3
    assert new["params"] not in (second["params"], interrupted["params"])


def test_earlier_trials_set_the_bar_for_stopping_but_the_recipe_always_finishes(reopen):
    study = reopen()
    run_trial(study, StudySearch(study), 0.6)

    def decision(number, score):
        scheduler, trial = StudyScheduler(reopen()), SimpleNamespace(trial_id="t", config={"number": number})
        scheduler.on_trial_add(None, trial)
        return scheduler.on_trial_result(None, trial, {"step": 10, "score": score})

    assert [decision(1, 0.5), decision(1, 0.7), decision(0, 0.5)] == ["STOP", "CONTINUE", "CONTINUE"]


def test_a_diverged_trial_counts_against_its_settings_and_the_search_goes_on(reopen):
    study = reopen()
    search = StudySearch(study)
    run_trial(study, search, None, {"failure": "diverged", "diverged": True})
    assert [trial.value for trial in search._ot_study.trials] == [0]
    assert (search.suggest("next")["number"], study.trials_left) == (1, 5)


def test_a_fault_that_would_fail_every_trial_ends_the_search_until_a_rerun(reopen):
    study = reopen()
    search = StudySearch(study)
    run_trial(study, search, None, {"failure": "the disk is full"})
    assert search.suggest("next") == search.FINISHED
    assert StudySearch(reopen()).suggest("again")["number"] == 0
