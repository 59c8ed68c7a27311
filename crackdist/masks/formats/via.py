"""The VGG Image Annotator: the JSON and CSV exports and the project files of its versions 1 to 3."""

import csv
import io
import json
import math
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np

from crackdist.masks.classes import UNNAMED, NamedClass, class_name, mentions_cracks
from crackdist.masks.shapes import (
    Drawing,
    LabelFile,
    Listed,
    Shape,
    corners,
    ellipse,
    shape,
    turned,
    unsupported,
)

Fields = dict[str, Any]
Region = tuple[str, list[float], Fields]  # its kind, its numbers and its attributes
_KINDS_IN_3 = {1: "point", 2: "rect", 3: "circle", 4: "ellipse", 5: "polyline", 6: "polyline", 7: "polygon"}
_NUMBERS = {
    "point": ("cx", "cy"),
    "rect": ("x", "y", "width", "height"),
    "circle": ("cx", "cy", "r"),
    "ellipse": ("cx", "cy", "rx", "ry", "theta"),
}
_CLASS_ATTRIBUTES = ("class", "label", "type", "damage", "defect", "category", "name")


def recognises(content: Any) -> bool:
    if isinstance(content, dict) and ("_via_img_metadata" in content or _is_version_3(content)):
        return True
    first = next(iter(_as_list(content)), None)
    return isinstance(first, dict) and first.keys() >= {"filename", "regions"}


def read(content: Any, wanted: Collection[str]) -> LabelFile:
    """Regions may have several attributes. `wanted` names classes, and so tells which one holds them."""
    if isinstance(content, list):
        content = {"_via_img_metadata": content}
    if _is_version_3(content):
        return _label_file(*_version_3(content), wanted)
    photos = [
        (photo["filename"], _regions(photo)) for photo in _as_list(content.get("_via_img_metadata", content))
    ]
    return _label_file(photos, content.get("_via_attributes", {}).get("region", {}), wanted)


def recognises_table(text: str) -> bool:
    return "region_shape_attributes" in text[:200]


def read_table(text: str, wanted: Collection[str]) -> LabelFile:
    photos: dict[str, list[Region]] = defaultdict(list)
    for row in csv.DictReader(io.StringIO(text.lstrip("#"))):
        drawn, attributes = json.loads(row["region_shape_attributes"]), json.loads(row["region_attributes"])
        photos[row["filename"]] += [_region(drawn, attributes)] if drawn else []
    return _label_file(list(photos.items()), {}, wanted)


def _as_list(content: Any) -> list[Any]:
    return (
        list(content.values()) if isinstance(content, dict) else content if isinstance(content, list) else []
    )


def _is_version_3(content: Fields) -> bool:
    return content.keys() >= {"project", "attribute", "file", "metadata"}


def _version_3(content: Fields) -> tuple[list[tuple[str, list[Region]]], Fields]:
    titles = {number: each["aname"] for number, each in content["attribute"].items()}
    regions = defaultdict(list)
    for each in content["metadata"].values():
        if each["xy"]:
            file = content["view"][str(each["vid"])]["fid_list"][0]
            attributes = {titles[number]: value for number, value in each["av"].items()}
            regions[str(file)].append((_KINDS_IN_3.get(each["xy"][0], "unknown"), each["xy"][1:], attributes))
    photos = [(file["fname"], regions[number]) for number, file in content["file"].items()]
    return photos, {each["aname"]: each for each in content["attribute"].values()}


def _regions(photo: Fields) -> list[Region]:
    regions = filter(None, _as_list(photo["regions"]))
    return [_region(each["shape_attributes"], each.get("region_attributes") or {}) for each in regions]


def _region(drawn: Fields, attributes: Fields) -> Region:
    if "all_points_x" in drawn:
        numbers = np.column_stack([drawn["all_points_x"], drawn["all_points_y"]]).ravel().tolist()
    else:
        numbers = [drawn[key] for key in _NUMBERS.get(drawn["name"], ()) if key in drawn]
    return drawn["name"], numbers, attributes


def _label_file(
    photos: list[tuple[str, list[Region]]], settings: Fields, wanted: Collection[str]
) -> LabelFile:
    def names(attribute: str, value: Any) -> list[str]:
        """Of a text, a choice or ticked boxes. An attribute answered with yes is itself the class."""
        options = settings.get(attribute, {}).get("options") or {}
        chosen = [key for key in value if value[key]] if isinstance(value, dict) else [value]
        spelt = [options.get(key) or key if str(key).isdecimal() else key for key in chosen if key != ""]
        answers = {"yes": attribute, "true": attribute, "no": f"no {attribute}", "false": f"no {attribute}"}
        return [class_name(answers.get(class_name(name), name)) for name in spelt]

    values: dict[str, set[str]] = defaultdict(set)
    for attribute, setting in settings.items():
        values[attribute].update(names(attribute, dict.fromkeys(setting.get("options") or (), True)))
    for *_, attributes in (region for _, regions in photos for region in regions):
        for attribute, value in attributes.items():
            values[attribute].update(names(attribute, value))

    def likelihood(attribute: str) -> tuple[bool, ...]:
        held = values[attribute]
        is_titled = any(word in attribute.lower() for word in _CLASS_ATTRIBUTES)
        return (
            not held.isdisjoint(wanted),
            "crack" in held,
            any(map(mentions_cracks, held)),
            bool(held),
            is_titled,
        )

    key = max(values, key=likelihood, default="")
    listed = [
        Listed(
            photo,
            Drawing(
                [
                    _shape(name, kind, numbers)
                    for kind, numbers, attributes in regions
                    for name in names(key, attributes.get(key, "")) or [UNNAMED]
                ]
            ),
        )
        for photo, regions in photos
    ]
    return LabelFile("VIA", photos=listed, classes=[NamedClass(name) for name in sorted(values[key])])


def _shape(name: str, kind: str, numbers: list[float]) -> Shape:
    match kind, numbers:
        case "polygon", _:
            return shape(name, "outline", numbers)
        case "polyline" | "point", _:
            return shape(name, "line", numbers)
        case "rect", _:
            return shape(name, "box", corners(*numbers))
        case "circle", [x, y, radius]:
            return shape(name, "outline", ellipse(x, y, radius, radius))
        case "ellipse", [x, y, radius_x, radius_y, *theta]:
            return shape(name, "outline", turned(ellipse(x, y, radius_x, radius_y), math.degrees(sum(theta))))
    return unsupported(name, kind)
