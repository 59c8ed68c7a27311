import random
import unicodedata

import pytest

from crackdist.storage.names import PathIndex, is_junk_file, is_junk_folder

PATHS = ["a.jpg", "A.JPG", "north/b.jpg", "south/b.jpg", "north/pier/c.1.jpg"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("A.JPG", ["A.JPG"]),
        ("a.JPG", ["a.jpg", "A.JPG"]),
        ("b.jpg", ["north/b.jpg", "south/b.jpg"]),
        (r".\North\b", ["north/b.jpg"]),
        ("c.1", ["north/pier/c.1.jpg"]),
        (r"D:\Survey\south\b.jpg", ["south/b.jpg"]),
        ("east/b.jpg", []),
        ("east/a.jpg", []),
    ],
)
def test_a_typed_name_gives_all_that_fit_it_best(written, meant):
    assert PathIndex(PATHS, root="/data/survey/").named(written) == meant


def test_another_machines_path_is_found_by_its_longest_ending():
    index = PathIndex(PATHS)
    assert index.ending_like(r"C:\old\South\b") == ["south/b.jpg"]
    assert index.ending_like("/old/b.jpg") == ["north/b.jpg", "south/b.jpg"]
    assert index.ending_like("north/ab.jpg") == []


def test_a_label_with_the_photos_full_name_comes_first():
    index = PathIndex(["a.png", "A.jpg.png", "north/b.png"])
    assert index.labels_of("a.jpg") == ["A.jpg.png"]
    assert index.labels_of("a.tif") == ["a.png"]
    assert index.labels_of("b.jpg") == []


def test_every_path_is_found_however_it_is_spelled():
    rng = random.Random(0)
    names = ["".join(rng.choices("aé ü_ß[", k=3)) for _ in range(200)]
    paths = [f"{rng.choice(names)}/{name}{number}.jpg" for number, name in enumerate(names)]
    index = PathIndex(paths)
    for path in paths:
        written = unicodedata.normalize("NFD", path.upper()).replace("/", "\\")
        assert index.named(written) == index.ending_like(written) == [path]


def test_junk_is_told_by_the_last_name_alone():
    assert all(map(is_junk_folder, ["a/@eaDir", "__MACOSX", "a/.Trash-1000"]))
    assert not any(map(is_junk_folder, ["thumbs of the pier", ".hidden", "trash"]))
    assert is_junk_file("a/._b.jpg") and not is_junk_file("a/_b.jpg")
