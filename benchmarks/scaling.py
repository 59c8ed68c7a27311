"""Time per photo, worker memory and file counts as a survey of tiny photos grows, and an idle rerun.

python -m benchmarks.scaling [--photos 1000 10000] [inspect's options, such as --workers 2]
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.timing import time_command
from tests.support.surveys import drawn

DRAWINGS = 50


def make_photos(folder: Path, count: int) -> None:
    for number in range(count):
        file = folder / f"{number // 1000}/{number}.jpg"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(drawn(number % DRAWINGS, size_wh=(96, 64))[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, nargs="+", default=[1000, 10_000])
    arguments, options = parser.parse_known_args()
    print("| Photos | ms each | CPU ms each | Worker MB | Parquet files | Rerun, s | Rerun's engine |")
    print("|---|---|---|---|---|---|---|")
    for count in arguments.photos:
        with tempfile.TemporaryDirectory() as scratch:
            photos, out = Path(scratch, "photos"), Path(scratch, "out")
            make_photos(photos, count)
            first, rerun = (time_command("inspect", photos, "--out", out, *options) for _ in range(2))
            engine = json.loads((out / "summary.json").read_text())["throughput"]["engine"]
            print(
                f"| {count} | {1000 * first.seconds / count:.1f} | {1000 * first.cpu_seconds / count:.1f} "
                f"| {first.worker_mb:.0f} | {len(list(out.rglob('*.parquet')))} "
                f"| {rerun.seconds:.1f} | {engine} |"
            )


if __name__ == "__main__":
    main()
