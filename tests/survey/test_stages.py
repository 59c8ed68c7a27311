"""A change redoes its own stage and the later ones, and ends where a fresh run does."""

import cv2
import numpy as np
import pandas as pd
import pytest

import crackdist
from crackdist.storage import Location
from crackdist.store.entries import flatten, nest
from crackdist.store.maps import encode_map
from crackdist.store.results import read_table
from crackdist.store.schemas import TABLES
from tests.support.results import Shot, straight_crack, write_results
from tests.support.surveys import contents, make_survey, photo_rows


def decoded(faults):
    seen = list(faults.glob("seen-*"))
    for file in seen:
        file.unlink()
    return len(seen)


def test_a_new_scale_or_scheme_reads_no_photo_and_equals_a_fresh_run(tmp_path, faults):
    photos, out = make_survey(tmp_path / "photos", 3), tmp_path / "out"
    crackdist.inspect(photos, out, mm_per_px=0.1, save_masks=True)
    before = pd.read_parquet(out / "cracks")
    assert decoded(faults) == 3

    options = {"mm_per_px": 0.2, "severity": "aashto-prestressed"}
    summary = crackdist.inspect(photos, out, **options)

    assert (decoded(faults), summary.counts.regraded, summary.counts.inspected) == (0, 3, 0)
    after = pd.read_parquet(out / "cracks")
    assert len(after) and after.filter(regex="_px|_id").equals(before.filter(regex="_px|_id"))
    assert after.length_mm.tolist() == pytest.approx((2 * before.length_mm).tolist())
    assert pd.read_parquet(out / "history/cracks").length_mm.equals(before.length_mm)
    crackdist.inspect(photos, tmp_path / "fresh", save_masks=True, **options)
    assert contents(out) == contents(tmp_path / "fresh")
    assert crackdist.inspect(photos, out).counts.regraded == 0


def test_a_new_measuring_option_measures_the_stored_map(tmp_path):
    photos, out = make_survey(tmp_path / "photos", 2), tmp_path / "out"
    crackdist.inspect(photos, out)
    crackdist.inspect(photos, out, min_length_px=150)
    crackdist.inspect(photos, tmp_path / "fresh", min_length_px=150)
    assert contents(out) == contents(tmp_path / "fresh")

    # One map says that there is nothing, which the network would not; the other is damaged.
    rows = photo_rows(out)
    emptied, damaged = (next(out.glob(f"probabilities/{row['file_hash']}-*")) for row in rows.values())
    emptied.write_bytes(encode_map(np.zeros((192, 256), np.uint8)))
    damaged.write_bytes(damaged.read_bytes()[:100])
    crackdist.inspect(photos, out, forget="min-length-px")
    assert [row["crack_count"] > 0 for row in photo_rows(out).values()] == [False, True]


def test_a_photo_is_read_to_find_a_marker_but_not_for_its_size(tmp_path, faults):
    grey = np.full((300, 400), 200, np.uint8)
    grey[100:200, 150:250] = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_100).generateImageMarker(
        7, 100
    )
    photos, out = tmp_path / "photos", tmp_path / "out"
    photos.mkdir()
    cv2.imwrite(str(photos / "a.png"), grey)
    for options, reads, mm_per_px in [
        ({}, 1, None),
        ({"marker_size_mm": 10}, 1, 0.1),
        ({"marker_size_mm": 20}, 0, 0.2),
    ]:
        crackdist.inspect(photos, out, **options)
        assert (decoded(faults), photo_rows(out)["a.png"]["mm_per_px"]) == (
            reads,
            mm_per_px and pytest.approx(mm_per_px, rel=0.01),
        )


def test_doubtful_pieces_are_in_no_total_but_keep_a_photo_from_reading_as_sound(tmp_path):
    def line(width_px, **changes):
        return straight_crack((50, 10 * width_px), (350, 10 * width_px), width_px, **changes)

    wide, thin = line(20, doubtful=True), line(5, doubtful=True)
    shots = [
        Shot("a", [line(6), wide], 0.1),
        Shot("b", [wide], 0.1),
        Shot("c", [thin], 0.1),
        Shot("d", [], 0.1),
    ]
    result = Location.parse(write_results(tmp_path, shots))
    tables = {name: read_table(result, name) for name in TABLES}
    photos = tables["photos"].to_pydict()
    assert photos["severity"] == ["moderate", "undetermined", "none", "none"]
    assert (photos["crack_count"], photos["doubtful_count"]) == ([1, 0, 0, 0], [1, 1, 1, 0])
    assert (photos["length_px"], photos["max_width_px"]) == ([300, 0, 0, 0], [6, 0, 0, 0])
    assert tables["doubtful"]["severity"].to_pylist() == ["severe", "severe", "moderate"]
    assert tables["doubtful_branches"]["crack_id"].to_pylist() == [2, 1, 1] and len(tables["branches"]) == 1
    again = flatten(nest(tables, list("abcd")))
    assert {name: rows.to_pylist() for name, rows in again.items()} == {
        name: rows.to_pylist() for name, rows in tables.items()
    }
