"""Scale from a given distance and the camera's optics, for a surface that faces the camera."""

import math
import re

from crackdist.imaging.photo import Camera, NoScale

_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_FRAME_SHAPES = (3 / 2, 4 / 3, 16 / 9)
_SENSOR_WIDTHS_MM = (6.17, 6.4, 7.44, 7.6, 9.7, 13.2, 17.3, 22.3, 23.5, 27.9, 36, 43.8, 53.4)
_THREE_TO_TWO_INCH = re.compile("FC6310|FC6510|FC3411|L1D-20c")  # Phantom 4 Pro, X4S, Air 2S, Mavic 2 Pro
_MIN_FOCAL_LENGTHS_AWAY = 10  # nearer, focusing changes the scale by over 10%
_EDITORS = re.compile(
    "photoshop|lightroom|gimp|capture one|darktable|rawtherapee|affinity|paint|picasa|snapseed|pixelmator|dxo"
    "|luminar|acdsee|irfanview|xnview|faststone|digikam|windows photo|^photos ",
    re.IGNORECASE,
)
_STATE_THE_WIDTH = "Give --sensor-width-mm if the photo spans the sensor's whole width."


def scale_from_distance(
    camera: Camera, size_wh: tuple[int, int], distance_m: float, sensor_width_mm: float | None
) -> float:
    long_px, short_px = max(size_wh), min(size_wh)
    if not (camera.focal_length_mm or camera.focal_length_35mm):
        raise NoScale("EXIF has no focal length, so the distance gives no scale.")
    if camera.focal_length_mm and distance_m * 1000 < _MIN_FOCAL_LENGTHS_AWAY * camera.focal_length_mm:
        raise NoScale(
            "The distance is under ten focal lengths, where focusing changes the scale. Use a marker."
        )
    if (camera.digital_zoom or 1) > 1.01:
        raise NoScale("The photo was taken with digital zoom, which makers record in different ways.")
    if camera.frame_size_wh and not _is_resize_of(long_px, short_px, camera.frame_size_wh):
        width, height = camera.frame_size_wh
        raise NoScale(f"The photo was cropped from {width:g}×{height:g}, so its field of view is unknown.")
    if sensor_width_mm and camera.focal_length_mm:
        view = _spanned_mm(camera, long_px / short_px, sensor_width_mm) / camera.focal_length_mm
    else:
        view = _view_from_exif(camera, long_px, short_px)
    # Working from the field of view and today's pixel count makes a resize harmless.
    return distance_m * 1000 * view / long_px


def _is_resize_of(long_px: int, short_px: int, frame_wh: tuple[float, float]) -> bool:
    """Allows for rounding, and for the margin that a RAW frame has over the camera's JPEG."""
    return abs(long_px * min(frame_wh) / max(frame_wh) - short_px) <= 1 + 0.005 * short_px


def _view_from_exif(camera: Camera, long_px: int, short_px: int) -> float:
    """The width of the view along the photo's long side, per unit of distance."""
    if _EDITORS.search(camera.software):
        raise NoScale(f"The photo was edited in {camera.software} and may be cropped. {_STATE_THE_WIDTH}")
    shape = long_px / short_px
    by_equivalent = _view_from_35mm(camera, shape)
    if not (camera.sensor_px_per_mm and camera.focal_length_mm):
        if by_equivalent:
            return by_equivalent
        raise NoScale(f"EXIF does not tell the sensor's size for this frame. {_STATE_THE_WIDTH}")
    width_mm = max(camera.frame_size_wh or (long_px,)) / camera.sensor_px_per_mm
    view = width_mm / camera.focal_length_mm
    # A resize that rewrites EXIF's frame size leaves its pixel pitch stale, and the sensor seems to shrink.
    if by_equivalent:
        is_plausible = math.isclose(view, by_equivalent, rel_tol=0.08)
    else:
        is_plausible = _is_real_sensor(width_mm, shape)
    if not is_plausible:
        raise NoScale(
            f"EXIF implies a sensor {width_mm:.1f} mm wide, so the photo was resized or cropped. "
            + _STATE_THE_WIDTH
        )
    return view


def _is_real_sensor(width_mm: float, shape: float) -> bool:
    if (
        width_mm < 20
        and not math.isclose(width_mm, 13.2, rel_tol=0.01)
        and math.isclose(shape, 3 / 2, rel_tol=0.02)
    ):
        return False  # the other small sensors are 4:3; this is a shrunken large one
    return any(math.isclose(width_mm, real, rel_tol=0.025) for real in _SENSOR_WIDTHS_MM)


def _view_from_35mm(camera: Camera, shape: float) -> float | None:
    """The 35 mm equivalent matches the diagonal of the whole sensor, of which other shapes are a part."""
    if not camera.focal_length_35mm or not any(
        math.isclose(shape, usual, rel_tol=0.02) for usual in _FRAME_SHAPES
    ):
        return None
    whole = _sensor_shape(camera, shape)
    return _FULL_FRAME_DIAGONAL_MM * min(shape, whole) / math.hypot(whole, 1) / camera.focal_length_35mm


def _sensor_shape(camera: Camera, shape: float) -> float:
    """By the crop factor. A camera that restates its equivalent for a narrower frame falls between these."""
    factor = (camera.focal_length_35mm or 0) / (camera.focal_length_mm or math.inf)
    if factor > 3.2 or 1.8 < factor < 2.05:
        return 4 / 3
    # One-inch sensors come in both shapes. The 3:2 ones have 3648 rows.
    has_3_2_inch = _THREE_TO_TWO_INCH.match(camera.model) or min(camera.frame_size_wh or (0,)) == 3648
    if 0.96 < factor < 1.04 or 1.45 < factor < 1.58 or (2.6 < factor < 2.85 and has_3_2_inch):
        return 3 / 2
    return min(shape, 3 / 2)


def _spanned_mm(camera: Camera, shape: float, sensor_width_mm: float) -> float:
    """People give the width from the data sheet, which a 4:3 frame of a 3:2 sensor cannot span."""
    whole = _sensor_shape(camera, shape)
    whole_width_mm = (_view_from_35mm(camera, whole) or 0) * (camera.focal_length_mm or 0)
    is_part = shape < 0.95 * whole and math.isclose(shape, 4 / 3, rel_tol=0.02)
    if is_part and math.isclose(sensor_width_mm, whole_width_mm, rel_tol=0.04):
        return sensor_width_mm * shape / whole
    return sensor_width_mm
