import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import crackdist
from benchmarks.overlapping import cut_view, write_grid, write_view
from crackdist.defects import linking, publishing
from crackdist.scale.sources import Scale
from crackdist.storage import Location
from crackdist.store.decisions import Decision, DecisionLog
from crackdist.store.schemas import CRACKS
from crackdist.survey.summary_text import summary_text
from tests.support.reviews import decide
from tests.support.surveys import contents
from tests.support.walls import course, cracked_wall, length_px

SIZE_WH = (900, 600)
LONG = course((40, 150), (860, 260))
SHORT = course((420, 380), (470, 560), 1)


@pytest.fixture(scope="module")
def wall():
    return cracked_wall(0, SIZE_WH, [(LONG, 6), (LONG[60:130] + np.array([0, 32]), 4), (SHORT, 5)])


def inspect(folder, **options):
    summary = crackdist.inspect(
        folder / "photos", folder / "out", use_masks=folder / "masks", workers=1, **options
    )
    names = ("photos", "cracks", "defects", "sightings")
    return summary, *(pd.read_parquet(folder / "out" / name) for name in names)


@pytest.mark.parametrize("overlap", [0.3, 0.7])
def test_each_crack_is_counted_once_and_whole(tmp_path, wall, overlap):
    write_grid(tmp_path, "pier/", *wall, overlap)
    write_view(tmp_path, "deck/other", *cracked_wall(1, SIZE_WH, [(LONG, 6)]))
    summary, photos, cracks, defects, sightings = inspect(tmp_path, mm_per_px=0.1)

    assert photos.groupby("element").surface_id.agg(set).to_dict() == {
        "deck": {"deck/other.jpg"},
        "pier": {"pier/00.jpg"},
    }
    pier = defects[defects.element == "pier"].sort_values("length_mm")
    truth_mm = [0.1 * length_px(each) for each in (SHORT, LONG[60:130], LONG)]
    assert pier.length_mm.tolist() == pytest.approx(truth_mm, rel=0.05)
    assert pier.mean_width_mm.tolist() == pytest.approx([0.5, 0.4, 0.6], abs=0.06)
    assert cracks.length_mm.sum() > 1.1 * defects.length_mm.sum()
    assert defects.view_count.tolist() == sightings.groupby("defect_id").path.nunique().tolist()
    assert sum(summary.length_by_severity_mm.values()) == pytest.approx(defects.length_mm.sum(), abs=0.2)
    assert "4 cracks in" in summary_text(summary) and "overlap into 2 surfaces" in summary_text(summary)
    crackdist.export(tmp_path / "out", "csv")
    exported = pd.read_csv(tmp_path / "out/export/defects.csv")
    assert exported.length_mm.sum() == pytest.approx(defects.length_mm.sum())


def test_a_close_view_gives_the_widths_and_takes_its_scale_from_the_far_one(tmp_path, wall):
    write_view(tmp_path, "far", *(cut_view(each, (450, 300), (450, 300), zoom=0.5) for each in wall))
    write_view(tmp_path, "near", *(cut_view(each, (450, 330), (500, 400), turn_deg=20) for each in wall))
    write_view(
        tmp_path, "soft", cv2.GaussianBlur(wall[0][300:, 200:700], (0, 0), 1.5), wall[1][300:, 200:700]
    )
    (tmp_path / "scales.csv").write_text("path,mm_per_px,element\nfar.jpg,0.2,\n*,,Pier 1\n")
    summary, photos, _, defects, _ = inspect(tmp_path, scale_table=tmp_path / "scales.csv")

    assert photos.mm_per_px.tolist() == pytest.approx([0.2, 0.1, 0.1], rel=0.01)
    assert (
        photos.scale_source.tolist() == ["table", "neighbour", "neighbour"]
        and "far.jpg" in photos.scale_note[1]
    )
    assert set(defects.path) == {"near.jpg"} and set(defects.element) == {"Pier 1"}
    assert defects.length_mm.max() == pytest.approx(0.1 * length_px(LONG), rel=0.04)
    assert summary.scale_notes == {} and not (tmp_path / "out/history").exists()

    (tmp_path / "photos/far.jpg").unlink()
    assert inspect(tmp_path, prune=True)[1].mm_per_px.isna().all()


def test_a_severe_stretch_that_only_a_far_view_shows_is_not_lost(tmp_path):
    wall = cracked_wall(0, SIZE_WH, [(LONG, 5), (LONG[-50:], 22)])
    write_view(tmp_path, "far", *(cut_view(each, (450, 300), (540, 360), zoom=0.6) for each in wall))
    write_view(tmp_path, "near", *(each[:400, :550] for each in wall))
    (tmp_path / "scales.csv").write_text("path,mm_per_px\nnear.jpg,0.1\n")
    (defect,) = inspect(tmp_path, scale_table=tmp_path / "scales.csv")[3].itertuples()
    assert (defect.severity, defect.path, defect.view_count) == ("severe", "far.jpg", 2)
    assert defect.length_severe_mm == pytest.approx(0.1 * length_px(LONG[-50:]), rel=0.15)


def test_the_report_sums_by_element_and_shows_a_cracks_views_side_by_side(tmp_path, wall, browser):
    bgr, mask = wall
    write_view(tmp_path, "<i>pier/a", bgr[:, :600], mask[:, :600])
    write_view(tmp_path, "<i>pier/b", bgr[:, 300:], np.where(np.arange(600)[:, None] < 350, mask, 0)[:, 300:])
    defects = inspect(tmp_path, mm_per_px=0.1)[3]
    page, errors = browser.new_page(), []
    page.on("pageerror", errors.append)
    page.goto((tmp_path / "out/report/index.html").as_uri())
    row = page.locator("#quantity-table tbody td").all_text_contents()
    assert row[:4] == ["<i>pier", "2", "3", f"{defects.length_mm.sum() / 1000:.2f}"]
    page.locator("#surfaces").scroll_into_view_if_needed()
    expect(page.locator("#views figure")).to_have_count(2)
    one, other = (each.bounding_box() for each in page.locator("#layout image").all())
    assert abs(one["x"] - other["x"]) == pytest.approx(one["width"] / 2, abs=2)
    page.locator("#defect-table tbody tr", has=page.locator("td:first-child", has_text="3")).click()
    expect(page.locator("#views .message")).to_contain_text(
        "No crack was found at this place in <i>pier/b.jpg"
    )
    assert not errors


def test_a_rejection_and_a_reviewers_scale_reach_the_defects(tmp_path, wall):
    write_view(tmp_path, "a", *(each[:, :600] for each in wall))
    write_view(tmp_path, "b", *(each[:, 300:] for each in wall))
    photos = inspect(tmp_path)[1]
    scale = Decision(kind="scale", file_hash=photos.file_hash[0], path="a.jpg", scale=Scale(0.2, "review"))
    DecisionLog(Location.parse(tmp_path / "out")).add("Site engineer", [scale])
    summary = decide(tmp_path / "out", tmp_path, "a.jpg,3,rejected", "b.jpg,3,rejected")
    defects = pd.read_parquet(tmp_path / "out/defects")
    assert (summary.counts.defects, summary.counts.with_borrowed_scale) == (2, 1)
    assert defects.length_mm.max() == pytest.approx(0.2 * length_px(LONG), rel=0.04)


def test_merging_follows_new_photos_copies_and_the_option(tmp_path, wall, monkeypatch):
    bgr, mask = wall
    write_view(tmp_path, "a", bgr[:, :600], mask[:, :600])
    without_short = np.where(np.arange(600)[:, None] < 350, mask, 0)
    write_view(tmp_path, "b", bgr[:, 300:], without_short[:, 300:])
    _, photos, cracks, defects, _ = inspect(tmp_path, mm_per_px=0.1, merge=False)
    pd.testing.assert_frame_equal(defects[CRACKS.names], cracks)
    assert photos.surface_id.nunique() == 2 and not (tmp_path / "out/features").exists()

    summary, _, _, defects, sightings = inspect(tmp_path, merge=True)
    assert (summary.counts.inspected, len(defects)) == (0, 3)
    assert defects.missed_count.tolist() == [0, 0, 1]
    assert [list(each) for each in sightings.missed_by if len(each)] == [["b.jpg"]]

    before = contents(tmp_path / "out")
    with monkeypatch.context() as patch:
        patch.delattr(linking, "link_pair"), patch.delattr(publishing, "unite")
        inspect(tmp_path)
    assert contents(tmp_path / "out") == before

    shutil.copy(tmp_path / "photos/a.jpg", tmp_path / "photos/copy.jpg")
    shutil.copy(tmp_path / "masks/a.png", tmp_path / "masks/copy.png")
    again = inspect(tmp_path)[3]
    assert again.length_mm.tolist() == pytest.approx(defects.length_mm.tolist())
    assert again.view_count.tolist() == [3, 3, 2]
