"""Scoring a model on a labelled folder."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crackdist.datasets.labelled import LabelledPhoto, LabelledSet, find_labelled_set
from crackdist.datasets.layouts.names import SPLITS
from crackdist.errors import InputError
from crackdist.evaluation.files import prepare_folder, write_evaluation
from crackdist.evaluation.predictions import PhotoCounts, Prediction, count_prediction, map_predictions
from crackdist.evaluation.rows import PhotoRows, row_scores
from crackdist.masks.labels import is_crack_free
from crackdist.metrics.counts import Counts
from crackdist.metrics.overlay import draw_errors
from crackdist.metrics.scores import curve_scores, mask_scores, score
from crackdist.models.files import ModelFile, read_model, threshold_level
from crackdist.segment.segmenter import FINAL
from crackdist.storage import Location, PathLike

FORMAT_VERSION = 1
GUIDANCES = ("probability-map", "coarse-mask")
WORST_PHOTO_COUNT = 8


@dataclass
class _Totals:
    outputs: dict[str, Counts] = field(default_factory=dict)
    reported: Counts = field(default_factory=Counts)
    rows: list[PhotoRows] = field(default_factory=list)
    photos: list[dict[str, Any]] = field(default_factory=list)
    worst: list[tuple[int, str, NDArray[np.uint8]]] = field(default_factory=list)

    def add(self, row: dict[str, Any], counts: PhotoCounts, overlay: NDArray[np.uint8] | None) -> None:
        for name, output in counts.outputs.items():
            self.outputs[name] = self.outputs.get(name, Counts()) + output
        self.reported += counts.reported
        self.photos.append(row)
        if counts.rows:
            self.rows.append(counts.rows)
        if overlay is not None:
            self.worst.append((_wrong_px(row), row["path"], overlay))
            self.worst = sorted(self.worst, key=lambda photo: -photo[0])[:WORST_PHOTO_COUNT]


def evaluate(
    data: PathLike,
    model: PathLike | None = None,
    split: str | None = None,
    out: PathLike | None = None,
    *,
    crack_value: str | None = None,
    threshold: float | None = None,
    guidance: str = "probability-map",
    device: str = "auto",
) -> dict[str, Any]:
    """Score `model` (the bundled one by default), and return what `crackdist evaluate --json` prints.

    `split` is test by default, or val where the folder has splits but no labelled test.
    Scores at the model's threshold are those of the masks that `inspect` reports; undefined ones are None.
    With `out`, that folder gets the scores, the precision-recall plot and overlays of the worst photos.
    """
    model_file = read_model(model).at_threshold(threshold)
    _check_guidance(guidance, model_file)
    labelled = find_labelled_set(data, crack_value, open_test=split in (None, "test", "all"))
    split, photos = _choose_photos(labelled, split, model_file)
    folder = None if out is None else prepare_folder(out, Location.parse(data), labelled)
    threshold = model_file.info.threshold

    def count(prediction: Prediction) -> tuple[dict[str, Any], PhotoCounts, NDArray[np.uint8] | None]:
        counts, mask = count_prediction(prediction, model_file)
        overlay = (
            draw_errors(prediction.photo.rgb, mask, prediction.truth, prediction.ignored) if folder else None
        )
        return _photo_row(prediction, counts, threshold), counts, overlay

    totals = _Totals()
    for outcome in map_predictions(count, model_file, photos, device, guidance == "coarse-mask"):
        totals.add(*outcome)
    result = {
        "format_version": FORMAT_VERSION,
        "model": model_file.name,
        "model_fingerprint": model_file.fingerprint,
        "data": Location.parse(data).uri,
        "split": split,
        "guidance": guidance if model_file.info.interval else None,
        "threshold": threshold,
        **_summarise(totals, threshold, labelled.notes, photos),
    }
    if folder:
        write_evaluation(folder, result, totals.outputs, [photo[1:] for photo in totals.worst])
    return result


def _check_guidance(guidance: str, model: ModelFile) -> None:
    if guidance not in GUIDANCES:
        raise InputError(f"There is no guidance {guidance!r}. Choose {' or '.join(GUIDANCES)}.")
    if guidance == "coarse-mask" and not model.info.interval:
        raise InputError(f"{model.name} renders no points, so nothing can guide it. Leave --guidance out.")


def _choose_photos(
    labelled: LabelledSet, split: str | None, model: ModelFile
) -> tuple[str, list[LabelledPhoto]]:
    if split is None and labelled.has_splits and not labelled.test:
        split = "val"
        labelled.notes.append("there is no labelled test split, so val is scored")
    split = "test" if split is None else split
    if split not in (*SPLITS, "all"):
        raise InputError(f"There is no split {split!r}. Choose train, val, test or all.")
    if split == "test" and not labelled.has_splits:
        split = "val" if _was_trained_on(labelled.name, model.info.training) else "all"
        if split == "val":
            labelled.notes.append(
                f"the model was trained on a folder named {labelled.name}, so only its held-out photos are "
                "scored; if this is another folder, add --split all"
            )
    photos = {
        photo.name: photo for name in SPLITS if split in (name, "all") for photo in labelled.split(name)
    }
    if not photos:
        raise InputError(f"{labelled.name} has no photos in {split}. Choose another --split, or all.")
    return split, sorted(photos.values(), key=lambda photo: photo.name)


def _was_trained_on(name: str, training: dict[str, Any]) -> bool:
    """Or was fine-tuned from a model that was."""
    origin = training.get("started_from")
    return any(each["name"] == name for each in training.get("data", ())) or (
        isinstance(origin, dict) and _was_trained_on(name, origin["training"])
    )


def _photo_row(prediction: Prediction, counts: PhotoCounts, threshold: float) -> dict[str, Any]:
    scores = _without_nan(mask_scores(counts.reported, threshold))
    _, missed_px, false_px = counts.reported.centre_lines[threshold_level(threshold)]
    return {
        "path": prediction.name,
        "crack_free": is_crack_free(prediction.truth, prediction.ignored),
        "crack_count": len(counts.rows.rows) if counts.rows else None,
        "missed_centre_line_px": int(missed_px),
        "false_centre_line_px": int(false_px),
        **{name: scores[name] for name in ("dice", "cliou")},
    }


def _wrong_px(row: dict[str, Any]) -> int:
    return int(row["missed_centre_line_px"] + row["false_centre_line_px"])


def _summarise(
    totals: _Totals, threshold: float, notes: list[str], photos: list[LabelledPhoto]
) -> dict[str, Any]:
    crack_free = [row for row in totals.photos if row["crack_free"]]
    warnings = list(notes)
    if len(crack_free) == len(photos) and any(photo.label for photo in photos):
        warnings.append("every mask is empty; if these photos have cracks, check the masks and --crack-value")
    if noisy := sum(row["crack_count"] is None for row in totals.photos):
        warnings.append(
            f"inspect would fail {noisy} of the photos, whose masks are noise; they are scored as they are"
        )
    return {
        "photos": len(photos),
        **_without_nan(mask_scores(totals.reported, threshold) | curve_scores(totals.outputs[FINAL])),
        **_without_nan(row_scores(totals.rows)),
        "crack_free_photos": len(crack_free),
        "false_alarm_photos": sum(row["crack_count"] != 0 for row in crack_free),
        "outputs": {name: _without_nan(score(counts, threshold)) for name, counts in totals.outputs.items()},
        "warnings": warnings,
        "per_photo": sorted(totals.photos, key=_wrong_px, reverse=True),
    }


def _without_nan(scores: dict[str, float]) -> dict[str, float | None]:
    return {name: None if math.isnan(value) else value for name, value in scores.items()}
