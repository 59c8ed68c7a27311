"""A raster read box by box has the pixels of one that is decoded whole."""

from itertools import pairwise, product

import cv2
import numpy as np
import pytest
import tifffile

from crackdist.imaging.boxes import Box
from crackdist.imaging.decode import UnreadablePhoto, decode_photo
from tests.support.mosaics import TILED, open_mosaic, write_geotiff

RGB = cv2.GaussianBlur(np.random.default_rng(0).integers(20, 240, (300, 500, 3), np.uint8), (3, 3), 0)
INSIDE = np.add.outer(np.arange(300), np.arange(500)) > 290
CUT = RGB * INSIDE[..., None]
ALPHA = INSIDE * np.uint8(255)
DIM_LEFT = RGB.astype(np.uint16) * np.where(np.arange(500) < 340, 1, 16).astype(np.uint16)[:, None]
JPEG = {"tiled": True, "blockxsize": 64, "blockysize": 64, "compress": "jpeg", "photometric": "ycbcr"}
FORMS = {
    "tiles": (RGB, TILED),
    "plain strips": (RGB, {"blockysize": 300}),
    "plain big-endian": (DIM_LEFT, {"endianness": "big"}),
    "plain tiles": (RGB, TILED | {"compress": "none"}),
    "LZW strips": (RGB, {"compress": "lzw", "predictor": 2, "blockysize": 7}),
    "planes in a BigTIFF": (RGB, TILED | {"interleave": "band", "bigtiff": "yes"}),
    "grey": (RGB[..., 0], TILED),
    "12 bits in 16": (DIM_LEFT, TILED),
    "alpha": (np.dstack([CUT, ALPHA]), TILED | {"alpha": "yes"}),
    "sparse": (CUT, TILED | {"sparse_ok": True}),
    "white no-data": (CUT | ~ALPHA[..., None], TILED | {"nodata": 255, "sparse_ok": True}),
    "undeclared collar": (CUT, TILED),
    "JPEG with a mask": (CUT, JPEG | {"mask": ALPHA}),
}


@pytest.mark.parametrize(("samples", "options"), FORMS.values(), ids=FORMS)
def test_boxes_agree_with_the_whole(tmp_path, samples, options):
    file = write_geotiff(tmp_path / "a.tif", samples, **options)
    whole, mosaic = decode_photo(file.read_bytes(), "a.tif"), open_mosaic(file)
    rgb, valid = np.zeros_like(whole.rgb), np.zeros(INSIDE.shape, bool)
    for (top, bottom), (left, right) in product(pairwise([0, 90, 300]), pairwise([0, 100, 333, 500])):
        if part := mosaic.read(Box(left, top, right, bottom)):
            rgb[top:bottom, left:right] = part.rgb
            valid[top:bottom, left:right] = True if part.valid is None else part.valid
    np.testing.assert_array_equal(valid, True if whole.valid is None else whole.valid)
    np.testing.assert_array_equal(rgb[valid], whole.rgb[valid])
    assert mosaic.metadata({}) == whole.metadata
    mosaic.refuse_zero_tail()


@pytest.mark.parametrize("options", [TILED, JPEG, {}, {"compress": "lzw"}], ids=str)
@pytest.mark.parametrize("padding", [b"", b"\0"], ids=["cut", "wiped"])
def test_a_half_copied_file_is_refused(tmp_path, options, padding):
    file = write_geotiff(tmp_path / "a.tif", RGB, **options)
    data = file.read_bytes()
    kept = len(data) * 2 // 3
    file.write_bytes(data[:kept] + padding * (len(data) - kept))
    with pytest.raises(UnreadablePhoto, match=r"a\.tif is truncated or corrupt"):
        mosaic = open_mosaic(file)
        mosaic.refuse_zero_tail()
        mosaic.read(mosaic.whole)


@pytest.mark.parametrize(
    ("shape", "layout", "message"),
    [
        ((150_000, 150_000), {"tile": (4096, 4096)}, "20 gigapixels"),
        ((16, 500_016), {"tile": (16, 4096)}, "500,000 a side"),
        ((16, 70_000), {"rowsperstrip": 16}, "gdal_translate"),
        ((30_000, 30_000), {"rowsperstrip": 30_000}, "gdal_translate"),
    ],
)
def test_limits_are_met_in_the_header(tmp_path, shape, layout, message):
    segments = iter(lambda: b"never decoded", None)
    tifffile.imwrite(tmp_path / "a.tif", segments, shape=shape, dtype="u1", compression="zlib", **layout)
    with pytest.raises(UnreadablePhoto, match=message):
        open_mosaic(tmp_path / "a.tif")
