import os

import pytest

from crackdist.errors import InputError
from crackdist.storage import Location
from crackdist.survey.discovery import add_masks, find_photos


def folder_with(path, *names):
    folder = Location.parse(path)
    for name in names:
        (folder / name).write_bytes(b"x")
    return folder


def paired(tmp_path, photos, masks, masks_folder="masks"):
    folder = folder_with(tmp_path / masks_folder, *masks)
    source = find_photos(folder_with(tmp_path / "photos", *photos), Location.parse(tmp_path / "out"))
    add_masks(source, folder)
    return source, {path: mask.relative_path for path, mask in source.masks.items()}


def test_photos_are_found_and_other_files_counted_or_left_out(tmp_path):
    photos = [".hidden/e.png", "A.JPG", "b c/é[1]*.Tiff", "d.dng", "masks/m.jpg", "report/r.jpg"]
    left_out = [
        "._A.JPG",
        "b c/.thumbnails/t.jpg",
        "@eaDir/A.JPG/t.jpg",
        "MISC/THM/t.jpg",
        ".Trash-1000/t.jpg",
    ]
    results = ["out/masks/A.JPG.png", "older/crackdist.json", "older/masks/A.JPG.png"]
    root = folder_with(tmp_path, *photos, *left_out, *results, "a.MP4", "b.mp4", "README")
    source = find_photos(root, root / "out")
    assert list(source.photos) == photos
    assert source.skipped_by_suffix == {".mp4": 2, "README": 1}


def test_photos_that_are_kept_in_a_result_folder_are_found(tmp_path):
    photos = ["day1/a.jpg", "day1/masks-of-pier/b.jpg", "site/raw/c.jpg"]
    written = ["crackdist.json", "summary.json", ".lock", "masks/a.jpg.png", "export/cracks.csv"]
    folders = ["", "day1/", "site/"]
    root = folder_with(tmp_path, *photos, *(folder + name for folder in folders for name in written))
    source = find_photos(root, root / "day1")
    assert list(source.photos) == photos and not source.skipped_by_suffix


def test_one_photo_belongs_to_its_folder(tmp_path):
    root = folder_with(tmp_path, "a.jpg", "b.jpg")
    source = find_photos(root / "a.jpg", root / "out")
    assert source.root == root and list(source.photos) == ["a.jpg"]


def test_a_name_that_is_not_utf8_gets_a_readable_path(tmp_path):
    root = folder_with(tmp_path, os.fsdecode(b"caf\xe9.jpg"))
    assert list(find_photos(root, root / "out").photos) == ["caf\\xe9.jpg"]


@pytest.mark.parametrize(
    ("photos", "out", "message"),
    [
        ("missing", "out", "does not exist"),
        ("videos", "out", r"only 1 \.mp4"),
        ("videos", "videos", "own folder"),
    ],
)
def test_an_unusable_source_is_refused(tmp_path, photos, out, message):
    root = folder_with(tmp_path, "videos/a.mp4")
    with pytest.raises(InputError, match=message):
        find_photos(root / photos, root / out)


def test_masks_pair_by_either_name_and_strays_are_reported(tmp_path):
    source, masks = paired(
        tmp_path,
        ["a.jpg", "b.jpg", "sub/C.JPG", "none.jpg", "é.jpg"],
        ["a.png", "b.png", "b.jpg.png", "sub/c.PNG", "e\u0301.png", "stray.png", "._a.png"],
    )
    assert masks == {"a.jpg": "a.png", "b.jpg": "b.jpg.png", "sub/C.JPG": "sub/c.PNG", "é.jpg": "e\u0301.png"}
    assert source.unmatched_masks == ["b.png", "stray.png"]


def test_a_mask_that_fits_two_photos_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a\.dng or of a\.jpg"):
        paired(tmp_path, ["a.jpg", "a.dng"], ["a.png"])


@pytest.mark.parametrize("masks_folder", ["photos", "photos/masks"])
def test_masks_inside_the_source_are_not_photos(tmp_path, masks_folder):
    source, masks = paired(tmp_path, ["a.jpg", "b.png", "c.png"], ["a.png", "b.png.png"], masks_folder)
    assert list(source.photos) == ["a.jpg", "b.png", "c.png"]
    assert masks == {"a.jpg": "a.png", "b.png": "b.png.png"}
