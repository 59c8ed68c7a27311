"""What a run writes down about itself, and the check that a rerun is the same run."""

import json
from collections.abc import Callable, Sequence
from typing import Any, Self

from pydantic import BaseModel

from crackdist.datasets.labelled import LabelledSet
from crackdist.errors import InputError
from crackdist.models.files import ModelFile
from crackdist.storage import Location
from crackdist.training.photos import digest
from crackdist.training.recipes import flatten, full_recipe
from crackdist.training.settings import TrainSettings

FORMAT_VERSION = 1


class Record(BaseModel):
    format_version: int = FORMAT_VERSION

    @classmethod
    def parse(cls, text: str | bytes, origin: Location) -> Self:
        try:
            values = json.loads(text)
            if values["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{origin} was written by a newer crackdist. Upgrade crackdist to go on with it."
                )
            return cls.model_validate(values)
        except ValueError, KeyError, TypeError:
            raise InputError(f"{origin} is damaged, or is not crackdist's. Choose another --out.") from None

    @classmethod
    def read(cls, file: Location) -> Self | None:
        try:
            return cls.parse(file.read_bytes(), file)
        except FileNotFoundError:
            return None

    def write(self, file: Location) -> None:
        file.write_bytes(self.model_dump_json(indent=2).encode())


class Scored(BaseModel):
    """One validation."""

    step: int
    score: float  # the objective's
    threshold: float
    photos: int
    scores: dict[str, float]


class Progress(Record):
    step: int = 0
    loss: float | None = None
    train_s: float = 0.0  # in steps, without validation and checkpoints
    data_wait_s: float = 0.0  # the part of that spent waiting for a batch
    start: Scored | None = None  # before the first step
    validations: list[Scored] = []

    @property
    def best(self) -> Scored | None:
        """Of equals, the latest."""
        return max(reversed(self.validations), key=lambda each: each.score, default=None)

    @property
    def scored_step(self) -> int:
        return self.validations[-1].step if self.validations else 0


def warn_if_worse(
    start: Scored | None, best: Scored | None, objective: str, say: Callable[[str], None]
) -> None:
    if start and best and best.score < start.score:
        say(
            f"warning: this model is worse on val than the one that it started from: {objective} "
            f"{best.score:.4f} against {start.score:.4f}. Check the labels with `crackdist data`, "
            "then try more steps or a lower optimiser.learning_rate."
        )


class Identity(Record):
    """What a run learns from."""

    recipe: dict[str, Any]
    start_weights: str | None
    photo_names: str
    photo_files: str

    @classmethod
    def of(cls, settings: TrainSettings, sets: Sequence[LabelledSet], start: ModelFile) -> Self:
        return cls(
            recipe=full_recipe(settings),
            start_weights=start.weights_digest if settings.start_from else None,
            photo_names=digest(sets, lambda photo: photo.name),
            photo_files=digest(sets, lambda photo: photo.fingerprint),
        )

    def check_resumes(
        self, earlier: Self, folder: Location, free: set[str], finished: bool, say: Callable[[str], None]
    ) -> None:
        """Copying a folder changes its files' dates, which must not stop a run that is under way."""
        before, now = flatten(earlier.recipe), flatten(self.recipe)
        # A setting that the earlier release lacked is no change while it has its default.
        before = (
            dict(item for item in flatten(full_recipe(TrainSettings())).items() if item in now.items())
            | before
        )
        changes = [
            f"{name} was {before.get(name)}, and is now {now.get(name)}"
            for name in before | now
            if before.get(name) != now.get(name) and name.partition(".")[0] not in free
        ][:3]
        if self.start_weights != earlier.start_weights:
            changes.append("it started from another model")
        if self.photo_names != earlier.photo_names:
            changes.append("it had other photos in train or val")
        elif self.photo_files != earlier.photo_files and finished:
            changes.append("photos or labels were changed or copied after it began")
        if changes:
            raise InputError(
                f"{folder} holds another run: {'; '.join(changes)}. Repeat its options to resume it, or "
                "choose another --out (--start-from goes on from its model)."
            )
        if self.photo_files != earlier.photo_files:
            say(
                "warning: photos or labels were changed or copied after this run began; it goes on with them."
            )
