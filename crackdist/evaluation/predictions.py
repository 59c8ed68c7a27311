"""Running a model over labelled photos, and counting one photo's result."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from threading import Lock

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track

from crackdist.datasets.labelled import LabelledPhoto
from crackdist.errors import InputError
from crackdist.evaluation.rows import PhotoRows, count_rows
from crackdist.imaging.photo import Photo
from crackdist.machine import usable_cores
from crackdist.masks.labels import CRACK, Ignored, ignored_in
from crackdist.measure.cracks import MeasureSettings
from crackdist.metrics.counts import Counts, count_photo
from crackdist.models.files import ModelFile, threshold_level
from crackdist.pipeline.photo import Finder, find_cracks
from crackdist.segment.coarse_guidance import BOUNDARY_INTERVAL, coarse_guided_outputs
from crackdist.segment.devices import resolve_device
from crackdist.segment.loading import open_segmenter, prepare_model
from crackdist.segment.segmenter import FINAL, Levels, Segmenter

_MAX_PHOTOS_IN_MEMORY = 4


@dataclass
class Prediction:
    name: str
    photo: Photo
    truth: NDArray[np.bool_]
    outputs: dict[str, Levels]
    ignored: Ignored = None


def map_predictions[Outcome](
    use: Callable[[Prediction], Outcome],
    model: ModelFile,
    photos: Sequence[LabelledPhoto],
    device: str,
    coarse_guidance: bool = False,
) -> Iterator[Outcome]:
    """In the photos' order. Some are read and counted while the model works on another."""
    if coarse_guidance:
        model = model.with_info(interval=BOUNDARY_INTERVAL)
    segmenter = open_segmenter(
        prepare_model(model, resolve_device(device), side_outputs=True), usable_cores()
    )
    predict = coarse_guided_outputs if coarse_guidance else Segmenter.outputs
    one_at_a_time = Lock()

    def work(labelled: LabelledPhoto) -> Outcome:
        photo, label = labelled.decode()
        with one_at_a_time:
            outputs = predict(segmenter, photo.rgb)
        if not model.info.interval:
            del outputs[list(outputs)[-2]]  # with nothing rendered, the last side is the final output
        return use(Prediction(labelled.name, photo, label == CRACK, outputs, ignored_in(label)))

    console = Console(stderr=True)
    with ThreadPoolExecutor(min(usable_cores(), _MAX_PHOTOS_IN_MEMORY)) as pool:
        outcomes = pool.map(work, photos)
        try:
            yield from track(
                outcomes,
                "Scoring",
                len(photos),
                console=console,
                transient=True,
                disable=not console.is_terminal,
            )
        finally:
            pool.shutdown(cancel_futures=True)


@dataclass
class PhotoCounts:
    outputs: dict[str, Counts]
    reported: Counts  # of the mask that `inspect` reports
    rows: PhotoRows | None  # None where `inspect` would refuse the mask as noise


def count_prediction(prediction: Prediction, model: ModelFile) -> tuple[PhotoCounts, NDArray[np.bool_]]:
    """Also returns the reported mask."""
    threshold, truth, ignored = model.info.threshold, prediction.truth, prediction.ignored
    count = partial(count_photo, truth=truth, cliou_thresholds=threshold, ignored=ignored)
    outputs = {name: count(levels) for name, levels in prediction.outputs.items()}
    final = prediction.outputs[FINAL]
    try:
        measurement = find_cracks(prediction.photo, Finder(model, lambda rgb: final), MeasureSettings())
    except InputError:
        return PhotoCounts(outputs, outputs[FINAL], None), final >= threshold_level(threshold)
    reported = count(measurement.mask * np.uint8(255))
    return PhotoCounts(outputs, reported, count_rows(measurement.cracks, truth, ignored)), measurement.mask
