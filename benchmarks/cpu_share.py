"""The CPU's share of inspecting a 24 MP photo beside a GPU, with the photos' masks in place of a network.

    python -m benchmarks.cpu_share FOLDER

FOLDER holds images/ and masks/. All figures are CPU time. The ceiling is an estimate: it leaves out
launching the network's kernels, and takes every core to be as fast as when it works alone.
"""

import argparse
import functools
import json
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import crackdist
from benchmarks.full_size import SIZE_HW, as_camera_jpeg, at_full_size, write_survey
from benchmarks.timing import cpu_name
from crackdist.execution import inspector
from crackdist.imaging.decode import decode_photo
from crackdist.machine import usable_cores
from crackdist.store.fingerprints import content_hash

MOST_CORE_SECONDS = 0.4  # 40 photos a second on 16 cores
STEPS = {
    "decode_photo": "Decoding",
    "image_fault": "Image quality",
    "encode_map": "Compressing the map",
    "find_cracks": "Measuring",
    "draw_pictures": "Pictures",
}


def key_of(rgb: np.ndarray) -> str:
    return content_hash(rgb[::500, ::500].tobytes())


class MaskSegmenter:
    """Makes the host's two copies, as `TorchArrays` does: the photo for sending, and the map's used runs."""

    def __init__(self, scratch: Path) -> None:
        self._answers = {path.stem: dict(np.load(path)) for path in scratch.glob("*.npz")}
        self._staged = np.ones((*SIZE_HW, 3), np.uint8)

    def probability(self, rgb: np.ndarray) -> np.ndarray:
        np.copyto(self._staged, rgb)
        answer, levels = self._answers[key_of(rgb)], np.zeros(SIZE_HW, np.uint8)
        levels.reshape(-1, 256)[answer["used"]] = answer["runs"]
        return levels


def stub_network(scratch: Path) -> None:
    """Runs as each isolated process starts. A step's time leaves out the steps inside it."""
    log, spent = scratch / "steps.jsonl", Counter[str]()

    def timed(function: Callable[..., Any], step: str) -> Callable[..., Any]:
        @functools.wraps(function)
        def run(*arguments: Any) -> Any:
            start = time.process_time() - spent.total()
            answer = function(*arguments)
            seconds = time.process_time() - spent.total() - start
            spent[step] += seconds
            with log.open("a") as file:
                print(json.dumps([step, seconds]), file=file)
            return answer

        return run

    for name, step in STEPS.items():
        setattr(inspector, name, timed(getattr(inspector, name), step))
    segmenter = MaskSegmenter(scratch)
    segmenter.probability = timed(segmenter.probability, "Copies to and from the card")
    inspector.open_segmenter = lambda model, threads: segmenter


def prepare(folder: Path, count: int, scratch: Path) -> list[bytes]:
    """The largest photos, and each one's mask with the soft edge that a network gives it."""
    jpegs = []
    for path in sorted((folder / "images").iterdir(), key=lambda path: -path.stat().st_size)[:count]:
        jpegs.append(as_camera_jpeg(at_full_size(decode_photo(path.read_bytes(), path.name).rgb)))
        mask = cv2.imread(str(folder / "masks" / f"{path.stem}.png"), cv2.IMREAD_GRAYSCALE)
        levels = cv2.GaussianBlur((at_full_size(mask) > mask.max() // 2) * np.uint8(255), (0, 0), 1)
        used = np.flatnonzero(levels.reshape(-1, 256).any(axis=1))
        key = key_of(decode_photo(jpegs[-1], path.name).rgb)
        np.savez(scratch / key, used=used, runs=levels.reshape(-1, 256)[used])
    (scratch / "sitecustomize.py").write_text(
        "import pathlib, benchmarks.cpu_share as share\nshare.stub_network(pathlib.Path(__file__).parent)\n"
    )
    sys.path.insert(0, str(scratch))  # isolated processes get this path
    return jpegs


def time_run(jpegs: list[bytes], count: int, scratch: Path) -> Counter[str]:
    run = Path(tempfile.mkdtemp(dir=scratch))
    survey = write_survey(jpegs, run / "photos", count)
    before = os.times()
    summary = crackdist.inspect(survey, run / "out", mm_per_px=0.1, device="cpu")
    after = os.times()
    if summary.counts.ok != count:
        raise SystemExit(summary.failures[0].error)
    spent, log = Counter[str](), scratch / "steps.jsonl"
    for step, seconds in map(json.loads, log.read_text().splitlines()):
        spent[step] += seconds
    log.unlink()
    spent["Pipes and rows"] = sum(after[2:4]) - sum(before[2:4]) - spent.total()
    spent["The driver: reading, hashing, writing, publishing, the report"] = sum(after[:2]) - sum(before[:2])
    return spent


def show_share(folder: Path, photo_count: int, rounds: int, scratch: Path) -> float:
    jpegs = prepare(folder, photo_count, scratch)
    few, added = usable_cores(), rounds * len(jpegs)
    time_run(jpegs, 1, scratch)  # this process imports its libraries
    short, long = (time_run(jpegs, count, scratch) for count in (few, few + added))
    each = {step: (long[step] - short[step]) / added for step in long}
    size_mb = np.mean([len(jpeg) for jpeg in jpegs]) / 1e6
    print(f"| {added} photos of {size_mb:.1f} MB, on {cpu_name()} | Core-seconds a photo |\n|---|---|")
    for step, seconds in (each | {"All": sum(each.values())}).items():
        print(f"| {step} | {seconds:.3f} |")
    print(f"\nEstimated ceiling on 16 such cores: {16 / sum(each.values()):.0f} photos a second")
    return sum(each.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        share = show_share(options.folder, options.photos, options.rounds, Path(temporary))
    sys.exit(f"That is over {MOST_CORE_SECONDS} core-seconds." if share > MOST_CORE_SECONDS else 0)
