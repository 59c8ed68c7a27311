"""Files as real cameras and editors wrote them."""

from datetime import datetime

import numpy as np
import pytest

from crackdist.imaging.decode import UnreadablePhoto, decode_photo, is_photo_name, read_size_wh
from crackdist.scale.sources import ScaleSettings
from tests.support.scales import find_scale

pytestmark = pytest.mark.filterwarnings("ignore:Corrupt EXIF data")

SIZES = {
    "BigTIFFMotorola.tif": (64, 64),
    "DJI_0020.JPG": (4000, 2250),
    "IMG_5195.HEIC": (2566, 3313),
    "RAW_KODAK_DC50_é.KDC": (768, 512),
    "RGBA.uint16.tif": (634, 411),
    "canon_eos_6d.dng": (1224, 816),
    "capitol.tif": (504, 378),
    "cmyk-sample.jpg": (160, 227),
    "cogeo.tif": (1024, 1024),
    "indexed.png": (290, 442),
    "progressive.jpg": (308, 410),
    "rgba.png": (128, 128),
}


@pytest.fixture
def formats(shared_data):
    return shared_data / "formats"


@pytest.fixture
def photo(formats):
    return lambda name: decode_photo((formats / name).read_bytes(), name)


@pytest.mark.parametrize("name", SIZES)
def test_size_by_content_alone_and_failure_when_cut(formats, name):
    data = (formats / name).read_bytes()
    assert is_photo_name(name)
    decoded = decode_photo(data, "a.tif")
    assert decoded.size_wh == read_size_wh(data, name) == SIZES[name]
    assert 10 < decoded.rgb.mean() < 200
    with pytest.raises(UnreadablePhoto):
        decode_photo(data[: len(data) // 2], name)


@pytest.mark.parametrize("name", ["IMG_5195.HEIC", "canon_eos_6d.dng", "cogeo.tif", "cmyk-sample.jpg"])
def test_a_wiped_block_fails(formats, name):
    data = (formats / name).read_bytes()
    start = len(data) * 6 // 10
    with pytest.raises(UnreadablePhoto):
        decode_photo(data[:start] + bytes(4096) + data[start + 4096 :], name)


@pytest.mark.parametrize("orientation", [3, 6, 7])
def test_orientations_match(photo, orientation):
    assert (
        np.abs(photo(f"Landscape_{orientation}.jpg").rgb - photo("Landscape_1.jpg").rgb.astype(int)).mean()
        < 4
    )


def test_tiff_layouts_match(photo):
    reference = photo("shapes_lzw_tiled.tif").rgb
    for layout in ("lzw_planar", "lzw_12bps", "multi_size", "zstd"):
        assert np.array_equal(photo(f"shapes_{layout}.tif").rgb, reference), layout
    for layout in ("jpg", "lzw_palette"):
        assert np.abs(photo(f"shapes_{layout}.tif").rgb - reference.astype(int)).mean() < 6, layout


@pytest.mark.parametrize(
    ("name", "position", "taken_at"),
    [
        ("DJI_0020.JPG", (46.84278, -91.99430), datetime(2016, 6, 23, 16, 32, 13)),
        ("DSCN0010.jpg", (43.46745, 11.88513), datetime(2008, 10, 22, 16, 28, 39)),
        ("IMG_5195.HEIC", (39.05134, -94.28877), datetime(2021, 4, 11, 15, 47, 53)),
        ("canon_eos_6d.dng", (None, None), datetime(2019, 6, 6, 7, 29, 51)),
    ],
)
def test_position_and_time(photo, name, position, taken_at):
    metadata = photo(name).metadata
    assert (metadata.latitude, metadata.longitude) == pytest.approx(position, abs=1e-5)
    assert metadata.taken_at == taken_at


def test_specks_are_not_markers(photo):
    assert find_scale(photo("capitol.tif"), ScaleSettings(marker_size_mm=50)).note == "No marker was found."


def test_scales(photo):
    drone, at_10_m = photo("DJI_0020.JPG"), ScaleSettings(distance_m=10)
    assert find_scale(drone, ScaleSettings()).mm_per_px is None  # it has an altitude and a DPI
    assert find_scale(drone, at_10_m).mm_per_px == pytest.approx(10_000 * 6.17 / 3.61 / 4000, rel=0.02)
    assert find_scale(photo("cogeo.tif"), ScaleSettings()).mm_per_px == pytest.approx(
        597.164 / 1.263, rel=0.005
    )
    assert "cropped" in find_scale(photo("IMG_5195.HEIC"), at_10_m).note
    assert (
        find_scale(photo("canon_eos_6d.dng"), at_10_m).mm_per_px is None
    )  # shrunk, with a stale pixel pitch
