import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from crackdist.segment.tiles import plan_tiles

SIDES = st.integers(1, 3000)
GRIDS = st.sampled_from([(1792, 128), (1024, 48), (512, 32), (256, 64), (128, 0), (96, 32)])


@settings(max_examples=100)
@given(SIDES, SIDES, GRIDS)
def test_cores_cover_each_pixel_once_and_keep_their_halos(height, width, grid):
    tile_px, halo_px = grid
    tiles = plan_tiles((height, width), tile_px, halo_px)
    covered = np.zeros((height, width), np.uint8)
    for tile in tiles:
        covered[tile.core] += 1
        for span, length in ((tile.rows, height), (tile.columns, width)):
            assert span.start % 32 == span.stop % 32 == 0
            assert span.stop - span.start <= tile_px
            assert span.start >= 0 and span.stop < max(length, 33) + 32
            assert span.core.start == 0 or span.core.start - span.start >= halo_px
            assert span.core.stop == length or span.stop - span.core.stop >= halo_px
    assert (covered == 1).all()
    assert len({(t.rows.stop - t.rows.start, t.columns.stop - t.columns.start) for t in tiles}) == 1


def test_halos_are_real_pixels_and_only_the_edge_is_mirrored():
    rgb = np.random.default_rng(0).integers(0, 256, (150, 100, 3), np.uint8)
    last = plan_tiles((150, 100), 128, 32)[-1]
    pixels = last.cut(rgb)
    assert np.array_equal(pixels[: 150 - last.rows.start, :100], rgb[last.rows.start :])
    assert np.array_equal(pixels[0, 100], rgb[last.rows.start, 98])


def test_a_24_megapixel_photo_pays_little_for_halos():
    tiles = plan_tiles((4000, 6000), 1792, 128)
    assert len(tiles) * tiles[0].rows.stop * tiles[0].columns.stop < 1.3 * 24e6
