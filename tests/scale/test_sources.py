import math

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from benchmarks.slanted_shots import camera_view
from crackdist.imaging.decode import decode_photo
from crackdist.imaging.georeference import Georeference
from crackdist.imaging.photo import Camera, Photo, PhotoMetadata
from crackdist.scale.sources import Scale, ScaleSettings
from tests.support.image_files import exif_block, geotiff_file, grainy_picture, pillow_file
from tests.support.scales import find_scale

FULL_FRAME = {"FocalLength": 50.0, "FocalPlaneXResolution": 600 / 36 * 25.4, "FocalPlaneResolutionUnit": 2}
AS_SHOT = {"ExifImageWidth": 600, "ExifImageHeight": 400}
EQUIVALENT = {"FocalLength": 33.0, "FocalLengthIn35mmFilm": 50}
VIEW_AT_2_M = 2000 * 36 / 50  # mm along the long side


def scale(photo, row=None, **settings):
    return find_scale(photo, ScaleSettings(**settings), row and ScaleSettings(**row))


def shot(size_wh, tags):
    grey = np.zeros(size_wh[::-1], np.uint8)
    return decode_photo(pillow_file(grey, "JPEG", exif=exif_block(**tags), dpi=(300, 300)), "a.jpg")


def mosaic(crs, transform, **options):
    return decode_photo(geotiff_file(grainy_picture(), crs, transform, **options), "a.tif")


def wall_with_markers(sides_px, tilt_deg=0.0, turn_deg=0.0, family=cv2.aruco.DICT_4X4_50, size_wh=(900, 600)):
    """A camera with a 53° view, on which each marker would be `sides_px` wide if seen square-on."""
    width, height = size_wh
    grey = np.full((height, width), 215, np.uint8)
    for number, side in enumerate(sides_px):
        marker = cv2.aruco.generateImageMarker(cv2.aruco.getPredefinedDictionary(family), 7 + number, side)
        top, left = (height - side) // 2, (width - side) // 2 + 200 * number
        grey[top : top + side, left : left + side] = 35 + marker // 255 * 180
    grey = cv2.warpPerspective(grey, camera_view(size_wh, tilt_deg, turn_deg), size_wh, borderValue=215)
    grain = np.random.default_rng(0).normal(0, 4, grey.shape)
    grey = np.clip(cv2.GaussianBlur(grey, (0, 0), 1.0) + grain, 0, 255).astype(np.uint8)
    return decode_photo(pillow_file(grey, "JPEG", quality=85), "a.jpg")


def test_dpi_and_subject_distance_are_not_a_scale():
    assert scale(shot((600, 400), FULL_FRAME | {"SubjectDistance": 2.0})) == Scale()


@pytest.mark.parametrize("value", [0, -1, math.nan, math.inf])
def test_impossible_values_are_refused(value):
    with pytest.raises(ValidationError):
        ScaleSettings(mm_per_px=value)


def test_order_of_sources():
    grid = Georeference(crs="EPSG:32632", transform=(0.002, 0, 500_000, 0, -0.002, 5_000_000))
    optics = Camera(focal_length_35mm=36)
    marked = wall_with_markers([100]).rgb
    everything = Photo(marked, metadata=PhotoMetadata(camera=optics, grid=grid))
    settings = {"mm_per_px": 0.3, "marker_size_mm": 50, "distance_m": 9}
    assert scale(everything, {"mm_per_px": 0.1}, **settings) == Scale(0.1, "table")
    assert scale(everything, {"sensor_width_mm": 36}, **settings) == Scale(0.3, "given")
    assert scale(everything, marker_size_mm=50, distance_m=9).source == "marker"
    assert scale(everything, distance_m=9).source == "geotiff"
    unmarked = Photo(marked * 0, metadata=PhotoMetadata(camera=optics))
    assert scale(unmarked, marker_size_mm=50, distance_m=9) == Scale(
        pytest.approx(10), "distance", "No marker was found."
    )
    assert scale(unmarked, {"distance_m": 0.9}, **settings) == Scale(pytest.approx(1), "distance")
    assert scale(unmarked, {"marker_size_mm": 50}, **settings).mm_per_px is None


@pytest.mark.parametrize(
    ("size_wh", "tags", "settings"),
    [
        ((600, 400), FULL_FRAME | AS_SHOT, {}),
        ((600, 400), FULL_FRAME, {}),
        ((600, 400), FULL_FRAME | AS_SHOT | {"Orientation": 6}, {}),
        ((400, 600), FULL_FRAME | AS_SHOT, {}),
        ((200, 133), FULL_FRAME | AS_SHOT, {}),
        ((600, 400), EQUIVALENT, {}),
        ((300, 200), EQUIVALENT | AS_SHOT, {}),
        ((640, 360), {"FocalLength": 50.0, "FocalLengthIn35mmFilm": 50}, {}),
        ((300, 200), {"FocalLength": 50.0, "Software": "GIMP 2.10"}, {"sensor_width_mm": 36}),
    ],
)
def test_distance_gives_the_same_view_after_turning_or_resizing(size_wh, tags, settings):
    found = scale(shot(size_wh, tags), distance_m=2, **settings)
    assert found == Scale(pytest.approx(VIEW_AT_2_M / max(size_wh), rel=1e-3), "distance")


PHANTOM = {"FocalLength": 8.8, "FocalLengthIn35mmFilm": 24}


@pytest.mark.parametrize(
    ("size_wh", "tags", "settings", "spanned_mm"),
    [
        ((300, 200), PHANTOM | {"Model": "FC6310"}, {}, 13.2),
        ((400, 300), PHANTOM | {"Model": "FC6310S"}, {}, 11.73),
        ((400, 300), PHANTOM | {"ExifImageWidth": 4864, "ExifImageHeight": 3648}, {}, 11.73),
        ((400, 300), PHANTOM | {"Model": "FC6310", "FocalLengthIn35mmFilm": 26}, {}, 11.73),
        ((400, 300), PHANTOM | {"Model": "FC6310"}, {"sensor_width_mm": 13.2}, 11.73),
        ((400, 300), PHANTOM | {"Model": "FC6310"}, {"sensor_width_mm": 11.73}, 11.73),
        ((400, 300), PHANTOM | {"ExifImageWidth": 8192, "ExifImageHeight": 6144}, {}, 12.69),
        ((400, 300), {"FocalLength": 35.0, "FocalLengthIn35mmFilm": 35}, {}, 32),
        ((300, 200), {"FocalLength": 12.0, "FocalLengthIn35mmFilm": 24}, {}, 17.3),
        ((300, 200), {"FocalLength": 12.0, "FocalLengthIn35mmFilm": 25}, {}, 17.3),
    ],
)
def test_a_frame_of_another_shape_is_a_part_of_its_sensor(size_wh, tags, settings, spanned_mm):
    found = scale(shot(size_wh, tags), distance_m=2, **settings)
    assert found.mm_per_px == pytest.approx(2000 * spanned_mm / tags["FocalLength"] / size_wh[0], rel=0.005)


@pytest.mark.parametrize(
    ("size_wh", "tags", "cause"),
    [
        ((600, 400), {}, "no focal length"),
        ((600, 400), {"FocalLength": 50.0}, "--sensor-width-mm"),
        ((400, 400), FULL_FRAME | AS_SHOT, "cropped"),
        ((500, 200), EQUIVALENT, "--sensor-width-mm"),
        ((300, 200), FULL_FRAME, "resized"),
        ((288, 192), FULL_FRAME, "resized"),
        ((300, 200), FULL_FRAME | {"ExifImageWidth": 300, "ExifImageHeight": 200}, "resized"),
        ((390, 260), FULL_FRAME | {"FocalLengthIn35mmFilm": 50}, "resized"),
        ((600, 400), EQUIVALENT | {"Software": "Adobe Photoshop Lightroom"}, "edited"),
        ((600, 400), EQUIVALENT | {"DigitalZoomRatio": 2.0}, "digital zoom"),
        ((600, 400), FULL_FRAME | {"FocalLength": 300.0}, "ten focal lengths"),
    ],
)
def test_doubtful_optics_give_no_scale(size_wh, tags, cause):
    found = scale(shot(size_wh, tags), distance_m=2)
    assert found.mm_per_px is found.source is None and cause in found.note


@pytest.mark.parametrize(
    "family", ["4X4_50", "5X5_100", "6X6_250", "7X7_50", "ARUCO_ORIGINAL", "APRILTAG_36h11"]
)
def test_a_square_on_marker_is_right_at_any_turn(family):
    rng = np.random.default_rng(list(family.encode()))
    for side in (48, 90, 200):
        photo = wall_with_markers(
            [side], rng.uniform(-3, 3), rng.uniform(0, 360), getattr(cv2.aruco, f"DICT_{family}")
        )
        found = scale(photo, marker_size_mm=100)
        assert (found.mm_per_px, found.source) == (pytest.approx(100 / side, rel=0.005), "marker")


def test_a_small_marker_is_found_in_a_large_photo():
    rgb = cv2.copyMakeBorder(
        wall_with_markers([60], 0, 20).rgb, 900, 0, 4100, 0, cv2.BORDER_CONSTANT, value=(215,) * 3
    )
    assert scale(Photo(rgb), marker_size_mm=30).mm_per_px == pytest.approx(0.5, rel=0.005)


@pytest.mark.parametrize(
    ("sides_px", "tilt_deg", "turn_deg", "cause"),
    [
        ([150], 60, 10, "slant"),
        ([30], 0, 0, "too small"),
        ([100, 80], 0, 0, "differ in size"),
    ],
)
def test_a_doubtful_marker_gives_no_scale_and_no_fallback(sides_px, tilt_deg, turn_deg, cause):
    rgb = wall_with_markers(sides_px, tilt_deg, turn_deg).rgb
    photo = Photo(rgb, metadata=PhotoMetadata(camera=Camera(focal_length_35mm=36)))
    found = scale(photo, marker_size_mm=100, distance_m=2)
    assert found.mm_per_px is None and cause in found.note


def test_a_named_dictionary_is_the_only_one_searched():
    photo = wall_with_markers([100, 100])
    assert scale(photo, marker_size_mm=50, marker_dictionary="dict_4x4_50").mm_per_px == pytest.approx(
        0.5, rel=0.005
    )
    assert scale(photo, marker_size_mm=50, marker_dictionary="6x6_50").note == "No marker was found."
    with pytest.raises(ValidationError, match="choose from"):
        ScaleSettings(marker_dictionary="qr")


@pytest.mark.parametrize(
    ("crs", "transform", "mm_per_px"),
    [
        ("EPSG:32632", (0.002, 0, 500_000, 0, -0.002, 5_000_000), 2 / 0.9996),
        ("EPSG:32632", (0.0016, 0.0012, 500_000, 0.0012, -0.0016, 5_000_000), 2 / 0.9996),
        ("EPSG:3857", (0.004, 0, 0, 0, -0.004, 8_399_738), 2.003),  # 60° north
        ("EPSG:2263", (0.01, 0, 1_000_000, 0, -0.01, 200_000), 3.048),  # US survey feet
        ("EPSG:4326", (2e-8, 0, 10, 0, -1e-8, 60), 1.115),
        ("+proj=tmerc +lat_0=47 +lon_0=8 +ellps=GRS80 +units=ft", (0.01, 0, 0, 0, -0.01, 0), 3.048),
        ('LOCAL_CS["Façade",UNIT["metre",1]]', (0.0005, 0, 0, 0, -0.0005, 3), 0.5),
    ],
)
def test_geotiff_scale_is_true_ground_distance(crs, transform, mm_per_px):
    assert scale(mosaic(crs, transform)) == Scale(pytest.approx(mm_per_px, rel=1e-3), "geotiff")


@pytest.mark.parametrize(
    ("crs", "transform", "cause"),
    [
        ("EPSG:4326", (1e-8, 0, 10, 0, -1e-8, 60), "not square"),
        (None, (0.002, 0, 5, 0, -0.002, 5), "unknown"),
        ("EPSG:4326", (0.002, 0, 500_000, 0, -0.002, 5_000_000), "unknown"),
    ],
)
def test_a_doubtful_grid_gives_no_scale(crs, transform, cause):
    found = scale(mosaic(crs, transform))
    assert found.mm_per_px is None and cause in found.note


def test_pixel_centres_reach_wgs84_through_json():
    metadata = mosaic("EPSG:4326", (0.02, 0, 10, 0, -0.01, 60)).metadata
    georeference = Georeference.model_validate_json(metadata.georeference.model_dump_json())
    assert np.allclose(georeference.to_wgs84([0, 10], [0, 20]), [[10.01, 10.21], [59.995, 59.795]])
    assert (metadata.longitude, metadata.latitude) == pytest.approx((10.96, 59.68))


def test_local_coordinates_are_not_placed_on_the_earth():
    metadata = mosaic('LOCAL_CS["Wall",UNIT["metre",1]]', (0.001, 0, 0, 0, -0.001, 3)).metadata
    assert metadata.georeference is metadata.latitude is None
