"""Where a photo's pixels lie in its drawing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from ezdxf.enums import InsertUnits
from numpy.typing import ArrayLike, NDArray

from crackdist.imaging.georeference import Georeference, system_name
from crackdist.scale.plane import photo_corners_px
from crackdist.store.schemas import Row
from crackdist.store.views import plane_of

_UNITS_BY_METRES = {1.0: InsertUnits.Meters, 0.3048: InsertUnits.Feet, 0.304800610: InsertUnits.USSurveyFeet}


class Frame(NamedTuple):
    placed: Callable[[ArrayLike], NDArray[np.float64]]  # takes x and y in pixels, on the last axis
    units: InsertUnits
    name: str  # for the title


def frame_of(photo: Row) -> Frame:
    """A raster's map. For any other photo the origin is its bottom left corner, and y points up."""
    if photo["georeference"]:
        return _map_frame(Georeference.model_validate_json(photo["georeference"]))
    plane = plane_of(photo)  # which draws a slanted photo as if square-on
    corners = plane.points_mm(photo_corners_px((photo["width_px"], photo["height_px"]))) * (1, -1)

    def placed(points_px: ArrayLike) -> NDArray[np.float64]:
        return plane.points_mm(points_px) * (1, -1) - corners.min(axis=0)

    if photo["mm_per_px"] is None:
        return Frame(placed, InsertUnits.Unitless, "PIXELS (no scale)")
    return Frame(placed, InsertUnits.Millimeters, "millimetres")


def _map_frame(grid: Georeference) -> Frame:
    """CAD cannot measure in degrees, so such a raster is drawn in its UTM zone."""
    import pyproj

    crs = str(grid.crs)
    if pyproj.CRS(crs).is_geographic:
        longitude, latitude = grid.to_wgs84(0, 0)
        crs = f"EPSG:{(32601 if latitude >= 0 else 32701) + int((longitude + 180) % 360 // 6)}"
    axis = pyproj.CRS(crs).axis_info[0]

    def placed(points_px: ArrayLike) -> NDArray[np.float64]:
        return np.stack(grid.to_system(crs, *np.transpose(points_px)), axis=-1)

    units = _UNITS_BY_METRES.get(round(axis.unit_conversion_factor, 9), InsertUnits.Unitless)
    return Frame(placed, units, f"{system_name(crs)} ({axis.unit_name})")
