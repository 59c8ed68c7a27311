"""The shipped weights, through the back ends that users get."""

import cv2
import numpy as np
import pytest
import torch

from crackdist.datasets.synthetic.cracks import draw_crack, draw_photo
from crackdist.measure.cracks import MeasureSettings, measure_cracks
from crackdist.models.files import BUNDLED_DIR, PROBABILITY_MAP, read_model, threshold_level
from crackdist.models.networks import load_network
from crackdist.segment.loading import open_segmenter, prepare_model
from crackdist.segment.segmenter import FINAL, Segmenter
from crackdist.segment.tiles import plan_tiles
from crackdist.segment.torch_backend import TorchBackend


@pytest.fixture(scope="module")
def shipped():
    return open_segmenter(prepare_model(read_model(), "cpu", side_outputs=True), threads=2)


def torch_segmenter(half):
    """What CUDA runs, batches and all, but on the CPU."""
    model = read_model()
    backend = TorchBackend(load_network(model), torch.device("cpu"), half=half)
    backend.max_batch_px = 8 * 1024**2
    return Segmenter(backend, model.info)


def test_the_files_are_small_and_state_their_terms():
    assert sum(path.stat().st_size for path in BUNDLED_DIR.iterdir()) < 10e6
    assert "Research use only" in read_model().info.terms


def test_the_shipped_graphs_match_the_weights(shipped):
    rgb, _ = draw_photo((1900, 256), seed=0, crack_count=3)
    in_integers, exact = (
        shipped.to_mask(each.probability(rgb)) for each in (shipped, torch_segmenter(False))
    )
    assert b"QuantizeLinear" in read_model().graphs()["guide"]
    assert (in_integers & exact).sum() > 0.98 * (in_integers | exact).sum()


def test_half_precision_gives_nearly_the_same_mask(shipped):
    rgb, _ = draw_photo((256, 128), seed=1)
    single, half = (shipped.to_mask(each.probability(rgb)) for each in (shipped, torch_segmenter(half=True)))
    assert (single & half).sum() > 0.98 * (single | half).sum()


def test_the_point_head_touches_only_the_interval(shipped):
    maps = shipped.outputs(draw_photo((500, 400), seed=2)[0])
    low, high = map(threshold_level, shipped.info.interval)
    inside = (maps[PROBABILITY_MAP] >= low) & (maps[PROBABILITY_MAP] <= high)
    changed = maps[FINAL] != maps[PROBABILITY_MAP]
    assert changed[inside].mean() > 0.5
    assert not changed[~inside].any()


@pytest.mark.parametrize("size_hw", [(1, 1), (37, 5000), (5000, 16), (600, 800)])
def test_any_size_works(size_hw):
    rendering_all = open_segmenter(prepare_model(read_model().with_info(interval=(0, 1)), "cpu"), threads=2)
    assert rendering_all.probability(draw_photo(size_hw[::-1], seed=0)[0]).shape == size_hw


@pytest.mark.parametrize("width_px", [1, 3, 10, 30])
def test_a_crack_across_tile_borders_stays_one_crack(shipped, width_px):
    rng = np.random.default_rng(width_px)
    rgb, _ = draw_photo((3600, 448), seed=3, crack_count=0)
    assert len(plan_tiles(rgb.shape[:2], shipped.info.tile_px, shipped.info.halo_px)) == 3
    step_px = 12 + width_px // 2
    x = np.arange(-step_px, 3600 + 2 * step_px, step_px)
    middle = 224 + 60 * np.sin(x / 170) + rng.normal(0, step_px / 4, len(x))
    upper, lower = (np.c_[x, middle + side * width_px * rng.uniform(0.35, 0.65, len(x))] for side in (-1, 1))
    coverage = cv2.fillPoly(np.zeros((1792, 14400), np.uint8), [np.int32(4 * np.r_[upper, lower[::-1]])], 255)
    coverage = cv2.GaussianBlur(cv2.resize(coverage, (3600, 448), interpolation=cv2.INTER_AREA), (0, 0), 0.7)
    rgb = np.uint8(rgb * (1 - 0.75 * coverage[..., None] / 255))

    (crack,) = measure_cracks(rgb, shipped.to_mask(shipped.probability(rgb)), MeasureSettings()).cracks
    left, _, right, _ = crack.box_xyxy_px
    assert right - left > 3550


@pytest.mark.parametrize("width_px", [60, 100])
def test_a_very_wide_crack_is_found(shipped, width_px):
    image = draw_photo((900, 700), seed=3, crack_count=0)[0].astype(np.float32)
    truth = draw_crack(np.random.default_rng(width_px), image, width_px, 2000, darkness=0.8) > 0.5
    mask = shipped.to_mask(shipped.probability(np.uint8(image)))
    assert (mask & truth).sum() > 0.8 * (mask | truth).sum()


def test_the_dark_beyond_a_ragged_edge_is_no_crack(shipped):
    rgb, _ = draw_photo((1200, 800), seed=4, crack_count=0)
    knots_y = np.random.default_rng(0).normal(400, 4, 61)
    edge_y = np.interp(np.arange(1200), np.arange(0, 1220, 20), knots_y)
    rgb[np.arange(800)[:, None] > edge_y] //= 6
    assert shipped.to_mask(shipped.probability(rgb)).sum() < 100


def test_tile_borders_leave_no_seams(shipped, shared_data):
    """Moving the grid changes the mask no more beside its borders than elsewhere, give or take."""
    path = sorted((shared_data / "cracktree260/val/images").iterdir())[0]
    rgb = np.tile(cv2.imread(str(path))[:576, :768], (1, 6, 1))
    info = shipped.info
    masks = [shipped.to_mask(shipped.probability(np.ascontiguousarray(rgb[:, shift:]))) for shift in (0, 736)]
    first, moved = masks[0][:, 736:], masks[1]
    near_border = np.zeros(moved.shape[1], bool)
    for shift in (0, 736):
        for tile in plan_tiles((576, rgb.shape[1] - shift), info.tile_px, info.halo_px)[1:]:
            border = tile.columns.core.start + shift - 736
            near_border[border - 16 : border + 16] = True
    elsewhere = ~near_border
    elsewhere[:128] = False  # the moved photo's own edge

    def changed_share(columns):
        return (first ^ moved)[:, columns].sum() / (first | moved)[:, columns].sum()

    assert changed_share(near_border) < changed_share(elsewhere) + 0.02
