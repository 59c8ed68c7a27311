"""Every other thing that users call, each from a cold start and against inspecting one JPEG.

python -m benchmarks.commands --photo JPEG --dense PHOTO --raw FILE --data LABELLED_FOLDER
"""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import copy_photos, time_command
from crackdist.storage import Location
from tests.support.s3 import new_bucket, s3_server


def write_photo(folder: Path, name: str, bgr: np.ndarray) -> Path:
    folder.mkdir()
    cv2.imwrite(str(folder / name), bgr)
    return folder


def compare(given: argparse.Namespace, scratch: Path, bucket: str) -> None:
    bgr = cv2.imread(str(given.photo))
    height, width = bgr.shape[:2]
    dense = cv2.imread(str(given.dense))
    dense = cv2.copyMakeBorder(dense, 0, height, 0, width, cv2.BORDER_REFLECT)[:height, :width]
    Location.parse(f"{bucket}/survey/a.jpg").write_bytes(given.photo.read_bytes())
    surveys = {
        "one JPEG": copy_photos([given.photo], scratch / "jpeg", 1),
        "the same as LZW TIFF": write_photo(scratch / "tiff", "a.tif", bgr),
        "the same as 16-bit PNG": write_photo(scratch / "png", "a.png", bgr * np.uint16(257)),
        "the same size, densely cracked": write_photo(scratch / "dense", "a.jpg", dense),
        "one RAW file": copy_photos([given.raw], scratch / "raw", 1),
    }
    commands = {
        f"inspect: {name}": ("inspect", path, "--out", f"{path}-out") for name, path in surveys.items()
    }
    commands |= {
        "inspect: the JPEG, from and to S3": ("inspect", f"{bucket}/survey", "--out", f"{bucket}/out"),
        "inspect: nothing new": commands["inspect: one JPEG"],
        "--help": ("--help",),
        "demo": ("demo", "--out", scratch / "demo"),
        "report: the dense photo": ("report", scratch / "dense-out"),
        "export: the dense photo to DXF": ("export", scratch / "dense-out", "--format", "dxf"),
        "evaluate: the val split": ("evaluate", "--data", given.data, "--split", "val"),
    }
    print("| Command | Seconds | Against the first | Worker MB |\n|---|---|---|---|")
    first_s = None
    for name, arguments in commands.items():
        timing = time_command(*arguments)
        first_s = first_s or timing.seconds
        memory = f"{timing.worker_mb:.0f}" if "inspect" in name and "new" not in name else ""
        print(f"| {name} | {timing.seconds:.1f} | {timing.seconds / first_s:.2f} | {memory} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--photo", "--dense", "--raw", "--data"):
        parser.add_argument(option, type=Path, required=True)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, s3_server():
        compare(options, Path(folder), new_bucket())
