import base64
import json

import cv2
import numpy as np
import pytest
from pycocotools import mask as coco

from crackdist import InputError
from crackdist.datasets.labelled import find_labelled_set
from tests.support.labelled import write_pairs

SQUARE = [[10, 20], [30, 20], [30, 24], [10, 24]]
OTHER = [[50, 40], [60, 40], [60, 50], [50, 50]]


def box(left, top, right, bottom):
    mask = np.zeros((64, 96), bool)
    mask[top:bottom, left:right] = True
    return mask


def write_coco(path, outlines_by_photo, classes=("crack",)):
    """Each outline is (class number from 1, segmentation)."""
    content = {
        "categories": [{"id": number, "name": name} for number, name in enumerate(classes, start=1)],
        "images": [{"id": name, "file_name": name, "width": 96, "height": 64} for name in outlines_by_photo],
        "annotations": [
            {"image_id": name, "category_id": number, "segmentation": outline}
            for name, outlines in outlines_by_photo.items()
            for number, outline in outlines
        ],
    }
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content))


def polygon(points):
    return [np.ravel(points).tolist()]


def write_labelme(root, name, *shapes):
    write_pairs(root, {f"{name}.jpg": None})
    content = {"shapes": shapes, "imageWidth": 96, "imageHeight": 64, "imagePath": "..\\old.jpg"}
    (root / f"{name}.json").write_text(json.dumps(content))


def truths(root, crack_value=None):
    labelled = find_labelled_set(root, crack_value)
    return {
        photo.name: photo.read()[1] for split in ("train", "val", "test") for photo in labelled.split(split)
    }


def test_coco_polygons_run_lengths_and_photos_without_cracks(tmp_path):
    expected = box(10, 20, 30, 24)
    packed = coco.encode(np.asfortranarray(expected))
    runs = [10 * 64 + 20, *[4, 60] * 19, 4, 40 + 66 * 64]
    outlines = {
        "a.jpg": [(1, polygon(SQUARE))],
        "b.jpg": [(1, {"size": [64, 96], "counts": packed["counts"].decode()})],
        "c.jpg": [(1, {"size": [64, 96], "counts": runs})],
        "d.jpg": [],
    }
    write_pairs(tmp_path, {f"images/{name}": None for name in outlines})
    write_coco(tmp_path / "annotations/instances_default.json", outlines)
    (tmp_path / "info.json").write_text("[1]")
    found = truths(tmp_path)
    assert all(np.array_equal(found[f"images/{name}.jpg"], expected) for name in "abc")
    assert not found["images/d.jpg"].any()
    write_pairs(tmp_path, {"images/e.jpg": None})
    with pytest.raises(
        InputError, match=r"e.jpg has no mask .expected in annotations/instances_default.json"
    ):
        truths(tmp_path)


@pytest.mark.parametrize(
    ("photo", "annotations"),
    [
        ("{split}/1.jpg", "{split}/_annotations.coco.json"),
        ("{split}2017/1.jpg", "annotations/instances_{split}2017.json"),
        ("images/{split}.jpg", "annotations/{split}.json"),
    ],
)
def test_coco_splits_and_leaving_test_out(tmp_path, photo, annotations):
    for split in ("train", "valid", "test"):
        write_pairs(tmp_path, {(path := photo.format(split=split)): None})
        points = OTHER if split == "test" else SQUARE
        write_coco(tmp_path / annotations.format(split=split), {path.split("/")[1]: [(1, polygon(points))]})
    assert np.array_equal(find_labelled_set(tmp_path).test[0].read()[1], box(50, 40, 60, 50))
    if photo.startswith("{split}"):
        (tmp_path / annotations.format(split="test")).write_text("never opened")
    labelled = find_labelled_set(tmp_path, open_test=False)
    assert [len(labelled.split(split)) for split in ("train", "val", "test")] == [1, 1, 0]


def test_classes_are_chosen_over_the_whole_set(tmp_path):
    write_labelme(tmp_path, "a", {"label": "Crack", "points": SQUARE})
    write_labelme(tmp_path, "b", {"label": "spalling", "points": OTHER})
    assert [mask.any() for _, mask in sorted(truths(tmp_path).items())] == [True, False]
    write_labelme(tmp_path, "c", {"label": "hairline crack", "points": OTHER})
    for unclear in (None, "crak"):
        with pytest.raises(InputError, match=r"'crack', 'hairline crack', 'spalling'.*--crack-value"):
            truths(tmp_path, unclear)
    assert [mask.any() for _, mask in sorted(truths(tmp_path, "crack, hairline crack").items())] == [1, 0, 1]


def test_a_coco_class_by_its_number(tmp_path):
    write_pairs(tmp_path, {"a.jpg": None})
    write_coco(tmp_path / "c.json", {"a.jpg": [(1, []), (2, polygon(OTHER))]}, classes=("Rost", "Riss"))
    assert np.array_equal(truths(tmp_path, "2")["a.jpg"], box(50, 40, 60, 50))
    with pytest.raises(InputError, match="only a box"):
        truths(tmp_path, "rost")


def test_labelme_shapes(tmp_path):
    patch = base64.b64encode(cv2.imencode(".png", np.ones((2, 3), np.uint8))[1]).decode()
    shapes = {
        "polygon": {"points": SQUARE},
        "rectangle": {"points": [[30, 24], [10, 20]]},
        "mask": {"points": [[5.0, 6.0], [7.0, 7.0]], "mask": patch},
        "circle": {"points": [[40, 30], [43, 34]]},
    }
    for kind, shape in shapes.items():
        write_labelme(tmp_path, f"a{kind}", {"label": "Riss", "shape_type": kind, **shape})
    hole = {"label": "_background_", "points": [[15, 0], [40, 40]], "shape_type": "rectangle"}
    write_labelme(tmp_path, "ahole", {"label": "Riss", "points": SQUARE}, hole)
    found = {name[1:-4]: mask for name, mask in truths(tmp_path).items()}
    assert np.array_equal(found["polygon"], box(10, 20, 31, 25))
    assert np.array_equal(found["rectangle"], found["polygon"])
    assert np.array_equal(found["hole"], box(10, 20, 15, 25))
    assert np.array_equal(found["mask"], box(5, 6, 8, 8))
    assert found["circle"][30].sum() == 11


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"shapes": [', "a.json cannot be read as JSON"),
        ('{"shapes": []}', "imageWidth"),
        ('{"shapes": [], "imageWidth": 90000, "imageHeight": 90000}', "larger than the photo"),
        ('{"shapes": [], "imageWidth": 90, "imageHeight": 20}', "90×20"),
        (
            '{"shapes": [{"label": "c", "points": []}], "imageWidth": 96, "imageHeight": 64}',
            "cannot be drawn",
        ),
    ],
)
def test_bad_annotations_name_their_cause(tmp_path, text, message):
    write_labelme(tmp_path, "a")
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=message):
        truths(tmp_path)


def test_two_coco_files_must_agree(tmp_path):
    write_pairs(tmp_path, {"a.jpg": None})
    for name, points in (("all.json", SQUARE), ("train.json", SQUARE)):
        write_coco(tmp_path / name, {"a.jpg": [(1, polygon(points))]})
    assert list(truths(tmp_path)) == ["a.jpg"]
    write_coco(tmp_path / "old.json", {"a.jpg": [(1, polygon(OTHER))]})
    with pytest.raises(InputError, match="annotated differently"):
        truths(tmp_path)
