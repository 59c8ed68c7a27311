"""What needs the train extra says so. test_installed.py has an environment that really lacks it."""

import ctypes
from types import SimpleNamespace

import pytest

import crackdist
from crackdist.segment import devices

ADVICE = r"pip install 'crackdist\[train\]'$"


@pytest.mark.parametrize("name", ["train", "tune", "tune_interval"])
def test_a_function_says_what_to_install_when_it_is_called(name, hide_train_extra, tmp_path):
    hide_train_extra()
    function = getattr(crackdist, name)
    with pytest.raises(crackdist.InputError, match=ADVICE):
        function(tmp_path, tmp_path / "out")


@pytest.mark.parametrize(("driver_status", "warnings"), [(0, 1), (100, 0)], ids=["a GPU", "only a driver"])
def test_an_idle_gpu_is_mentioned_once(
    driver_status, warnings, hide_train_extra, monkeypatch, caplog, request
):
    hide_train_extra()
    monkeypatch.setattr(ctypes, "CDLL", lambda name: SimpleNamespace(cuInit=lambda flags: driver_status))
    devices._has_cuda.cache_clear()
    request.addfinalizer(devices._has_cuda.cache_clear)
    assert devices.resolve_device("cpu") == "cpu" and not caplog.messages
    assert devices.resolve_device("auto") == devices.resolve_device("auto") == "cpu"
    assert ["crackdist[train]" in message for message in caplog.messages] == [True] * warnings
    with pytest.raises(crackdist.InputError, match=ADVICE):
        devices.resolve_device("cuda")
