"""The wheel, installed by pip into an empty environment, far from the checkout."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pandas as pd
import pytest
from hatchling.builders.wheel import WheelBuilder

from tests.support.surveys import make_survey


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs a program of that environment."""
    home = tmp_path_factory.mktemp("installed")
    (wheel,) = WheelBuilder(str(Path(__file__).parents[1])).build(directory=str(home), versions=["standard"])
    venv.create(home / "env", symlinks=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    pip = [sys.executable, "-m", "pip", "--python", home / "env/bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", wheel], cwd=home, env=environment, check=True)

    def run(program, *arguments, status=0):
        command = [home / "env/bin" / program, *arguments]
        done = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


def test_there_is_no_torch_and_training_says_what_to_install(installed):
    assert "No module named 'torch'" in installed("python", "-c", "import torch", status=1)
    for command in ("train", "tune", "tune-interval"):
        (line,) = installed("crackdist", command, "--data", "a", "--out", "b", status=2).splitlines()
        assert line.endswith("pip install 'crackdist[train]'")


def test_the_demo_runs_and_exports(installed, tmp_path):
    printed = installed("crackdist", "demo", "--out", tmp_path)
    photos = pd.read_parquet(tmp_path / "photos").set_index("path")
    assert (photos.crack_count > 0).to_dict() == {
        "abutment.jpg": True,
        "deck.jpg": True,
        "pier.jpg": True,
        "sound-wall.jpg": False,
    }
    assert "length_mm" in printed and "deck.jpg" in printed
    assert (tmp_path / "report/index.html").exists()
    installed("crackdist", "export", tmp_path, "--format", "dxf")
    assert list(tmp_path.rglob("*.dxf"))


def test_a_new_model_inspects(installed, dark_line_model, tmp_path):
    survey, out = make_survey(tmp_path / "survey", 2), tmp_path / "out"
    installed("crackdist", "inspect", survey, "--out", out, "--model", dark_line_model)
    photos = pd.read_parquet(out / "photos")
    assert list(photos.status) == ["ok", "ok"] and photos.crack_count.sum() > 0
