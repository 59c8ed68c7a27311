"""The XML of "CVAT for images 1.1"."""

import re
from xml.etree import ElementTree

import numpy as np

from crackdist.masks.classes import NamedClass, class_name
from crackdist.masks.shapes import (
    Drawing,
    LabelFile,
    Listed,
    Mask,
    Shape,
    Size,
    bitmap,
    corners,
    ellipse,
    shape,
    size_of,
    turned,
    unsupported,
)


def recognises(text: str) -> bool:
    return re.search(r"<annotations>\s*<(version|meta|image)\b", text[:2000]) is not None


def read(text: str) -> LabelFile:
    root = ElementTree.fromstring(text)
    if root.find("track") is not None:
        raise ValueError('it holds tracks, so choose "CVAT for images"')
    classes = [NamedClass(class_name(name.text or "")) for name in root.iterfind("meta//labels/label/name")]
    return LabelFile("CVAT", photos=[_photo(image) for image in root.iterfind("image")], classes=classes)


def _photo(image: ElementTree.Element) -> Listed:
    drawn = sorted(image.iterfind("*[@label]"), key=lambda each: int(each.get("z_order", 0)))
    shapes = [_shape(each.tag, each.attrib) for each in drawn if each.tag != "tag"]
    size_wh = size_of(image.attrib["width"], image.attrib["height"])
    return Listed(image.attrib["name"], Drawing(shapes, size_wh), image.get("subset", ""))


def _shape(kind: str, fields: dict[str, str]) -> Shape:
    def numbers(*keys: str) -> list[float]:
        return [float(fields[key]) for key in keys]

    name, degrees = fields["label"], float(fields.get("rotation", 0))
    match kind:
        case "polygon" | "polyline":
            return shape(name, "area" if kind == "polygon" else "line", re.split("[,;]", fields["points"]))
        case "mask":
            runs = fields["rle"], size_of(fields["width"], fields["height"])
            return bitmap(name, numbers("left", "top"), runs, _unpack_runs)
        case "box":
            left, top, right, bottom = numbers("xtl", "ytl", "xbr", "ybr")
            return shape(name, "box", turned(corners(left, top, right - left, bottom - top), degrees))
        case "ellipse":
            return shape(name, "area", turned(ellipse(*numbers("cx", "cy", "rx", "ry")), degrees))
    return unsupported(name, kind)


def _unpack_runs(runs: tuple[str, Size], photo_wh: Size) -> Mask:
    """Lengths of sound and painted stretches in turn, row by row."""
    lengths, (width, height) = np.array(runs[0].split(","), int), runs[1]
    if lengths.sum() != width * height or width * height > 4 * photo_wh[0] * photo_wh[1]:
        raise ValueError("a mask's run lengths do not fit its size")
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(height, width)
