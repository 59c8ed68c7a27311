import shutil

import cv2
import numpy as np
import pytest

from crackdist import InputError
from crackdist.datasets.checks import check_labelled_sets
from crackdist.datasets.labelled import find_labelled_set
from tests.support.labelled import write_pairs, write_picture, write_set

EMPTY = np.zeros((64, 96), bool)


def check(*roots, **options):
    return "\n".join(check_labelled_sets([find_labelled_set(root, **options) for root in roots]))


def test_sound_sets_get_only_their_sizes(tmp_path):
    write_pairs(tmp_path / "crack-free", {"1.jpg": None, "2.jpg": None}, cracked=False)
    lines = check(write_set(tmp_path / "a"), tmp_path / "crack-free")
    assert lines == "a: 2 photos in train, 1 in val\ncrack-free: 1 photos in train, 1 in val"


def test_missing_pairs(tmp_path):
    write_set(tmp_path)
    (tmp_path / "train/images/train1.png").unlink()
    (tmp_path / "test/masks/test0.png").unlink()
    lines = check(tmp_path)
    assert "belong to no photo (1): train/masks/train1.png" in lines and "test0.png has no mask" in lines
    (tmp_path / "val/masks/val0.png").unlink()
    with pytest.raises(InputError, match=r"val0\.png has no mask"):
        check(tmp_path)


@pytest.mark.parametrize("empty", ["ab", "cd"])
def test_the_held_out_photo_of_a_small_set_has_a_crack(tmp_path, empty):
    for name in "abcd":
        write_pairs(tmp_path, {f"images/{name}.png": f"masks/{name}.png"}, cracked=name not in empty)
    assert "3 photos in train, 1 in val" in check(tmp_path)


def test_empty_masks(tmp_path):
    write_picture(write_set(tmp_path) / "train/masks/train0.png", EMPTY)
    assert "1 of 4 masks are empty, and count as crack-free: train/images/train0.png" in check(tmp_path)
    with pytest.raises(InputError, match="has the value 7"):
        check(tmp_path, crack_value="7")
    write_picture(tmp_path / "train/masks/train1.png", EMPTY)
    with pytest.raises(InputError, match="No photo in train has a crack"):
        check(tmp_path)


def test_unusable_files_are_reported_together(tmp_path):
    classes = np.zeros((64, 96), np.uint8)
    classes[10:14], classes[30:34] = 1, 2
    write_picture(write_set(tmp_path) / "train/masks/train0.png", classes)
    (tmp_path / "train/images/train1.png").write_bytes(b"cut short")
    with pytest.raises(InputError, match=r"(?s)2 of the photos.*--crack-value.*train1\.png"):
        check(tmp_path)


def test_a_test_photo_in_another_sets_train_is_refused_under_any_name_or_format(tmp_path):
    write_pairs(tmp_path / "b", {"train/images/x.bmp": "train/masks/x.png"})
    write_picture(
        tmp_path / "b/train/images/x.bmp", cv2.imread(write_set(tmp_path / "a") / "test/images/test0.png")
    )
    with pytest.raises(
        InputError, match=r"both train and test \(1\): b/train/images/x.bmp = a/test/images/test0"
    ):
        check(tmp_path / "a", tmp_path / "b")


def test_copies_in_val_and_turned_copies_are_warned_of(tmp_path):
    write_set(tmp_path)
    shutil.copy(tmp_path / "val/images/val0.png", tmp_path / "train/images/train0.png")
    write_pairs(tmp_path, {"train/images/x.jpg": "train/masks/x.png"})
    write_picture(tmp_path / "train/images/x.jpg", cv2.imread(tmp_path / "test/images/test0.png")[::-1, ::-1])
    lines = check(tmp_path)
    assert "both train and val (1)" in lines
    assert "look the same as one in test (1)" in lines and "x.jpg ~ " in lines


def test_classes_that_never_share_a_mask_are_warned_of(tmp_path):
    write_picture(write_set(tmp_path) / "train/masks/train0.png", np.eye(64, 96, dtype=np.uint8) * 2)
    assert "without --crack-value: 2 for train/images/train0.png, 255 for" in check(tmp_path)


def test_lists_that_overlap_are_refused_even_with_test_unopened(tmp_path):
    write_pairs(tmp_path, {f"images/{n}.jpg": f"masks/{n}.png" for n in range(3)})
    (tmp_path / "train.txt").write_text("0\n1\n2")
    (tmp_path / "test.txt").write_text("2")
    for open_test in (True, False):
        with pytest.raises(InputError, match=r"test.*images/2\.jpg"):
            check(tmp_path, open_test=open_test)


def test_test_can_stay_unopened(tmp_path):
    for path in (write_set(tmp_path) / "test").rglob("*.png"):
        path.write_bytes(b"never opened")
    assert "warning" not in check(tmp_path, open_test=False)
