"""When training and tuning give up, over more outages than a real cluster has time for."""

from types import SimpleNamespace

import pytest
import ray.train
from ray.tune.experiment import Trial

from crackdist.errors import CrackdistError, InputError
from crackdist.runtime import train, tune
from crackdist.runtime.patience import MOST_RESTARTS, longest_wait_s
from crackdist.runtime.train_placement import Placement
from crackdist.storage import Location
from crackdist.training.folder import RunFolder
from crackdist.training.records import Progress
from crackdist.tuning.study import trial_folder


def fit_through_losses(monkeypatch, tmp_path, steps):
    """A worker is lost at each of these saved steps. They are taken off the list."""
    folder = RunFolder(Location.parse(tmp_path))

    def fit():
        if not steps:
            return SimpleNamespace(return_value=Progress(step=1000))
        Progress(step=steps.pop(0)).write(folder.progress)
        raise ray.train.WorkerGroupError("Its node died.", {})

    monkeypatch.setattr(train, "_trainer", lambda *arguments: SimpleNamespace(fit=fit))
    return train.fit(SimpleNamespace(folder=folder), Placement(2, 1, False, 1, 1), print, wait_s=60)


def test_training_outlasts_any_number_of_losses_while_it_gets_further(monkeypatch, tmp_path):
    steps = [step for step in range(10) for _ in range(MOST_RESTARTS)]
    assert fit_through_losses(monkeypatch, tmp_path, steps).step == 1000


def test_training_gives_up_when_its_restarts_get_no_further(monkeypatch, tmp_path):
    steps = [10] + [20] * 10
    with pytest.raises(CrackdistError, match=r"(?s)same command.*Its node died"):
        fit_through_losses(monkeypatch, tmp_path, steps)
    assert len(steps) == 10 - 1 - MOST_RESTARTS


def test_a_search_renews_a_trials_restarts_and_its_own_wait_at_each_checkpoint(monkeypatch, tmp_path):
    clock, root = SimpleNamespace(hours=0), Location.parse(tmp_path)
    monkeypatch.setattr(tune, "time", SimpleNamespace(monotonic=lambda: clock.hours * 3600))
    watch, trial = tune.ProgressWatch(root), Trial("trial", config={"number": 0}, stub=True)

    def look(hours, failures):
        clock.hours += hours
        trial.run_metadata.num_failures += failures
        watch.on_step_end(0, [trial])

    for step in range(10):
        Progress(step=step).write(trial_folder(root, 0).progress)
        look(hours=1, failures=0)
        look(hours=5, failures=MOST_RESTARTS)
        assert trial.should_recover()
    look(hours=0.5, failures=1)
    assert not trial.should_recover()
    with pytest.raises(CrackdistError, match="Waited 360 minutes for a new checkpoint"):
        look(hours=1, failures=0)


@pytest.mark.parametrize("text", ["0", "-1", "6h", "inf", "nan"])
def test_a_wait_that_is_no_positive_number_is_refused(monkeypatch, text):
    monkeypatch.setenv("CRACKDIST_MAX_WAIT_MINUTES", text)
    with pytest.raises(InputError, match="CRACKDIST_MAX_WAIT_MINUTES must be"):
        longest_wait_s()
