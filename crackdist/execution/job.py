"""What the driver hands to workers."""

import math
from dataclasses import dataclass, field
from datetime import datetime

from crackdist.segment.loading import PreparedModel
from crackdist.segment.windows import Window
from crackdist.storage import FileInfo, Location
from crackdist.store.features import FeatureFiles
from crackdist.store.schemas import Row
from crackdist.store.settings import Settings
from crackdist.store.windows import WindowFiles

# A batch is the work that a kill can waste, and the grain at which workers share the end of a run.
_BATCH_BYTES = 1_000_000
_BATCH_PHOTOS = 16
_FEWEST_BATCHES = 32
# The bundled model on JPEGs, roughly. Only the number of workers depends on these.
_CORE_SECONDS_PER_BYTE = 3 / 8e6
_CORE_SECONDS_PER_PHOTO = 0.02
_JPEG_PIXELS_PER_BYTE = 3


@dataclass(frozen=True)
class Job:
    source: Location
    result: Location
    started_at: datetime
    settings: Settings
    model: PreparedModel | None  # None where every photo comes with a mask
    witnesses: tuple[FileInfo, ...] = ()  # a few photos, to tell an outage of the source from a bad file


@dataclass(frozen=True)
class MosaicPlan:
    windows: tuple[Window, ...] = ()
    refusal: tuple[str, str] | None = None  # the `error_kind` and the message, known from the header


@dataclass(frozen=True)
class Task:
    path: str
    photo: FileInfo
    mask: FileInfo | None
    marker_search: str | None
    find_hash: str
    measure_hash: str
    sidecars: dict[str, bytes] = field(default_factory=dict)
    mosaic: MosaicPlan | None = None  # for a file that is read by windows

    def window_files(self, result: Location) -> WindowFiles:
        return WindowFiles(result, self.path, self.photo.size_bytes, self.photo.version, self.find_hash)


@dataclass(frozen=True)
class Batch:
    number: int
    tasks: list[Task]
    window: Window | None = None  # the only part of its one task to do

    @property
    def size_bytes(self) -> int:
        if self.window:
            return math.prod(self.window.core.size_hw) // _JPEG_PIXELS_PER_BYTE
        return sum(task.photo.size_bytes for task in self.tasks)


@dataclass
class Answer:
    """What one photo gives: its columns, and the files to keep beside them."""

    columns: Row
    pictures: bytes | None = None
    new_map: bytes | None = None
    features: FeatureFiles | None = None


def make_batches(tasks: list[Task]) -> list[Batch]:
    """Numbered in the order of the tasks, and listed largest first, so that no long one is left for last."""
    most_photos = min(_BATCH_PHOTOS, math.ceil(len(tasks) / _FEWEST_BATCHES))
    batches: list[Batch] = []
    for task in tasks:
        last = batches[-1] if batches else None
        if last and len(last.tasks) < most_photos and last.size_bytes + task.photo.size_bytes <= _BATCH_BYTES:
            last.tasks.append(task)
        else:
            batches.append(Batch(len(batches), [task]))
    return sorted(batches, key=lambda batch: -batch.size_bytes)


def estimate_core_seconds(batches: list[Batch]) -> float:
    return sum(
        batch.size_bytes * _CORE_SECONDS_PER_BYTE + len(batch.tasks) * _CORE_SECONDS_PER_PHOTO
        for batch in batches
    )
