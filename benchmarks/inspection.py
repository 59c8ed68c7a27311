"""`crackdist inspect` beside the usual stack on 24 MP photos, from file to rows, in one run.

python -m benchmarks.inspection PHOTO...
"""

import argparse
import itertools
import math
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import Timing, copy_photos, time_command, time_usual_stack
from crackdist.imaging.decode import decode_photo, read_size_wh
from crackdist.machine import usable_cores

_run_numbers = itertools.count()


def time_inspect(survey: Path, *options: object) -> Timing:
    return time_command("inspect", survey, "--out", survey.with_name(f"out-{next(_run_numbers)}"), *options)


def steady_state(short: Path, long: Path, *options: object) -> Timing:
    """For each further photo. The difference between two runs leaves start-up out."""
    first, second = time_inspect(short, *options), time_inspect(long, *options)
    added = len(list(long.iterdir())) - len(list(short.iterdir()))
    return Timing(
        (second.seconds - first.seconds) / added,
        (second.cpu_seconds - first.cpu_seconds) / added,
        second.worker_mb,
    )


def decoding_seconds(photo: Path) -> float:
    data, start = photo.read_bytes(), time.perf_counter()
    decode_photo(data, photo.name)
    return time.perf_counter() - start


def show(what: str, seconds: float, ratio: str = "", worker_mb: float | None = None) -> None:
    print(f"| {what} | {seconds:.2f} | {ratio} | {f'{worker_mb:.0f}' if worker_mb else ''} |", flush=True)


def refuse_mixed_sizes(photos: list[Path]) -> None:
    """The usual stack is timed on the first photo alone, so smaller others would flatter the ratio."""
    first, *others = (math.prod(read_size_wh(photo.read_bytes(), photo.name)) for photo in photos)
    for photo, pixels in zip(photos[1:], others, strict=True):
        if not math.isclose(pixels, first, rel_tol=0.02):
            raise SystemExit(f"{photo} is not the size of {photos[0]}. Give photos of one size.")


def compare(photos: list[Path], scratch: Path) -> None:
    refuse_mixed_sizes(photos)
    cores = usable_cores()
    one = copy_photos(photos, scratch / "one", 1)
    short, long = (copy_photos(photos, scratch / str(each), each * cores) for each in (1, 7))
    time_command("inspect", one, "--out", scratch / "masks", "--save-masks")
    (mask,) = (scratch / "masks/masks").iterdir()
    print(f"| On {cores} cores | Seconds a photo | Ratio | Worker MB |\n|---|---|---|---|")
    show("Decoding alone, on one core", min(decoding_seconds(photos[0]) for _ in range(3)))
    usual_s, onnx_s = (time_usual_stack(engine, photos[0], mask) for engine in ("torch", "onnx"))
    show("The usual stack", usual_s)
    show("The usual stack in ONNX Runtime", onnx_s)

    plain = steady_state(short, long)
    speed = f"{usual_s / plain.seconds:.1f}× the usual stack, {onnx_s / plain.seconds:.1f}× its ONNX form"
    show("crackdist, steady state, plain processes", plain.seconds, speed, plain.worker_mb)
    bare = steady_state(short, long, "--no-report")
    show("The same with no report", bare.seconds, f"the report adds {plain.seconds / bare.seconds - 1:.0%}")
    ray = steady_state(short, long, "--workers", max(cores, 2))
    show(
        "Through Ray Data",
        ray.seconds,
        f"{plain.seconds / ray.seconds:.0%} of plain processes",
        ray.worker_mb,
    )
    cold = time_inspect(one)
    show(
        "One photo from a cold command line",
        cold.seconds,
        f"{usual_s / cold.seconds:.1f}× the usual stack",
        cold.worker_mb,
    )

    (huge := scratch / "huge").mkdir()
    cv2.imwrite(str(huge / "mosaic.jpg"), np.tile(cv2.imread(str(photos[0])), (5, 2, 1)))
    large = time_inspect(huge)
    growth = (
        f"{large.seconds / cold.seconds:.1f}× the time, {large.worker_mb / cold.worker_mb:.1f}× the memory"
    )
    show("One photo of ten times the pixels", large.seconds, growth, large.worker_mb)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    with tempfile.TemporaryDirectory() as folder:
        compare(parser.parse_args().photos, Path(folder))
