"""Files as mapping programs, drones and phones write them, and as a failed copy leaves them."""

import struct

import cv2
import numpy as np
import pyproj
import pytest

from crackdist.imaging.decode import UnreadablePhoto, decode_photo, read_raster
from crackdist.scale.sources import ScaleSettings
from tests.support.image_files import (
    STORED,
    exif_block,
    geotiff_file,
    grainy_picture,
    pillow_file,
    tiff_file,
)
from tests.support.scales import find_scale

RGB = grainy_picture(202, 120)
JPEG = pillow_file(RGB, "JPEG")
UTM = "EPSG:32633"
GRID = (0.002, 0.0005, 500_000, 0.0005, -0.002, 5_000_000)
WORLD = b"0.002\n0.0005\n0.0005\n-0.002\n500000.00125\n4999999.99925\n"
PRJ = pyproj.CRS(UTM).to_wkt("WKT1_ESRI").encode()
AUX = (
    b"<PAMDataset><SRS>%s</SRS><GeoTransform>5e5, .002, .0005, 5e6, .0005, -.002</GeoTransform></PAMDataset>"
)


def scale_of(photo):
    return find_scale(photo, ScaleSettings())


@pytest.mark.parametrize(
    ("name", "data", "sidecars"),
    [
        ("deck/A.JPG", JPEG, {"a.jgw": WORLD, "a.prj": PRJ}),
        ("a.png", pillow_file(RGB, "PNG"), {"a.png.aux.xml": AUX % PRJ, "a.pgw": b"1 0 0 -1 7 7"}),
        ("a.tif", tiff_file(RGB), {"a.tfw": WORLD.replace(b".", b",").replace(b"\n", b"\r\n"), "a.prj": PRJ}),
        ("a.bmp", pillow_file(RGB, "BMP"), {"a.wld": b"\xef\xbb\xbf" + WORLD, "a.prj": UTM.encode()}),
        ("a.tif", geotiff_file(RGB, None, GRID), {"a.prj": PRJ}),
        (
            "a.tif",
            geotiff_file(RGB, UTM, GRID),
            {"a.tfw": b"1 0 0 -1 7 7", "a.tif.aux.xml": b"<PAMDataset/>"},
        ),
    ],
    ids=["jgw", "aux.xml first", "decimal commas", "wld", "prj alone", "own grid first"],
)
def test_sidecars_place_a_photo_as_its_geotiff_is_placed(name, data, sidecars):
    photo, twin = decode_photo(data, name, sidecars), decode_photo(geotiff_file(RGB, UTM, GRID), "a.tif")
    assert scale_of(photo).mm_per_px == pytest.approx(2.0624, abs=1e-3)
    assert photo.metadata.latitude == pytest.approx(twin.metadata.latitude, abs=1e-9)
    assert photo.metadata.longitude == pytest.approx(twin.metadata.longitude, abs=1e-9)


@pytest.mark.parametrize("orientation", STORED)
def test_a_world_file_refers_to_the_stored_pixels(orientation):
    stored = np.full((30, 50), 99, np.uint8)
    stored[4, 11] = 255
    data = pillow_file(stored, "PNG", exif=exif_block(Orientation=orientation))
    photo = decode_photo(data, "a.png", {"a.pgw": WORLD, "a.prj": PRJ})
    ((y, x),) = np.argwhere(photo.rgb[..., 0] == 255)
    twin = decode_photo(geotiff_file(RGB, UTM, GRID), "a.tif").metadata.grid
    assert np.allclose(photo.metadata.grid.to_wgs84(x, y), twin.to_wgs84(11, 4), rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("sidecars", "cause"),
    [
        ({"a.jgw": WORLD}, "no .prj"),
        ({"a.jgw": WORLD[:20], "a.prj": PRJ}, "a.jgw beside the photo cannot be read"),
        ({"a.jgw": WORLD, "a.prj": PRJ[:50]}, "a.prj beside the photo cannot be read"),
        ({"a.jgw": b"1 0 0 -1 0 0", "a.prj": PRJ}, "placeholder"),
    ],
)
def test_doubtful_sidecars_give_no_scale_and_say_why(sidecars, cause):
    photo = decode_photo(JPEG, "a.jpg", sidecars)
    assert scale_of(photo).mm_per_px is photo.metadata.latitude is None and cause in scale_of(photo).note


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:32630", (0.1, 0, 0, 0, -0.1, 0)),
        ("EPSG:32630", (0.2, 0, 409.6, 0, -0.2, -819.2)),
        ("EPSG:3857", (0.1, 0, -833_643, 0, -0.1, 0)),
    ],
    ids=["as written", "a shrunken tile", "reprojected"],
)
def test_a_made_up_grid_gives_no_scale_and_no_position(crs, transform):
    photo = decode_photo(geotiff_file(RGB, crs, transform), "a.tif")
    assert scale_of(photo).mm_per_px is photo.metadata.latitude is photo.metadata.georeference is None
    assert "OpenDroneMap" in scale_of(photo).note


@pytest.mark.parametrize(
    ("surface", "crack", "collar_px"), [(190, 50, 0), (60, 0, 0), (300, 60, 0), (190, 50, 120)]
)
def test_an_infrared_band_tagged_as_alpha_hides_no_crack(surface, crack, collar_px):
    infrared = np.random.default_rng(0).normal(surface, 8, RGB.shape[:2]).clip(0, 255).astype(np.uint8)
    infrared[58:62] = crack
    bands = np.dstack([RGB, infrared])
    bands[:, :collar_px] = 0
    photo = decode_photo(geotiff_file(bands, UTM, GRID), "a.tif")
    assert np.array_equal(photo.rgb[:, collar_px + 4 :], RGB[:, collar_px + 4 :])
    assert not photo.valid[:, :collar_px].any() if collar_px else photo.valid is None


def with_segment(marker, content, jpeg=JPEG):
    return jpeg[:2] + struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content + jpeg[2:]


def by_maker(make, rgb=RGB):
    return pillow_file(rgb, "JPEG", exif=exif_block(Make=make))


@pytest.mark.parametrize(
    "data",
    [
        pillow_file(RGB, "JPEG", xmp=b'<rdf:Description drone-dji:ImageSource="InfraredCamera"/>'),
        with_segment(0xE1, b"FLIR\0\1\0\0FFF\0"),
        with_segment(0xE3, b"\xb4K" * 30_000, by_maker("DJI")),
        by_maker("Autel Robotics", grainy_picture(640, 512)),
        tiff_file(RGB[..., 0], extratags=[(700, "B", 0, b"<Camera:BandName>LWIR</Camera:BandName>", True)]),
    ],
    ids=["xmp", "flir", "dji", "sensor size", "tiff"],
)
def test_a_thermal_picture_fails_as_such(data):
    with pytest.raises(UnreadablePhoto, match=r"^a\.jpg is a thermal picture"):
        decode_photo(data, "a.jpg")


def test_the_visible_photo_of_a_thermal_camera_is_read():
    wide = pillow_file(RGB, "JPEG", xmp=b'<rdf:Description drone-dji:ImageSource="WideCamera"/>')
    for data in (wide, by_maker("FLIR Systems AB"), by_maker("Basler", grainy_picture(640, 512))):
        assert decode_photo(data, "DJI_0001_T.JPG").rgb.any()


def with_samsung_trailer(picture):
    video = b"\0\0\1\2\3\0\0\0MP4" + bytes(300) + np.random.default_rng(0).bytes(40_000)
    directory = b"SEFH" + struct.pack("<IIHHII", 101, 1, 0, 0x201, len(video), len(video))
    return picture + video + directory + struct.pack("<I", len(directory)) + b"SEFT"


@pytest.mark.parametrize("options", [{}, {"restart_marker_rows": 1}])
def test_a_samsung_trailer_is_no_part_of_the_picture(options):
    whole = pillow_file(RGB, "JPEG", **options)
    for picture in (whole, whole[:-2]):
        assert np.array_equal(
            decode_photo(with_samsung_trailer(picture), "a").rgb, decode_photo(whole, "a").rgb
        )
    with pytest.raises(UnreadablePhoto, match="corrupt"):
        decode_photo(with_samsung_trailer(whole[:-300]), "a")


UNCHECKED_FORMS = {
    "bmp": lambda rgb: pillow_file(rgb, "BMP"),
    "bmp grey": lambda rgb: pillow_file(rgb, "BMP", "L"),
    "ppm": lambda rgb: pillow_file(rgb, "PPM"),
    "webp": lambda rgb: pillow_file(rgb, "WEBP"),
    "webp fast": lambda rgb: pillow_file(rgb, "WEBP", quality=100, method=0, exif=exif_block() + bytes(99)),
    "webp lossless": lambda rgb: pillow_file(rgb, "WEBP", lossless=True, method=0),
    "tiff": lambda rgb: pillow_file(rgb, "TIFF"),
    "tiff 16 strips": lambda rgb: tiff_file(rgb.astype(np.uint16) * 257, rowsperstrip=3),
    "tiff tiled": lambda rgb: tiff_file(rgb, tile=(64, 112)),
    "tiff planar": lambda rgb: tiff_file(np.moveaxis(rgb, 2, 0), photometric="rgb", planarconfig="separate"),
    "tiff webp": lambda rgb: tiff_file(rgb, compression="webp"),
    "tiff jpeg 2000": lambda rgb: tiff_file(rgb, compression="jpeg2000"),
}


@pytest.mark.parametrize("form", UNCHECKED_FORMS)
@pytest.mark.parametrize("kept", [0.21, 0.5, 0.9])
def test_a_half_copied_file_that_ends_in_zeros_fails(form, kept):
    data = UNCHECKED_FORMS[form](RGB)
    with pytest.raises(UnreadablePhoto, match="truncated or corrupt"):
        decode_photo(data[: int(len(data) * kept)].ljust(len(data), b"\0"), "a")


@pytest.mark.parametrize("form", UNCHECKED_FORMS)
def test_a_black_part_is_no_damage(form):
    y, x = np.indices(RGB.shape[:2])
    outlines = [y >= 0, y >= 60, y > 60 + x / 40, y > 60 - x / 40, y > x, np.hypot(x - 100, y - 60) > 45]
    pictures = [RGB * ~black[..., None] for black in outlines]
    pictures.append((RGB * np.clip(1 - y / 70, 0, 1)[..., None] ** 3).astype(np.uint8))
    pictures.append(decode_photo(pillow_file(pictures[1], "JPEG"), "a").rgb)
    pictures.append(cv2.line(np.zeros_like(RGB), (90, 30), (90, 80), (255, 255, 255), 7))
    for picture in pictures:
        for either_way_up in (picture, picture[::-1].copy()):  # BMP stores its last row first
            assert read_raster(UNCHECKED_FORMS[form](either_way_up), "a").samples.shape[:2] == RGB.shape[:2]
