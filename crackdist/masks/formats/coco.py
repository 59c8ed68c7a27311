"""COCO, as CVAT, Roboflow, Label Studio and LabelMe's converter write it."""

import math
from collections import defaultdict
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw

from crackdist.masks.classes import UNNAMED, NamedClass, class_name
from crackdist.masks.shapes import (
    Drawing,
    LabelFile,
    Listed,
    Mask,
    Points,
    Shape,
    Size,
    bitmap,
    corners,
    is_open,
    points_of,
    shape,
    size_of,
)

_LABELME_LINE_PX = 10


def recognises(content: Any) -> bool:
    return isinstance(content, dict) and content.keys() >= {"images", "annotations"}


def read(content: dict[str, Any]) -> LabelFile:
    """A photo that is listed without annotations has no cracks."""
    categories = content.get("categories") or []
    names = {str(each["id"]): class_name(each["name"]) for each in categories}
    shapes: dict[str, list[Shape]] = defaultdict(list)
    used = set()
    for annotation in content["annotations"]:
        used.add(number := str(annotation.get("category_id", UNNAMED)))
        shapes[str(annotation["image_id"])] += _shapes(names.get(number, number), annotation)
    # Roboflow adds an empty parent of all classes, named after the project.
    parents = {each.get("supercategory") for each in categories if each.get("supercategory") != each["name"]}
    classes = [
        NamedClass(class_name(each["name"]), each["id"])
        for each in categories
        if str(each["id"]) in used or each["name"] not in parents
    ]
    photos = [
        Listed(each["file_name"], Drawing(shapes[str(each["id"])], size_of(each["width"], each["height"])))
        for each in content["images"]
    ]
    return LabelFile("COCO", photos=photos, classes=classes)


def _shapes(name: str, annotation: dict[str, Any]) -> list[Shape]:
    outline = annotation.get("segmentation")
    if isinstance(outline, dict):
        return [bitmap(name, (0, 0), outline, _unpack_runs)]
    if outline and not isinstance(outline[0], list):
        outline = [outline]
    parts = [points_of(part) for part in outline or [] if part]
    if not parts:
        return [shape(name, "box", corners(*annotation["bbox"]) if annotation.get("bbox") else ())]
    area = float(annotation.get("area") or 0)
    if len(parts) == 1 and len(parts[0]) == 2 and area:
        sides = np.ptp(parts[0], axis=0)
        if math.isclose(area, np.prod(sides + 1), rel_tol=0.05) and sides.min() > 2 * _LABELME_LINE_PX:
            return [shape(name, "box", corners(*np.min(parts[0], axis=0), *sides))]
    are_lines = _has_area_of_lines(parts, area)
    return [shape(name, "line" if are_lines or is_open(part) else "area", part) for part in parts]


def _has_area_of_lines(parts: list[Points], area: float) -> bool:
    """LabelMe's converter writes a line's points as a polygon, but counts the pixels of its stroke."""
    length_px = sum(np.hypot(*np.diff(part, axis=0).T).sum() for part in parts)
    if not (area.is_integer() and math.isclose(area, _LABELME_LINE_PX * length_px, rel_tol=0.3)):
        return False
    xy = np.concatenate(parts)
    corner, sides = np.floor(xy.min(axis=0)) - _LABELME_LINE_PX, np.ptp(xy, axis=0)
    if np.prod(sides) > Image.MAX_IMAGE_PIXELS:
        return False
    width, height = (sides + 2 * _LABELME_LINE_PX).astype(int).tolist()
    stroked, filled = Image.new("1", (width, height)), Image.new("1", (width, height))
    for part in (part for part in parts if len(part) > 1):
        ImageDraw.Draw(stroked).line((part - corner).ravel().tolist(), 1, _LABELME_LINE_PX)
        ImageDraw.Draw(filled).polygon((part - corner).ravel().tolist(), 1, outline=1)
    enclosed = sum(cv2.contourArea(np.array(part, np.float32)) for part in parts)
    other_errors = [abs(area - other) for other in (np.asarray(filled).sum(), enclosed, np.prod(sides))]
    return bool(abs(area - np.asarray(stroked).sum()) < min(0.05 * area, *other_errors))


def _unpack_runs(runs: Any, size_wh: Size) -> Mask:
    from pycocotools import mask as coco

    if tuple(runs["size"]) != size_wh[::-1]:
        raise ValueError("a run-length mask is not of its photo's size")
    if isinstance(runs["counts"], list):
        runs = coco.frPyObjects(runs, *runs["size"])
    return coco.decode(runs) > 0
