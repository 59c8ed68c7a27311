"""A training run's folder, local or on S3. Each file is replaced in one write, so a kill tears none."""

from dataclasses import dataclass

import numpy as np
import safetensors.torch
import simplejpeg
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from torch import Tensor

from crackdist.errors import InputError
from crackdist.models.files import MODEL_FILE_NAME, ModelInfo
from crackdist.storage import Location
from crackdist.training.recipes import recipe_text
from crackdist.training.records import Identity, Progress, Record
from crackdist.training.settings import TrainSettings

RECIPE_FILE_NAME = "recipe.yaml"
_NOTES_KEY = "notes.json"


class Notes(Record):
    """The part of a checkpoint that is not tensors."""

    progress: Progress
    info: ModelInfo


@dataclass(frozen=True)
class RunFolder:
    root: Location

    @property
    def model(self) -> Location:
        return self.root / MODEL_FILE_NAME

    @property
    def checkpoint(self) -> Location:
        return self.root / "checkpoint.safetensors"

    @property
    def identity(self) -> Location:
        return self.root / "run.json"

    @property
    def progress(self) -> Location:
        """A readable copy of the checkpoint's, written after it."""
        return self.root / "progress.json"

    def saved_step(self) -> int:
        return (Progress.read(self.progress) or Progress()).step

    def write_identity(self, identity: Identity, settings: TrainSettings) -> None:
        identity.write(self.identity)
        (self.root / RECIPE_FILE_NAME).write_bytes(recipe_text(settings))

    def write_checkpoint(self, tensors: dict[str, Tensor], notes: Notes) -> None:
        """The notes go in as JSON, so that they and the tensors are replaced together."""
        saved = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
        saved[_NOTES_KEY] = torch.frombuffer(bytearray(notes.model_dump_json().encode()), dtype=torch.uint8)
        self.checkpoint.write_bytes(safetensors.torch.save(saved))
        notes.progress.write(self.progress)

    def read_checkpoint(self) -> tuple[dict[str, Tensor], Notes] | None:
        try:
            tensors = safetensors.torch.load(self.checkpoint.read_bytes())
            return tensors, Notes.parse(tensors.pop(_NOTES_KEY).numpy().tobytes(), self.checkpoint)
        except FileNotFoundError:
            return None
        except SafetensorError, KeyError:
            raise InputError(
                f"{self.checkpoint} is damaged. Choose another --out; --start-from {self.root} goes on from "
                "the best model so far."
            ) from None

    def write_samples(self, samples: list[NDArray[np.uint8]]) -> None:
        for number, sample in enumerate(samples, start=1):
            picture = simplejpeg.encode_jpeg(sample, quality=90, colorsubsampling="444")
            (self.root / f"samples/{number}.overlay.jpg").write_bytes(picture)
