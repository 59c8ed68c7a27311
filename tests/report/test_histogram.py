import numpy as np
import pyarrow as pa
import pytest

from crackdist.pipeline.severity import SCHEMES
from crackdist.report.histogram import width_histograms


def crack_table(widths_px, mm_per_px, statistic="p95"):
    return pa.table(
        {
            f"{statistic}_width_px": pa.array(widths_px, pa.float64()),
            f"{statistic}_width_mm": pa.array(
                [scale and width * scale for width, scale in zip(widths_px, mm_per_px, strict=True)],
                pa.float64(),
            ),
            "below_resolution": pa.array([width < 2.5 for width in widths_px], pa.bool_()),
            "width_source": pa.array(["profile"] * len(widths_px), pa.string()),
        }
    )


def test_units_are_apart_and_a_width_on_a_limit_is_below_it():
    cracks = crack_table([2, 3, 3.1, 8], [0.1, 0.1, 0.1, None])
    in_mm, in_px = width_histograms(cracks, SCHEMES["aashto-reinforced"])
    assert in_mm["edges"] == [0.15, 0.2, 0.3, 0.5, 0.7, 1, 1.27, 1.5]
    assert in_mm["bounds"] == [1, 0, 0, 0, 0, 0, 0]
    assert in_mm["measured"] == [0, 1, 1, 0, 0, 0, 0]
    assert (in_px["unit"], in_px["edges"], in_px["measured"]) == ("px", [7, 10], [1])


@pytest.mark.parametrize("scheme", SCHEMES.values(), ids=SCHEMES)
def test_every_crack_is_counted_once_on_its_side_of_the_limits(scheme):
    rng = np.random.default_rng(0)
    for _ in range(50):
        widths = np.append(10 ** rng.uniform(*np.sort(rng.uniform(-5, 8, 2)), 30), [0] * rng.integers(2))
        (chart,) = width_histograms(crack_table(widths, [1] * len(widths), scheme.statistic), scheme)
        counts = np.add(chart["measured"], chart["bounds"])
        assert counts.sum() == len(widths) and len(counts) == len(chart["edges"]) - 1 <= 18
        for limit in scheme.limits_mm:
            assert counts[chart["edges"].index(limit) :].sum() == (widths > limit).sum()
