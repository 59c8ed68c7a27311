"""Windows give the cracks of a whole-image run."""

from dataclasses import asdict

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crackdist.errors import InputError
from crackdist.imaging.decode import decode_photo
from crackdist.imaging.mosaic_pixels import Pixels
from crackdist.masks.sparse_png import encode_marked_pixels
from crackdist.measure.cracks import MeasureSettings
from crackdist.models.files import read_model
from crackdist.pipeline.mosaic import measure_mosaic, window_levels
from crackdist.pipeline.photo import Finder, find_cracks
from crackdist.segment.segmenter import Segmenter
from crackdist.segment.windows import plan_windows
from tests.support.mosaics import TILED, open_mosaic, write_geotiff

SMALL_TILES = {"tile_px": 128, "halo_px": 16, "interval": None, "threshold": 0.5, "link_threshold": 0.25}
INFO = read_model(None).info.model_copy(update=SMALL_TILES)


class Darkness:
    """It depends on each tile's mean, so only the very same tiles give the same levels."""

    max_batch_px = 0

    def guide(self, tiles):
        grey = tiles[0][..., 1]
        return np.clip(2.2 * (grey.mean() - grey), 0, 255).astype(np.uint8)[None, None], []


def cracked(seed, size_wh):
    """Wandering lines of several widths that fork and cross, with gaps and faint stretches."""
    random = np.random.default_rng(seed)
    grey = np.full(size_wh[::-1], 170, np.uint8)
    for _ in range(random.integers(3, 9)):
        count, width = random.integers(3, 50), int(random.choice([1, 2, 3, 5, 12]))
        steps = 12 * np.exp(1j * (random.uniform(0, 7) + random.normal(0, 0.3, count).cumsum()))
        line = complex(*random.uniform(0, size_wh)) + steps.cumsum()
        points = np.column_stack([line.real, line.imag]).astype(int).tolist()
        for start, stop, level in zip(
            points, points[1:], random.choice([40] * 10 + [128, 170], count), strict=False
        ):
            cv2.line(grey, start, stop, int(level), width)
    grey = cv2.GaussianBlur(grey, (0, 0), 0.7) + random.integers(0, 8, grey.shape, np.uint8)
    return np.dstack([grey] * 3)


def by_windows(file, window_px, measuring):
    mosaic, segmenter = open_mosaic(file), Segmenter(Darkness(), INFO)
    windows = plan_windows(mosaic.size_wh, INFO.tile_px, INFO.halo_px, window_px, mosaic.is_tiled)
    levels = {window.core: window_levels(mosaic.read(window.box), window, segmenter) for window in windows}
    return measure_mosaic(Pixels(mosaic), list(levels), levels.get, INFO, measuring, with_mask=True)


@settings(max_examples=15)
@given(
    seed=st.integers(0, 10**6),
    size_wh=st.tuples(st.integers(530, 900), st.integers(200, 600)),
    window_px=st.sampled_from([96, 200, 300]),
    max_gap_px=st.sampled_from([20, 0, 60]),
    layout=st.sampled_from([TILED, {}]),
    batch_load=st.sampled_from([1, 3e6, 1e9]),
)
def test_every_figure_is_that_of_a_whole_image_run(
    tmp_path_factory, seed, size_wh, window_px, max_gap_px, layout, batch_load
):
    file = write_geotiff(tmp_path_factory.mktemp("mosaic") / "a.tif", cracked(seed, size_wh), **layout)
    measuring = MeasureSettings(max_gap_px=max_gap_px, min_doubtful_length_px=0)
    model = type("Model", (), {"info": INFO})
    finder = Finder(model, Segmenter(Darkness(), INFO).probability)
    whole = find_cracks(decode_photo(file.read_bytes(), "a.tif"), finder, measuring)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("crackdist.measure.clusters.BATCH_LOAD", batch_load)
        found = by_windows(file, window_px, measuring)

    def described(cracks):
        return [asdict(crack) for crack in sorted(cracks, key=lambda crack: crack.box_xyxy_px)]

    assert whole.cracks
    for ours, theirs in zip(described(found.cracks), described(whole.cracks), strict=True):
        np.testing.assert_equal(ours, theirs)
    png = encode_marked_pixels(np.flatnonzero(found.mask), size_wh)
    np.testing.assert_array_equal(cv2.imdecode(np.frombuffer(png, np.uint8), 0) > 0, whole.mask)


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("measure.clusters.MAX_LOAD", "from x=.* one network that is too large"),
        ("measure.clusters.MAX_CELLS", "more cracks than"),
        ("pipeline.mosaic.MAX_BRANCHES", "more cracks than"),
    ],
)
def test_too_many_cracks_are_refused(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(f"crackdist.{limit}", 1)
    with pytest.raises(InputError, match=message):
        by_windows(write_geotiff(tmp_path / "a.tif", cracked(0, (400, 300))), 200, MeasureSettings())
