"""TensorBoard curves and pictures."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import simplejpeg
from tensorboard.compat.proto.summary_pb2 import Summary
from torch.utils.tensorboard import SummaryWriter

from crackdist.storage import Location
from crackdist.training.validation import Validation


class Curves:
    def __init__(self, writer: SummaryWriter, folder: Location) -> None:
        self._writer, self._folder = writer, folder

    def add(self, group: str, values: dict[str, float], step: int) -> None:
        for name, value in values.items():
            self._writer.add_scalar(f"{group}/{name}", value, step)

    def add_validation(self, validation: Validation, step: int) -> None:
        self.add("val", validation.scores | {"threshold": validation.threshold}, step)
        for number, sample in enumerate(validation.samples, start=1):
            # `add_image` would store a PNG, ten times the size, and S3 gets the whole file at each save.
            image = Summary.Image(encoded_image_string=simplejpeg.encode_jpeg(sample, quality=80))
            summary = Summary(value=[Summary.Value(tag=f"samples/{number}", image=image)])
            self._writer.file_writer.add_summary(summary, step)  # type: ignore[attr-defined]

    def save(self) -> None:
        self._writer.flush()
        if not self._folder.is_local:
            for file in Path(self._writer.log_dir).iterdir():
                (self._folder / file.name).write_bytes(file.read_bytes())


@contextlib.contextmanager
def open_curves(folder: Location, steps_done: int) -> Iterator[Curves]:
    """Points that a killed run logged after its last checkpoint are hidden."""
    hidden_from = steps_done + 1 if steps_done else 0
    with contextlib.ExitStack() as stack:
        folder.make_folder()
        local = folder.uri if folder.is_local else stack.enter_context(tempfile.TemporaryDirectory())
        yield Curves(stack.enter_context(SummaryWriter(local, purge_step=hidden_from, flush_secs=15)), folder)
