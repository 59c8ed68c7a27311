"""Every GPU check in one command, without Ray, in under 100 seconds.

    python -m benchmarks.gpu_checks [PHOTO...] [--model FILE] [--parts agreement,throughput,training,decoding]

Photos are mirrored out to 24 MP; with none, one is drawn. Each check has a process of its own, so a fault
or a hang ends that check alone. It exits with 1 if any fails. `--rehearse` runs the same steps on the CPU
at a small size; that tests this script, and says nothing about a GPU.
"""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.full_size import as_camera_jpeg, at_full_size
from benchmarks.timing import cpu_name
from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.imaging.decode import decode_photo
from crackdist.machine import usable_cores

# The checks of a stage run together, so those that are timed stand alone. A stage may take its weight's
# share of the time that is left.
STAGES = [
    (38, {"agreement": ["masks", "memory"], "training": ["train_pointrend", "train_crackformer"]}),
    (42, {"throughput": ["survey"]}),
    (11, {"throughput": ["network"]}),
    (9, {"decoding": ["decoding"]}),
]
PARTS = ("agreement", "throughput", "training", "decoding")


def run_stage(checks: list[str], arguments: list[str], limit_s: float) -> list[str]:
    """The checks that failed."""
    start, failed = time.monotonic(), []
    command = [sys.executable, "-u", "-m", "benchmarks.on_the_card", *arguments]
    runs = {name: subprocess.Popen([*command, name], start_new_session=True) for name in checks}
    try:
        for name, run in runs.items():
            try:
                status = run.wait(max(start + limit_s - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                print(f"FAIL {name}: not finished after {limit_s:.0f} s", flush=True)
                status = 1
            if status:
                failed.append(name)
    finally:
        for run in runs.values():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
            run.wait()
    print(f"     ({', '.join(checks)}: {time.monotonic() - start:.0f} s)", flush=True)
    return failed


def run_checks(options: argparse.Namespace, scratch: Path) -> list[str]:
    deadline = time.monotonic() + options.limit_s
    print(f"{usable_cores()} cores of {cpu_name()}", flush=True)
    photos = [decode_photo(path.read_bytes(), path.name).rgb for path in options.photos]
    for number, rgb in enumerate(
        photos or [draw_photo((384, 256) if options.rehearse else (1500, 1000), seed=0)[0]]
    ):
        sized = rgb[:256, :384].copy() if options.rehearse else at_full_size(rgb)
        (scratch / f"{number}.jpg").write_bytes(as_camera_jpeg(sized))
    arguments = [str(scratch), "cpu" if options.rehearse else "cuda", options.model]
    stages = [
        (weight, checks)
        for weight, parts in STAGES
        if (checks := [name for part in options.parts for name in parts.get(part, [])])
    ]
    failed = []
    for index, (weight, checks) in enumerate(stages):
        share = weight / sum(each for each, _ in stages[index:])
        failed += run_stage(checks, arguments, share * (deadline - time.monotonic()))
    return failed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="*")
    parser.add_argument("--model", default="bundled")
    parser.add_argument("--parts", type=lambda text: text.split(","), default=PARTS)
    parser.add_argument("--limit-s", type=float, default=95)
    parser.add_argument("--rehearse", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"There is no part {unknown.pop()!r}. Choose from {', '.join(PARTS)}.")
    with tempfile.TemporaryDirectory() as folder:
        failures = run_checks(options, Path(folder))
    sys.exit(f"Failed: {', '.join(failures)}" if failures else 0)
