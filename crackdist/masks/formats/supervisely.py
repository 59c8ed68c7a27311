"""Supervisely's file for each photo."""

import base64
import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from crackdist.masks.shapes import (
    Drawing,
    LabelFile,
    Mask,
    Shape,
    Size,
    bitmap,
    corners,
    points_of,
    shape,
    size_of,
    unpack_png,
    unsupported,
)


def recognises(content: Any) -> bool:
    return isinstance(content, dict) and "objects" in content and isinstance(content.get("size"), dict)


def read(content: dict[str, Any]) -> LabelFile:
    size_wh = size_of(content["size"]["width"], content["size"]["height"])
    return LabelFile("Supervisely", Drawing([_shape(each) for each in content["objects"]], size_wh))


def _shape(drawn: dict[str, Any]) -> Shape:
    name = drawn["classTitle"]
    if stroke := drawn.get("bitmap"):
        return bitmap(name, stroke["origin"], base64.b64decode(stroke["data"]), _unpack)
    points = drawn.get("points") or {}
    xy = points.get("exterior", [])
    # Early projects state the kind of shape only in meta.json.
    match drawn.get("geometryType") or ("rectangle" if len(xy) == 2 else "polygon"):
        case "polygon":
            return replace(
                shape(name, "outline", xy), holes=tuple(map(points_of, points.get("interior", [])))
            )
        case "line" | "polyline" | "point":
            return shape(name, "line", xy)
        case "rectangle":
            return shape(name, "box", corners(*np.min(xy, axis=0), *np.ptp(xy, axis=0)))
        case kind:
            return unsupported(name, kind)


def _unpack(data: bytes, size_wh: Size) -> Mask:
    """A PNG file, usually compressed once more."""
    if not data.startswith(b"\x89PNG"):
        try:
            data = zlib.decompressobj().decompress(data, 8 * size_wh[0] * size_wh[1] + 4096)
        except zlib.error as error:
            raise ValueError("a brush stroke is damaged") from error
    return unpack_png(data, size_wh)
