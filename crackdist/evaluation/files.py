"""What `evaluate` leaves in its folder."""

import io
import json
import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

import numpy as np
import simplejpeg
from numpy.typing import NDArray

from crackdist.datasets.labelled import LabelledSet
from crackdist.datasets.layouts.folder import EVALUATION_FILE_NAME
from crackdist.errors import InputError
from crackdist.metrics.counts import Counts
from crackdist.metrics.pixels import TOLERANCES_PX, precision_and_recall
from crackdist.metrics.scores import SUFFIXES
from crackdist.models.files import threshold_level
from crackdist.segment.segmenter import FINAL
from crackdist.storage import Location, PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOT_FILE_NAME = "precision_recall.png"
_OVERLAY_NAME = re.compile(r"\d-[^/]*\.overlay\.jpg")


def prepare_folder(out: PathLike, data: Location, labelled: LabelledSet) -> Location:
    """Pictures left among the data would later be taken for photos that lack a mask."""
    folder = Location.parse(out)
    photos = (*labelled.train, *labelled.val, *labelled.test)
    files = [file.location for photo in photos for file in (photo, photo.label) if file]
    if folder.path_below(data) is not None and any(file.path_below(folder) for file in files):
        raise InputError(f"{folder} holds labelled data. Give --out a folder of its own.")
    folder.make_folder()
    return folder


def write_evaluation(
    folder: Location,
    result: dict[str, Any],
    outputs: dict[str, Counts],
    worst: list[tuple[str, NDArray[np.uint8]]],
) -> None:
    (folder / EVALUATION_FILE_NAME).write_bytes(json.dumps(result, indent=2).encode())
    write_figure(folder / PLOT_FILE_NAME, _plot_curves(result, outputs))
    for earlier in (folder / "worst").list_files():
        if _OVERLAY_NAME.fullmatch(earlier.relative_path):
            (folder / "worst" / earlier.relative_path).remove()
    for rank, (name, overlay) in enumerate(worst, start=1):
        picture = simplejpeg.encode_jpeg(overlay, quality=90, colorsubsampling="444")
        (folder / f"worst/{rank}-{PurePosixPath(name).stem[:60]}.overlay.jpg").write_bytes(picture)


def write_figure(location: Location, figure: Figure) -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=120)
    location.write_bytes(picture.getvalue())


def _plot_curves(result: dict[str, Any], outputs: dict[str, Counts]) -> Figure:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 6), layout="constrained")
    figure.suptitle(f"{result['photos']} photos; dots mark the threshold, {result['threshold']:.2f}")
    level = threshold_level(result["threshold"])
    for index, axes in enumerate(figure.subplots(1, len(TOLERANCES_PX))):
        for name, counts in outputs.items():
            precision, recall = precision_and_recall(counts.matches[index, 1:])
            ods = result["outputs"][name][f"ods{SUFFIXES[index]}"]
            label = f"{name}: no true cracks" if ods is None else f"{name}: ODS {ods:.3f}"
            style = {"color": "black", "linewidth": 2} if name == FINAL else {"linewidth": 1}
            axes.plot(recall, precision, marker="o", markevery=[level - 1], label=label, **style)
        axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Recall", ylabel="Precision", aspect="equal")
        axes.set_title(f"Tolerance {TOLERANCES_PX[index]} px")
        axes.grid(alpha=0.3)
        axes.legend(loc="lower left")
    return figure
