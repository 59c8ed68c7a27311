"""LabelMe's file for each photo, which dacl10k and AnyLabeling use too."""

import base64
import math
from typing import Any

import numpy as np

from crackdist.masks.shapes import (
    Drawing,
    LabelFile,
    Shape,
    bitmap,
    corners,
    ellipse,
    shape,
    size_of,
    unpack_png,
    unsupported,
)

_WIDEST_PAINTED_RECTANGLE_PX = 12  # a wider one was put around its crack


def recognises(content: Any) -> bool:
    return isinstance(content, dict) and "shapes" in content


def read(content: dict[str, Any]) -> LabelFile:
    is_sizeless = "imagePath" in content and not content.get("imageWidth")  # as early versions wrote it
    size_wh = None if is_sizeless else size_of(content["imageWidth"], content["imageHeight"])
    return LabelFile("LabelMe", Drawing([_shape(each) for each in content["shapes"]], size_wh))


def _shape(drawn: dict[str, Any]) -> Shape:
    name, points = drawn["label"], drawn["points"]
    match drawn.get("shape_type") or "polygon":
        case "polygon":
            return shape(name, "outline", points)
        case "line" | "linestrip" | "point":
            return shape(name, "line", points)
        case "rectangle":
            sides = np.ptp(points, axis=0)
            is_painted = sides.min() <= _WIDEST_PAINTED_RECTANGLE_PX
            return shape(name, "outline" if is_painted else "box", corners(*np.min(points, axis=0), *sides))
        case "rotation" | "oriented_rectangle":
            return shape(name, "box", points)
        case "circle":
            (x, y), radius_px = points[0], math.dist(points[0], points[1])
            return shape(name, "outline", ellipse(x, y, radius_px, radius_px))
        case "mask":
            return bitmap(name, points[0], base64.b64decode(drawn["mask"] or ""), unpack_png)
        case kind:
            return unsupported(name, kind)
