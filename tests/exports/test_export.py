import csv
from datetime import datetime

import ezdxf
import geopandas
import numpy as np
import pandas as pd
import pytest

from crackdist import InputError, export, write_report
from crackdist.imaging.georeference import Georeference
from crackdist.imaging.photo import PhotoMetadata
from crackdist.measure.cracks import Branch
from tests.support.results import Shot, straight_crack, write_results

CRACK = straight_crack((50, 150), (350, 150), 4)


def crack_lines(drawing):
    return list(drawing.modelspace().query("LWPOLYLINE[layer ? 'CRACKS-.*']"))


def texts(drawing):
    return [text.dxf.text for text in drawing.modelspace().query("TEXT")]


def test_csv_holds_the_tables_figures(mixed_survey):
    for file, name in zip(export(mixed_survey, "CSV").files, ("photos", "cracks"), strict=True):
        exported = pd.read_csv(str(file))
        table = pd.read_parquet(mixed_survey / name).sort_values("path", kind="stable", ignore_index=True)
        columns = ["path", "length_px", "length_mm", "max_width_mm", "area_mm2", "severity"]
        pd.testing.assert_frame_equal(exported[columns], table[columns], check_dtype=False)
        assert "file_hash" not in exported
    assert exported.path[exported.width_is_upper_bound].tolist() == ["bound.jpg"]


def test_a_photos_row_says_whether_its_width_is_a_bound(tmp_path):
    place = PhotoMetadata(latitude=1.0, longitude=2.0)
    bound = straight_crack((0, 9), (99, 9), 5, below_resolution=True)
    write_results(tmp_path, [Shot("a.jpg", [CRACK, bound], 0.1, place), Shot("b.jpg", [CRACK], 0.1, place)])
    for format, read in (("csv", pd.read_csv), ("geojson", geopandas.read_file)):
        with open(export(tmp_path, format).files[0], "rb") as file:
            assert read(file).width_is_upper_bound.tolist() == [True, False]


def test_exports_mark_departures_and_keep_doubts_apart(unsure_survey):
    photos, cracks, doubtful = map(pd.read_csv, export(unsure_survey, "csv").files)
    assert photos.path[~photos.in_source].tolist() == ["gone.jpg"]
    assert dict(zip(cracks.path, cracks.in_source, strict=True)) == {"both.jpg": True, "gone.jpg": False}
    assert doubtful.path.tolist() == ["both.jpg", "doubted-unscaled.jpg", "doubted.jpg"]
    (both, gone), notes = export(unsure_survey, "dxf")
    assert len(crack_lines(ezdxf.readfile(both))) == 1 and "3 doubtful pieces" in notes[-1]
    assert texts(ezdxf.readfile(gone))[0] == "gone.jpg, in millimetres, no longer in the source"


def test_csv_keeps_names_as_text(tmp_path):
    formulas = ["=1+1.jpg", "+1.jpg", "-2.jpg", "@x.jpg", " =1.jpg", "\t1.jpg"]
    plain = ['a,"b";=c.jpg', "line\n=break.jpg", "Brücke 橋.jpg"]
    place = PhotoMetadata(datetime(2025, 1, 2, 3, 4, 5), -33.5, -70.25)
    shots = [Shot(name, [CRACK], metadata=place) for name in formulas + plain]
    photos, cracks = export(write_results(tmp_path, [*shots, Shot("z.jpg", error="=z is bad")]), "csv").files

    def rows(file):
        with open(str(file), encoding="utf-8-sig", newline="") as lines:
            return list(csv.DictReader(lines))

    assert {row["path"] for row in rows(cracks)} == {*plain, *(f"'{name}" for name in formulas)}
    assert rows(photos)[-1]["error"] == "'=z is bad"
    assert (rows(photos)[0]["latitude"], rows(photos)[0]["taken_at"]) == ("-33.5", "2025-01-02 03:04:05")


def test_dxf_is_in_millimetres_with_y_up(mixed_survey):
    export(mixed_survey, "dxf")
    drawing = ezdxf.readfile(mixed_survey / "export/dxf/deck/severe.jpg.dxf")
    audit = drawing.audit()
    assert not audit.has_errors and not audit.has_fixes
    assert drawing.units == ezdxf.units.MM
    near_top, slanted = crack_lines(drawing)
    assert (near_top.dxf.layer, slanted.dxf.layer) == ("CRACKS-MODERATE", "CRACKS-SEVERE")
    points = np.array(slanted.get_points("xy"))
    np.testing.assert_allclose(points[[0, -1]], [(10.05, 1.95), (30.05, 21.95)])
    values = [tag.value for tag in slanted.get_xdata("CRACKDIST")]
    figures = dict(zip(values[::2], values[1::2], strict=True))
    assert (figures["crack_id"], figures["max_width_mm"]) == (2, pytest.approx(1.6))
    assert texts(drawing) == ["deck/severe.jpg, in millimetres", "1: 0.50 mm", "2: 1.60 mm"]


def test_dxf_has_sound_handles_and_opens_in_gdal_too(mixed_survey):
    export(mixed_survey, "dxf")
    file = mixed_survey / "export/dxf/moderate.jpg.dxf"
    lines = file.read_text().splitlines()
    tags = zip(map(int, lines[::2]), lines[1::2], strict=True)
    next_free, *handles = (int(value, 16) for code, value in tags if code in (5, 105))
    assert len(set(handles)) == len(handles) and max(handles) < next_free
    shapes = geopandas.read_file(file)
    assert shapes[shapes.Layer == "CRACKS-MODERATE"].length.tolist() == [pytest.approx(30)]


def test_dxf_says_what_is_not_known(mixed_survey):
    files, notes = export(mixed_survey, "dxf")
    assert len(files) == 5
    assert "1 of 5 drawings" in notes[0] and "2 photos that failed or had no cracks" in notes[1]
    unscaled = ezdxf.readfile(mixed_survey / "export/dxf/unscaled.jpg.dxf")
    assert unscaled.units == 0
    assert texts(unscaled) == ["unscaled.jpg, in PIXELS (no scale)", "1: 30.00 px"]
    assert crack_lines(unscaled)[0].get_points("xy")[0] == (50.5, 149.5)
    assert texts(ezdxf.readfile(mixed_survey / "export/dxf/bound.jpg.dxf"))[1] == "1: <= 0.91 mm"


@pytest.mark.parametrize("turns", [0.3, 1.0])
def test_dxf_keeps_the_length_of_arcs_and_loops(tmp_path, turns):
    angles = np.linspace(0, 2 * np.pi * turns, 300)
    x_px, y_px = (150 + 100 * np.array([np.cos(angles), np.sin(angles)])).astype(np.float32)
    arc = straight_crack((0, 0), (9, 9), 4, branches=[Branch(x_px, y_px, np.full_like(x_px, 4), x_px > 0)])
    (file,) = export(write_results(tmp_path, [Shot("a.jpg", [arc], 2.0)]), "dxf").files
    points = np.array(crack_lines(ezdxf.readfile(str(file)))[0].get_points("xy"))
    assert len(points) < 100
    assert np.hypot(*np.diff(points, axis=0).T).sum() == pytest.approx(400 * np.pi * turns, rel=0.002)


def test_dxf_keeps_names_as_text(tmp_path):
    (file,) = export(
        write_results(tmp_path, [Shot("é%%d^J\n0\nEOF\\U+0041 5%.jpg", [CRACK], 1.0)]), "dxf"
    ).files
    title = texts(ezdxf.readfile(str(file)))[0]
    assert title == r"é%%%%%%d^ J 0 EOF\U+005CU+0041 5%.jpg, in millimetres"


def test_dxf_stays_in_its_folder_and_says_which_names_cannot(tmp_path):
    names = ["../../../escaped.jpg", "a.jpg", "n" * 250 + ".jpg"]
    files, notes = export(write_results(tmp_path / "out", [Shot(n, [CRACK], 1.0) for n in names]), "dxf")
    assert list(map(str, files)) == list(map(str, tmp_path.rglob("*.dxf"))) and len(files) == 1
    assert names[0] in notes[0] and names[2] in notes[1]


def test_dxf_of_a_photo_that_lost_its_cracks_or_moved_goes_and_other_drawings_stay(tmp_path):
    export(write_results(tmp_path, [Shot("a.jpg", [CRACK]), Shot("moved.jpg", [CRACK])]), "dxf")
    (tmp_path / "export/dxf/mine.dxf").write_text("")
    export(write_results(tmp_path, [Shot("a.jpg")]), "dxf")
    assert [file.name for file in (tmp_path / "export/dxf").iterdir()] == ["mine.dxf"]


def test_geojson_places_photos_with_gps(mixed_survey):
    (file,), notes = export(mixed_survey, "geojson")
    photos = geopandas.read_file(str(file)).set_index("path")
    assert photos.crs == "EPSG:4326" and len(photos) == 3
    severe = photos.loc["deck/severe.jpg"]
    assert (severe.geometry.x, severe.geometry.y) == (-92.0, 46.001)
    assert (severe.severity, severe.max_width_mm) == ("severe", 1.6)
    assert "4 of 7 photos" in notes[0]


def test_geojson_places_the_centre_lines_of_a_raster(tmp_path):
    grid = Georeference(crs="EPSG:32615", transform=(0.001, 0, 500_000, 0, -0.001, 5_000_000))
    forked = straight_crack((50, 150), (350, 150), 4)
    forked.branches += straight_crack((350, 150), (350, 10), 4).branches
    shots = [Shot("ortho.tif", [CRACK, forked], 1.0, PhotoMetadata(grid=grid)), Shot("plain.jpg", [CRACK])]
    cracks = geopandas.read_file(str(export(write_results(tmp_path, shots), "geojson").files[1])).to_crs(
        32615
    )
    assert list(zip(cracks.path, cracks.crack_id, strict=True)) == [("ortho.tif", 1), ("ortho.tif", 2)]
    np.testing.assert_allclose(cracks.length, [0.3, 0.44], atol=1e-4)
    assert cracks.in_source.all()
    top_end = cracks.geometry[1].geoms[1].coords[-1]
    np.testing.assert_allclose(top_end, (500_000.3505, 4_999_999.9895), rtol=0, atol=1e-4)


def test_results_without_cracks_or_positions_export(tmp_path):
    write_results(tmp_path, [Shot("a.jpg")], [])
    assert pd.read_csv(str(export(tmp_path, "csv").files[1])).empty
    assert geopandas.read_file(str(export(tmp_path, "geojson").files[0])).empty
    assert export(tmp_path, "dxf").files == []


def test_an_unknown_format_is_refused(mixed_survey):
    with pytest.raises(InputError, match="csv, geojson, gpkg, dxf"):
        export(mixed_survey, "shp")


def test_report_and_exports_on_s3(s3_bucket, page_data):
    result = write_results(f"{s3_bucket}/night [1]", [Shot("é *.jpg", [CRACK], 0.1)])
    photos = page_data(write_report(result))["photos"]
    files = [file for format in ("csv", "geojson", "dxf") for file in export(result, format).files]
    report = files[0].parent.parent / "report"
    files += [report / folder / f"{photos[folder][0]}.js" for folder in ("details", "pictures")]
    assert len(files) == 6
    assert all(file.uri.startswith(result) and file.read_bytes() for file in files)
