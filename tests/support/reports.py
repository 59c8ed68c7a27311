"""Result folders for the tests of the report and the exports."""

import json
import re

import pytest

from crackdist.imaging.photo import PhotoMetadata
from tests.support.results import Shot, straight_crack, write_results


@pytest.fixture
def page_data():
    """Reads what a written page knows of its survey."""

    def read(page):
        text = page.read_bytes().decode()
        return json.loads(re.search(r'type="application/json">(.*?)</script>', text)[1])

    return read


@pytest.fixture(scope="module")
def mixed_survey(tmp_path_factory):
    """One photo of every kind, in two parts."""

    def at(latitude, longitude):
        return PhotoMetadata(latitude=latitude, longitude=longitude)

    def level(width_px, y_px=150, **changes):
        return straight_crack((50, y_px), (350, y_px), width_px, **changes)

    slanted = straight_crack((100, 280), (300, 80), 16)
    first = [
        Shot("a-low.jpg", [level(4)], 0.05, at(46.0, -92.0)),
        Shot("deck/severe.jpg", [level(5, y_px=30), slanted], 0.1, at(46.001, -92.0)),
        Shot("broken.jpg", error="broken.jpg is cut short."),
        Shot("sound.jpg", [], 0.1),
    ]
    second = [
        Shot("moderate.jpg", [level(6)], 0.1, at(46.0, -91.998)),
        Shot("unscaled.jpg", [level(30)]),
        Shot("bound.jpg", [level(9.01, width_source="mask")], 0.1),
    ]
    return write_results(tmp_path_factory.mktemp("mixed # 100%"), first, second)


@pytest.fixture(scope="module")
def unsure_survey(tmp_path_factory):
    """Photos that must not pass for sound, or for current."""
    place = PhotoMetadata(latitude=46.0, longitude=-92.0)
    fine, doubted = straight_crack((50, 50), (350, 50), 4), straight_crack((50, 200), (350, 200), 20)
    doubted.doubtful = True
    shots = [
        Shot("both.jpg", [fine, doubted], 0.1),
        Shot("doubted.jpg", [doubted], 0.1),
        Shot("doubted-unscaled.jpg", [doubted]),
        Shot("dark.jpg", [], 0.1, quality="too_dark"),
        Shot("blurred-unscaled.jpg", quality="blurred"),
        Shot("gone.jpg", [straight_crack((50, 50), (350, 50), 15)], 0.1, place, in_source=False),
        Shot("sound.jpg", [], 0.1),
    ]
    return write_results(tmp_path_factory.mktemp("unsure"), shots)
