"""One small scene, as each labelling tool exports it: a crack and a spall, a spall alone, and nothing."""

import base64
import csv
import json
import zlib

import cv2
import numpy as np
from PIL import Image
from scipy.io import savemat

from tests.support.labelled import write_picture

WIDTH, HEIGHT = SIZE_WH = 128, 96
LINE = [[12, 20], [30, 34], [50, 42], [70, 42], [92, 33], [112, 17]]
OUTLINES = {
    "crack": [[x, y - 2] for x, y in LINE] + [[x, y + 2] for x, y in LINE[::-1]],
    "spall": [[20, 66], [50, 62], [56, 84], [24, 88]],
}
MASKS = {
    name: cv2.fillPoly(np.zeros((HEIGHT, WIDTH), np.uint8), [np.array(points)], 1) > 0
    for name, points in OUTLINES.items()
}
SCENES = {"a": ("crack", "spall"), "b": ("crack",), "c": ("spall",), "d": ()}
NUMBERS = {"spall": 1, "crack": 2}
COLOURS = np.array([(0, 0, 0), (128, 0, 0), (0, 128, 0)], np.uint8)


def photo_of(stem):
    grey = 150 + np.random.default_rng(zlib.crc32(stem.encode())).integers(0, 30, (HEIGHT, WIDTH))
    for name in SCENES[stem]:
        grey[MASKS[name]] -= 110
    return np.dstack([grey.astype(np.uint8)] * 3)


def numbers_of(stem):
    return sum(
        (MASKS[name] * np.uint8(NUMBERS[name]) for name in SCENES[stem]),
        np.zeros_like(MASKS["crack"], np.uint8),
    )


def write_photos(root, path="images/{}.jpg"):
    for stem in SCENES:
        write_picture(root / path.format(stem), photo_of(stem))


def write(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        content if isinstance(content, str) else json.dumps(content, ensure_ascii=False), encoding
    )


def write_indexed(path, numbers):
    image = Image.fromarray(numbers)
    image.putpalette([*COLOURS.ravel().tolist(), *[9] * 3 * 252, 224, 224, 192])
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


def runs_of(values):
    starts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
    return values[starts].tolist(), np.diff(starts, append=len(values)).tolist()


def cvat(root, crack="polyline"):
    def element(name):
        if name == "crack" and crack == "mask":
            runs = ", ".join(map(str, runs_of(MASKS[name][10:50, 5:120].ravel())[1]))
            return f'<mask label="Crack" rle="{runs}" left="5" top="10" width="115" height="40"/>'
        kind, points = (
            (crack, LINE) if name == "crack" and crack == "polyline" else ("polygon", OUTLINES[name])
        )
        return f'<{kind} label="{name.title()}" points="{";".join(f"{x},{y}" for x, y in points)}"/>'

    write_photos(root, "images/default/{}.jpg")
    images = "".join(
        f'<image name="{stem}.jpg" subset="default" width="{WIDTH}" height="{HEIGHT}"><tag label="Crack"/>'
        f"{''.join(map(element, names))}</image>"
        for stem, names in SCENES.items()
    )
    labels = "<labels><label><name>Spall</name></label><label><name>Crack</name></label></labels>"
    write(
        root / "annotations.xml",
        f"<annotations><meta><project>{labels}</project></meta>{images}</annotations>",
    )


def cvat_masks(root):
    write_photos(root, "JPEGImages/{}.jpg")
    write(
        root / "labelmap.txt",
        "# label:color_rgb:parts:actions\nbackground:0,0,0::\nspall:128,0,0::\ncrack:0,128,0::\n",
    )
    write(root / "ImageSets/Segmentation/default.txt", "\n".join(SCENES))
    for stem in SCENES:
        write_picture(root / f"SegmentationClass/{stem}.png", COLOURS[numbers_of(stem)][..., ::-1])
        write_picture(root / f"SegmentationObject/{stem}.png", numbers_of(stem))


def coco(root, annotate=lambda name: {"segmentation": [np.ravel(OUTLINES[name]).tolist()]}, name="{}.jpg"):
    write_photos(root)
    content = {
        "categories": [{"id": number, "name": name} for name, number in NUMBERS.items()],
        "images": [
            {"id": stem, "file_name": name.format(stem), "width": WIDTH, "height": HEIGHT} for stem in SCENES
        ],
        "annotations": [
            {"image_id": stem, "category_id": NUMBERS[name], **annotate(name)}
            for stem, names in SCENES.items()
            for name in names
            if annotate(name)
        ],
    }
    write(root / "result.json", content)


def labelme(root, names=None, encoding="utf-8", sized=True):
    write_photos(root, "{}.jpg")
    for stem, drawn in SCENES.items():
        shapes = [{"label": (names or {}).get(name, name), "points": OUTLINES[name]} for name in drawn]
        size = {"imageWidth": WIDTH, "imageHeight": HEIGHT} if sized else {}
        write(root / f"{stem}.json", {"shapes": shapes, "imagePath": f"{stem}.jpg", **size}, encoding)


def labelme_folders(root):
    """Each folder numbers its classes anew."""
    for stem, names in SCENES.items():
        write_picture(root / f"{stem}_json/img.png", photo_of(stem))
        write_picture(root / f"{stem}_json/label_viz.png", photo_of(stem))
        numbers = sum((MASKS[name] * (index + 1) for index, name in enumerate(names)), 0 * numbers_of(stem))
        write_indexed(root / f"{stem}_json/label.png", numbers.astype(np.uint8))
        write(root / f"{stem}_json/label_names.txt", "\n".join(["_background_", *names]))


def labelme_voc(root):
    write_photos(root, "JPEGImages/{}.jpg")
    write_photos(root, "SegmentationClassVisualization/{}.jpg")
    write(root / "class_names.txt", "_background_\nspall\ncrack")
    for stem in SCENES:
        write_indexed(root / f"SegmentationClassPNG/{stem}.png", numbers_of(stem))


def brush_runs(mask):
    """Long stretches as one repeated byte, and short ones spelt out."""
    bits = f"{4 * mask.size:032b}{7:05b}{2:04b}{3:04b}{7:04b}{15:04b}"
    for value, length in zip(*runs_of(mask.ravel().repeat(4) * 255), strict=True):
        for part in (length - 3, 3):
            repeats = part > 3
            bits += f"{repeats:d}11{part - 1:016b}" + f"{value:08b}" * (1 if repeats else part)
    bits += "0" * (-len(bits) % 8)
    return list(int(bits, 2).to_bytes(len(bits) // 8))


def label_studio(root, brush=True, minimal=False, url="/data/upload/1/0badf00d-{}_1.jpg"):
    def value(name):
        if brush:
            return {"format": "rle", "rle": brush_runs(MASKS[name]), "brushlabels": [name]}
        return {"points": (np.array(OUTLINES[name]) * 100 / SIZE_WH).tolist(), "polygonlabels": [name]}

    write_photos(root, "images/{} (1).jpg")
    size, tasks = {"original_width": WIDTH, "original_height": HEIGHT}, []
    for stem, names in SCENES.items():
        data = {"image": url.format(stem)}
        if minimal:
            tasks.append(
                data | {"annotation_id": 1, "annotator": 1, "tag": [value(name) | size for name in names]}
            )
        else:
            result = [size | {"id": name, "value": value(name)} for name in names]
            annotations = [{"result": result}, {"result": [], "was_cancelled": True}]
            tasks.append({"data": data, "annotations": annotations})
    write(root / "project-1.json", tasks)


def yolo(root, names=("data.yaml", "names: [rust, spall, crack]"), label="labels/{}.txt"):
    write_photos(root)
    write(root / names[0], names[1])
    for stem, drawn in SCENES.items():
        lines = [[NUMBERS[name], *(np.array(OUTLINES[name]) / SIZE_WH).ravel()] for name in drawn]
        write(root / label.format(stem), "".join(" ".join(map(str, line)) + "\r\n" for line in lines))


def via(root, form="export"):
    def region(name):
        x, y = np.transpose(LINE if name == "crack" else OUTLINES[name]).tolist()
        drawn = {"name": "polyline" if name == "crack" else "polygon", "all_points_x": x, "all_points_y": y}
        return {"shape_attributes": drawn, "region_attributes": {"depth": "3", "what": {name: True}}}

    write_photos(root, "{}.jpg")
    photos = {
        stem: {"filename": f"{stem}.jpg", "regions": list(map(region, names))}
        for stem, names in SCENES.items()
    }
    if form == "csv":
        with (root / "via.csv").open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["filename", "region_shape_attributes", "region_attributes"])
            for photo in photos.values():
                for each in photo["regions"] or [{"shape_attributes": {}, "region_attributes": {}}]:
                    rows.writerow([photo["filename"], *map(json.dumps, each.values())])
        return
    if form == "1":
        photos = {key: each | {"regions": dict(enumerate(each["regions"]))} for key, each in photos.items()}
    if form == "3":
        xy = {"crack": [6, *np.ravel(LINE).tolist()], "spall": [7, *np.ravel(OUTLINES["spall"]).tolist()]}
        photos = {
            "project": {},
            "attribute": {"1": {"aname": "what", "options": {"1": "spall", "2": "crack"}}},
            "file": {stem: {"fname": f"{stem}.jpg"} for stem in SCENES},
            "view": {stem: {"fid_list": [stem]} for stem in SCENES},
            "metadata": {
                stem + name: {"vid": stem, "xy": xy[name], "av": {"1": str(NUMBERS[name])}}
                for stem, names in SCENES.items()
                for name in names
            },
        }
    write(root / "via.json", {"_via_img_metadata": photos} if form == "project" else photos)


def supervisely(root):
    def drawn(name):
        if name == "spall":
            return {"geometryType": "polygon", "points": {"exterior": OUTLINES[name], "interior": []}}
        png = cv2.imencode(".png", np.dstack([MASKS[name][10:50, 5:120] * np.uint8(255)] * 4))[1]
        return {"bitmap": {"origin": [5, 10], "data": base64.b64encode(zlib.compress(png)).decode()}}

    write_photos(root, "ds/img/{}.jpg")
    write(root / "meta.json", {"classes": [{"title": name} for name in NUMBERS]})
    for stem, names in SCENES.items():
        objects = [{"classTitle": name, **drawn(name)} for name in names]
        write(
            root / f"ds/ann/{stem}.jpg.json", {"size": {"width": WIDTH, "height": HEIGHT}, "objects": objects}
        )
        write(root / f"ds/img_info/{stem}.jpg.json", {"id": 1})


def numbered_masks(root, names, photo="images/{}.jpg", mask="masks/{}.png"):
    write_photos(root, photo)
    write(root / names[0], names[1])
    for stem in SCENES:
        write_picture(root / mask.format(stem), numbers_of(stem))


def nnunet(root, labels):
    numbered_masks(root, ("dataset.json", {"labels": labels}), "imagesTr/{}_0000.png", "labelsTr/{}.png")
    write_picture(root / "imagesTs/e_0000.png", photo_of("a"))


def crackforest(root):
    write_photos(root, "image/{}.jpg")
    write_picture(root / "image/201.jpg", photo_of("a"))
    (root / "groundTruth").mkdir()
    for stem in SCENES:
        savemat(
            root / f"groundTruth/{stem}.mat", {"groundTruth": {"Segmentation": (numbers_of(stem) == 2) + 1}}
        )
