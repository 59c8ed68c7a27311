"""Label Studio's JSON and JSON-MIN exports."""

import base64
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np

from crackdist.imaging.decode import is_photo_name
from crackdist.masks.classes import UNNAMED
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
    unpack_png,
    unsupported,
)

Fields = dict[str, Any]
_TEXT_KEYS = {"choices", "text", "rating", "number", "taxonomy"}


def recognises(content: Any) -> bool:
    task = content[0] if isinstance(content, list) and content else content
    if not isinstance(task, dict):
        return False
    if isinstance(task.get("data"), dict):
        return "annotations" in task or "completions" in task
    return isinstance(content, list) and any(
        isinstance(each, dict) and {"annotation_id", "annotator"} <= each.keys() for each in content
    )


def read(content: list[Fields] | Fields) -> LabelFile:
    tasks = content if isinstance(content, list) else [content]
    return LabelFile("Label Studio", photos=[_photo(task) for task in tasks])


def _photo(task: Fields) -> Listed:
    is_whole = isinstance(task.get("data"), dict)
    data = task["data"] if is_whole else task
    paths = (_path(value) for value in (data.get("image"), *data.values()) if isinstance(value, str))
    path = next(filter(is_photo_name, paths), None) or task["file_upload"]
    regions = _regions(task) if is_whole else _minimal_regions(task)
    if regions is None:
        return Listed(path, None)
    size_wh = size_of(regions[0]["original_width"], regions[0]["original_height"]) if regions else None
    shapes = [_shape(name, region) for region in regions for name in _names(region) or [UNNAMED]]
    return Listed(path, Drawing(shapes, size_wh))


def _path(url: str) -> str:
    """An upload, an address in a bucket, or /data/local-files/?d=path."""
    parts = urlsplit(url)
    query = parse_qs(parts.query)
    if "fileuri" in query:
        return base64.urlsafe_b64decode(query["fileuri"][0]).decode()
    return query["d"][0] if "d" in query else unquote(parts.path)


def _regions(task: Fields) -> list[Fields] | None:
    """Of the annotation marked as ground truth, or else the latest. Predictions and drafts are no labels."""
    done = [
        each
        for each in task.get("annotations") or task.get("completions") or []
        if not (each.get("was_cancelled") or each.get("skipped"))
    ]
    if not done:
        return None
    chosen = max(done[::-1], key=lambda each: (bool(each.get("ground_truth")), each.get("updated_at") or ""))
    regions: dict[object, Fields] = {}  # a shape and its class may be two results with one id
    for index, result in enumerate(chosen["result"]):
        if "original_width" in result and _TEXT_KEYS.isdisjoint(result["value"]):
            regions.setdefault(result.get("id", index), {}).update(result | result["value"])
    return list(regions.values())


def _minimal_regions(task: Fields) -> list[Fields] | None:
    if not task.get("annotation_id") or task.get("was_cancelled"):
        return None
    results = (each for value in task.values() if isinstance(value, list) for each in value)
    return [each for each in results if isinstance(each, dict) and "original_width" in each]


def _names(region: Fields) -> list[str]:
    return [name for key, names in region.items() if key.endswith("labels") for name in names]


def _shape(name: str, region: Fields) -> Shape:
    if "rle" in region:
        return bitmap(name, (0, 0), bytes(region["rle"]), _unpack_runs)
    if "imageDataURL" in region:
        return bitmap(name, (0, 0), base64.b64decode(region["imageDataURL"].partition(",")[2]), unpack_png)
    per_cent = np.array([region["original_width"], region["original_height"]]) / 100
    if "points" in region:
        return shape(name, "area" if region.get("closed", True) else "line", region["points"] * per_cent)
    if "vertices" in region:
        xy = [(vertex["x"], vertex["y"]) for vertex in region["vertices"]] * per_cent
        return shape(name, "area" if region.get("closed") else "line", xy)
    if "radiusX" in region:
        xy = ellipse(*(region[key] for key in ("x", "y", "radiusX", "radiusY"))) * per_cent
        return shape(name, "area", turned(xy, region.get("rotation", 0)))
    if "height" in region:
        xy = corners(*(region[key] for key in ("x", "y", "width", "height"))) * per_cent
        return shape(name, "box", turned(xy, region.get("rotation", 0), xy[0]))
    return unsupported(name, region.get("type", "key point"))


def _unpack_runs(packed: bytes, size_wh: Size) -> Mask:
    """A stream of bits that spells the photo's RGBA bytes, as runs of one byte or of several."""
    bits, position = f"{int.from_bytes(packed):0{8 * len(packed)}b}", 0

    def take(count: int) -> int:
        nonlocal position
        position += count
        if position > len(bits):
            raise ValueError("a brush stroke is cut short")
        return int(bits[position - count : position], 2)

    alpha = np.zeros(size_wh[0] * size_wh[1], np.uint8)
    if take(32) != 4 * alpha.size:
        raise ValueError("a brush stroke is not of its photo's size")
    value_bits, length_bits = take(5) + 1, [take(4) + 1 for _ in range(4)]
    start = 0
    while start < 4 * alpha.size:
        repeats, length = take(1), take(length_bits[take(2)]) + 1
        values = (
            take(value_bits) if repeats else [take(value_bits) for _ in range(length)][(3 - start) % 4 :: 4]
        )
        alpha[start // 4 : (start + length) // 4] = values
        start += length
    return (alpha > alpha.max() // 2).reshape(size_wh[::-1])
