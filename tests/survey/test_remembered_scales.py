"""A remembered scale goes only to the photos that it was given for."""

import io
import shutil

import numpy as np
import pytest
import rasterio
from PIL import Image
from PIL.ExifTags import IFD, Base

import crackdist
from crackdist.survey.summary_text import summary_text
from tests.support.surveys import contents, drawn, make_survey, photo_rows


def scales(out):
    return {path: row["mm_per_px"] and round(row["mm_per_px"], 2) for path, row in photo_rows(out).items()}


def write_geotiff(path):
    rgb = np.array(Image.open(io.BytesIO(drawn(5)[0])))
    grid = {"crs": "EPSG:32632", "transform": rasterio.Affine(0.001, 0, 500_000, 0, -0.001, 5_000_000)}
    with rasterio.open(path, "w", "GTiff", 256, 192, 3, dtype="uint8", **grid) as file:
        file.write(rgb.transpose(2, 0, 1))


def write_shot(path, seed, model, focal_length_mm):
    exif = Image.Exif()
    exif[Base.Model] = model
    exif.get_ifd(IFD.Exif)[Base.FocalLength] = focal_length_mm
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.open(io.BytesIO(drawn(seed)[0])).save(path, exif=exif)


def test_each_camera_keeps_its_own_value(tmp_path, page_data):
    photos, out = make_survey(tmp_path / "photos", ["a.jpg"]), tmp_path / "out"
    crackdist.inspect(photos, out, mm_per_px=0.1)
    (photos / "b.jpg").write_bytes(drawn(1)[0])
    (photos / "half.jpg").write_bytes(drawn(2, (128, 96))[0])
    write_geotiff(photos / "ortho.tif")

    crackdist.inspect(photos, out)
    assert scales(out) == {"a.jpg": 0.1, "b.jpg": 0.1, "half.jpg": None, "ortho.tif": 1}
    assert "another camera" in photo_rows(out)["half.jpg"]["scale_note"]

    summary = crackdist.inspect(photos, out, mm_per_px=0.2)
    expected = {"a.jpg": 0.1, "b.jpg": 0.1, "half.jpg": 0.2, "ortho.tif": 1}
    assert scales(out) == expected and (summary.counts.grades_changed, summary.exit_status) == (1, 0)
    assert "went only to 128×96 px" in summary_text(summary)

    told = summary_text(crackdist.inspect(photos, out))
    assert "256×192 px: --mm-per-px 0.1" in told and "Kept from" not in told
    stated = dict(page_data(out / "report/index.html")["settings"])
    assert stated["256×192 px"] == "--mm-per-px 0.1" and "Given scale" not in stated

    for mm_per_px, status in [(0.1, 0), (0.2, 0), (0.3, 3)]:  # the last could mean either
        assert crackdist.inspect(photos, out, mm_per_px=mm_per_px).exit_status == status
        assert scales(out) == expected
    crackdist.inspect(photos, out, mm_per_px=0.3, forget="mm-per-px")
    assert scales(out) == {"a.jpg": 0.3, "b.jpg": 0.3, "half.jpg": 0.3, "ortho.tif": 1}
    contents(out)


def test_a_value_overrides_a_grid_only_where_it_can_mean_nothing_else(tmp_path):
    (tmp_path / "photos").mkdir()
    write_geotiff(tmp_path / "photos/ortho.tif")
    crackdist.inspect(tmp_path / "photos", tmp_path / "out", mm_per_px=0.5)
    assert scales(tmp_path / "out") == {"ortho.tif": 0.5}


def test_a_sensor_width_and_distance_stay_with_their_camera_and_lens(tmp_path):
    photos, out = tmp_path / "photos", tmp_path / "out"
    write_shot(photos / "a.jpg", 0, "Full frame", 50)
    crackdist.inspect(photos, out, distance_m=1, sensor_width_mm=36)
    write_shot(photos / "b.jpg", 1, "Full frame", 50)
    write_shot(photos / "phone.jpg", 2, "Phone", 6)
    crackdist.inspect(photos, out)
    assert scales(out) == {"a.jpg": 2.81, "b.jpg": 2.81, "phone.jpg": None}
    crackdist.inspect(photos, out, distance_m=0.5)  # EXIF lacks the phone's sensor, and 36 mm is not it
    assert scales(out) == {"a.jpg": 2.81, "b.jpg": 2.81, "phone.jpg": None}
    crackdist.inspect(photos, out, sensor_width_mm=7.6)
    assert scales(out) == {"a.jpg": 2.81, "b.jpg": 2.81, "phone.jpg": 2.47}


def test_a_value_given_to_a_run_that_failed_is_assigned_by_the_next(tmp_path):
    photos, out = make_survey(tmp_path / "photos", 1), tmp_path / "out"
    with pytest.raises(crackdist.InputError):
        crackdist.inspect(photos, out, mm_per_px=0.1, address="http://127.0.0.1:8265")
    crackdist.inspect(photos, out)
    assert scales(out) == {"000.jpg": 0.1}


def test_a_mistyped_row_falls_back_on_no_remembered_value(tmp_path):
    photos, out, table = (
        make_survey(tmp_path / "photos", ["IMG_1.jpg", "IMG_2.jpg"]),
        tmp_path / "out",
        tmp_path / "t.csv",
    )
    crackdist.inspect(photos, out, mm_per_px=0.1)
    table.write_text("path,mm_per_px\nIMG_1.jpg,0.2\nIMG_02.jpg,0.3\n")
    crackdist.inspect(photos, out, scale_table=table)
    assert scales(out) == {"IMG_1.jpg": 0.2, "IMG_2.jpg": None}
    assert "IMG_02.jpg" in photo_rows(out)["IMG_2.jpg"]["scale_note"]
    table.write_text("path,mm_per_px\nIMG_1.jpg,0.2\n")
    crackdist.inspect(photos, out)
    assert scales(out) == {"IMG_1.jpg": 0.2, "IMG_2.jpg": 0.1}


def test_a_bare_name_stays_with_its_photo(tmp_path):
    photos, out, table = (
        make_survey(tmp_path / "photos", ["monday/IMG_1.jpg"]),
        tmp_path / "out",
        tmp_path / "t.csv",
    )
    table.write_text("path,mm_per_px\nIMG_1.jpg,0.2\n")
    crackdist.inspect(photos, out, scale_table=table)
    (photos / "monday").rename(photos / "done")
    make_survey(photos, ["tuesday/IMG_2.jpg", "tuesday/IMG_1.jpg"])
    (photos / "tuesday/IMG_2.jpg").unlink()
    crackdist.inspect(photos, out)
    assert scales(out) == {"done/IMG_1.jpg": 0.2, "tuesday/IMG_1.jpg": None}
    shutil.rmtree(photos / "done")
    crackdist.inspect(photos, out, prune=True, folder_gone="done")
    assert scales(out) == {"tuesday/IMG_1.jpg": None}


def test_a_scale_in_the_wrong_unit_gives_no_figure(tmp_path):
    photos, out = make_survey(tmp_path / "photos", 1), tmp_path / "out"
    for mm_per_px in (312, 0.0001):
        summary = crackdist.inspect(photos, out, mm_per_px=mm_per_px)
        row = photo_rows(out)["000.jpg"]
        assert (row["max_width_mm"], row["severity"]) == (None, None)
        assert "unit mistake" in summary_text(summary)


def test_python_values_mean_what_their_text_does(tmp_path):
    photos, out = make_survey(tmp_path / "photos", ["a.jpg"]), tmp_path / "out"
    (tmp_path / "masks").mkdir()
    (tmp_path / "masks/a.png").write_bytes(drawn(0)[1])
    options = {
        "crack_value": 255,
        "severity": (0.2, 0.5),
        "mm_per_px": np.float32(0.1),
        "save_masks": np.True_,
    }
    crackdist.inspect(photos, out, use_masks=tmp_path / "masks", min_length_px=np.int64(20), **options)
    row = photo_rows(out)["a.jpg"]
    assert (row["mm_per_px"], row["severity_scheme"], row["crack_count"] > 0) == (0.1, "p95:0.2,0.5", True)
    with open(crackdist.export(out).files[0], encoding="utf-8-sig") as file:
        assert "a.jpg" in file.read()
    with pytest.raises(crackdist.InputError, match="severity"):
        crackdist.inspect(photos, out, severity=0.2)
