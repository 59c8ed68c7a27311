"""Photos that move, leave or are replaced, and runs that must not look healthy."""

import json
import shutil

import pandas as pd
import pytest

import crackdist
from crackdist.survey import mosaics
from crackdist.survey.summary_text import summary_text
from tests.support.surveys import contents, drawn, make_survey, photo_rows

NAMES = ["monday/a.jpg", "monday/b.jpg", "tuesday/c.jpg"]


@pytest.fixture(scope="module")
def inspected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspected")
    crackdist.inspect(make_survey(folder / "photos", NAMES), folder / "out", mm_per_px=0.1, save_masks=True)
    return folder


@pytest.fixture
def survey(inspected, tmp_path):
    """Photos, and their results."""
    shutil.copytree(inspected, tmp_path, dirs_exist_ok=True)
    crackdist.inspect(tmp_path / "photos", tmp_path / "out", source_moved=True)
    return tmp_path / "photos", tmp_path / "out"


def findings(out):
    return {path: (row["file_hash"], row["length_mm"]) for path, row in photo_rows(out).items()}


def test_a_renamed_folder_and_a_link_to_it_count_each_crack_once(survey, tmp_path):
    photos, out = survey
    (photos / "monday").rename(photos / "pier")
    (photos / "latest").symlink_to("pier")
    (photos / "newest.jpg").symlink_to("tuesday/c.jpg")
    summary = crackdist.inspect(photos, out)
    assert (summary.counts.inspected, summary.counts.moved, summary.exit_status) == (0, 2, 0)
    assert list(summary.left_out_folders) == ["latest", "newest.jpg"]
    crackdist.inspect(photos, tmp_path / "fresh", mm_per_px=0.1, save_masks=True)
    assert contents(out) == contents(tmp_path / "fresh")


def test_swapped_names_and_a_move_over_two_nights(survey):
    photos, out = survey
    a, b, c = (findings(out)[name] for name in NAMES)
    for name, seed in {"monday/a.jpg": 1, "monday/b.jpg": 0, "copy.jpg": 2}.items():
        (photos / name).write_bytes(drawn(seed)[0])
    counts = crackdist.inspect(photos, out).counts
    assert (counts.inspected, counts.moved, counts.replaced) == (0, 3, 0)
    shutil.rmtree(photos / "tuesday")
    assert crackdist.inspect(photos, out).exit_status == 0
    assert findings(out) == {"monday/a.jpg": b, "monday/b.jpg": a, "copy.jpg": c}
    contents(out)


def test_a_photo_that_left_is_marked_graded_like_the_others_and_pruned_on_request(survey):
    photos, out = survey
    (photos / "monday/a.jpg").unlink()
    assert crackdist.inspect(photos, out, mm_per_px=0.2).exit_status == 0
    rows = photo_rows(out)
    assert [(rows[name]["in_source"], rows[name]["mm_per_px"]) for name in NAMES] == [
        (False, 0.2),
        (True, 0.2),
        (True, 0.2),
    ]
    assert crackdist.inspect(photos / "tuesday/c.jpg", out.parent / "one").counts.removed_from_source == 0
    assert crackdist.inspect(photos, out, prune=True).counts.pruned == 1
    assert {row["path"] for row in contents(out)["cracks"]} == set(NAMES[1:])
    history = pd.read_parquet(out / "history/photos").query("path == 'monday/a.jpg'")
    assert sorted(history.mm_per_px) == [0.1, 0.2]


def test_inspecting_one_photo_says_nothing_of_the_others(tmp_path):
    photos, out = make_survey(tmp_path / "photos", ["a.jpg", "sub/b.jpg"]), tmp_path / "out"
    crackdist.inspect(photos, out)
    assert crackdist.inspect(photos / "a.jpg", out, prune=True).exit_status == 0
    assert [row["in_source"] for row in photo_rows(out).values()] == [True, True]


def test_a_folder_that_vanishes_is_an_alarm_and_is_not_pruned_until_confirmed(survey, tmp_path):
    photos, out = survey
    (photos / "monday").rename(tmp_path / "unmounted")
    (photos / "monday").mkdir()
    for _ in range(2):
        summary = crackdist.inspect(photos, out, prune=True)
        assert (summary.exit_status, summary.missing_folders, len(photo_rows(out))) == (3, {"monday": 2}, 3)
    with pytest.raises(crackdist.InputError, match="no folder of these results"):
        crackdist.inspect(photos, out, folder_gone="mnoday")
    assert crackdist.inspect(photos, out, folder_gone="monday/").exit_status == 0
    assert crackdist.inspect(photos, out, prune=True).exit_status == 0
    assert list(photo_rows(out)) == ["tuesday/c.jpg"]


def test_a_reused_name_is_counted_and_its_pictures_are_kept(survey):
    photos, out = survey
    before = photo_rows(out)["monday/a.jpg"]
    (photos / "monday/a.jpg").write_bytes(drawn(7)[0])
    summary = crackdist.inspect(photos, out)
    assert summary.counts.replaced == 1
    assert f"monday/a.jpg: {before['crack_count']} crack" in summary_text(summary)
    crackdist.inspect(photos, out, min_length_px=200)
    assert (out / f"report/pictures/{before['pictures']}.js").exists()


def test_a_mask_belongs_to_the_photo_that_it_was_first_used_with(tmp_path):
    photos, masks, out = make_survey(tmp_path / "photos", ["a.jpg"]), tmp_path / "masks", tmp_path / "out"
    masks.mkdir()
    (masks / "a.png").write_bytes(drawn(0)[1])

    def source_and_stale(**options):
        summary = crackdist.inspect(photos, out, use_masks=masks, **options)
        return photo_rows(out)["a.jpg"]["mask_source"], summary.stale_masks

    assert source_and_stale() == ("supplied", [])
    (photos / "a.jpg").write_bytes(drawn(1)[0])
    assert source_and_stale() == source_and_stale() == ("model", ["a.png"])
    assert source_and_stale(forget="use-masks") == ("supplied", [])


def test_a_mask_stays_with_a_photo_that_moves(tmp_path):
    photos, masks, out = make_survey(tmp_path / "photos", NAMES[:2]), tmp_path / "masks", tmp_path / "out"
    (masks / "monday").mkdir(parents=True)
    for seed, name in enumerate("ab"):
        (masks / f"monday/{name}.png").write_bytes(drawn(seed)[1])
    crackdist.inspect(photos, out, use_masks=masks, mm_per_px=0.1, report=False)
    a, b = findings(out).values()

    def rerun():
        summary = crackdist.inspect(photos, out)
        assert summary.unmatched_masks == summary.stale_masks == []
        return summary.counts.inspected

    (photos / "monday").rename(photos / "pier")
    assert (rerun(), findings(out)) == (0, {"pier/a.jpg": a, "pier/b.jpg": b})
    (photos / "monday").mkdir()
    (photos / "pier/a.jpg").rename(photos / "monday/b.jpg")
    assert (rerun(), findings(out)) == (0, {"monday/b.jpg": a, "pier/b.jpg": b})
    (masks / "monday/a.png").write_bytes(drawn(2)[1])  # corrected again
    assert rerun() == 1 and findings(out)["monday/b.jpg"] != a
    assert {row["mask_source"] for row in photo_rows(out).values()} == {"supplied"}


def test_a_run_that_fails_early_or_late_says_so_and_leaves_the_tables_usable(survey, tmp_path, monkeypatch):
    photos, out = survey

    def state():
        summary = json.loads((out / "summary.json").read_text())
        return summary["status"], summary["complete"], bool(summary["error"])

    with pytest.raises(crackdist.InputError):
        crackdist.inspect(tmp_path / "lost mount", out)
    assert state() == ("failed", False, True) and crackdist.export(out).files
    crackdist.inspect(photos, out)
    assert state() == ("complete", True, False)
    monkeypatch.setattr("crackdist.report.page.write_page", lambda result: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        crackdist.inspect(photos, out)
    assert state() == ("failed", False, True)


def test_an_outage_of_the_source_blames_no_photo(tmp_path, monkeypatch):
    photos, out = make_survey(tmp_path / "photos", 3), tmp_path / "out"
    make_batches = mosaics.make_batches
    monkeypatch.setattr(mosaics, "make_batches", lambda tasks: shutil.rmtree(photos) or make_batches(tasks))
    with pytest.raises(crackdist.CrackdistError, match="not at fault") as raised:
        crackdist.inspect(photos, out)
    assert raised.value.exit_status == 1 and not photo_rows(out) and not list(out.glob("journal/*"))
