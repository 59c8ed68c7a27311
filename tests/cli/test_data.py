import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest

import crackdist
from crackdist import InputError
from crackdist.masks.labels import CRACK, IGNORED, SOUND
from tests.support import exports
from tests.support.labelled import write_pairs

WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; from crackdist.cli.main import main; main()"


def run(*args, cwd):
    command = [sys.executable, "-c", WITHOUT_TORCH, "data", *args]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=True).stdout


def test_the_command_needs_no_torch_and_its_sheet_never_passes_for_a_photo(tmp_path):
    exports.cvat(root := tmp_path / "deck")
    shown = " ".join(run(".", cwd=root).split())
    assert "Layout CVAT Cracks crack Left as sound spall Splits 3 train, 1 val (held out by name)" in shown
    sheet = cv2.imread(root / "deck.contact-sheet.jpg").astype(int)
    assert (sheet[50:, :, 2] - sheet[50:, :, 1] > 100).sum() > 1000  # the cracks' pink, below the legend
    splits = json.loads(run(".", "--json", cwd=root))["splits"]
    assert sorted(splits["train"] + splits["val"]) == [f"images/default/{stem}.jpg" for stem in "abcd"]


def test_saved_masks_are_read_back_as_they_were(tmp_path):
    exports.cvat(tmp_path / "deck")
    first = crackdist.data(tmp_path / "deck", masks=tmp_path / "copy/masks")
    assert set(np.unique(cv2.imread(tmp_path / "copy/masks/images/default/a.jpg.png"))) == {
        SOUND,
        IGNORED,
        CRACK,
    }
    shutil.copytree(tmp_path / "deck/images", tmp_path / "copy/images")
    second = crackdist.data(tmp_path / "copy")
    assert first.crack_share > 0 and first.ignored_share > 0
    assert (second.crack_share, second.ignored_share) == (first.crack_share, first.ignored_share)
    assert second.splits == first.splits


def test_a_crack_free_folder_passes(tmp_path):
    write_pairs(tmp_path / "crack-free", {"1.jpg": None, "2.jpg": None}, cracked=False)
    assert crackdist.data(tmp_path / "crack-free").photos_with_cracks == 0


@pytest.mark.parametrize("output", [{"masks": "masks"}, {"sheet": "images/a.jpg"}, {"sheet": "../sheet.png"}])
def test_outputs_never_land_among_the_data(tmp_path, output):
    exports.yolo(tmp_path)
    with pytest.raises(InputError, match=r"inside the data|pass for a photo|JPEG"):
        crackdist.data(tmp_path, **{option: tmp_path / path for option, path in output.items()})
