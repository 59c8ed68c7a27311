from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

from crackdist.datasets.crops.augment import AugmentSettings
from crackdist.datasets.crops.cache import cache_photos
from crackdist.datasets.crops.stream import Crops, CropSettings
from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.datasets.synthetic.weathering import weather
from crackdist.errors import InputError
from crackdist.masks.labels import IGNORED, as_label
from crackdist.segment.torch_backend import network_segmenter
from crackdist.training.mining import mine_false_alarms
from tests.support.models import dark_line_network

GEOMETRY_ONLY = AugmentSettings(gamma=1, colour_share=0, camera_share=0, enlarge_share=0.2)
EVERYTHING = AugmentSettings(
    camera_share=1,
    enlarge_share=0.3,
    distractor_share=1,
    drawn_crack_share=0.7,
    weathered_share=0.5,
    overlay_share=0.5,
)


@dataclass
class LinePhoto:
    """A light photo with one dark, labelled line; and a dark square that is no crack, if wanted."""

    size_hw: tuple = (300, 400)
    line_px: int = 9
    with_square: bool = False
    ignored: tuple = ()  # slices
    reads: int = 0

    @property
    def fingerprint(self):
        return f"{self.size_hw}{self.line_px}{self.with_square}{self.ignored}"

    def read(self):
        self.reads += 1
        mask = np.zeros(self.size_hw, bool)
        mask[: self.line_px] = True
        mask = np.roll(mask, self.size_hw[0] // 5, axis=0)
        rgb = np.where(mask[..., None], 20, np.full((*self.size_hw, 3), 200)).astype(np.uint8)
        if self.with_square:
            rgb[220:240, 300:320] = 20
        return rgb, mask

    def decode(self):
        rgb, mask = self.read()
        label = as_label(mask)
        if self.ignored:
            label[self.ignored] = np.maximum(label[self.ignored], IGNORED)
        return SimpleNamespace(rgb=rgb), label


def crops_of(photo, folder, **settings):
    return Crops([cache_photos("lines", [photo], folder)], CropSettings(side_px=64, **settings), seed=0)


def test_labels_follow_the_pixels_through_every_warp(tmp_path):
    crops = crops_of(LinePhoto(), tmp_path, crack_share=1, augment=GEOMETRY_ONLY)
    for index in range(40):
        crop = crops[index]
        dark, label = crop["rgb"][..., 0] < 110, crop["label"] > 0.5
        assert (dark & label).sum() > 0.9 * (dark | label).sum()
        assert crop["centre_line"].any() and not (crop["centre_line"] & ~label).any()


@pytest.mark.parametrize("size_hw", [(1, 1), (37, 900), (300, 400)])
def test_any_photo_gives_whole_crops_that_repeat(tmp_path, size_hw):
    photo = LinePhoto(size_hw, line_px=0)
    first, again = (crops_of(photo, tmp_path, augment=EVERYTHING) for _ in range(2))
    for index in range(60):
        crop = first[index]
        assert crop["rgb"].shape == (64, 64, 3) and 0 <= crop["label"].min() <= crop["label"].max() <= 1.001
        assert all(np.array_equal(value, again[index][name]) for name, value in crop.items())
    assert not np.array_equal(first[0]["rgb"], first[1]["rgb"])
    assert photo.reads == 1


@pytest.mark.parametrize(("line_px", "crack_px", "unscored_px"), [(1, 3, 6), (9, 9, 0)])
def test_only_centre_line_labels_get_a_tolerance(tmp_path, line_px, crack_px, unscored_px):
    augment = AugmentSettings(warp_share=0)
    crop = crops_of(
        LinePhoto(line_px=line_px), tmp_path, crack_share=1, centre_line_tolerance_px=4, augment=augment
    )[0]
    assert (crop["label"].sum(), (crop["weight"] == 0).sum()) == (64 * crack_px, 64 * unscored_px)


def test_hard_crops_land_on_false_alarms_and_not_on_cracks(tmp_path):
    cached = cache_photos("lines", [LinePhoto(with_square=True)], tmp_path)
    mined = mine_false_alarms(cached, network_segmenter(*dark_line_network()))
    crops = Crops(
        [mined], CropSettings(side_px=64, crack_share=0, hard_share=1, augment=GEOMETRY_ONLY), seed=0
    )
    assert all(crops[index]["rgb"].min() < 50 and not crops[index]["label"].any() for index in range(20))


def test_an_overlay_brings_marks_but_never_an_unlabelled_crack(tmp_path):
    augment = GEOMETRY_ONLY.model_copy(update={"overlay_share": 1, "warp_share": 0, "enlarge_share": 0})

    def marked_count(photo):
        crops = crops_of(photo, tmp_path, crack_share=1, augment=augment)
        return sum(
            (crop["rgb"][crop["label"] == 0] < 150).any() for crop in map(crops.__getitem__, range(200))
        )

    assert marked_count(LinePhoto()) == 0 < marked_count(LinePhoto(with_square=True))


@pytest.mark.parametrize("line_px", [2, 9, 40])
def test_a_weathered_crack_stays_darker_than_its_banks(line_px):
    rgb, mask = LinePhoto((200, 96), line_px).read()
    banks = (np.roll(mask, 1, axis=0) | np.roll(mask, -1, axis=0)) & ~mask
    changes = []
    for seed in range(30):
        image = rgb.astype(np.float32)
        weather(np.random.default_rng(seed), image, mask.astype(np.float32))
        assert image[mask].mean() < 0.9 * image[banks].mean()
        changes.append((image - rgb)[banks].mean(axis=0))
    red, _, blue = np.transpose(changes)
    assert (blue > 5).any() and (blue < red - 30).any() and (red < -50).any()  # lime, rust and damp


def test_set_weights_must_name_the_folders(tmp_path):
    with pytest.raises(InputError, match="the data folders are lines"):
        crops_of(LinePhoto(), tmp_path, set_weights={"line": 1})


def test_a_drawn_photo_is_dark_where_its_mask_says():
    rgb, mask = draw_photo((400, 300), seed=3)
    assert rgb.shape == (300, 400, 3) and mask.sum() > 500
    assert rgb[mask].mean() < 0.65 * rgb[~mask].mean()
    assert not draw_photo((64, 64), seed=3, crack_count=0)[1].any()


def test_what_is_ignored_is_unscored_through_every_warp(tmp_path):
    """The dark square is ignored, and so are the line's flanks."""
    photo = LinePhoto((260, 340), line_px=1, with_square=True, ignored=np.s_[40:250, :])
    augment = GEOMETRY_ONLY.model_copy(update={"enlarge_share": 0, "drawn_crack_share": 1})
    crops = crops_of(photo, tmp_path, crack_share=1, centre_line_tolerance_px=4, augment=augment)
    for crop in map(crops.__getitem__, range(40)):
        label, weight = crop["label"], crop["weight"]
        assert (weight == 0).mean() > 0.3 and not label[weight == 0].any()
        assert crop["centre_line"].sum() > 20 and crop["rgb"][label > 0.5].mean() < 120
        assert (crop["rgb"][(label < 0.5) & (weight > 0)] > 190).all()


def test_crops_of_a_partly_labelled_photo_land_on_its_labels(tmp_path):
    crops = crops_of(
        LinePhoto(line_px=0, ignored=np.s_[10:]), tmp_path, augment=AugmentSettings(warp_share=0)
    )
    assert all(0 < crops[index]["weight"].mean() < 0.5 for index in range(20))


def test_an_ignored_mark_is_neither_mined_nor_printed_on_other_crops(tmp_path):
    photo = LinePhoto(with_square=True, ignored=np.s_[210:250, 290:330])
    mined = mine_false_alarms(
        cache_photos("lines", [photo], tmp_path), network_segmenter(*dark_line_network())
    )
    assert not len(mined.photos[0].hard_spots_xy)
    augment = GEOMETRY_ONLY.model_copy(update={"overlay_share": 1, "warp_share": 0, "enlarge_share": 0})
    crops = crops_of(photo, tmp_path, crack_share=1, augment=augment)
    assert all((crop["rgb"][crop["label"] == 0] > 150).all() for crop in map(crops.__getitem__, range(200)))
