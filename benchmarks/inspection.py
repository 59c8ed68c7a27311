"""`crackdist inspect` beside the usual stack on 24 MP photos, from file to rows, in one run.

python -m benchmarks.inspection PHOTO... [--beside CHECKOUT]
"""

import argparse
import json
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import (
    THIS_CHECKOUT,
    Timing,
    copy_photos,
    cpu_name,
    refuse_mixed_sizes,
    time_command,
    time_usual_stack,
)
from crackdist.execution.engines import threads_per_worker
from crackdist.imaging.decode import decode_photo
from crackdist.machine import usable_cores

PHOTOS_PER_WORKER = 30  # a minute of work or more, beside the few seconds by which Ray's start-up varies
FIRST_OPTIONS = ("--mm-per-px", 0.1)
NEW_OPTIONS = ("--mm-per-px", 0.2, "--severity", "aashto-prestressed")


@dataclass(frozen=True)
class Run:
    out: Path
    timing: Timing
    workers: int
    doubt: float = 0  # the share of the time that a change in start-up could explain

    @property
    def seconds(self) -> float:
        return self.timing.seconds

    def show(self, what: str, ratio: str = "") -> None:
        threads = f"{self.workers} × {threads_per_worker(self.workers)}" if self.workers else ""
        ratio += f" (±{self.doubt:.0%} from start-up)" if self.doubt else ""
        show(what, self.timing, threads, ratio)


def inspect(survey: Path, *options: object, out: Path | None = None, checkout: Path = THIS_CHECKOUT) -> Run:
    out = out or Path(tempfile.mkdtemp(dir=survey.parent))
    timing = time_command("inspect", survey, "--out", out, "--device", "cpu", *options, checkout=checkout)
    return Run(out, timing, json.loads((out / "summary.json").read_bytes())["throughput"]["workers"])


def steady_state(few: Path, many: Path, *options: object, checkout: Path = THIS_CHECKOUT) -> tuple[Run, Run]:
    """What each further photo costs, and the long run. Short runs before and after it give the start-up."""
    before, long, after = (
        inspect(each, *FIRST_OPTIONS, *options, checkout=checkout) for each in (few, many, few)
    )
    added = len(list(many.iterdir())) - len(list(few.iterdir()))
    seconds = long.seconds - (before.seconds + after.seconds) / 2
    cpu_seconds = long.timing.cpu_seconds - (before.timing.cpu_seconds + after.timing.cpu_seconds) / 2
    each = Timing(seconds / added, cpu_seconds / added, long.timing.worker_mb)
    return replace(long, timing=each, doubt=abs((before.seconds - after.seconds) / seconds)), long


def time_decoding(photo: Path) -> Timing:
    data, start, cpu_start = photo.read_bytes(), time.perf_counter(), time.process_time()
    decode_photo(data, photo.name)
    return Timing(time.perf_counter() - start, time.process_time() - cpu_start)


def show(what: str, timing: Timing, threads: str, ratio: str = "") -> None:
    busy, memory = timing.cpu_seconds / timing.seconds, f"{timing.worker_mb:.0f}" if timing.worker_mb else ""
    print(f"| {what} | {timing.seconds:.2f} | {ratio} | {threads} | {busy:.1f} | {memory} |", flush=True)


def compare(photos: list[Path], scratch: Path, beside: Path | None, photos_per_worker: int) -> None:
    refuse_mixed_sizes(photos)
    cores = usable_cores()
    ray_workers = max(cores, 2)
    one = copy_photos(photos, scratch / "one", 1)
    few = copy_photos(photos, scratch / "few", ray_workers)
    many = copy_photos(photos, scratch / "many", photos_per_worker * ray_workers)
    (mask,) = (inspect(one, "--save-masks").out / "masks").iterdir()
    columns = "Seconds | Ratio | Processes × threads | Cores busy | Worker MB"
    print(f"| On {cores} cores of {cpu_name()} | {columns} |")
    print("|---" * 6 + "|")
    show(
        "Decoding alone", min((time_decoding(photos[0]) for _ in range(3)), key=lambda t: t.seconds), "1 × 1"
    )
    usual, onnx = (time_usual_stack(engine, photos[0], mask, cores) for engine in ("torch", "onnx"))
    show("The usual stack", usual, f"1 × {cores}")
    show("The usual stack in ONNX Runtime", onnx, f"1 × {cores}")

    plain, first = steady_state(few, many)
    speed = f"{usual.seconds / plain.seconds:.1f}× the usual stack"
    plain.show("crackdist, steady state", f"{speed}, {onnx.seconds / plain.seconds:.1f}× its ONNX form")
    if beside:
        other = steady_state(few, many, checkout=beside)[0]
        other.show(f"The same from {beside.name}", f"{other.seconds / plain.seconds:.2f}× the time")
    bare = steady_state(few, many, "--no-report")[0]
    bare.show("Steady state with no report", f"the report adds {plain.seconds / bare.seconds - 1:.0%}")
    ray = steady_state(few, many, "--workers", ray_workers)[0]
    ray.show(
        "Steady state through Ray Data", f"{ray.seconds / plain.seconds:.2f}× the time of plain processes"
    )

    first.show(f"A whole run of {photos_per_worker * ray_workers} photos")
    rerun = inspect(many, *NEW_OPTIONS, out=first.out)
    rerun.show("Its rerun with a new scale and scheme", f"{rerun.seconds / first.seconds:.2f}× the time")

    cold = inspect(one)
    cold.show("One photo from a cold command line", f"{usual.seconds / cold.seconds:.1f}× the usual stack")
    if beside:
        other = inspect(one, checkout=beside)
        other.show(f"The same from {beside.name}", f"{other.seconds / cold.seconds:.2f}× the time")

    (huge := scratch / "huge").mkdir()
    cv2.imwrite(str(huge / "mosaic.jpg"), np.tile(cv2.imread(str(photos[0])), (5, 2, 1)))
    large = inspect(huge)
    memory = large.timing.worker_mb / cold.timing.worker_mb
    large.show(
        "One photo of ten times the pixels",
        f"{large.seconds / cold.seconds:.1f}× the time, {memory:.1f}× the memory",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT", help="another crackdist, to time as well")
    parser.add_argument("--photos-per-worker", type=int, default=PHOTOS_PER_WORKER, metavar="N")
    options = parser.parse_args()
    if options.beside and not (options.beside / "crackdist/__main__.py").exists():
        parser.error(f"{options.beside} is no checkout of crackdist")
    with tempfile.TemporaryDirectory() as folder:
        compare(options.photos, Path(folder), options.beside, options.photos_per_worker)
