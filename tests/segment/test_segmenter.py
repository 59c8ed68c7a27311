from unittest.mock import Mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from crackdist.errors import CrackdistError
from crackdist.models.files import ModelInfo
from crackdist.segment import segmenter as segmenter_module
from crackdist.segment.arrays import HOST
from crackdist.segment.segmenter import Segmenter
from crackdist.segment.torch_arrays import TorchArrays

OUT_OF_MEMORY = [
    torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB."),
    torch.AcceleratorError("CUDA error: out of memory\nCUDA kernel errors might be asynchronously reported"),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    RuntimeError("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"),
    RuntimeError("GET was unable to find an engine to execute this computation"),
]


class ChannelBackend:
    """The map is the red channel, and rendering reads the green one."""

    stack = staticmethod(np.stack)

    def __init__(self, max_batch_px=0, tiles_that_fit=99, error=OUT_OF_MEMORY[0]):
        self.max_batch_px, self.tiles_that_fit, self.error = max_batch_px, tiles_that_fit, error
        self.batch_sizes, self.render_calls = [], 0

    def guide(self, tiles):
        if len(tiles) > self.tiles_that_fit:
            raise self.error
        self.batch_sizes.append(len(tiles))
        batch = self.stack(tiles)
        return batch[:, None, :, :, 0], [batch[..., 1]]

    def render(self, points_nyx, features):
        self.render_calls += 1
        return features[0][tuple(points_nyx.T)]


class TensorChannelBackend(ChannelBackend):
    stack = staticmethod(torch.stack)
    arrays = TorchArrays(torch.device("cpu"))


on_both = pytest.mark.parametrize("kind", [ChannelBackend, TensorChannelBackend])


def segmenter(backend, interval=None, side_names=()):
    info = ModelInfo(
        architecture="pointrend", preset="", network={}, tile_px=128, halo_px=16, interval=interval
    )
    return Segmenter(backend, info, side_names)


def noise(height, width):
    return np.random.default_rng(height).integers(0, 256, (height, width, 3), np.uint8)


@on_both
@given(st.integers(1, 400), st.integers(1, 400), st.sampled_from([0, 50_000]))
def test_a_pointwise_function_is_stitched_back_exactly(kind, height, width, max_batch_px):
    rgb = noise(height, width)
    rgb[rgb < 254 * (width % 2)] = 0  # nearly empty maps come back another way
    assert np.array_equal(segmenter(kind(max_batch_px)).probability(rgb), rgb[..., 0])


@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 63), st.integers(0, 63))
def test_the_device_mirrors_as_the_host_does(height, width, below_px, beside_px):
    rgb = noise(height, width)
    mirrored = TensorChannelBackend.arrays.mirror(torch.from_numpy(rgb), below_px, beside_px)
    assert np.array_equal(mirrored, HOST.mirror(rgb, below_px, beside_px))


@pytest.mark.parametrize(("band_px", "uploads"), [(10**6, 1), (80_000, 2), (1, 3)])
def test_only_a_photo_too_large_for_the_device_goes_up_in_bands(band_px, uploads, monkeypatch):
    monkeypatch.setattr(segmenter_module, "_BAND_PX", band_px)
    upload = Mock(wraps=TensorChannelBackend.arrays.upload)
    monkeypatch.setattr(TensorChannelBackend.arrays, "upload", upload)
    rgb = noise(300, 333)
    assert np.array_equal(segmenter(TensorChannelBackend(50_000)).probability(rgb), rgb[..., 0])
    assert upload.call_count == uploads


@on_both
@pytest.mark.parametrize(("max_batch_px", "band_px"), [(0, 10**6), (50_000, 10**6), (50_000, 1)])
def test_exactly_the_pixels_in_the_interval_are_rendered(kind, max_batch_px, band_px, monkeypatch):
    monkeypatch.setattr(segmenter_module, "POINTS_PER_TILE", 1000)
    monkeypatch.setattr(segmenter_module, "_BAND_PX", band_px)
    rgb = noise(300, 333)
    maps = segmenter(kind(max_batch_px), (0.2, 0.8), ("probability_map",)).outputs(rgb)
    red, green = rgb[..., 0], rgb[..., 1]
    assert np.array_equal(maps["probability_map"], red)
    assert np.array_equal(maps["final"], np.where((red >= 51) & (red <= 204), green, red))


@on_both
def test_guidance_replaces_the_probability_map(kind, monkeypatch):
    monkeypatch.setattr(segmenter_module, "_BAND_PX", 1)
    rgb = noise(200, 200)
    blue = rgb[..., 2]
    result = segmenter(kind(), (0.2, 0.8)).probability(rgb, guidance=blue)
    assert np.array_equal(result, np.where((blue >= 51) & (blue <= 204), rgb[..., 1], blue))


def test_sure_tiles_skip_rendering():
    rgb, backend = np.zeros((400, 400, 3), np.uint8), ChannelBackend()
    rgb[100, 100] = 128  # in one core, and in the halos of three more tiles
    segmenter(backend, (0.3, 0.8)).probability(rgb)
    assert len(backend.batch_sizes) > 9
    assert backend.render_calls == 1


@pytest.mark.parametrize("error", OUT_OF_MEMORY)
def test_a_full_device_gets_smaller_batches_and_the_same_result(error):
    rgb, backend = noise(400, 400), TensorChannelBackend(10**6, 3, error)
    assert np.array_equal(segmenter(backend).probability(rgb), rgb[..., 0])
    assert max(backend.batch_sizes) == 2


def test_a_device_with_no_room_for_one_tile_says_so():
    with pytest.raises(CrackdistError, match="even one tile"):
        segmenter(ChannelBackend(10**6, tiles_that_fit=0)).probability(noise(200, 200))


def test_another_fault_is_not_taken_for_a_lack_of_memory():
    backend = ChannelBackend(10**6, 3, RuntimeError("CUDA error: an illegal memory access was encountered"))
    with pytest.raises(RuntimeError, match="illegal"):
        segmenter(backend).probability(noise(400, 400))
