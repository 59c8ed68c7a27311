"""A DXF drawing of polylines and text, on crackdist's layers."""

import io
import re

import numpy as np
from ezdxf import colors, units, zoom
from ezdxf.filemanagement import new as new_document
from numpy.typing import ArrayLike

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
_XDATA_TEXT, _XDATA_NUMBER = 1000, 1040


class Drawing:
    """It opens on the rectangle from the origin to `size_wh`."""

    def __init__(self, size_wh: tuple[float, float], in_mm: bool) -> None:
        self._document = new_document("R2010", units=units.MM if in_mm else 0)
        self._document.appids.add(APPLICATION)
        for layer, colour in LAYER_COLOURS.items():
            self._document.layers.add(layer, color=colour)
        self._space = self._document.modelspace()
        width, height = size_wh
        zoom.center(self._space, (width / 2, height / 2), (1.25 * width, 1.25 * height))

    def add_polyline(self, points_xy: ArrayLike, layer: str, figures: dict[str, float] | None = None) -> None:
        """`figures` become extended data: each name, then its value."""
        polyline = self._space.add_lwpolyline([], dxfattribs={"layer": layer})
        # add_lwpolyline takes quadratic time over its points. A vertex also has two widths and a bulge.
        xy = np.round(np.asarray(points_xy, float), _DECIMALS)
        polyline.lwpoints.extend(np.column_stack([xy, np.zeros((len(xy), 3))]))
        if figures:
            tags: list[tuple[int, str | float]] = []
            for name, value in figures.items():
                tags += [(_XDATA_TEXT, name), (_XDATA_NUMBER, round(float(value), _DECIMALS))]
            polyline.set_xdata(APPLICATION, tags)

    def add_text(self, text: str, x: float, y: float, height: float, layer: str) -> None:
        place = round(x, _DECIMALS), round(y, _DECIMALS)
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
