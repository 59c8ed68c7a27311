import pickle

import numpy as np
import pytest
from PIL import Image

from crackdist import InputError
from crackdist.datasets.labelled import find_labelled_set
from crackdist.storage import Location
from tests.support.labelled import drawn_pair, write_pairs, write_picture, write_set


def names(photos):
    return sorted(photo.name for photo in photos)


def assert_reads(labelled, truths):
    photos = [photo for split in ("train", "val", "test") for photo in labelled.split(split)]
    assert names(photos) == sorted(truths)
    for photo in pickle.loads(pickle.dumps(photos)):
        rgb, mask = photo.read()
        assert rgb.shape == (*mask.shape, 3)
        assert np.array_equal(mask, truths[photo.name]), photo.name


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("{split}/images/{n}.jpg", "{split}/masks/{n}.png"),
        ("Images/{split}/{n}.JPG", "Ground Truth/{split}/{n}.bmp"),
        ("img_dir/{split}ing/{n}.jpg", "ann_dir/{split}ing/{n}.png"),
        ("{split}_img/{n}.jpg", "{split}_lab/{n}.png"),  # DeepCrack
        ("{split}crop/{n}.jpg", "{split}crop/{n}.png"),  # Crack500
        ("{split}data/{split}data/{n}.JPG", "{split}data/{split}data/{n}_mask.png"),
        ("{split}/imgs/image_{n}.png", "{split}/labels/mask_{n}.png"),
        ("{split}/images/{n}.jpg", "{split}/masks/{n}.jpg.png"),
        ("{split}/images/pont é [{n}]/1.jpg", "{split}/masks/pont é [{n}]/1.png"),
        ("桥{n}/{split}/photos/1.jpg", "桥{n}/{split}/gt/1.png"),
        ("crack_segmentation/{split}/{n}.jpg", "crack_segmentation/{split}/masks/{n}.png"),
        ("{split}/images/lab/{n}.jpg", "{split}/masks/lab/{n}.png"),
        ("images/{split}{n}.jpg", "annotations/{split}/{split}{n}.png"),
    ],
)
def test_layouts_with_splits(tmp_path, photo, mask):
    cases = [{"split": split, "n": n} for split in ("train", "test") for n in (1, 2)]
    truths = write_pairs(tmp_path, {photo.format(**case): mask.format(**case) for case in cases})
    labelled = find_labelled_set(tmp_path)
    assert_reads(labelled, truths)
    assert names(labelled.test) == [photo.format(**case) for case in cases[2:]]
    assert (len(labelled.train), len(labelled.val), labelled.notes) == (1, 1, [])


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("image/{n}.JPG", "gt/{n}.bmp"),  # CrackTree260
        ("CrackTree260/{n}.jpg", "gt/{n}.bmp"),
        ("CrackLS315/{n}-2.jpg", "CrackLS315_gt/{n}-2.bmp"),
        ("cracktree200rgb/{n}.jpg", "cracktree200_gt/{n}.png"),
        ("croppedimg/{n}.jpg", "croppedgt/{n}.png"),
        ("JPEGImages/{n}.jpg", "SegmentationClass/{n}.png"),
        ("{n}.png", "{n}_gt.png"),
        ("images/gt_{n}.jpg", "masks/gt_{n}.jpg"),
    ],
)
def test_layouts_without_splits(tmp_path, photo, mask):
    truths = write_pairs(tmp_path, {photo.format(n=n): mask.format(n=n) for n in range(3)})
    for clutter in (
        "images/._1.jpg",
        "__MACOSX/1.jpg",
        "images/Thumbs/1.jpg",
        "run/model.safetensors",
        "run/samples/1.png",
    ):
        (tmp_path / clutter).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / clutter).write_bytes(b"x")
    labelled = find_labelled_set(tmp_path)
    assert_reads(labelled, truths)
    assert not labelled.has_splits and not labelled.test


def test_aigle_rn_has_black_cracks_other_names_and_photos_without_truth(tmp_path):
    truths = {}
    for part, cracked in (("C18a", True), ("C18b", True), ("F03b", False)):
        name = f"IMAGES/AIGLE_RN/Im_GT_AIGLE_RN_{part}or.png"
        rgb, truths[name] = drawn_pair(name, cracked=cracked)
        write_picture(tmp_path / name, rgb)
        write_picture(tmp_path / f"GROUND_TRUTH/AIGLE_RN/GT_AIGLE_RN_{part}.png", ~truths[name])
    write_pairs(tmp_path, {"IMAGES/AIGLE_RN/Im_noGT_AIGLE_RN_C01aor.png": None})
    labelled = find_labelled_set(tmp_path)
    assert_reads(labelled, truths)
    assert "without ground truth (1)" in labelled.notes[0]


def test_an_all_white_mask_among_black_ones_is_not_taken_for_empty(tmp_path):
    write_picture(write_set(tmp_path) / "val/masks/val0.png", np.ones((64, 96), bool))
    with pytest.raises(InputError, match="everywhere"):
        find_labelled_set(tmp_path).val[0].read()


def test_stone331_takes_the_half_size_truth_and_never_the_stones_outline(tmp_path):
    rgb, truth = drawn_pair("stone")
    write_picture(tmp_path / "Stone331/738.jpg", rgb)
    write_picture(tmp_path / "Stone331_mask/738.bmp", np.pad(np.ones((26, 36), bool), ((3, 3), (6, 6))))
    with pytest.raises(InputError, match="outlines the stone"):
        find_labelled_set(tmp_path).train[0].read()
    write_picture(tmp_path / "gt/738.bmp", truth[::2, ::2])
    assert_reads(find_labelled_set(tmp_path), {"Stone331/738.jpg": truth[::2, ::2].repeat(2, 0).repeat(2, 1)})


@pytest.mark.parametrize("mask_is_upright", [True, False])
def test_an_exif_rotated_photo_lines_up_with_its_mask(tmp_path, mask_is_upright):
    rgb, truth = drawn_pair("turned")
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(rgb)).save(tmp_path / "a.jpg", exif=exif)
    write_picture(tmp_path / "masks/a.png", truth if mask_is_upright else np.rot90(truth))
    assert_reads(find_labelled_set(tmp_path), {"a.jpg": truth})


@pytest.mark.parametrize(
    ("list_name", "header", "line"),
    [
        ("{}.txt", "", "images/a {}.jpg masks/a {}.png"),
        ("lists/cracks_{}.lst", "\ufeff", "D:\\old\\images\\A {}.JPG\tD:\\old\\masks\\a {}.png"),
        ("ImageSets/Segmentation/{}.txt", "# stems\n\n", "a {}"),
        ("{}.csv", "image;mask\n", '"./images/a {}.jpg";"./masks/a {}.png"'),
    ],
)
def test_list_files_give_the_splits(tmp_path, list_name, header, line):
    truths = write_pairs(tmp_path, {f"images/a {n}.jpg": f"masks/a {n}.png" for n in range(5)})
    del truths["images/a 4.jpg"]
    for split, numbers in {"train": [0, 1], "val": [2], "test": [3], "trainval": [0, 1, 2]}.items():
        (path := tmp_path / list_name.format(split)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(header + "".join(line.format(n, n) + "\r\n" for n in numbers), encoding="utf-8")
    (tmp_path / "test_notes.txt").write_text("Taken in the rain.")
    labelled = find_labelled_set(tmp_path)
    assert_reads(labelled, truths)
    assert (names(labelled.val), names(labelled.test)) == (["images/a 2.jpg"], ["images/a 3.jpg"])
    assert labelled.notes == ["left out photos that no list names (1): images/a 4.jpg"]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_list_as_windows_saves_it(tmp_path, encoding):
    write_pairs(tmp_path, {"images/façade.jpg": "masks/façade.png"})
    (tmp_path / "test.txt").write_text("façade.jpg\r\n", encoding=encoding)
    assert names(find_labelled_set(tmp_path).split("test")) == ["images/façade.jpg"]


def test_a_list_pairs_any_names_and_reports_files_that_are_gone(tmp_path):
    truths = write_pairs(tmp_path, {"x/1.png": "y/one.png", "x/2.png": "y/two.png"})
    (tmp_path / "train.txt").write_text("x/1.png y/one.png\nx/2.png y/two.png\n")
    assert_reads(find_labelled_set(tmp_path), truths)
    (tmp_path / "y/two.png").unlink()
    with pytest.raises(InputError, match=r"'y/two.png' in train.txt is not there"):
        find_labelled_set(tmp_path).split("train")


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ({"img/a.jpg": "gt/a_gt.bmp", "img/b.jpg": None}, "img/b.jpg has no mask .expected gt/b_gt.bmp"),
        ({"a.jpg": None, "b.jpg": None}, "2 in all.*folder named crack-free"),
        ({"crack_and_no_crack/a.jpg": None}, "has no mask"),
        ({"negatives_and_positives/a.jpg": None}, "has no mask"),
        ({"with_negatives/a.jpg": "with_negatives/a.png", "with_negatives/b.jpg": None}, "b.jpg has no"),
        ({"north/images/1.jpg": "south/masks/1.png"}, "cannot be matched"),
        ({"train/images/1.jpg": None, "test/images/1.jpg": "test/masks/1.png"}, "train/images/1.jpg has no"),
        ({"images/1.jpg": "masks/1.png", "images/1.png": None}, "cannot be matched"),
        ({"images/1.jpg": "masks/1.png", "images/2.jpg": "masks/1.bmp"}, "masks/1.bmp, masks/1.png"),
    ],
)
def test_a_forgotten_or_doubtful_mask_is_an_error(tmp_path, pairs, message):
    write_pairs(tmp_path, pairs)
    with pytest.raises(InputError, match=message):
        find_labelled_set(tmp_path).split("train")


def test_photos_are_crack_free_only_where_a_folder_says_so(tmp_path):
    truths = write_pairs(tmp_path / "mixed", {"images/1.jpg": "masks/1.png"})
    truths |= write_pairs(tmp_path / "mixed", {"NoCracks/1.jpg": None}, cracked=False)
    assert_reads(find_labelled_set(tmp_path / "mixed"), truths)
    truths = write_pairs(tmp_path / "crack-free/test", {"1.jpg": None}, cracked=False)
    assert_reads(find_labelled_set(tmp_path / "crack-free/test"), truths)
    write_pairs(tmp_path / "crack-free/bridge", {"1.jpg": None})
    assert find_labelled_set(tmp_path / "crack-free/bridge").missing["train"]


@pytest.mark.parametrize("scene_count", [1, 2, 7, 30])
def test_val_is_about_a_tenth_and_keeps_a_scenes_crops_together(tmp_path, scene_count):
    for scene, crop in np.ndindex(scene_count, 2):
        for suffix in ("jpg", "png"):
            (tmp_path / f"20160222_{scene:06}_{crop}_361.{suffix}").touch()
    labelled = find_labelled_set(tmp_path)
    assert 1 <= len(labelled.val) <= max(2, scene_count / 2.5)
    assert len({*names(labelled.train), *names(labelled.val)}) == 2 * scene_count
    shared = {photo.name[:15] for photo in labelled.train} & {photo.name[:15] for photo in labelled.val}
    assert not shared or scene_count == 1


def test_the_fingerprint_follows_the_photo_its_mask_and_the_crack_value(tmp_path):
    def fingerprint(crack_value=None):
        return find_labelled_set(tmp_path, crack_value).val[0].fingerprint

    write_set(tmp_path)
    seen = {fingerprint(), fingerprint(), fingerprint("255")}
    for folder in ("images", "masks"):
        write_picture(tmp_path / f"val/{folder}/val0.png", np.zeros((64, 96), bool))
        seen.add(fingerprint())
    assert len(seen) == 4


def test_a_missing_folder_is_an_error(tmp_path):
    with pytest.raises(InputError, match="nowhere does not exist"):
        find_labelled_set(tmp_path / "nowhere")
    with pytest.raises(InputError, match="no photos"):
        find_labelled_set(tmp_path)


def test_a_set_on_s3(tmp_path, s3_bucket):
    truths = write_pairs(
        tmp_path, {f"{split}/img/a [1].jpg": f"{split}/gt/a [1].png" for split in ("train", "val")}
    )
    for file in Location.parse(tmp_path).list_files():
        (Location.parse(s3_bucket) / file.relative_path).write_bytes(
            (tmp_path / file.relative_path).read_bytes()
        )
    assert_reads(find_labelled_set(s3_bucket), truths)


def test_the_real_sets_have_their_documented_sizes(shared_data):
    for name, sizes in {
        "cracksight": (32, 5, 10),
        "crackls315": (265, 10, 40),
        "crack-free": (157, 18, 36),
    }.items():
        labelled = find_labelled_set(shared_data / name)
        assert tuple(len(labelled.split(split)) for split in ("train", "val", "test")) == sizes
