"""Small DXF drawings, thousands at a time.

ezdxf writes everything but the entities, once for all drawings of about the same size. Building each drawing
with it takes several times as long.
"""

import io
import math
import re
from functools import lru_cache
from typing import NamedTuple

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
_ENTITY_HANDLES = range(0x1000, 0x10000000)  # above those of an empty drawing
_SIZE_STEP = 1.2
_ENTITIES_START = "\n  2\nENTITIES\n"


class _EmptyDrawing(NamedTuple):
    before_entities: str
    after_entities: str
    model_space_handle: str


class Drawing:
    """It opens on the rectangle from the origin to `size_wh`."""

    def __init__(self, size_wh: tuple[float, float], in_mm: bool) -> None:
        width, height = (_SIZE_STEP ** round(math.log(side, _SIZE_STEP)) for side in size_wh)
        self._empty = _empty_drawing(width, height, in_mm)
        self._handles = iter(_ENTITY_HANDLES)
        self._entities: list[str] = []

    def add_polyline(self, points_xy: ArrayLike, layer: str, figures: dict[str, float] | None = None) -> None:
        """`figures` become extended data: each name, then its value."""
        values = np.ravel(points_xy).tolist()
        count = len(values) // 2
        tags = f"100\nAcDbPolyline\n90\n{count}\n70\n0\n" + "10\n%.4f\n20\n%.4f\n" * count % tuple(values)
        if figures:
            pairs = (f"1000\n{name}\n1040\n{value:.4f}\n" for name, value in figures.items())
            tags += f"1001\n{APPLICATION}\n{''.join(pairs)}"
        self._add("LWPOLYLINE", layer, tags)

    def add_text(self, text: str, x: float, y: float, height: float, layer: str) -> None:
        place = f"10\n{x:.4f}\n20\n{y:.4f}\n30\n0\n40\n{height:.6f}\n"
        self._add("TEXT", layer, f"100\nAcDbText\n{place}1\n{_literal(text)}\n100\nAcDbText\n")

    def to_bytes(self) -> bytes:
        return "".join([self._empty.before_entities, *self._entities, self._empty.after_entities]).encode()

    def _add(self, kind: str, layer: str, tags: str) -> None:
        identity = f"5\n{next(self._handles):X}\n330\n{self._empty.model_space_handle}\n"
        self._entities.append(f"0\n{kind}\n{identity}100\nAcDbEntity\n8\n{layer}\n{tags}")


@lru_cache(maxsize=512)
def _empty_drawing(width: float, height: float, in_mm: bool) -> _EmptyDrawing:
    document = new_document("R2010", units=units.MM if in_mm else 0)
    document.appids.add(APPLICATION)
    for layer, colour in LAYER_COLOURS.items():
        document.layers.add(layer, color=colour)
    zoom.center(document.modelspace(), (width / 2, height / 2), (1.25 * width, 1.25 * height))
    document.entitydb.handles.reset(f"{_ENTITY_HANDLES.stop:X}")
    text = io.StringIO()
    document.write(text)
    before, after = text.getvalue().split(_ENTITIES_START)
    return _EmptyDrawing(before + _ENTITIES_START, after, document.modelspace().layout_key)


def _literal(text: str) -> str:
    """CAD reads %%x, ^x and backslash codes as formatting, and a line break would end the value."""
    text = text.replace("\\", r"\U+005C").replace("^", "^ ")
    text = re.sub(r"%{2,}", lambda run: "%%%" * len(run[0]), text)
    return re.sub(r"[\x00-\x1f]", " ", text)
