"""YOLO segmentation: a text file of polygons for each photo, and the YAML file that names their classes."""

import re
from collections.abc import Sequence

import yaml

from crackdist.masks.classes import NamedClass, class_name
from crackdist.masks.shapes import Drawing, LabelFile, Shape, corners, is_open, points_of, shape

FORMAT = "YOLO"


def recognises(text: str) -> bool:
    return re.match(r"\s*(\Z|\d+(\.0*)?([ \t]+[-+.\de]+){4})", text) is not None


def read(text: str, classes: Sequence[NamedClass]) -> LabelFile:
    names = {each.number: each.name for each in classes}
    shapes = []
    for number, *values in (list(map(float, line.split())) for line in text.splitlines() if line.strip()):
        if names and number not in names:
            raise ValueError(f"it has class {number:g}, which the set's list of names lacks")
        shapes.append(_shape(names.get(int(number), f"{number:g}"), values))
    return LabelFile(FORMAT, Drawing(shapes, is_relative=True))


def _shape(name: str, values: list[float]) -> Shape:
    if len(values) < 4 or max(values) > 1.5:
        raise ValueError("each line needs a class, then points that run from 0 to 1")
    if len(values) < 6:
        x, y, width, height = values[:4]
        return shape(name, "box", corners(x - width / 2, y - height / 2, width, height))
    points = points_of(values[: len(values) // 2 * 2])  # an odd one at the end is a confidence
    return shape(name, "line" if is_open(points) else "area", points)


def recognises_description(text: str) -> bool:
    return re.search(r"""(^|[{,]\s*)["']?names["']?\s*:""", text, re.MULTILINE) is not None


def read_description(text: str) -> LabelFile:
    content = yaml.load(text, yaml.BaseLoader)  # all text, so that a class may be named "no" or "01"
    names = content.get("names") or []
    numbered = (
        names.items() if isinstance(names, dict) else enumerate(names if isinstance(names, list) else [])
    )
    folders = {split: content.get(split) or [] for split in ("train", "val", "test")}
    return LabelFile(
        FORMAT,
        classes=[NamedClass(class_name(name), int(number)) for number, name in numbered],
        folders={split: [paths] if isinstance(paths, str) else paths for split, paths in folders.items()},
    )
