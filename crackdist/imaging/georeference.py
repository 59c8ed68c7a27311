"""Where a raster's pixels lie, and how large they are on the ground."""

import warnings
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ConfigDict, Field

Coordinates = tuple[NDArray[np.float64], NDArray[np.float64]]
Transform = tuple[float, float, float, float, float, float]

WGS84 = "EPSG:4326"
_PLACEHOLDER_LONGITUDE = -7.4887  # 0, 0 in UTM 30N: on the equator, in the open sea
_PLACEHOLDER_REACH_DEG = 0.5  # for tiles cut from such a raster


class Georeference(BaseModel):
    model_config = ConfigDict(frozen=True)

    crs: str | None  # an authority code or WKT
    # (a, b, c, d, e, f): map x = a·x + b·y + c and map y = d·x + e·y + f, from the top-left pixel's corner
    transform: Transform
    fault: str | None = Field(default=None, exclude=True)  # why the grid gives no scale or position

    def unless_made_up(self) -> Georeference:
        """Without its coordinate system if that is a placeholder, even in a cut or reprojected copy."""
        if not self.is_on_earth:
            return self
        longitude, latitude = self.to_wgs84(0, 0)
        a, b, c, d, e, f = np.abs(self.transform)
        if np.hypot(longitude - _PLACEHOLDER_LONGITUDE, latitude) < _PLACEHOLDER_REACH_DEG:
            fault = "The grid is made up, as OpenDroneMap does for photos without GPS. Give --mm-per-px."
        elif (a, b, d, e) == (1, 0, 0, 1) and max(c, f) <= 1:
            fault = "The grid is a placeholder that only counts pixels. Give --mm-per-px."
        else:
            return self
        return Georeference(crs=None, transform=self.transform, fault=fault)

    @property
    def is_on_earth(self) -> bool:
        """False for local coordinates, such as a façade's, and for those outside their projection."""
        if self.crs is None or _transformer(self.crs) is None:
            return False
        longitude, latitude = self.to_wgs84(0, 0)
        return bool(abs(latitude) <= 90 and abs(longitude) <= 360)

    def to_wgs84(self, x_px: ArrayLike, y_px: ArrayLike) -> Coordinates:
        """Longitudes and latitudes. Pixel (row r, column c) has its centre at x=c, y=r."""
        return self.to_system(WGS84, x_px, y_px)

    def to_system(self, crs: str, x_px: ArrayLike, y_px: ArrayLike) -> Coordinates:
        """Eastings and northings in any coordinate system, the raster's own included."""
        x, y = np.asarray(x_px, np.float64) + 0.5, np.asarray(y_px, np.float64) + 0.5
        a, b, c, d, e, f = self.transform
        east, north = _transformer(self.crs, crs).transform(a * x + b * y + c, d * x + e * y + f)
        return np.asarray(east), np.asarray(north)

    def ground_steps_mm(self, x_px: float, y_px: float) -> NDArray[np.float64] | None:
        """(2, 2): the ground vectors of one pixel's step right and down. None if the units are unknown."""
        import pyproj

        if self.is_on_earth:
            # Measured on the ellipsoid, which undoes any projection's stretch and any unit.
            start = self.to_wgs84([x_px, x_px], [y_px, y_px])
            end = self.to_wgs84([x_px + 1, x_px], [y_px, y_px + 1])
            azimuths_deg, _, lengths_m = pyproj.Geod(ellps="WGS84").inv(*start, *end)
            azimuths = np.radians(azimuths_deg)
            return np.array([np.sin(azimuths), np.cos(azimuths)]) * lengths_m * 1000
        crs = pyproj.CRS(self.crs) if self.crs else None
        # GDAL also calls a map projection local when it cannot look it up, and keeps its name.
        if not crs or not crs.is_engineering or "mercator" in crs.name.lower():
            return None
        axis = crs.axis_info[0]
        steps = np.reshape(self.transform, (2, 3))[:, :2]
        return None if axis.unit_name == "unknown" else steps * axis.unit_conversion_factor * 1000


def read_georeference(data: bytes) -> Georeference:
    """GDAL reads the GeoTIFF keys: custom projections, units and pixel-is-point grids need its rules."""
    import rasterio

    with warnings.catch_warnings(action="ignore"), rasterio.MemoryFile(data) as file, file.open() as dataset:
        crs = dataset.crs.to_wkt() if dataset.crs and not dataset.transform.is_identity else None
        return Georeference(crs=crs, transform=tuple(dataset.transform)[:6])


def system_name(crs: str) -> str:
    import pyproj

    return pyproj.CRS(crs).name


@lru_cache(maxsize=16)
def _transformer(crs: str, target: str = WGS84) -> Any:
    import pyproj

    try:
        return pyproj.Transformer.from_crs(crs, target, always_xy=True)
    except pyproj.exceptions.ProjError:
        return None
