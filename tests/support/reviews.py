"""A survey whose cracks are known lines, and decisions on it."""

import subprocess
import sys
from contextlib import contextmanager

import cv2
import numpy as np
import pandas as pd

import crackdist
from crackdist.storage import Location

SIZE_WH = (480, 360)
# By their ids, from the top down: the ends, and the width.
LINES = [((40, 60), (440, 70), 16), ((40, 170), (440, 180), 6), ((40, 290), (300, 300), 4)]


def drawn_lines(lines, seed=0):
    """The photo, and its mask."""
    mask = np.zeros(SIZE_WH[::-1], np.uint8)
    for start, end, width_px in lines:
        cv2.line(mask, start, end, 255, width_px)
    grain = np.random.default_rng(seed).normal(0, 5, mask.shape)
    return (cv2.GaussianBlur(190 - 0.6 * mask, (0, 0), 0.7) + grain).astype(np.uint8), mask


def write_png(file, pixels):
    Location.parse(file).write_bytes(cv2.imencode(".png", pixels)[1].tobytes())


def inspect_lines(folder, out=None, found=LINES, names=("a.png", "deck/b.png"), **options):
    """Each photo shows `LINES`. Masks of the lines in `found` stand in for a model."""
    for seed, name in enumerate(names):
        write_png(folder / "photos" / name, drawn_lines(LINES, seed)[0])
        write_png(folder / "found" / name, drawn_lines(found)[1])
    out = out or folder / "out"
    options = {"mm_per_px": 0.1, "save_masks": True} | options
    crackdist.inspect(folder / "photos", out, use_masks=folder / "found", **options)
    return out


def decide(out, tmp_path, *rows, **options):
    table = tmp_path / "decisions.csv"
    table.write_text("\n".join(["path,crack_id,decision", *rows]))
    return crackdist.review(out, import_file=table, **options)


def reviews(out, table="cracks", path="a.png"):
    """Each row's id and review."""
    rows = pd.read_parquet(out / table).query("path == @path")
    return dict(zip(rows.crack_id, rows.review, strict=True))


@contextmanager
def review_server(out, *options):
    """The running command and its link. It is killed at the end, if it has not ended."""
    command = [sys.executable, "-m", "crackdist", "review", str(out), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().split()[1]
        finally:
            process.kill()
