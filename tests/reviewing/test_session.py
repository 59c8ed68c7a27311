"""Edits, scales and the queue, as the server carries them out."""

import math
import shutil
from itertools import pairwise

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crackdist
from benchmarks.overlapping import write_grid
from crackdist.reviewing import requests
from crackdist.reviewing.actions import Actions
from crackdist.reviewing.routes import without_stretch
from crackdist.reviewing.session import Session
from crackdist.storage import Location
from tests.support.results import Shot, straight_crack, write_results
from tests.support.reviews import LINES, drawn_lines, inspect_lines, reviews, write_png
from tests.support.walls import course, cracked_wall

ZIGZAG = [(60, 200), (130, 160), (200, 220), (270, 170), (340, 230), (420, 190)]


class Reviewer:
    def __init__(self, out, photos):
        self.out, self.session = out, Session(Location.parse(out), Location.parse(photos), "Site engineer")

    def view(self, path="a.png"):
        return self.session.view(requests.OfPhoto(path=path))

    def photo(self, path="a.png"):
        return {"path": path, "file_hash": self.view(path)["photo"]["file_hash"]}

    def crack(self, crack_id):
        cracks = self.view()["details"]["cracks"]
        return {"path": "a.png", "key": cracks["key"][cracks["crack_id"].index(crack_id)]}

    def do(self, action, model, **request):
        return self.session.act(action, model(**request))["action"]

    def draw(self, start, end):
        way = self.session.snap(requests.Snap(**self.photo(), ends=(start, end), reaches_px=(6, 6)))
        return self.do(Actions.draw, requests.Draw, **self.photo(), **way)

    def table(self, name="cracks"):
        self.session.publish()
        return pd.read_parquet(self.out / name)

    def cracks(self):
        return self.table().query("path == 'a.png'").set_index("crack_id")


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """The masks miss the third line and the middle of the second."""
    folder = tmp_path_factory.mktemp("edits")
    found = [LINES[0], ((40, 170), (200, 174), 6), ((280, 176), (440, 180), 6)]
    inspect_lines(folder, found=found, names=["a.png", "b.png", "deck/c.png"])
    return folder


@pytest.fixture
def reviewer(survey, tmp_path):
    return Reviewer(shutil.copytree(survey / "out", tmp_path / "out"), survey / "photos")


def test_a_drawn_crack_follows_the_dark_path_and_is_measured_as_a_found_one(tmp_path):
    pixels, mask = drawn_lines([(*ends, 6) for ends in pairwise(ZIGZAG)])
    for name, found in (("a.png", 0 * mask), ("found.png", mask)):
        write_png(tmp_path / "photos" / name, pixels + (name == "a.png"))
        write_png(tmp_path / "masks" / name, found)
    crackdist.inspect(tmp_path / "photos", tmp_path / "out", use_masks=tmp_path / "masks", mm_per_px=0.1)
    reviewer = Reviewer(tmp_path / "out", tmp_path / "photos")
    reviewer.draw((58, 204), (422, 186))
    drawn, found = reviewer.table().itertuples()
    assert (drawn.review, drawn.severity, drawn.width_source) == ("drawn", found.severity, found.width_source)
    assert drawn.length_mm == pytest.approx(found.length_mm, rel=0.03)
    assert drawn.length_px > math.dist(ZIGZAG[0], ZIGZAG[-1]) + 50
    assert drawn.mean_width_mm == pytest.approx(found.mean_width_mm, rel=0.03)


def test_joining_erasing_and_undoing_keep_the_note_and_the_gauge(reviewer):
    before = reviewer.cracks()
    reviewer.do(Actions.note, requests.Note, crack=reviewer.crack(2), note="=damp <b>")
    reviewer.do(Actions.gauge, requests.Gauge, crack=reviewer.crack(2), gauge_width_mm=0.65)
    joining = reviewer.do(
        Actions.join, requests.Join, crack=reviewer.crack(2), other_key=reviewer.crack(3)["key"]
    )
    joined = reviewer.cracks().loc[4]
    assert reviews(reviewer.out) == {1: "unreviewed", 4: "drawn"}
    assert (joined.length_px, joined.note, joined.gauge_width_mm) == (
        pytest.approx(404, abs=6),
        "=damp <b>",
        0.65,
    )
    assert joined.mean_width_px == pytest.approx(before.mean_width_px[2], rel=0.03)

    erasing = reviewer.do(
        Actions.erase, requests.Erase, crack=reviewer.crack(4), ends=((300, 177), (460, 180))
    )
    assert reviewer.cracks().length_px[5] == pytest.approx(262, abs=8)
    mask = cv2.imread(str(reviewer.out / "masks/a.png.png"), 0)
    assert mask[175, 240] and not mask[160:190, 320:].any()

    for action in (erasing, joining):
        reviewer.session.undo(requests.Undo(action=action))
    assert reviewer.cracks().filter(regex="_px").equals(before.filter(regex="_px"))
    assert reviewer.cracks().note[2] == "=damp <b>"


def test_drawing_on_from_a_crack_lengthens_it_and_the_stale_name_is_refused(reviewer):
    stale = reviewer.crack(2)
    reviewer.draw((190, 174), (240, 175))
    assert reviewer.cracks().length_px.round(-1).to_dict() == {
        1: pytest.approx(410, abs=10),
        3: pytest.approx(165, abs=10),
        4: pytest.approx(205, abs=10),
    }
    with pytest.raises(crackdist.InputError, match="no longer as you see it"):
        reviewer.do(Actions.decide, requests.Decide, verdict="rejected", cracks=[stale])


def test_a_line_on_plain_surface_is_not_graded_low(reviewer):
    reviewer.draw((60, 235), (140, 235))
    assert reviewer.cracks().severity[4] == "undetermined"


def test_a_ruler_scales_its_folder_until_undone_and_a_rectangle_corrects_the_slant(reviewer):
    ruler = {"ends": ((10, 10), (310, 10)), "length_mm": 150, "for_folder": True}
    action = reviewer.do(Actions.scale, requests.Ruler, **reviewer.photo(), **ruler)
    assert reviewer.table("photos").mm_per_px.tolist() == [0.5, 0.5, 0.1]
    reviewer.session.undo(requests.Undo(action=action))
    assert reviewer.table("photos").scale_source.tolist() == ["given"] * 3

    corners = [(40, 40), (440, 40), (440, 340), (40, 340)]
    reviewer.do(Actions.rectangle, requests.Rectangle, **reviewer.photo(), corners=corners, sides_mm=(52, 30))
    assert reviewer.table("photos").slant_deg[0] == pytest.approx(math.degrees(math.acos(1 / 1.3)), abs=1)
    level = reviewer.cracks().loc[1]
    assert (level.length_mm / level.length_px, level.mean_width_mm / level.mean_width_px) == pytest.approx(
        (0.13, 0.1), rel=0.01
    )


def test_a_run_beside_the_review_loses_nothing_and_is_taken_in(tmp_path, monkeypatch):
    monkeypatch.setattr("crackdist.reviewing.session.PAUSE_S", 0)
    reviewer = Reviewer(inspect_lines(tmp_path, names=["a.png"]), tmp_path / "photos")
    reviewer.do(Actions.decide, requests.Decide, verdict="rejected", cracks=[reviewer.crack(1)])
    inspect_lines(tmp_path, names=["a.png", "new.png"], mm_per_px=0.2)
    reviewer.do(Actions.finish_photo, requests.OfContent, **reviewer.photo())
    reviewer.session.catch_up()
    photos = pd.read_parquet(reviewer.out / "photos")
    assert photos[["mm_per_px", "reviewed_count", "wholly_reviewed"]].values.tolist() == [
        [0.2, 2, True],
        [0.2, 0, False],
    ]
    assert {name["path"] for name in reviewer.session.queue(requests.Filters())["cracks"]} == {"new.png"}


def test_a_defect_is_decided_once_and_a_ruler_reaches_its_views(tmp_path, page_data, monkeypatch):
    lines = [(course((40, 150), (860, 260)), 8), (course((420, 380), (470, 560), 1), 5)]
    write_grid(tmp_path, "", *cracked_wall(0, (900, 600), lines), 0.7)
    crackdist.inspect(tmp_path / "photos", tmp_path / "out", use_masks=tmp_path / "masks", workers=1)
    reviewer = Reviewer(tmp_path / "out", tmp_path / "photos")
    views = reviewer.table("sightings").groupby("defect_id").size().tolist()
    assert min(views) > 1 and page_data(reviewer.out / "report/index.html")["worst"]["count"] == 2

    long, short = reviewer.session.queue(requests.Filters())["cracks"]
    reviewer.do(Actions.decide, requests.Decide, verdict="rejected", cracks=[long])
    assert reviewer.session.queue(requests.Filters())["cracks"] == [short]
    reviewer.do(Actions.decide, requests.Decide, verdict="accepted", cracks=[short])
    reviewer.do(
        Actions.scale, requests.Ruler, **reviewer.photo("00.jpg"), ends=((0, 0), (100, 0)), length_mm=10
    )
    assert reviewer.table().review.tolist() == ["accepted"] * min(views)
    assert reviewer.table("defects").length_mm.tolist() == [pytest.approx(19.4, abs=1)]

    monkeypatch.setattr("crackdist.reviewing.session.PAUSE_S", 0)
    reviewer.session.catch_up()
    reviewer.do(Actions.decide, requests.Decide, verdict="rejected", cracks=[short])
    assert {reviewer.view(path)["photo"]["scale_source"] for path in reviewer.table("photos").path} == {
        "review",
        "neighbour",
    }
    assert reviewer.table("defects").empty


def test_the_queue_is_worst_first_with_the_doubtful_and_can_be_narrowed(tmp_path):
    def shot(path, width_px, mm_per_px=0.1, **changes):
        return Shot(path, [straight_crack((50, 50), (350, 50), width_px, **changes)], mm_per_px)

    first = [shot("deck/low", 2.8), shot("deck2/doubted", 20, doubtful=True, confidence=0.6)]
    out = write_results(tmp_path, first, [shot("deck/moderate", 8), shot("unscaled", 50, None)])
    session = Reviewer(out, tmp_path / "gone").session

    def paths(**filters):
        return [name["path"] for name in session.queue(requests.Filters(**filters))["cracks"]]

    assert paths() == ["deck2/doubted", "deck/moderate", "unscaled", "deck/low"]
    assert paths(folder="deck") == ["deck/moderate", "deck/low"]
    assert paths(grade="ungraded") == ["unscaled"]
    assert paths(confidence=(0, 0.7)) == paths(show="doubtful") == ["deck2/doubted"]
    view = session.view(requests.OfPhoto(path="unscaled"))
    tile = cv2.imdecode(np.frombuffer(session.tile(view["photo"]["file_hash"], 1, 0, 0), np.uint8), 0)
    assert not view["has_original"] and tile.shape == (150, 200) and tile[25, 100] < 60 < tile[100, 100]


@given(st.integers(0, 49), st.integers(0, 49))
def test_erasing_takes_the_way_through_a_junction_and_nothing_else(one, other):
    steps = 4.0 * np.arange(50)
    left, right, stem = (
        np.column_stack([x * steps, y * steps, 0 * steps + 3]) for x, y in ((-1, 0), (1, 0), (0, 1))
    )
    rest = np.concatenate(without_stretch([left, right, stem], (-4 * one - 4, 0), (4 * other + 4, 0)))
    assert (rest[:, 1] > 0).sum() == 49
    assert not ((rest[:, 0] != 0) & (rest[:, 0] >= -4 * one - 4) & (rest[:, 0] <= 4 * other + 4)).any()
