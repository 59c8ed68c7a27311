"""A raster's grid from the files beside it: a world file with a `.prj`, or GDAL's `.aux.xml`."""

import math
from collections.abc import Mapping
from xml.etree import ElementTree

import numpy as np
import pyproj

from crackdist.imaging.georeference import Georeference, Transform
from crackdist.imaging.raster import FLIP_OF_ORIENTATION
from crackdist.imaging.sidecars import sidecar_names

_NO_GRID = (1, 0, 0, 0, 1, 0)


def read_sidecar_grid(
    sidecars: Mapping[str, bytes],
    name: str,
    own: Georeference | None,
    orientation: int,
    size_wh: tuple[int, int],
) -> Georeference | None:
    """For the upright photo. As in GDAL, `.aux.xml` overrules the file's own grid, and that a world file."""
    crs, transform = (own.crs, own.transform) if own else (None, None)
    fault = None
    for sidecar in filter(sidecars.__contains__, sidecar_names(name)):
        text = sidecars[sidecar].decode("utf-8-sig", "replace").strip()
        try:
            if sidecar.endswith(".aux.xml"):
                stated_crs, stated_transform = _read_aux(text)
                crs, transform = stated_crs or crs, stated_transform or transform
            elif sidecar.endswith(".prj"):
                crs = crs or _read_crs(text)
            else:
                transform = transform or _read_world_file(text)
        except ValueError, ElementTree.ParseError, pyproj.exceptions.CRSError:
            fault = f"The file {sidecar} beside the photo cannot be read. Export it again."
            if not sidecar.endswith((".prj", ".aux.xml")):
                return Georeference(crs=None, transform=_NO_GRID, fault=fault)
    if transform is None:
        return None
    if crs is None:
        fault = fault or "The grid's units are unknown: no .prj file names its coordinate system. Add one."
        return Georeference(crs=None, transform=transform, fault=fault)
    return Georeference(crs=crs, transform=_turned(transform, orientation, size_wh))


def _read_crs(text: str) -> str:
    return pyproj.CRS.from_user_input(text).to_wkt()


def _numbers(words: list[str]) -> list[float]:
    numbers = [float(word) for word in words]
    if not all(map(math.isfinite, numbers)):
        raise ValueError(words)
    return numbers


def _read_world_file(text: str) -> Transform:
    """It places the first pixel's centre, not its corner. Some locales write decimal commas."""
    a, d, b, e, x, y = _numbers(text.replace(",", ".").split()[:6])
    return a, b, x - (a + b) / 2, d, e, y - (d + e) / 2


def _read_aux(text: str) -> tuple[str | None, Transform | None]:
    """Most hold only statistics. ArcGIS keeps the system under a name of its own."""
    root = ElementTree.fromstring(text)
    system = root.findtext("SRS") or root.findtext(".//SpatialReference/WKT")
    crs = _read_crs(system.strip()) if system else None
    if not (grid := root.findtext("GeoTransform")):
        return crs, None
    c, a, b, f, d, e = _numbers(grid.split(","))
    return crs, (a, b, c, d, e, f)


def _turned(transform: Transform, orientation: int, size_wh: tuple[int, int]) -> Transform:
    """Mapping programs ignore EXIF's orientation, so their grid refers to the stored pixels."""
    to_stored = np.eye(3)
    for axis, flips in enumerate([(1, -1), (0, -1)]):
        if FLIP_OF_ORIENTATION.get(orientation) in flips:
            to_stored[axis, [axis, 2]] = -1, size_wh[axis]
    if orientation >= 5:
        to_stored = to_stored[[1, 0, 2]]
    return tuple((np.reshape(transform, (2, 3)) @ to_stored).ravel().tolist())
