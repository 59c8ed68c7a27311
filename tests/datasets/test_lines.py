import cv2
import numpy as np
import pytest

from crackdist.datasets.labels import DrawnLabel
from crackdist.imaging.photo import Photo, PhotoMetadata
from crackdist.masks.classes import Classes
from crackdist.masks.labels import CRACK, IGNORED, SOUND
from crackdist.masks.shapes import Drawing, shape
from crackdist.storage import Location
from tests.support.image_files import STORED


def label_of(grey, line, size_wh=None, orientation=1):
    photo = Photo(np.dstack([grey] * 3), metadata=PhotoMetadata(orientation=orientation))
    drawing = Drawing([shape("crack", "line", line)], size_wh)
    return DrawnLabel(Location("/a.json"), drawing, Classes(frozenset({"crack"}))).read(photo)


def surface(seed=0):
    return np.random.default_rng(seed).normal(160, 3, (200, 240)).astype(np.uint8)


@pytest.mark.parametrize("width_px", [2, 5, 14, 30])
@pytest.mark.parametrize("seed", range(3))
def test_a_line_takes_the_place_and_width_of_its_crack(width_px, seed):
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[-100:100, -120:120]
    angle = rng.uniform(0, np.pi)
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    truth = np.abs(across) < width_px / 2
    grey = cv2.GaussianBlur(surface(seed) - truth * np.uint8(90), (0, 0), 0.6)
    clicks = (np.linspace(-80, 80, 5) + 1j * rng.uniform(-3, 3, 5)) * np.exp(1j * angle) + 120 + 100j
    label, middle = label_of(grey, np.c_[clicks.real, clicks.imag]), np.abs(along) < 70
    found = (label == CRACK)[middle]
    assert (found & truth[middle]).sum() / (found | truth[middle]).sum() > 0.75
    assert SOUND not in label[truth & middle]
    assert not label[np.abs(across) > width_px / 2 + 10].any()


def test_where_the_photo_shows_no_crack_the_line_is_thin_and_its_flanks_are_ignored():
    column = label_of(np.full((200, 240), 160, np.uint8), [(20, 50), (300, 50)])[:, 100]
    assert np.flatnonzero(column == CRACK).tolist() == [50]
    assert set(column[45:50]) == set(column[51:56]) == {IGNORED} and not column[60:].any()


@pytest.mark.parametrize("orientation", STORED)
def test_a_line_drawn_before_the_photo_was_turned_upright(orientation):
    truth = cv2.line(np.zeros((200, 240), np.uint8), (20, 30), (110, 70), 1, 3)
    ends = np.zeros_like(truth)
    ends[30, 20] = ends[70, 110] = 1
    stored = STORED[orientation](ends)
    label = label_of(surface() - truth * 90, np.argwhere(stored)[:, ::-1], stored.shape[::-1], orientation)
    assert (label == CRACK)[truth > 0].mean() > 0.8
