"""Small drawn surveys, and ways to compare and to disturb runs over them."""

import hashlib
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import cv2
import pytest

from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.storage import Location
from crackdist.store.maps import MAPS_FOLDER, map_name
from crackdist.store.pictures import stored_pictures
from crackdist.store.results import part_name, read_parquet, read_summary, read_table
from crackdist.store.schemas import MERGED_TABLES, TABLES

FAULTS = Path(__file__).parent / "faults"


@cache
def drawn(seed, size_wh=(256, 192), suffix=".jpg"):
    """The file of a cracked photo, and that of its mask."""
    rgb, mask = draw_photo(size_wh, seed, crack_count=2)
    mask_png = cv2.imencode(".png", mask.astype("uint8") * 255)[1].tobytes()
    return cv2.imencode(suffix, rgb[..., ::-1])[1].tobytes(), mask_png


def make_survey(folder, names, **drawing):
    """`names` may be a number of photos."""
    for seed, name in enumerate([f"{n:03d}.jpg" for n in range(names)] if isinstance(names, int) else names):
        (Location.parse(folder) / name).write_bytes(drawn(seed, **drawing)[0])
    return folder


def photo_rows(result):
    return {row["path"]: row for row in read_table(Location.parse(result), "photos").to_pylist()}


def contents(result):
    """All that two runs over the same photos must agree on. Also checks that the folder is whole."""
    result = Location.parse(result)
    summary = read_summary(result)
    tables = {name: read_table(result, name).sort_by("path").to_pylist() for name in TABLES}
    tables |= {name: read_parquet(result / name / part_name(0)).to_pylist() for name in MERGED_TABLES}
    photos = {row["path"]: row for row in tables["photos"]}
    cracks = {(row["path"], row["crack_id"]): row["branch_count"] for row in tables["cracks"]}
    assert len(photos) == len(tables["photos"]) and len(cracks) == len(tables["cracks"])
    assert set(cracks) == {
        (path, n + 1) for path, row in photos.items() for n in range(row["crack_count"] or 0)
    }
    assert [(row["path"], row["crack_id"], row["branch_id"]) for row in tables["branches"]] == [
        (*crack, n + 1) for crack, count in cracks.items() for n in range(count)
    ]
    assert [(row["path"], row["crack_id"]) for row in tables["sightings"]] == list(cracks)
    assert {row["defect_id"] for row in tables["sightings"]} == {
        row["defect_id"] for row in tables["defects"]
    }
    history = [
        result / "history/photos" / file.relative_path for file in (result / "history/photos").list_files()
    ]
    earlier = [row for file in history for row in read_parquet(file).to_pylist()]
    hashes = {row["file_hash"] for row in photos.values()}
    shown = [*photos.values(), *(row for row in earlier if row["file_hash"] not in hashes)]
    assert stored_pictures(result) == {row["pictures"] for row in shown} - {None}
    assert {file.relative_path for file in (result / MAPS_FOLDER).list_files()} <= {
        map_name(row["file_hash"], row["find_hash"]) for row in photos.values()
    }
    files = [file.relative_path for file in result.list_files()]
    assert not [name for name in files if name.startswith("journal/") or name.endswith(".partial")]
    masks = {
        name: hashlib.sha256((result / name).read_bytes()).hexdigest()
        for name in files
        if name.startswith("masks/")
    }
    if summary.settings["save_masks"]:
        assert set(masks) == {f"masks/{path}.png" for path, row in photos.items() if row["status"] == "ok"}
    for row in photos.values():
        del row["inspected_at"], row["file_version"], row["mask_version"]
    return tables | {"masks": masks}


def start_command(*arguments, **popen_options):
    command = [sys.executable, "-m", "crackdist", "inspect", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **popen_options
    )


def run_command(*arguments, **popen_options):
    """Exit status and output."""
    process = start_command(*arguments, **popen_options)
    output, _ = process.communicate(timeout=300)
    return process.returncode, output


@pytest.fixture
def faults(tmp_path, monkeypatch):
    """Photos named *crash*, *hang*, *killed-once*, *always-killed* or *parent-killed* do that when decoded.

    One named *gate* waits until `faults / "open"` exists, or it can remove `faults / "pass-one"`.
    Each decoded photo leaves `faults / "seen-NAME"`.
    The isolated process that finds `faults / "break-a-worker"` removes it, and cannot load the model.
    """
    signals = tmp_path / "signals"
    signals.mkdir()
    monkeypatch.syspath_prepend(FAULTS)
    monkeypatch.setenv("PYTHONPATH", str(FAULTS), prepend=os.pathsep)
    monkeypatch.setenv("FAULT_SIGNALS", str(signals))
    return signals
