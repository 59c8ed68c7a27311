"""A DXF drawing of polylines and text, on crackdist's layers."""

import io
import re

import numpy as np
from ezdxf import colors, zoom
from ezdxf.enums import InsertUnits
from ezdxf.filemanagement import new as new_document
from numpy.typing import ArrayLike, NDArray

APPLICATION = "CRACKDIST"
LAYER_COLOURS = {
    "CRACKS-SEVERE": colors.RED,
    "CRACKS-MODERATE": 30,  # orange
    "CRACKS-LOW": colors.BLUE,
    "CRACKS-UNDETERMINED": colors.MAGENTA,
    "CRACKS-UNGRADED": colors.CYAN,
    "LABELS": colors.WHITE,
    "PHOTO": colors.GRAY,
}
_DECIMALS = 4
_PLACE_DECIMALS = 6  # a micrometre, on a map
_XDATA_TEXT, _XDATA_NUMBER = 1000, 1040


class Drawing:
    """It opens on the rectangle between two corners."""

    def __init__(self, low_xy: NDArray[np.float64], high_xy: NDArray[np.float64], units: InsertUnits) -> None:
        self._document = new_document("R2010", units=units)
        self._document.appids.add(APPLICATION)
        for layer, colour in LAYER_COLOURS.items():
            self._document.layers.add(layer, color=colour)
        self._space = self._document.modelspace()
        zoom.center(self._space, tuple((low_xy + high_xy) / 2), tuple(1.25 * (high_xy - low_xy)))

    def add_polyline(self, points_xy: ArrayLike, layer: str, figures: dict[str, float] | None = None) -> None:
        """`figures` become extended data: each name, then its value."""
        polyline = self._space.add_lwpolyline([], dxfattribs={"layer": layer})
        # add_lwpolyline takes quadratic time over its points. A vertex also has two widths and a bulge.
        xy = np.round(np.asarray(points_xy, float), _PLACE_DECIMALS)
        polyline.lwpoints.extend(np.column_stack([xy, np.zeros((len(xy), 3))]))
        if figures:
            tags: list[tuple[int, str | float]] = []
            for name, value in figures.items():
                tags += [(_XDATA_TEXT, name), (_XDATA_NUMBER, round(float(value), _DECIMALS))]
            polyline.set_xdata(APPLICATION, tags)

    def add_text(self, text: str, x: float, y: float, height: float, layer: str) -> None:
        place = round(x, _PLACE_DECIMALS), round(y, _PLACE_DECIMALS)
        self._space.add_text(_literal(text), height=height, dxfattribs={"layer": layer, "insert": place})

    def to_bytes(self) -> bytes:
        text = io.StringIO()
        self._document.write(text)
        return self._document.encode(text.getvalue())


def _literal(text: str) -> str:
    """CAD reads %%x, ^x and backslash codes as formatting, and a line break would end the value."""
    text = text.replace("\\", r"\U+005C").replace("^", "^ ")
    text = re.sub(r"%{2,}", lambda run: "%%%" * len(run[0]), text)
    return re.sub(r"[\x00-\x1f]", " ", text)
