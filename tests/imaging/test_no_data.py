import cv2
import numpy as np
import pytest

from crackdist.imaging.decode import decode_photo
from tests.support.image_files import STORED, exif_block, geotiff_file, pillow_file

UTM = ("EPSG:32632", (0.001, 0, 500_000, 0, -0.001, 5_000_000))
Y, X = np.mgrid[:200, :300]
INSIDE = X + Y > 130
WALL = np.dstack([(120 + X // 6).astype(np.uint8)] * 3)


def bordered(value, wall=WALL):
    return np.where(INSIDE[..., None], wall, np.array(value, wall.dtype))


def steepest_step(rgb):
    return cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max()


def assert_marks_the_border(valid):
    assert not valid[~INSIDE].any() and valid[X + Y > 136].all()


BORDERS = {
    "alpha": lambda: pillow_file(np.dstack([bordered(0), INSIDE * np.uint8(255)]), "PNG"),
    "colour key": lambda: pillow_file(bordered(0), "PNG", transparency=(0, 0, 0)),
    "grey key": lambda: pillow_file(bordered(0)[..., 0], "PNG", transparency=0),
    "palette key": lambda: pillow_file(bordered(0)[..., 0], "PNG", "P", transparency=0),
    "no-data": lambda: geotiff_file(bordered(7), *UTM, nodata=7),
    "no-data in 12 bits": lambda: geotiff_file(bordered(65535, WALL * np.uint16(16)), *UTM, nodata=65535),
    "nan": lambda: geotiff_file(bordered(np.nan, WALL / np.float32(255)), *UTM, nodata=np.nan),
    "mask band": lambda: geotiff_file(bordered(30), *UTM, mask=INSIDE),
    "undeclared black": lambda: geotiff_file(bordered(0), *UTM),
    "undeclared white": lambda: geotiff_file(bordered(255), *UTM),
}


@pytest.mark.parametrize("border", BORDERS)
def test_a_border_is_marked_and_leaves_no_edge(border):
    photo = decode_photo(BORDERS[border](), "a")
    assert_marks_the_border(photo.valid)
    assert np.array_equal(photo.rgb[photo.valid], WALL[photo.valid])
    assert steepest_step(photo.rgb) <= 5


def test_the_dark_rim_of_a_resampled_border_leaves_no_line():
    rgba = cv2.GaussianBlur(np.dstack([bordered(0), INSIDE * np.uint8(255)]), (3, 3), 0)
    for data in (pillow_file(rgba, "PNG"), geotiff_file(rgba[..., :3], *UTM, nodata=0)):
        assert steepest_step(decode_photo(data, "a").rgb) <= 5


def test_jpeg_ringing_along_no_data_leaves_no_line():
    data = geotiff_file(bordered(0), *UTM, nodata=0, compress="jpeg", tiled=True)
    photo = decode_photo(data, "a")
    assert steepest_step(photo.rgb) <= 8
    assert photo.valid[X + Y > 175].all()


def test_black_inside_a_mosaic_is_picture():
    rgb = bordered(0)
    rgb[150:153, 100:250] = 0
    assert_marks_the_border(decode_photo(geotiff_file(rgb, *UTM), "a").valid)


@pytest.mark.parametrize("ground", [150, 255])
def test_a_black_crack_from_a_corner_is_no_border(ground):
    rgb = cv2.line(np.full_like(WALL, ground), (0, 0), (299, 199), (0, 0, 0), 5)
    assert decode_photo(geotiff_file(rgb, *UTM), "a").valid is None


def test_validity_turns_with_the_picture():
    rgba = STORED[6](np.dstack([WALL, INSIDE * np.uint8(255)]))
    assert np.array_equal(
        decode_photo(pillow_file(rgba, "PNG", exif=exif_block(Orientation=6)), "a").valid, INSIDE
    )


def test_an_empty_tile_is_plain():
    photo = decode_photo(pillow_file(np.zeros((9, 5, 4), np.uint8), "PNG"), "a")
    assert not photo.valid.any() and steepest_step(photo.rgb) == 0
