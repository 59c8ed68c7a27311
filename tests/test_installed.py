"""The wheel holds all that the demo needs, far from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
from hatchling.builders.wheel import WheelBuilder


def test_the_demo_runs_from_the_wheel(tmp_path):
    (wheel,) = WheelBuilder(str(Path(__file__).parents[1])).build(
        directory=str(tmp_path), versions=["standard"]
    )
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment, text=True)

    assert run("-c", "import crackdist; print(crackdist.__file__)").startswith(str(tmp_path))
    printed = run("-m", "crackdist", "demo", "--out", "demo")
    photos = pd.read_parquet(tmp_path / "demo/photos").set_index("path")
    assert (photos.crack_count > 0).to_dict() == {
        "abutment.jpg": True,
        "deck.jpg": True,
        "pier.jpg": True,
        "sound-wall.jpg": False,
    }
    assert "length_mm" in printed and "deck.jpg" in printed
    assert (tmp_path / "demo/report/index.html").exists()
