import pandas as pd
import pytest

from tests.support.results import Shot, straight_crack, write_results


@pytest.mark.parametrize(
    ("quality", "mm_per_px", "grades", "are_bounds"),
    [
        ("ok", 0.1, ["low", "moderate", "severe"], False),
        ("ok", 1, ["severe"] * 3, False),  # too coarse for a hairline, which does not change these widths
        ("overexposed", 0.1, ["undetermined", "undetermined", "severe"], False),
        ("blurred", 0.1, ["undetermined"] * 3, True),
    ],
)
def test_a_crack_in_a_spoiled_photo_gets_no_grade_that_the_fault_could_explain(
    tmp_path, quality, mm_per_px, grades, are_bounds
):
    cracks = [straight_crack((50, y), (350, y), width_px) for y, width_px in ((50, 3), (150, 8), (250, 20))]
    write_results(tmp_path, [Shot("a.jpg", cracks, mm_per_px, quality=quality)])
    rows = pd.read_parquet(tmp_path / "cracks")
    assert (rows.severity.tolist(), set(rows.below_resolution)) == (grades, {are_bounds})
    assert pd.read_parquet(tmp_path / "photos").severity.tolist() == grades[-1:]
