"""`crackdist.inspect` in process: rows, reruns and refusals."""

import json
import os
import shutil
from pathlib import Path

import cv2
import duckdb
import numpy as np
import pandas as pd
import pytest

import crackdist
from crackdist import InputError
from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.models.files import read_model
from crackdist.store.schemas import TABLES
from crackdist.survey import stages
from crackdist.survey.contents import Contents
from tests.support.surveys import contents, drawn, make_survey, photo_rows, run_command


def line_photo(size_wh, width_px):
    """A dark horizontal line, 40 px short of each side, and its mask."""
    width, height = size_wh
    mask = np.zeros((height, width), np.uint8)
    mask[height // 2 : height // 2 + width_px, 40:-40] = 255
    return cv2.GaussianBlur(np.where(mask, 40, 180).astype(np.uint8), (0, 0), 0.7), mask


def write(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    assert cv2.imwrite(str(path), image)


def test_figures_scales_and_masks_reach_the_tables(tmp_path):
    photos, masks, out = tmp_path / "photos", tmp_path / "masks", tmp_path / "out"
    photo, mask = line_photo((480, 120), 8)
    for name in ("near.png", "far.png", "unscaled.png", "wrong mask.png"):
        write(photos / name, photo)
        write(masks / name, mask[:50] if name == "wrong mask.png" else mask)
    write(photos / "plain.png", draw_photo((160, 190), 0, crack_count=0)[0])
    (photos / "cut.jpg").write_bytes(drawn(0)[0][:2000])
    (tmp_path / "scales.csv").write_text(
        "path;mm_per_px\nnear.png;0,1\nfar.png;0,5\nplain.png;0,5\ntypo.png;1\n"
    )

    summary = crackdist.inspect(
        photos, out, use_masks=masks, scale_table=tmp_path / "scales.csv", save_masks=True
    )

    contents(out)
    assert (summary.exit_status, summary.counts.inspected, summary.counts.newly_failed) == (3, 4, 2)
    assert summary.unmatched_scale_rows == ["typo.png"]
    assert json.loads((out / "summary.json").read_text()) == summary.model_dump(mode="json")
    rows = pd.read_parquet(out / "photos").set_index("path")
    cracks = duckdb.sql(f"from '{out}/cracks/*.parquet'").df().set_index("path")
    assert sorted(cracks.index) == ["far.png", "near.png", "unscaled.png"]
    assert list(cracks.loc["near.png", ["length_mm", "mean_width_mm", "area_mm2"]]) == pytest.approx(
        [40, 0.8, 32], rel=0.04
    )
    assert list(rows.loc[["near.png", "far.png", "plain.png"], "severity"]) == ["moderate", "severe", "none"]
    assert list(rows.loc[["near.png", "plain.png"], "mask_source"]) == ["supplied", "model"]
    assert list(rows.loc["plain.png", ["width_px", "height_px", "crack_count"]]) == [160, 190, 0]
    for table in (rows, cracks):
        assert table.loc["unscaled.png"].filter(regex="_mm|^severity$").isna().all()
    assert (
        rows.loc[["cut.jpg", "wrong mask.png"]].filter(regex="_px|_mm|count|severity").isna().all(axis=None)
    )
    assert np.array_equal(cv2.imread(str(out / "masks/near.png.png"), cv2.IMREAD_GRAYSCALE), mask)
    assert (out / "report/index.html").exists()

    write(masks / "wrong mask.png", mask)
    write(masks / "near.png", mask * (np.arange(480) < 240).astype(np.uint8))
    write(masks / "unscaled.png", mask)  # saved again, with the same content
    (tmp_path / "scales.csv").write_text("path,mm_per_px\nnear.png,0.1\nfar.png,0.02\nplain.png,0.5\n")
    counts = crackdist.inspect(photos, out).counts
    assert (counts.inspected, counts.regraded) == (2, 1)
    rows = photo_rows(out)
    assert rows["near.png"]["length_mm"] == pytest.approx(20, rel=0.1)
    assert (rows["far.png"]["severity"], rows["wrong mask.png"]["status"]) == ("low", "ok")


def test_photos_of_odd_sizes(tmp_path):
    sizes_wh = {"dot.png": (1, 1), "strip.png": (37, 5000), "usual.png": (800, 600)}
    for name, size_wh in sizes_wh.items():
        write(tmp_path / "photos" / name, np.full(size_wh[::-1], 170, np.uint8))
    crackdist.inspect(tmp_path / "photos", tmp_path / "out", save_masks=True)
    assert contents(tmp_path / "out")["cracks"] == []
    for name, row in photo_rows(tmp_path / "out").items():
        assert (row["width_px"], row["height_px"]) == sizes_wh[name]
        assert cv2.imread(str(tmp_path / "out/masks" / f"{name}.png")).shape[1::-1] == sizes_wh[name]
    for table, schema in TABLES.items():  # declared, even with no rows
        assert list(pd.read_parquet(tmp_path / "out" / table).columns) == schema.names


def test_a_rerun_does_only_what_changed(tmp_path):
    photos = make_survey(tmp_path / "photos", ["same.jpg", "touched.jpg", "changed.jpg", "removed.jpg"])
    out = photos / "results"
    (photos / "bad.jpg").write_bytes(b"not a photo")
    assert crackdist.inspect(photos, out, mm_per_px=0.1, save_masks=True).exit_status == 3
    before = photo_rows(out)

    os.utime(photos / "touched.jpg", (1, 1))
    (photos / "removed.jpg").unlink()
    (photos / "new.jpg").write_bytes(drawn(8)[0])
    (photos / "changed.jpg").write_bytes(drawn(9)[0])
    summary = crackdist.inspect(photos, out)

    assert summary.exit_status == 0
    counts = summary.counts
    assert (counts.inspected, counts.unchanged, counts.already_failed, counts.removed_from_source) == (
        2,
        2,
        1,
        1,
    )
    after = photo_rows(out)
    redone = {path for path, row in after.items() if row["inspected_at"] == summary.started_at}
    assert redone == {"new.jpg", "changed.jpg"} and after["removed.jpg"] == before["removed.jpg"] | {
        "in_source": False
    }
    assert after["new.jpg"]["mm_per_px"] == 0.1
    assert list(pd.read_parquet(out / "history/photos")["path"]) == ["changed.jpg"]
    assert contents(out)["cracks"]

    def table_files():
        return {
            file: file.stat().st_mtime_ns for file in out.rglob("*") if file.suffix in (".parquet", ".png")
        }

    files_before = table_files()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Contents, "_read", None)  # the touched file's new version was noted
        assert crackdist.inspect(photos, out, workers=2).throughput.engine == "none"
    assert table_files() == files_before


def test_a_rerun_follows_settings_and_repairs_missing_files(tmp_path, monkeypatch):
    photos, out = make_survey(tmp_path / "photos", 2), tmp_path / "out"
    (photos / "bad.jpg").write_bytes(b"not a photo")

    def inspected(**options):
        summary = crackdist.inspect(photos, out, workers=1, **options)
        contents(out)
        return summary.counts.inspected, summary.counts.newly_failed

    assert inspected(report=False, mm_per_px=0.1) == (2, 1)
    assert inspected() == (0, 0) and not (out / "report").exists()
    assert inspected(report=True, save_masks=True) == (2, 0)
    (out / "masks/000.jpg.png").unlink()
    assert inspected(retry_failed=True) == (1, 1)
    assert inspected(forget=["mm-per-px"], save_masks=False, max_gap_px=10) == (2, 0)
    assert photo_rows(out)["000.jpg"]["mm_per_px"] is None
    assert not list((out / "masks").iterdir())  # they would not be the masks of the new rows
    monkeypatch.setattr(stages, "MEASURING_VERSION", 0)
    assert inspected() == (2, 0)


def test_a_run_without_a_report_leaves_no_stale_page(tmp_path, page_data):
    photos, out = make_survey(tmp_path / "photos", 1), tmp_path / "out"
    crackdist.inspect(photos, out)
    crackdist.inspect(make_survey(photos, 2), out, report=False)
    assert sorted(page_data(out / "report/index.html")["photos"]["path"]) == ["000.jpg", "001.jpg"]


def test_a_changed_model_file_is_applied(tmp_path):
    from crackdist.models.files import read_model

    photos, out, model = make_survey(tmp_path / "photos", 1), tmp_path / "out", tmp_path / "model.safetensors"
    labels = []
    for threshold in (0.4, 0.6):
        model.write_bytes(read_model().with_info(threshold=threshold).data)
        assert crackdist.inspect(photos, out, model=None if labels else model).counts.inspected == 1
        labels.append(photo_rows(out)["000.jpg"]["model"])
    assert labels[0] != labels[1]


def test_refusals_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("crackdist.segment.devices._has_cuda", lambda: False)
    photos, out = make_survey(tmp_path / "photos", 1), tmp_path / "out"
    crackdist.inspect(photos, out, save_masks=True)
    state = (out / "crackdist.json").read_text()
    moved = shutil.copytree(photos, tmp_path / "moved")
    for arguments, options, message in [
        ((moved, out), {}, "--source-moved"),
        ((photos, tmp_path), {}, "not a result folder"),
        ((photos, out), {"use_masks": out / "masks"}, "corrections there would be lost"),
        ((photos, out), {"use_masks": tmp_path / "typo"}, "no masks"),
        ((photos, out), {"scale_table": tmp_path / "typo"}, "no scale table"),
        ((photos, out), {"model": tmp_path / "typo"}, "no model"),
        ((photos, out), {"workers": 0}, "--workers"),
        ((photos, out), {"device": "cuda"}, "no CUDA GPU"),
        ((photos, photos / "000.jpg"), {}, "Cannot create"),
    ]:
        with pytest.raises(InputError, match=message):
            crackdist.inspect(*arguments, **options)
    assert (out / "crackdist.json").read_text() == state
    assert crackdist.inspect(moved, out, source_moved=True).counts.unchanged == 1
    (out / "crackdist.json").write_text(state.replace('"format_version": 2', '"format_version": 3'))
    with pytest.raises(InputError, match="Upgrade"):
        crackdist.inspect(photos, out)


def test_a_first_run_that_left_no_rows_does_not_bind_the_folder(tmp_path):
    wrong, right = (make_survey(tmp_path / name, 1) for name in ("wrong", "right"))
    with pytest.raises(InputError, match="ray job submit"):
        crackdist.inspect(wrong, tmp_path / "out", mm_per_px=9, address="http://127.0.0.1:8265")
    summary = crackdist.inspect(right, tmp_path / "out")
    assert (summary.counts.inspected, summary.remembered) == (1, {})


def test_s3_gives_the_rows_of_a_local_run(tmp_path, s3_bucket):
    names = ["a [1].jpg", "sub/é*.JPG"]
    for folder in (tmp_path, s3_bucket):
        make_survey(f"{folder}/photos", names)
        crackdist.inspect(f"{folder}/photos", f"{folder}/photos/out", save_masks=True, mm_per_px=0.2)
    assert contents(f"{s3_bucket}/photos/out") == contents(tmp_path / "photos/out")
    assert crackdist.inspect(f"{s3_bucket}/photos", f"{s3_bucket}/photos/out").counts.unchanged == 2

    make_survey(f"{s3_bucket}/odd", ["../../escaped.jpg"])
    summary = crackdist.inspect(f"{s3_bucket}/odd", tmp_path / "odd", save_masks=True)
    assert "Rename the photo" in summary.failures[0].error


def test_the_command_says_what_happened_without_torch_or_ray(tmp_path):
    photos, out = make_survey(tmp_path / "photos", ["[bold]a.jpg"]), tmp_path / "out"
    (photos / "[red]\x1b[2J.jpg").write_bytes(b"")
    for name in ("torch", "ray", "s3fs", "rawpy", "optuna"):
        (tmp_path / f"{name}.py").write_text("raise ImportError")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(tmp_path), str(Path(__file__).parents[2])])
    }
    status, output = run_command(photos, "--out", out, "--device", "cpu", env=environment)
    assert status == 3 and "2 photos: 1 inspected, 1 newly failed." in output, output
    assert "[red]\\x1b[2J.jpg" in output and "No scale" in output
    assert run_command(photos, "--out", out)[0] == 0
    status, output = run_command(tmp_path / "nowhere", "--out", out)
    assert status == 2 and "does not exist" in output and "Traceback" not in output


def test_short_cracks_that_the_model_doubts_are_dropped(tmp_path, dark_line_model):
    grey = np.full((200, 400), 180, np.uint8)
    grey[40:52, 40:120] = 20  # short and sure
    grey[100:112, 40:120] = grey[160:172, 40:360] = 88  # only just dark enough: short, and long
    (tmp_path / "photos").mkdir()
    cv2.imwrite(str(tmp_path / "photos/a.png"), grey)
    model = tmp_path / "model.safetensors"
    model.write_bytes(read_model(dark_line_model).with_info(min_doubtful_length_px=120).data)

    def tops_and_limit(**options):
        summary = crackdist.inspect(tmp_path / "photos", tmp_path / "out", model=model, **options)
        tops = (pd.read_parquet(tmp_path / "out/cracks").y_min_px // 20).tolist()
        return tops, summary.settings["measure"]["min_doubtful_length_px"]

    assert tops_and_limit() == ([2, 8], 120)
    assert tops_and_limit(min_doubtful_length_px=0) == ([2, 5, 8], 0)


def test_a_photo_that_could_not_show_a_crack_is_never_graded_none(tmp_path):
    photos, out = tmp_path / "photos", tmp_path / "out"
    wall = draw_photo((256, 192), 0, crack_count=0)[0]
    for name, image in {
        "black.png": wall * 0,
        "dot.png": wall[:1, :1],
        "far.png": wall,
        "near.png": wall,
    }.items():
        write(photos / name, image)
    (tmp_path / "scales.csv").write_text("path,mm_per_px\n*,0.1\nfar.png,5\n")
    summary = crackdist.inspect(photos, out, scale_table=tmp_path / "scales.csv")
    assert summary.to_retake == {"black.png": "too_dark", "dot.png": "too_small", "far.png": "too_coarse"}
    assert [row["severity"] for row in photo_rows(out).values()] == [*["undetermined"] * 3, "none"]
    crackdist.inspect(photos, out, severity="ltpp-asphalt")  # whose lowest limit is 6 mm
    assert (photo_rows(out)["far.png"]["quality"], photo_rows(out)["far.png"]["severity"]) == ("ok", "none")
