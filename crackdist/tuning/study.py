"""A search's trials, recorded as they begin and end, so that a rerun resumes it.

Each trial is an ordinary training run in a folder of its own. Ray Tune's own snapshots are pickles, and are
never read: the searcher and the scheduler are told again what this record holds.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from pydantic import BaseModel

from crackdist.storage import Location
from crackdist.training.folder import RunFolder
from crackdist.training.loop import Job
from crackdist.training.records import Identity, Progress, Record
from crackdist.tuning.search import Params, SearchSettings, own_params, with_params

STUDY_FILE_NAME = "study.json"


class Trial(BaseModel):
    number: int
    params: Params
    ended: bool = False  # for good: a trial that failed for any reason but diverging is tried again
    error: str = ""
    progress: Progress = Progress()

    @property
    def score(self) -> float | None:
        return self.progress.best.score if self.progress.best else None

    def status(self, max_steps: int) -> str:
        if self.error or not self.ended:
            return "failed" if self.error else "unfinished"
        return "finished" if self.progress.scored_step == max_steps else "stopped"


class StudyRecord(Record):
    identity: Identity
    trials: list[Trial]


def trial_job(base: Job, number: int, params: Params) -> Job:
    return replace(
        base,
        settings=with_params(base.settings, params),
        folder=trial_folder(base.folder.root, number),
        scores_start=number == 0,
    )


def trial_folder(root: Location, number: int) -> RunFolder:
    return RunFolder(root / f"trials/{number:03}")


@dataclass
class Study:
    base: Job  # the recipe as it stands, in the search's folder
    search: SearchSettings
    record: StudyRecord
    say: Callable[[str], None]

    @property
    def trials(self) -> list[Trial]:
        return self.record.trials

    @property
    def best(self) -> Trial | None:
        """Of equals, the earliest: the recipe has to be beaten."""
        scored = [trial for trial in self.trials if trial.score is not None]
        return max(scored, key=lambda trial: trial.score or 0.0, default=None)

    @property
    def trials_left(self) -> int:
        return max(self.search.trials, len(self.trials)) - sum(trial.ended for trial in self.trials)

    def chosen_trials(self) -> list[Trial]:
        """Those whose settings need no searcher: the recipe itself, and any that a kill interrupted."""
        if not self.trials:
            self.add(own_params(self.base.settings, self.search.space))
        return [trial for trial in self.trials if not trial.ended]

    def add(self, params: Params) -> Trial:
        self.trials.append(trial := Trial(number=len(self.trials), params=params))
        job = trial_job(self.base, trial.number, params)
        job.folder.write_identity(Identity.of(job.settings, job.sets, job.start), job.settings)
        self._save()
        return trial

    def end(self, trial: Trial, error: str = "", for_good: bool = True) -> None:
        self.read_progress(trial)
        trial.ended, trial.error = for_good, error
        self._save()
        settings = self.base.settings
        outcome = error or f"{settings.objective} {trial.score:.4f} by step {trial.progress.scored_step}"
        best = ", the best so far" if self.best is trial and not error else ""
        self.say(f"trial {trial.number} {trial.status(settings.max_steps)}: {outcome}{best}")

    def read_progress(self, trial: Trial) -> None:
        trial.progress = (
            Progress.read(trial_folder(self.base.folder.root, trial.number).progress) or Progress()
        )

    def _save(self) -> None:
        self.record.write(self.base.folder.root / STUDY_FILE_NAME)
