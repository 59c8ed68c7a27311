"""The one training loop. It runs alone, or in each of Ray Train's workers."""

import contextlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from crackdist.datasets.crops.cache import CachedSet
from crackdist.datasets.crops.stream import Crops
from crackdist.datasets.labelled import LabelledSet
from crackdist.errors import CrackdistError
from crackdist.models.files import ModelFile, ModelInfo, read_model
from crackdist.models.networks import load_network, save_network
from crackdist.models.steady import Steady
from crackdist.segment.loading import open_segmenter, prepare_model
from crackdist.segment.segmenter import Segmenter
from crackdist.segment.torch_backend import network_segmenter
from crackdist.storage import Location
from crackdist.training.batches import batches
from crackdist.training.curves import Curves, open_curves
from crackdist.training.distributed import gather, is_first_worker
from crackdist.training.folder import Notes, RunFolder
from crackdist.training.judging import fit_judge, gather_examples
from crackdist.training.learner import Learner
from crackdist.training.optimisers import learning_rate
from crackdist.training.photos import cache_split, hold_out, with_false_alarms
from crackdist.training.quantising import quantised
from crackdist.training.recipes import full_recipe
from crackdist.training.records import Progress, Scored
from crackdist.training.settings import TrainSettings
from crackdist.training.validation import Validation, scored_sets, validate

type Report = Callable[[Progress], None]
_CALIBRATION_CROPS = 64  # enough to show each layer's range
_LOG_EVERY_STEPS = 10  # reading a loss makes the CPU wait for the GPU


class Diverged(CrackdistError):
    """Raised by every worker at the same step. Trying again would do no good."""


@dataclass(frozen=True)
class Job:
    """All that a worker needs."""

    settings: TrainSettings
    sets: list[LabelledSet]
    start: ModelFile
    folder: RunFolder
    cache_owner: Location  # jobs with the same one share their decoded photos
    scores_start: bool = True


def train_loop(job: Job, device: torch.device, report: Report) -> Progress:
    """Go on from the folder's checkpoint. Every worker reports at the same steps, after any saving."""
    try:
        return _Run(job, device).run(report)
    except torch.OutOfMemoryError:
        raise CrackdistError(
            "The GPU ran out of memory. Lower batch_size or crops.side_px in the recipe, or add --workers."
        ) from None


class _Run:
    def __init__(self, job: Job, device: torch.device) -> None:
        self.job, self.settings = job, job.settings
        self.learner = Learner(load_network(job.start), job.settings, device)
        self.progress, self.info = Progress(), _describe(job)
        if checkpoint := job.folder.read_checkpoint():
            tensors, notes = checkpoint
            self.learner.load_tensors(tensors)
            self.progress, self.info = notes.progress, notes.info
        self.curves: Curves | None = None  # only the first worker writes
        self.saved_at = time.monotonic()

    def run(self, report: Report) -> Progress:
        train, unseen, val = self._prepare_photos()
        with contextlib.ExitStack() as stack:
            if is_first_worker():
                self.curves = stack.enter_context(
                    open_curves(self.job.folder.root / "tensorboard", self.progress.step)
                )
            if self.job.scores_start and not self.progress.step:
                self.progress.start, _ = self._score(val)
                report(self.progress)
            crops = self._crops(train)
            while self.progress.step < self.settings.max_steps:
                self._learn(crops, val, report)
                if self.progress.step < self.settings.max_steps:
                    crops = self._crops(train)
            if self.progress.scored_step < self.progress.step:
                self._validate(val)
            if self.settings.judge.refit:
                self._fit_judge(unseen)
            if is_first_worker() and isinstance(self.learner.network, Steady):
                self._quantise(crops)
            self._save()
        report(self.progress)
        return self.progress

    def _prepare_photos(self) -> tuple[list[CachedSet], list[CachedSet], list[CachedSet]]:
        """The photos to learn from; the photos that those leave out, for the judge; and those to score on."""
        job, settings = self.job, self.settings
        train, unseen, val = [], [], []
        for each in job.sets:
            trained, held = hold_out(each.train, settings.held_out)
            train.append(cache_split(each.name, trained, job.cache_owner))
            val.append(cache_split(each.name, each.val, job.cache_owner))
            held_photos = cache_split(each.name, held, job.cache_owner).photos
            unseen.append(CachedSet(each.name, val[-1].photos + held_photos))
        return train, unseen, scored_sets(val, settings)

    def _crops(self, train: list[CachedSet]) -> Crops:
        """With the false alarms of the starting model or, once the time has come, of the one in training."""
        settings, miner = self.settings, self.job.start if self.settings.start_from else None
        if settings.mine_every_steps and self.progress.step >= settings.mine_every_steps:
            self.learner.agree_on_average()
            miner = save_network(self.learner.averaged, self.info)
        if miner and settings.crops.hard_share:
            segmenter = self._open(miner)
            train = [with_false_alarms(each, segmenter) for each in train]
        return Crops(train, settings.crops, settings.seed)

    def _open(self, model: ModelFile) -> Segmenter:
        prepared = prepare_model(model, "cuda" if self.learner.device.type == "cuda" else "cpu")
        return open_segmenter(prepared, torch.get_num_threads())

    def _fit_judge(self, unseen: list[CachedSet]) -> None:
        """For the model that was kept. Until now, its file has had the starting model's judge."""
        folder, settings = self.job.folder, self.settings.judge
        gather(None)  # the first worker has written the file once all are here
        model = read_model(folder.model)
        examples = gather_examples(
            network_segmenter(load_network(model).to(self.learner.device), model.info), unseen, settings.zooms
        )
        if is_first_worker():
            judge = fit_judge(examples, self.job.start.info.judge, settings.min_belief)
            folder.model.write_bytes(model.with_info(judge=judge).data)

    def _quantise(self, crops: Crops) -> None:
        model = quantised(
            read_model(self.job.folder.model), [crops[index]["rgb"] for index in range(_CALIBRATION_CROPS)]
        )
        self.job.folder.model.write_bytes(model.data)

    def _learn(self, crops: Crops, val: list[CachedSet], report: Report) -> None:
        """To the end, or until it is time to mine again."""
        settings, progress = self.settings, self.progress
        losses: list[dict[str, Tensor]] = []
        asked_at = time.perf_counter()
        with contextlib.closing(batches(crops, settings, progress.step, self.learner.device)) as stream:
            for batch in stream:
                progress.data_wait_s += time.perf_counter() - asked_at
                losses.append(self.learner.step(batch, progress.step))
                progress.step += 1
                is_last = progress.step == settings.max_steps
                validation_is_due = progress.step % settings.validate_every_steps == 0
                logs = is_last or validation_is_due or progress.step % _LOG_EVERY_STEPS == 0
                if logs:
                    self._log(losses)
                    losses = []
                progress.train_s += time.perf_counter() - asked_at
                if logs and not is_last:
                    if validation_is_due:
                        self._validate(val)
                    if validation_is_due or time.monotonic() - self.saved_at >= settings.checkpoint_every_s:
                        self._save()
                    report(progress)
                if settings.mine_every_steps and progress.step % settings.mine_every_steps == 0:
                    return
                asked_at = time.perf_counter()

    def _log(self, losses: list[dict[str, Tensor]]) -> None:
        settings, step = self.settings, self.progress.step
        parts = {name: torch.stack([each[name] for each in losses]).mean().item() for name in losses[0]}
        self.progress.loss = loss = sum(parts.values())
        if not (math.isfinite(loss) and self.learner.is_finite()):
            raise Diverged(
                f"Training diverged by step {step}: the loss is {loss:.3g}. Lower optimiser.learning_rate, "
                f"which is {settings.optimiser.learning_rate:g}."
            )
        if self.curves:
            self.curves.add("loss", {"total": loss} | parts, step)
            rate = learning_rate(settings.optimiser, step - 1, settings.max_steps)
            self.curves.add("optimiser", {"learning_rate": rate}, step)

    def _score(self, val: list[CachedSet]) -> tuple[Scored, Validation]:
        settings, progress = self.settings, self.progress
        self.learner.agree_on_average()
        result = validate(
            network_segmenter(self.learner.averaged, self.info), val, settings.objective, settings.threshold
        )
        scored = Scored(
            step=progress.step,
            score=result.scores[settings.objective],
            threshold=result.threshold,
            photos=result.photo_count,
            scores=result.scores,
        )
        if self.curves:
            self.curves.add_validation(result, progress.step)
        return scored, result

    def _validate(self, val: list[CachedSet]) -> None:
        scored, result = self._score(val)
        self.progress.validations.append(scored)
        if self.curves and self.progress.best is scored:
            # Model files get passed around, so a path stays out; `started_from` has that model's fingerprint.
            recipe = full_recipe(self.settings) | {"start_from": None}
            training = self.info.training | {"recipe": recipe, "val": scored.model_dump()}
            info = self.info.model_copy(update={"threshold": scored.threshold, "training": training})
            self.job.folder.model.write_bytes(save_network(self.learner.averaged, info).data)
            self.job.folder.write_samples(result.samples)

    def _save(self) -> None:
        if self.curves:
            self.curves.save()
            self.job.folder.write_checkpoint(
                self.learner.tensors(), Notes(progress=self.progress, info=self.info)
            )
        self.saved_at = time.monotonic()


def _describe(job: Job) -> ModelInfo:
    """A fine-tuned model keeps the terms of the one that it came from."""
    start, settings = job.start.info, job.settings
    terms = settings.terms if start.terms in settings.terms else f"{start.terms} {settings.terms}".strip()
    data = [{"name": each.name, "train": len(each.train), "val": len(each.val)} for each in job.sets]
    return start.model_copy(
        update={
            "terms": start.terms if settings.terms in start.terms else terms,
            "interval": settings.interval or start.interval,
            "link_threshold": settings.link_threshold,
            "training": start.training | {"data": data},
        }
    )
