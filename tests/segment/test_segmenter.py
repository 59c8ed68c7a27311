import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crackdist.errors import CrackdistError, InputError
from crackdist.models.files import ModelInfo
from crackdist.segment import segmenter as segmenter_module
from crackdist.segment.backend import BatchTooLarge
from crackdist.segment.devices import resolve_device
from crackdist.segment.segmenter import Segmenter


class ChannelBackend:
    """The map is the red channel, and rendering reads the green one."""

    def __init__(self, max_batch_px=0, tiles_that_fit=99):
        self.max_batch_px, self.tiles_that_fit = max_batch_px, tiles_that_fit
        self.batch_sizes, self.render_calls = [], 0

    def guide(self, tiles):
        if len(tiles) > self.tiles_that_fit:
            raise BatchTooLarge
        self.batch_sizes.append(len(tiles))
        batch = np.stack(tiles)
        return batch[:, None, :, :, 0], [batch[..., 1]]

    def render(self, points_nyx, features):
        self.render_calls += 1
        return features[0][tuple(points_nyx.T)]


def segmenter(backend, interval=None, side_names=()):
    info = ModelInfo(
        architecture="pointrend", preset="", network={}, tile_px=128, halo_px=16, interval=interval
    )
    return Segmenter(backend, info, side_names)


def noise(height, width):
    return np.random.default_rng(height).integers(0, 256, (height, width, 3), np.uint8)


@given(st.integers(1, 400), st.integers(1, 400), st.sampled_from([0, 50_000]))
def test_a_pointwise_function_is_stitched_back_exactly(height, width, max_batch_px):
    rgb = noise(height, width)
    assert np.array_equal(segmenter(ChannelBackend(max_batch_px)).probability(rgb), rgb[..., 0])


@pytest.mark.parametrize("max_batch_px", [0, 50_000])
def test_exactly_the_pixels_in_the_interval_are_rendered(max_batch_px, monkeypatch):
    monkeypatch.setattr(segmenter_module, "_POINTS_PER_TILE", 1000)
    rgb = noise(300, 333)
    maps = segmenter(ChannelBackend(max_batch_px), (0.2, 0.8), ("probability_map",)).outputs(rgb)
    red, green = rgb[..., 0], rgb[..., 1]
    assert np.array_equal(maps["probability_map"], red)
    assert np.array_equal(maps["final"], np.where((red >= 51) & (red <= 204), green, red))


def test_guidance_replaces_the_probability_map():
    rgb = noise(200, 200)
    blue = rgb[..., 2]
    result = segmenter(ChannelBackend(), (0.2, 0.8)).probability(rgb, guidance=blue)
    assert np.array_equal(result, np.where((blue >= 51) & (blue <= 204), rgb[..., 1], blue))


def test_sure_tiles_skip_rendering():
    rgb, backend = np.zeros((400, 400, 3), np.uint8), ChannelBackend()
    rgb[5, 5] = 128
    segmenter(backend, (0.3, 0.8)).probability(rgb)
    assert len(backend.batch_sizes) > 9
    assert backend.render_calls == 1


def test_a_full_device_gets_smaller_batches_and_the_same_result():
    rgb, backend = noise(400, 400), ChannelBackend(10**6, tiles_that_fit=3)
    assert np.array_equal(segmenter(backend).probability(rgb), rgb[..., 0])
    assert max(backend.batch_sizes) == 2


def test_a_device_with_no_room_for_one_tile_says_so():
    with pytest.raises(CrackdistError, match="even one tile"):
        segmenter(ChannelBackend(10**6, tiles_that_fit=0)).probability(noise(200, 200))


def test_devices_resolve(monkeypatch):
    monkeypatch.setattr("crackdist.segment.devices._has_cuda", lambda: True)
    assert [resolve_device(name) for name in ("auto", "cpu", "cuda")] == ["cuda", "cpu", "cuda"]
    monkeypatch.setattr("crackdist.segment.devices._has_cuda", lambda: False)
    assert resolve_device("auto") == "cpu"
    with pytest.raises(InputError, match="--device cpu"):
        resolve_device("cuda")
