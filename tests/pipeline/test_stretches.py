import dataclasses

import numpy as np
import pandas as pd
import pytest

from crackdist.pipeline.stretches import LENGTH_COLUMNS
from tests.support.results import Shot, straight_crack, write_results


def graded(tmp_path, crack, mm_per_px=0.1, **shot):
    write_results(tmp_path, [Shot("a.jpg", [crack], mm_per_px, has_pictures=False, **shot)])
    return pd.read_parquet(tmp_path / "cracks").iloc[0]


def tapering():
    """300 px: 100 that are 2.8 px wide, 150 of 6 and 50 of 20."""
    crack = straight_crack((50, 100), (350, 100), 20)
    crack.branches[0].width_px[:100], crack.branches[0].width_px[100:250] = 2.8, 6
    return crack


def test_only_the_wide_stretch_of_a_severe_crack_is_severe(tmp_path):
    row = graded(tmp_path, tapering())
    assert row.severity == "severe"
    assert row[list(LENGTH_COLUMNS)].tolist() == pytest.approx([10, 15, 5, 0], abs=0.11)
    assert row[list(LENGTH_COLUMNS)].sum() == pytest.approx(row.length_mm)


def test_a_short_unread_gap_takes_the_width_beside_it_and_a_long_one_is_undetermined(tmp_path):
    crack = tapering()
    for gap in np.s_[20:40], np.s_[110:240]:
        crack.branches[0].width_measured[gap], crack.branches[0].width_px[gap] = False, 15
    assert graded(tmp_path, crack)[list(LENGTH_COLUMNS)].tolist() == pytest.approx([10, 10, 5, 5], abs=0.3)


def test_no_stretch_is_called_low_in_a_poor_photo_and_none_is_graded_without_a_scale(tmp_path):
    crack = straight_crack((50, 100), (350, 100), 2.8)
    assert graded(tmp_path, crack, quality="too_dark").length_undetermined_mm == pytest.approx(30)
    assert graded(tmp_path, crack, None)[list(LENGTH_COLUMNS)].isna().all()


def test_a_network_has_an_area_and_a_density(tmp_path):
    lines = [straight_crack((x, 50), (x, 250), 3) for x in (100, 200, 300)]
    lines += [straight_crack((100, y), (300, y), 3) for y in (50, 150, 250)]
    branches = [line.branches[0] for line in lines]
    network = dataclasses.replace(lines[0], branches=branches, length_px=1200.0, pattern="network")
    row = graded(tmp_path, network, 5)
    assert (row.affected_area_mm2, row.density_m_per_m2) == pytest.approx((1e6, 6))
    assert np.isnan(graded(tmp_path, lines[0]).affected_area_mm2)
