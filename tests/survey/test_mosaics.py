"""A mosaic's windows as the unit of work."""

import contextlib
import shutil

import numpy as np
import pandas as pd
import pytest
import tifffile

from crackdist import inspect
from crackdist.storage import Location
from crackdist.store.results import read_table
from tests.support.mosaics import write_deck
from tests.support.surveys import photo_rows


def pieces(result):
    names = ("cracks", "doubtful", "branches", "doubtful_branches")
    return {name: read_table(Location.parse(result), name).to_pylist() for name in names}


def windows(result):
    return {file: file.stat().st_mtime_ns for file in result.glob("probabilities/windows/*/*")}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The photos, and the results of a whole-image run."""
    folder = tmp_path_factory.mktemp("deck")
    inspect(write_deck(folder / "photos"), folder / "out", workers=1)
    found = pd.concat([pd.read_parquet(folder / "out" / name) for name in ("cracks", "doubtful")])
    assert ((found.x_min_px < 1200) & (found.x_max_px > 1300)).any()  # across the first border
    return folder / "photos", folder / "out"


def test_a_stopped_run_resumes_from_its_windows(whole, by_windows, tmp_path, monkeypatch):
    by_windows()
    photos, out = shutil.copytree(whole[0], tmp_path / "photos"), tmp_path / "out"

    def stop(done, failed):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("crackdist.survey.driver.progress_display", lambda *_: contextlib.nullcontext(stop))
        inspect(photos, out, workers=1)
    done = windows(out)
    assert 0 < len(done) < 3
    inspect(photos, out, workers=1)
    assert len(windows(out)) == 3 and done.items() < windows(out).items()
    assert pieces(out) == pieces(whole[1])
    ours, theirs = photo_rows(out)["deck.tif"], photo_rows(whole[1])["deck.tif"]
    assert {name for name in ours if ours[name] != theirs[name]} <= {
        "inspected_at",
        "pictures",
        "file_version",
        "surface_id",
    }

    next(iter(done)).write_bytes(b"damaged")
    inspect(photos, out, workers=1, min_length_px=31, save_masks=True)
    assert photo_rows(out)["deck.tif"]["status"] == "ok" and (out / "masks/deck.tif.png").exists()
    assert inspect(photos, out).counts.unchanged == 1

    (photos / "deck.tif").rename(photos / "moved.tif")
    assert inspect(photos, out).counts.moved == 1
    assert not windows(out) and list(out.glob("report/zoom/*/*.shows"))


def test_a_mosaic_on_s3_is_read_by_ranges(whole, by_windows, s3_bucket, tmp_path):
    by_windows()
    (Location(s3_bucket) / "deck.tif").write_bytes((whole[0] / "deck.tif").read_bytes())
    inspect(s3_bucket, tmp_path, workers=1)
    assert len(windows(tmp_path)) == 3 and pieces(tmp_path) == pieces(whole[1])


def test_a_damaged_window_or_a_limit_fails_the_mosaic_once(whole, by_windows, tmp_path):
    by_windows()
    photos, data = tmp_path / "photos", bytearray((whole[0] / "deck.tif").read_bytes())
    data[-3000:-2000] = bytes(1000)
    (Location.parse(photos) / "damaged.tif").write_bytes(data)
    tiles = iter(lambda: b"never decoded", None)
    tifffile.imwrite(
        photos / "vast.tif", tiles, shape=(150_000,) * 2, dtype=np.uint8, compression="zlib", tile=(4096,) * 2
    )
    inspect(photos, tmp_path / "out", workers=1)
    damaged, vast = photo_rows(tmp_path / "out").values()
    assert "corrupt" in damaged["error"] and "20 gigapixels" in vast["error"]
    assert inspect(photos, tmp_path / "out").throughput.engine == "none"
