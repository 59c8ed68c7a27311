"""Kill `crackdist inspect` at random moments, rerun it, and compare the results with an unbroken run's.

python -m benchmarks.kills [--kills 20] [--photos 40] [inspect's options, such as --workers 2]
"""

import argparse
import random
import re
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support.surveys import contents, make_survey, run_command, start_command


def finish(photos: Path, out: Path, options: list[str]) -> int:
    """The number of photos that the run inspected."""
    status, output = run_command(photos, "--out", out, *options)
    inspected = re.search(r": (\d+) inspected", output)
    if status or not inspected:
        raise SystemExit(output)
    return int(inspected[1])


def kill_after(seconds: float, photos: Path, out: Path, options: list[str]) -> bool:
    """False if the run ended first. Only the driver is killed, so its workers are left as orphans."""
    run = start_command(photos, "--out", out, *options)
    try:
        run.wait(seconds)
    except subprocess.TimeoutExpired:
        run.kill()
    return run.wait() < 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--photos", type=int, default=40)
    arguments, options = parser.parse_known_args()
    options = ["--save-masks", *options]
    moments = random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        photos = make_survey(Path(scratch, "photos"), arguments.photos)
        start = time.monotonic()
        finish(photos, Path(scratch, "unbroken"), options)
        duration_s = time.monotonic() - start
        expected = contents(Path(scratch, "unbroken"))

        kills = most_redone = 0
        while kills < arguments.kills:
            out = Path(tempfile.mkdtemp(dir=scratch))
            moment_s = moments.uniform(0, duration_s)
            if not kill_after(moment_s, photos, out, options):
                continue
            kills += 1
            # A photo's pictures are written as soon as it has been inspected, just before the journal.
            had_inspected = len(list(out.glob("report/pictures/*.js")))
            redone = had_inspected + finish(photos, out, options) - arguments.photos
            most_redone = max(most_redone, redone)
            if contents(out) != expected:
                raise SystemExit(f"The results differ after a kill at {moment_s:.2f} s.")
            print(f"killed at {moment_s:5.2f} s, after {had_inspected:3} photos: equal, {redone} redone")
    print(f"{kills} kills, all equal to the unbroken run; at most {most_redone} finished photos were redone.")


if __name__ == "__main__":
    main()
