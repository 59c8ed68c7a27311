import os

import pytest

from crackdist.errors import InputError
from crackdist.storage import Location
from crackdist.survey.discovery import find_photos
from crackdist.survey.supplied_masks import add_masks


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
    assert source.skipped_by_suffix == {".mp4": 2, "README": 1, ".jpg": 1}
    assert sorted(source.left_out_folders) == [".Trash-1000", "@eaDir", "MISC/THM", "b c/.thumbnails"]


def test_a_full_photo_in_a_folder_named_like_previews_is_inspected(tmp_path):
    root = folder_with(tmp_path, "Thumbs/small.jpg")
    (root / "THM/pier.jpg").write_bytes(bytes(300_000))
    assert list(find_photos(root, root / "out").photos) == ["THM/pier.jpg"]


def test_a_dangling_link_to_a_folder_is_an_unreadable_folder(tmp_path):
    root = folder_with(tmp_path, "a.jpg")
    for name in ("card", "2026.05.01", "notes.txt"):
        (tmp_path / name).symlink_to("/nowhere")
    assert sorted(find_photos(root, root / "out").unreadable_folders) == ["2026.05.01", "card"]


def test_world_files_go_with_their_photo(tmp_path):
    root = folder_with(tmp_path, "a.jpg", "a.JGW", "a.prj", "b.jpg", "c.tfw")
    for photos, skipped in ((root, {".tfw": 1}), (root / "a.jpg", {})):
        source = find_photos(photos, root / "out")
        assert list(source.sidecars) == ["a.jpg"] and source.skipped_by_suffix == skipped
        assert sorted(source.read_sidecars("a.jpg")) == ["a.jgw", "a.prj"]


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
    folder_with(tmp_path, "caf\\xe9.jpg")
    assert list(find_photos(root, root / "out").photos) == ["caf\\xe9.jpg", "caf\\xe9~2.jpg"]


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
    assert {file.relative_path for file in source.unmatched_masks} == {"b.png", "stray.png"}


def test_a_mask_that_fits_two_photos_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a\.dng or of a\.jpg"):
        paired(tmp_path, ["a.jpg", "a.dng"], ["a.png"])


@pytest.mark.parametrize("masks_folder", ["photos", "photos/masks"])
def test_masks_inside_the_source_are_not_photos(tmp_path, masks_folder):
    source, masks = paired(tmp_path, ["a.jpg", "b.png", "c.png"], ["a.png", "b.png.png"], masks_folder)
    assert list(source.photos) == ["a.jpg", "b.png", "c.png"]
    assert masks == {"a.jpg": "a.png", "b.png": "b.png.png"}
