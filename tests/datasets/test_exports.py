import json
import pickle
import shutil
from functools import partial

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from crackdist import InputError
from crackdist.datasets.checks import check_labelled_sets
from crackdist.datasets.labelled import find_labelled_set, find_labelled_sets
from crackdist.masks.labels import CRACK, IGNORED, SOUND, write_label_map
from crackdist.metrics.pixels import max_within
from crackdist.storage import Location
from tests.support import exports
from tests.support.exports import LINE, MASKS, OUTLINES, SCENES, write
from tests.support.labelled import write_pairs, write_picture


def line_as_polygon(name, points=LINE):
    """As LabelMe's converter writes it."""
    if name == "spall":
        return {"segmentation": [np.ravel(OUTLINES[name]).tolist()]}
    stroke = Image.new("1", exports.SIZE_WH)
    ImageDraw.Draw(stroke).line(np.ravel(points).tolist(), 1, 10)
    return {"segmentation": [np.ravel(points).tolist()], "area": float(np.sum(stroke))}


EXPORTS = {
    "CVAT lines": exports.cvat,
    "CVAT polygons": partial(exports.cvat, crack="polygon"),
    "CVAT brush": partial(exports.cvat, crack="mask"),
    "CVAT masks": exports.cvat_masks,
    "COCO": exports.coco,
    "COCO of Label Studio": partial(exports.coco, name="images\\1\\12345678-{}.jpg"),
    "COCO of LabelMe's lines": partial(exports.coco, annotate=line_as_polygon),
    "COCO of lines without areas": partial(
        exports.coco, annotate=lambda name: line_as_polygon(name) | {"area": 0}
    ),
    "LabelMe": exports.labelme,
    "LabelMe 2": partial(exports.labelme, sized=False),
    "LabelMe in GBK": partial(exports.labelme, names={"crack": "裂缝", "spall": "剥落"}, encoding="gbk"),
    "LabelMe in Shift JIS": partial(
        exports.labelme, names={"crack": "ひび割れ", "spall": "表面"}, encoding="cp932"
    ),
    "LabelMe in Western": partial(
        exports.labelme, names={"crack": "Riss", "spall": "Ablösung"}, encoding="cp1252"
    ),
    "LabelMe in UTF-16": partial(exports.labelme, encoding="utf-16"),
    "LabelMe folders": exports.labelme_folders,
    "LabelMe VOC": exports.labelme_voc,
    "Label Studio brush": exports.label_studio,
    "Label Studio polygons": partial(
        exports.label_studio, brush=False, url="/data/local-files/?d=x/{}%20(1).jpg"
    ),
    "Label Studio minimal": partial(exports.label_studio, minimal=True, url="s3://bucket/{} (1).jpg"),
    "YOLO": exports.yolo,
    "YOLO with classes.txt": partial(exports.yolo, names=("labels/classes.txt", "rust\nspall\ncrack\n")),
    "YOLO of Label Studio": partial(exports.yolo, label="labels/0badf00d-{}.txt"),
    "VIA": exports.via,
    **{f"VIA {form}": partial(exports.via, form=form) for form in ("project", "csv", "1", "3")},
    "Supervisely": exports.supervisely,
    "nnU-Net": partial(exports.nnunet, labels={"background": 0, "damage": [1, 2], "crack": 2}),
    "nnU-Net 1": partial(exports.nnunet, labels={"0": "background", "1": "spall", "2": "crack"}),
    "Roboflow masks": partial(
        exports.numbered_masks,
        names=("train/_classes.csv", "Pixel Value, Class\n0, background\n1, spall\n2, crack"),
        photo="train/{}_jpg.rf.ab12.jpg",
        mask="train/{}_jpg.rf.ab12_mask.png",
    ),
    "a list without the background": partial(exports.numbered_masks, names=("classes.txt", "spall\ncrack")),
    "id2label.json": partial(exports.numbered_masks, names=("id2label.json", '{"1": "spall", "2": "crack"}')),
    "CrackForest": exports.crackforest,
}


def labels(root, crack_value=None):
    """In the order of the photos' names, and read as a worker would, after a journey."""
    labelled = find_labelled_set(root, crack_value)
    photos = sorted(labelled.split("train") + labelled.split("val"), key=lambda photo: photo.name)
    return [photo.decode()[1] for photo in pickle.loads(pickle.dumps(photos))]


def assert_shows(found, name):
    for label, names in zip(found, SCENES.values(), strict=True):
        truth = MASKS[name] & (name in names)
        assert not (label == CRACK)[~max_within(truth, 2)].any()
        assert not label[~max_within(truth, 8)].any()
        assert (label == CRACK)[truth].sum() >= 0.7 * truth.sum()


@pytest.mark.parametrize("export", EXPORTS)
def test_every_export_gives_the_cracks_and_not_the_spalls(tmp_path, export):
    EXPORTS[export](tmp_path)
    assert_shows(labels(tmp_path), "crack")
    assert not any("belong to no photo" in note for note in find_labelled_set(tmp_path).notes)


@pytest.mark.parametrize(
    "export", ["CVAT lines", "CVAT masks", "LabelMe folders", "YOLO", "VIA 3", "nnU-Net 1"]
)
def test_any_class_can_be_named(tmp_path, export):
    EXPORTS[export](tmp_path)
    assert_shows(labels(tmp_path, "Spall"), "spall")
    with pytest.raises(InputError, match=r"'crack'.*'spall'.*--crack-value"):
        labels(tmp_path, "crak")


@pytest.mark.parametrize(
    ("export", "crack_value"),
    [("CVAT masks", "0,128,0"), ("LabelMe VOC", 2), ("LabelMe VOC", "green"), ("YOLO", 2)],
)
def test_a_class_by_its_number_or_colour(tmp_path, export, crack_value):
    EXPORTS[export](tmp_path)
    assert_shows(labels(tmp_path, crack_value), "crack")


@pytest.mark.parametrize(
    "export",
    [
        "CVAT lines",
        "CVAT masks",
        "COCO",
        "LabelMe",
        "LabelMe VOC",
        "YOLO",
        "Supervisely",
        "nnU-Net",
        "Roboflow masks",
        "VIA 3",
    ],
)
def test_no_class_is_crack_by_being_the_only_one_left(tmp_path, export, monkeypatch):
    for stem in "ab":
        monkeypatch.setitem(SCENES, stem, ("spall",))
    EXPORTS[export](tmp_path)
    with pytest.raises(InputError, match=r"'crack'.*polylines|classes 'spall'\. Name"):
        check_labelled_sets([find_labelled_set(tmp_path)])


def test_another_kind_of_crack_does_not_stand_in_for_an_empty_class(tmp_path):
    exports.yolo(tmp_path, names=("data.yaml", "names: [crack, spall, map cracking]"))
    with pytest.raises(InputError, match="--crack-value"):
        labels(tmp_path)


def test_labels_with_next_to_nothing_sound_are_warned_of(tmp_path):
    exports.write_photos(tmp_path)
    for stem in SCENES:
        write_picture(
            tmp_path / f"masks/{stem}.png", np.where(MASKS["crack"], CRACK, IGNORED).astype(np.uint8)
        )
    write_label_map(Location.parse(tmp_path))
    assert "fewer pixels are sound" in check_labelled_sets([find_labelled_set(tmp_path)])[-1]


def test_a_name_wins_over_a_number_and_roboflows_parent_is_no_class(tmp_path):
    exports.coco(tmp_path)
    content = json.loads((tmp_path / "result.json").read_text())
    named = [{"id": 1, "name": "2"}, {"id": 2, "name": "1"}]
    content["categories"] = [
        {"id": 0, "name": "cracks"},
        *(each | {"supercategory": "cracks"} for each in named),
    ]
    write(tmp_path / "result.json", content)
    assert_shows(labels(tmp_path, 1), "crack")
    with pytest.raises(InputError, match=r"classes '1', '2'\. Name"):
        labels(tmp_path)


def test_sets_that_are_used_together_may_name_cracks_differently(tmp_path):
    exports.labelme(tmp_path / "one", names={"crack": "K"})
    exports.labelme(tmp_path / "two", names={"crack": "F"})
    write_pairs(tmp_path / "plain", {"images/a.jpg": "masks/a.png"})
    sets = find_labelled_sets(sorted(tmp_path.iterdir()), "k,f", open_test=True)
    assert [set(each.classes.cracks) for each in sets] == [{"k"}, set(), {"f"}]
    assert sets[1].train[0].read()[1].any()
    with pytest.raises(InputError, match="--crack-value"):
        find_labelled_sets(sorted(tmp_path.iterdir()), "k,f,g", open_test=True)


def test_a_line_that_folds_back_is_told_by_its_area(tmp_path):
    hook = [[20, 20], [100, 20], [100, 70], [24, 70]]
    exports.coco(tmp_path, partial(line_as_polygon, points=hook))
    assert not labels(tmp_path)[1][35:55, 30:85].any()


def test_boxes_are_ignored_and_a_set_of_boxes_is_refused(tmp_path):
    exports.yolo(tmp_path)
    write(tmp_path / "labels/b.txt", "2 0.5 0.5 0.5 0.5")
    assert set(labels(tmp_path)[1][26:70, 34:94].ravel()) == {IGNORED}
    assert "only a box" in find_labelled_set(tmp_path).notes[0]
    write(tmp_path / "labels/a.txt", "2 0.5 0.5 0.5 0.5")
    with pytest.raises(InputError, match="only a box"):
        labels(tmp_path)


def test_yolo_needs_no_file_for_a_few_sound_photos(tmp_path):
    exports.yolo(tmp_path)
    (tmp_path / "labels/d.txt").unlink()
    assert_shows(labels(tmp_path), "crack")
    assert "count as crack-free" in find_labelled_set(tmp_path).notes[0]
    (tmp_path / "labels/c.txt").unlink()
    with pytest.raises(InputError, match=r"expected labels/c\.txt"):
        labels(tmp_path)


def test_yolo_names_any_folder_as_a_split(tmp_path):
    for folder in ("north", "south"):
        exports.yolo(tmp_path / folder)
        (tmp_path / folder / "data.yaml").unlink()
    write(
        tmp_path / "x.yaml", "train: [../north/images]\nval: /old/south/images\nnames: {1: spall, 2: crack}"
    )
    assert [photo.name for photo in find_labelled_set(tmp_path).val] == [
        f"south/images/{stem}.jpg" for stem in SCENES
    ]


def test_a_task_that_was_skipped_is_not_crack_free(tmp_path):
    exports.label_studio(tmp_path)
    tasks = json.loads((tmp_path / "project-1.json").read_text())
    del tasks[1]["annotations"][0]
    write(tmp_path / "project-1.json", tasks)
    assert len(labels(tmp_path)) == 3
    assert find_labelled_set(tmp_path).notes == [
        "left out photos that were skipped in labelling (1): images/b (1).jpg"
    ]


def test_labelmes_export_folders_beside_their_sources_are_no_more_photos(tmp_path):
    exports.labelme(tmp_path)
    exports.labelme_folders(tmp_path)
    assert_shows(labels(tmp_path), "crack")


@pytest.mark.parametrize(
    ("export", "file", "old", "new", "message"),
    [
        ("CVAT lines", "annotations.xml", "</annotations>", "", "annotations.xml cannot be read as CVAT"),
        ("CVAT lines", "annotations.xml", "<image", "<track/><image", "CVAT for images"),
        ("CVAT lines", "annotations.xml", "polyline", "cuboid", "drawn as 'cuboid'"),
        ("CVAT brush", "annotations.xml", 'width="115"', 'width="99"', "run lengths"),
        ("YOLO", "labels/a.txt", "2 ", "7 ", "class 7"),
        ("YOLO", "labels/a.txt", " 0.", " 90.", "from 0 to 1"),
        ("YOLO", "data.yaml", "]", "", "data.yaml cannot be read"),
        ("Label Studio brush", "project-1.json", '"rle": [0, ', '"rle": [', "not of its photo's size"),
        ("Supervisely", "ds/ann/a.jpg.json", '"origin"', '"corner"', "lacks 'origin'"),
        ("Supervisely", "ds/ann/a.jpg.json", '"data": "', '"data": "AAAA', "cannot be drawn"),
        ("LabelMe", "a.json", "[12, 18]", "[1e9, NaN]", "far outside"),
    ],
)
def test_a_damaged_export_names_its_file_and_the_cause(tmp_path, export, file, old, new, message):
    EXPORTS[export](tmp_path)
    write(tmp_path / file, (tmp_path / file).read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        labels(tmp_path)


@pytest.mark.parametrize("form", ["palette", "grey", "rgb"])
@pytest.mark.parametrize("names", ["", "_background_\ncrack", "_background_\ncrack\nspall"])
def test_void_is_ignored_even_in_a_mask_that_holds_nothing_else(tmp_path, form, names):
    exports.write_photos(tmp_path)
    write(tmp_path / "class_names.txt", names)
    for stem in SCENES:
        numbers = (exports.numbers_of(stem) == 2).astype(np.uint8)
        numbers[:8] = 255
        exports.write_indexed(path := tmp_path / f"masks/{stem}.png", numbers)
        if form != "palette":
            (Image.open(path).convert("RGB") if form == "rgb" else Image.fromarray(numbers)).save(path)
    found = labels(tmp_path, "128,0,0" if form == "rgb" else None if names else 1)
    assert all((label[:8] == IGNORED).all() for label in found)
    assert_shows([np.vstack([0 * label[:8], label[8:]]) for label in found], "crack")


def test_white_is_crack_where_crack_is_the_only_class_and_no_mask_has_its_number(tmp_path):
    truth = write_pairs(tmp_path, {"images/a.jpg": "masks/a.png"})["images/a.jpg"]
    write(tmp_path / "classes.txt", "background\ncrack")
    assert np.array_equal(labels(tmp_path)[0], truth * CRACK)


def test_128_is_ignored_only_where_the_folder_says_so(tmp_path):
    exports.write_photos(tmp_path)
    stored = {stem: np.array([SOUND, IGNORED, CRACK], np.uint8)[exports.numbers_of(stem)] for stem in SCENES}
    for stem, label in stored.items():
        write_picture(tmp_path / f"masks/{stem}.png", label)
    with pytest.raises(InputError, match="several classes"):
        labels(tmp_path)
    write_label_map(Location.parse(tmp_path))
    for crack_value in (None, 255, "crack"):
        assert np.array_equal(labels(tmp_path, crack_value), list(stored.values()))
    (tmp_path / "masks/b.png").unlink()
    for suffix in ("png", "jpg"):
        write_picture(path := tmp_path / f"masks/b.{suffix}", cv2.GaussianBlur(stored["b"], (0, 0), 0.8))
        assert_shows([label * (label == CRACK) for label in labels(tmp_path)], "crack")
        assert IGNORED not in labels(tmp_path)[1]
        path.unlink()


def test_numbered_classes_that_never_share_a_mask_are_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(SCENES, "a", ("crack",))
    exports.numbered_masks(tmp_path, ("readme.md", ""))
    with pytest.raises(InputError, match=r"several classes.*--crack-value"):
        check_labelled_sets([find_labelled_set(tmp_path)])


@pytest.mark.parametrize("copy", ["{}_jpg.rf.{}f3", "{}_aug{}", "aug_{1}_{0}", "{}_rot9{}_flip"])
@pytest.mark.parametrize("photo", ["deck_{:04}", "{}", "north{}wall"])
@pytest.mark.parametrize("count", [2, 25])
def test_copies_of_a_photo_stay_on_one_side(tmp_path, copy, photo, count):
    originals = {copy.format(photo.format(n), k): n for n in range(count) for k in range(3)}
    for stem in originals:
        for suffix in ("jpg", "png"):
            (tmp_path / f"{stem}.{suffix}").touch()
    labelled = find_labelled_set(tmp_path)
    train, val = ({originals[one.name[:-4]] for one in split} for split in (labelled.train, labelled.val))
    assert train and val and not train & val


def test_copies_on_both_sides_of_a_given_split_are_warned_of(tmp_path):
    write_pairs(tmp_path, {"train/a_jpg.rf.1.jpg": "train/a_jpg.rf.1.png"})
    shutil.copytree(tmp_path / "train", tmp_path / "valid")
    assert "copies in two splits" in find_labelled_set(tmp_path).notes[0]
