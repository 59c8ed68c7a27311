"""Choosing a card, and sharing its memory. The card's own answers are stood in for."""

from unittest.mock import Mock

import pytest
import torch

from crackdist.errors import InputError
from crackdist.execution import engines
from crackdist.models.networks import build_network, preset_info
from crackdist.segment import devices
from crackdist.segment.devices import resolve_device
from crackdist.segment.torch_backend import TorchBackend


@pytest.fixture
def driver(monkeypatch):
    driver, run_tile = Mock(**{"cuInit.return_value": 0, "cuDeviceGet.return_value": 0}), devices._run_tile
    monkeypatch.setattr(devices, "_has_cuda", lambda: True)
    monkeypatch.setattr(devices, "_driver", lambda: driver)
    monkeypatch.setattr(devices, "_run_tile", lambda device: run_tile("cpu"))
    devices._warn_once.cache_clear()
    return driver


def test_a_working_card_is_used_and_waited_for_without_spinning(driver):
    assert [resolve_device(name) for name in ("auto", "cpu", "cuda")] == ["cuda", "cpu", "cuda"]
    assert driver.cuDevicePrimaryCtxSetFlags_v2.call_args.args[1] == 4


def test_without_a_card_only_auto_goes_on(monkeypatch):
    monkeypatch.setattr(devices, "_has_cuda", lambda: False)
    assert resolve_device("auto") == "cpu"
    with pytest.raises(InputError, match="--device cpu"):
        resolve_device("cuda")


@pytest.mark.parametrize(
    ("cause", "advice"),
    [("no kernel image is available", "Install a build of PyTorch"), ("out of memory", "Free its memory")],
)
def test_a_card_that_cannot_run_a_tile_is_not_used(cause, advice, driver, monkeypatch, caplog):
    monkeypatch.setattr(devices, "_run_tile", Mock(side_effect=RuntimeError(f"CUDA error: {cause}\nMore")))
    assert resolve_device("auto") == resolve_device("auto") == "cpu"
    (warning,) = caplog.messages
    assert "running on the CPU" in warning and cause in warning and advice in warning
    with pytest.raises(InputError, match=f"{cause}.*{advice}.*--device cpu"):
        resolve_device("cuda")


@pytest.mark.parametrize(("tile_mib", "tiles"), [(96, 8), (256, 3), (2000, 0)])
def test_batches_are_sized_by_what_one_tile_takes(tile_mib, tiles, monkeypatch):
    monkeypatch.setattr(torch.cuda, "reset_peak_memory_stats", lambda device: None)
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda device: 2**30)
    monkeypatch.setattr(torch.cuda, "max_memory_allocated", lambda device: 2**30 + tile_mib * 2**20)
    backend = TorchBackend(build_network(preset_info("pointrend", "steady")), torch.device("cpu"))
    backend.size_batches(64)
    assert backend.max_batch_px // 64**2 == tiles


@pytest.mark.parametrize(
    ("cores", "free_gib", "workers"), [(16, 78, 16), (32, 78, 32), (32, 15, 7), (8, 1, 1)]
)
def test_workers_follow_the_cores_as_far_as_the_card_has_room(cores, free_gib, workers, monkeypatch):
    monkeypatch.setattr(engines, "usable_cores", lambda: cores)
    monkeypatch.setattr(engines, "free_memory_bytes", lambda: 2**40)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (free_gib * 2**30, 80 * 2**30))
    assert engines.local_worker_count("cuda") == workers
