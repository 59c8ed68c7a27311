import cv2
import ezdxf
import numpy as np
import pandas as pd
import pytest

import crackdist
from benchmarks.slanted_shots import LENGTH_PX, MM_PER_PX, WIDTH_PX, camera_view, draw_wall, shoot
from crackdist.imaging.photo import NoScale
from crackdist.scale.plane import mapped
from crackdist.scale.rectifying import scale_from_neighbour, scale_from_rectangle
from crackdist.scale.sources import Scale

SIZE_WH = (1000, 1000)
RECTANGLE = np.array([[300, 400], [700, 400], [700, 600], [300, 600]])  # 40 by 20 mm
LINE = np.array([[250, 300], [640, 820]])  # 65 mm


def length_mm(scale, view):
    return np.linalg.norm(np.subtract(*scale.plane.points_mm(mapped(view, LINE))))


def stated_error(scale, x_px):
    return scale.plane.stretch([[x_px, 500], [x_px, 510]], [2]).across_error[0]


def test_a_slanted_marker_gives_true_figures_in_the_tables_and_the_drawing(tmp_path):
    wall = draw_wall(SIZE_WH, [(500, 500)], 180, [(500, 270), (270, 500), (700, 700)])
    for tilt_deg in (0, 40):
        rgb, mask = shoot(wall, camera_view(SIZE_WH, tilt_deg, 20, 60))
        for folder, picture in (("photos", rgb), ("masks", mask * np.uint8(255))):
            (tmp_path / folder).mkdir(exist_ok=True)
            cv2.imwrite(tmp_path / folder / f"{tilt_deg}.png", picture)
    out = tmp_path / "out"
    crackdist.inspect(tmp_path / "photos", out, use_masks=tmp_path / "masks", marker_size_mm=36)
    summary = crackdist.inspect(tmp_path / "photos", out, marker_size_mm=18)
    assert (summary.counts.inspected, summary.counts.regraded) == (0, 2)

    cracks, photos = pd.read_parquet(out / "cracks"), pd.read_parquet(out / "photos")
    assert photos.slant_deg.tolist() == [0, pytest.approx(40, abs=1)]
    assert photos.length_mm.tolist() == pytest.approx([3 * LENGTH_PX * MM_PER_PX] * 2, rel=0.03)
    assert cracks.length_mm.tolist() == pytest.approx([LENGTH_PX * MM_PER_PX] * 6, rel=0.03)
    assert cracks.mean_width_mm.tolist() == pytest.approx([WIDTH_PX * MM_PER_PX] * 6, rel=0.03)
    assert cracks.max_width_mm.tolist() == pytest.approx([WIDTH_PX * MM_PER_PX] * 6, rel=0.05)
    assert (
        cracks.mean_width_high_mm
        > 1.001 * cracks.mean_width_high_px * cracks.mean_width_mm / cracks.mean_width_px
    ).all()
    assert cracks.length_px.min() < 0.85 * LENGTH_PX

    crackdist.export(out, "dxf")
    lines = ezdxf.readfile(out / "export/dxf/40.png.dxf").query('LWPOLYLINE[layer!="PHOTO"]')
    ends = np.array([line.get_points("xy")[:: len(line) - 1] for line in lines])
    drawn_mm = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
    assert drawn_mm.tolist() == pytest.approx([LENGTH_PX * MM_PER_PX] * 3, rel=0.03)


def test_clicked_corners_rectify_any_view_from_any_corner_either_way_round():
    rng = np.random.default_rng(0)
    for start in range(16):
        view = camera_view(SIZE_WH, rng.uniform(0, 40), *rng.uniform(0, 360, 2))
        corners = np.roll(mapped(view, RECTANGLE), start, axis=0) + rng.normal(0, 0.5, (4, 2))
        sides_mm = (20, 40) if start % 2 else (40, 20)
        for way in (1, -1):
            scale = scale_from_rectangle(corners[::way], sides_mm, SIZE_WH)
            assert length_mm(scale, view) == pytest.approx(65, rel=0.03)


@pytest.mark.parametrize(
    ("corners", "sides_mm", "cause"),
    [
        (RECTANGLE[[0, 2, 1, 3]], (40, 20), "in turn"),
        (RECTANGLE[:3], (40, 20), "four corners"),
        (RECTANGLE / 10, (40, 20), "larger"),
        (RECTANGLE, (40, 0), "above zero"),
        (RECTANGLE, (20, 40), "slant"),
    ],
)
def test_corners_that_are_no_such_rectangle_are_refused(corners, sides_mm, cause):
    with pytest.raises(NoScale, match=cause):
        scale_from_rectangle(corners, sides_mm, SIZE_WH)


def test_the_error_grows_away_from_the_reference_and_with_each_link():
    first, second = camera_view(SIZE_WH, 30, 0), camera_view(SIZE_WH, 35, 10, 90)
    known = scale_from_rectangle(mapped(first, RECTANGLE), (40, 20), SIZE_WH)
    assert stated_error(known, 500) < stated_error(known, 750) < stated_error(known, 990)

    linked = scale_from_neighbour(known, -3 * first @ np.linalg.inv(second), SIZE_WH)
    assert length_mm(linked, second) == pytest.approx(65, rel=0.01)
    assert stated_error(scale_from_neighbour(linked, np.eye(3), SIZE_WH), 500) > stated_error(linked, 500)

    from_square_on = scale_from_neighbour(Scale(MM_PER_PX, "given"), np.linalg.inv(second), SIZE_WH)
    assert length_mm(from_square_on, second) == pytest.approx(65)
    with pytest.raises(NoScale, match="horizon"):
        scale_from_neighbour(known, np.linalg.inv(camera_view(SIZE_WH, 70, 0)), SIZE_WH)
