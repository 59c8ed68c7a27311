"""Files that only name classes, for the masks or the YOLO labels beside them."""

import re
from typing import Any

from crackdist.masks.classes import NamedClass, class_name
from crackdist.masks.shapes import LabelFile

_TEXT_NAME = re.compile(
    r"_?(class(es|.?names|.?dict|.?list|.?map)|labels|label.?(map|names|colou?rs))\.(txt|csv)|.*\.(names|labels)"
)
_COLOUR = r"(?P<colour>\d+[, \t]+\d+[, \t]+\d+)"
_LINES = (
    rf"(?P<name>[^:]+):{_COLOUR}?:.*",  # CVAT's labelmap.txt
    rf"{_COLOUR}\s+(?P<name>.+)",  # CamVid's label_colors.txt
    rf"(?P<name>[^,]+),\s*{_COLOUR}",  # class_dict.csv
    r"(?P<number>\d+)\s*[,;:\s]\s*(?P<name>.+)",  # Roboflow's _classes.csv
    r"(?P<name>.+?)\s*[,;:]\s*(?P<number>\d+)",
    r"(?P<name>.+)",
)


def recognises_name(file_name: str) -> bool:
    return _TEXT_NAME.fullmatch(file_name.lower()) is not None


def read_text(text: str, has_header: bool) -> LabelFile | None:
    """None for a list of photos, which goes by the same names."""
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.startswith("#")]
    if any(re.search(r"\.(jpe?g|png|tiff?|bmp)\b", line, re.IGNORECASE) for line in lines):
        return None
    if lines and (lines[0] == "__ignore__" or (has_header and not re.search(r"\d", lines[0]))):
        del lines[0]  # LabelMe numbers it -1
    for pattern in _LINES:
        found = [match.groupdict() for line in lines if (match := re.fullmatch(pattern, line))]
        if len(found) == len(lines):
            break
    classes = [
        NamedClass(class_name(each["name"]), int(each.get("number", index)), _colour(each.get("colour")))
        for index, each in enumerate(found)
    ]
    return LabelFile("list of classes", classes=classes)


def read_json(content: Any, file_name: str) -> LabelFile | None:
    if not isinstance(content, dict):
        return None
    if file_name == "dataset.json" and isinstance(labels := content.get("labels"), dict):
        # Version 1 maps numbers to names. In version 2, a name may stand for a region of several numbers.
        is_old = all(isinstance(value, str) and key.isdecimal() for key, value in labels.items())
        pairs = [(value, key) if is_old else (key, value) for key, value in labels.items()]
        classes = [
            NamedClass(class_name(name), int(number))
            for name, numbers in pairs
            for number in (numbers if isinstance(numbers, list) else [numbers])
        ]
        return LabelFile("nnU-Net", classes=classes)
    if file_name == "id2label.json":
        classes = [NamedClass(class_name(name), int(number)) for number, name in content.items()]
        return LabelFile("list of classes", classes=classes)
    if file_name == "obj_class_to_machine_color.json":
        classes = [NamedClass(class_name(name), rgb[0], tuple(rgb)) for name, rgb in content.items()]
        return LabelFile("Supervisely", classes=classes)
    if file_name == "meta.json" and "classes" in content:
        return LabelFile(
            "Supervisely", classes=[NamedClass(class_name(each["title"])) for each in content["classes"]]
        )
    if file_name == "notes.json" and "categories" in content:
        classes = [NamedClass(class_name(each["name"]), each["id"]) for each in content["categories"]]
        return LabelFile("Label Studio", classes=classes)
    return None


def _colour(text: str | None) -> tuple[int, ...] | None:
    return tuple(map(int, re.findall(r"\d+", text))) if text else None
