import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

import crackdist
from benchmarks.overlapping import cut_view, relit, write_view
from tests.support.walls import course, cracked_wall, length_px

SIZE_WH = (1100, 700)
GROWING = course((60, 100), (640, 130))
CRACKS = {
    "steady": course((60, 200), (300, 230), 1),
    "widening": course((380, 230), (640, 210), 2),
    "repaired": course((60, 330), (300, 320), 3),
    "new": course((380, 320), (640, 350), 4),
    "overlooked before": course((80, 450), (300, 430), 5),
    "overlooked after": course((380, 460), (620, 440), 6),
    "out of view": course((960, 100), (1000, 500), 7),
}


def visit(folder, name, drawn, unmarked, pose):
    """The masks leave one crack out, as a model does."""
    marked = [each for key, each in drawn.items() if key != unmarked]
    bgr, mask = cracked_wall(0, SIZE_WH, drawn.values())[0], cracked_wall(0, SIZE_WH, marked)[1]
    write_view(folder, name, relit(pose(bgr), np.random.default_rng(len(name))), pose(mask))
    crackdist.inspect(
        folder / "photos",
        folder / "out",
        use_masks=folder / "masks",
        workers=1,
        report=False,
        **({"mm_per_px": 0.1} if name == "old" else {}),
    )
    return folder / "out"


@pytest.fixture(scope="module")
def visits(tmp_path_factory):
    folder = tmp_path_factory.mktemp("visits")
    both = {name: (points, 4) for name, points in CRACKS.items()}
    earlier = {name: each for name, each in both.items() if name != "new"} | {"growing": (GROWING[:80], 4)}
    later = {name: each for name, each in both.items() if name != "repaired"}
    later |= {"growing": (GROWING, 4), "widening": (CRACKS["widening"], 9)}
    before = visit(folder / "before", "old", earlier, "overlooked before", lambda image: image)
    after = visit(
        folder / "after",
        "<b>x",
        later,
        "overlooked after",
        lambda image: cut_view(image, (370, 320), (700, 800), 96, 1.15),
    )
    return before, after, crackdist.compare(before, after, folder / "changes")


def test_each_kind_of_change_is_told_apart(visits):
    comparison = visits[2]
    changes = pd.read_parquet(f"{comparison.out}/changes")
    assert comparison.counts == {"new": 1, "grown": 2, "gone": 1, "not_covered": 1, "unchanged": 3}
    new, longer, wider = changes.iloc[:3].itertuples()
    for row, points in (new, CRACKS["new"]), (longer, GROWING[80:]):
        assert abs(row.new_length_mm - 0.1 * length_px(points)) < min(row.new_length_uncertainty_mm, 3)
    assert (wider.new_length_mm, wider.width_change_mm) == (0, pytest.approx(0.5, abs=0.1))
    steady = changes[(changes.change == "unchanged") & changes.width_change_mm.notna()]
    assert steady.width_change_mm.tolist() == [pytest.approx(0, abs=0.05)]
    assert set(changes.before_path) == {"old.jpg"}
    assert changes.path.isna().tolist() == (changes.change == "not_covered").tolist()


def test_the_slider_parts_the_two_visits(visits, browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", errors.append)
    page.goto(Path(visits[2].report).as_uri())
    page.wait_for_selector("#viewer .changed", state="attached")
    assert "<b>x.jpg" in page.inner_text("#change-facts") and "New" in page.inner_text("#change-name")
    page.uncheck("#overlay-switch")
    dark_shares = []
    for share in "0", "100":
        page.fill("#slider", share)
        page.evaluate("document.querySelector('#viewer').style.background = 'white'")
        shot = np.frombuffer(page.locator("#viewer").screenshot(), np.uint8)
        grey = cv2.imdecode(shot, cv2.IMREAD_GRAYSCALE)
        middle = grey[
            grey.shape[0] // 3 : -grey.shape[0] // 3, grey.shape[1] // 2 - 30 : grey.shape[1] // 2 + 30
        ]
        dark_shares.append(np.mean(middle < 0.6 * np.median(middle)))
    assert dark_shares[0] > 0.02 and dark_shares[1] < 0.005 and not errors


def test_missing_photos_and_a_taken_folder_are_refused_with_the_fix(visits, tmp_path):
    before, after, _ = visits
    with pytest.raises(crackdist.InputError, match="--before-photos"):
        crackdist.compare(before, after, tmp_path, before_photos=tmp_path / "nowhere")
    with pytest.raises(crackdist.InputError, match="folder of its own"):
        crackdist.compare(before, after, after)
    shutil.copytree(after.parent / "photos", tmp_path / "other")
    (tmp_path / "other/<b>x.jpg").rename(tmp_path / "other/old.jpg")
    found = crackdist.compare(before, after, tmp_path / "out", before_photos=tmp_path / "other")
    assert (found.exit_status, found.counts["new"], found.counts["gone"]) == (3, 0, 0)


def test_a_folder_of_the_first_release_is_compared_and_left_as_it_is(tmp_path):
    sample = shutil.copytree(Path(__file__).parents[1] / "store/format_1", tmp_path / "sample")
    summary = sample / "results/summary.json"
    summary.write_text(json.dumps(json.loads(summary.read_text()) | {"status": "complete", "complete": True}))
    files = {file: file.read_bytes() for file in sample.rglob("*") if file.is_file()}
    write_view(
        tmp_path,
        "turned",
        *(np.rot90(cv2.imread(str(sample / each))) for each in ("photos/kept.jpg", "masks/kept.png")),
    )
    crackdist.inspect(tmp_path / "photos", tmp_path / "after", use_masks=tmp_path / "masks", workers=1)

    crackdist.compare(
        sample / "results", tmp_path / "after", tmp_path / "out", before_photos=sample / "photos"
    )

    changes = pd.read_parquet(tmp_path / "out/changes")
    assert changes.groupby("before_path").change.agg(set).to_dict() == {
        "kept.jpg": {"unchanged"},
        "removed.jpg": {"not_covered"},
    }
    assert files == {file: file.read_bytes() for file in sample.rglob("*") if file.is_file()}
