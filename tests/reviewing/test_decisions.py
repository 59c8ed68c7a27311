"""Decisions are kept, follow their cracks, and reach everything that is published."""

import json
import shutil
import threading
from pathlib import Path

import cv2
import pandas as pd
import pytest

import crackdist
from crackdist.storage import Location
from crackdist.store.decisions import DecisionLog
from crackdist.store.ownership import Owner, own
from crackdist.store.results import read_table
from tests.support.results import Shot, straight_crack, write_results
from tests.support.reviews import LINES, decide, inspect_lines, reviews


@pytest.fixture(scope="module")
def inspected(tmp_path_factory):
    return inspect_lines(tmp_path_factory.mktemp("lines"))


@pytest.fixture
def out(inspected, tmp_path):
    return shutil.copytree(inspected, tmp_path / "out")


def mask_of(out, path="a.png"):
    return cv2.imread(str(out / f"masks/{path}.png"), cv2.IMREAD_GRAYSCALE)


def test_tables_totals_masks_report_and_exports_follow_and_can_go_back(out, tmp_path, page_data):
    before, found_mask = pd.read_parquet(out / "cracks"), mask_of(out)
    crackdist.export(out)
    summary = decide(out, tmp_path, "a.png,1,rejected", "a.png,2,accepted", reviewer="Site engineer")

    assert reviews(out) == {2: "accepted", 3: "unreviewed"} and reviews(out, "rejected") == {1: "rejected"}
    assert set(pd.read_parquet(out / "branches").query("path == 'a.png'").crack_id) == {2, 3}
    assert pd.read_parquet(out / "rejected").reviewed_by.tolist() == ["Site engineer"]
    photo, other = pd.read_parquet(out / "photos").itertuples()
    assert (photo.severity, photo.crack_count, other.severity) == ("moderate", 2, "severe")
    assert photo.length_mm == pytest.approx(before.length_mm[1:3].sum())
    assert (summary.counts.cracks, summary.counts.reviewed, summary.counts.rejected) == (5, 1, 1)
    assert not mask_of(out)[:100].any() and (mask_of(out)[100:] == found_mask[100:]).all()
    assert page_data(out / "report/index.html")["photos"]["crack_count"] == [3, 2]
    assert summary.stale_exports == ["cracks.csv", "photos.csv"]
    assert "cracks.csv" in (out / "export/OUT_OF_DATE.txt").read_text()
    crackdist.export(out)
    assert len(pd.read_csv(out / "export/cracks.csv")) == 5
    assert not (out / "export/OUT_OF_DATE.txt").exists()
    assert all(crackdist.export(out, format).files for format in ("xlsx", "geojson", "dxf"))

    decide(out, tmp_path, "a.png,1,accepted")
    assert (mask_of(out) == found_mask).all() and not list((out / "masks_as_found").iterdir())
    assert pd.read_parquet(out / "cracks").filter(regex="_px").equals(before.filter(regex="_px"))


def test_a_doubtful_piece_counts_once_accepted_and_stops_worrying_once_rejected(tmp_path):
    doubted = straight_crack((50, 200), (350, 200), 20, doubtful=True)
    out = write_results(
        tmp_path / "out", [Shot(name, [doubted], 0.1) for name in ("a.png", "b.png", "c.png")]
    )
    decide(out, tmp_path, "a.png,1,accepted", "b.png,1,rejected")
    photos = pd.read_parquet(out / "photos")
    assert photos.severity.tolist() == ["severe", "none", "undetermined"]
    assert (photos.length_mm.tolist(), photos.doubtful_count.tolist()) == ([30, 0, 0], [0, 0, 1])


def test_a_decision_spares_a_close_neighbour(tmp_path):
    twins = [straight_crack((50, y_px), (350, y_px), 2) for y_px in (100, 104)]
    out = write_results(tmp_path / "out", [Shot("a.png", twins, 0.1)])
    decide(out, tmp_path, "a.png,2,rejected")
    assert reviews(out) == {1: "unreviewed"}


def test_decisions_outlive_a_rename_a_new_scale_and_a_new_model(tmp_path):
    out = inspect_lines(tmp_path, names=["old.png"])
    decide(out, tmp_path, "old.png,1,rejected", "old.png,2,accepted", "old.png,3,accepted")
    for folder in ("photos", "found"):
        (tmp_path / folder / "old.png").unlink()

    inspect_lines(tmp_path, names=["a.png"], mm_per_px=0.2)
    assert reviews(out) == {2: "accepted", 3: "accepted"} and not mask_of(out)[:100].any()
    lengths_mm = pd.read_parquet(out / "cracks").length_mm.tolist()

    # The next model adds a piece at the top, which shifts the ids, moves one line, and breaks another.
    shifted, broken = ((55, 63), (440, 73), 12), [((40, 290), (120, 293), 4), ((200, 296), (300, 300), 4)]
    inspect_lines(
        tmp_path, names=["a.png"], found=[((40, 15), (140, 15), 4), shifted, LINES[1], *broken], mm_per_px=0.2
    )
    assert reviews(out) == {1: "unreviewed", 3: "accepted", 6: "accepted"}
    assert reviews(out, "rejected") == {2: "rejected", 4: "replaced", 5: "replaced"}
    assert pd.read_parquet(out / "cracks").length_mm.tolist()[1:] == lengths_mm
    assert mask_of(out)[295, 160] and not mask_of(out)[40:100].any()


def test_a_crack_that_changed_much_returns_to_the_queue_and_counts_once(tmp_path):
    halves = [((40, 60), (200, 64), 16), ((40, 170), (200, 174), 6)]
    out = inspect_lines(tmp_path, names=["a.png"], found=halves)
    decide(out, tmp_path, "a.png,1,rejected", "a.png,2,accepted")
    inspect_lines(tmp_path, names=["a.png"], found=LINES[:2])
    assert reviews(out) == {1: "unreviewed", 2: "unreviewed"}


def test_another_photo_of_the_same_name_inherits_nothing(tmp_path):
    out = inspect_lines(tmp_path)
    decide(out, tmp_path, "a.png,1,rejected")
    inspect_lines(tmp_path, names=["deck/b.png", "a.png"], found=LINES[:2])  # the two swap their names
    assert 1 in reviews(out) and 1 not in reviews(out, path="deck/b.png")


class Killed(BaseException):
    pass


def test_a_kill_amid_the_writes_loses_no_decision(inspected, tmp_path, monkeypatch):
    write, writes_left = Owner.write, 0

    def dying_write(self, file, data):
        nonlocal writes_left
        if (writes_left := writes_left - 1) == -1:
            raise Killed
        write(self, file, data)

    monkeypatch.setattr(Owner, "write", dying_write)
    for count in range(1, 100, 3):
        out, writes_left = shutil.copytree(inspected, tmp_path / str(count)), count
        try:
            decide(out, tmp_path, "a.png,1,rejected")
            break
        except Killed:
            crackdist.export(out)
        assert pd.read_csv(out / "export/cracks.csv").crack_id.tolist() == [2, 3, 1, 2, 3]
        assert (
            reviews(out, "rejected") == {1: "rejected"}
            and len(pd.read_parquet(out / "rejected_branches")) == 1
        )
        assert mask_of(out)[100:].any() and not mask_of(out)[:100].any()
    assert 10 < count < 99


def test_a_run_waits_for_a_review_and_tells_of_the_exports_that_it_outdates(tmp_path):
    out = inspect_lines(tmp_path, names=["a.png"])
    decide(out, tmp_path, "a.png,1,rejected")
    crackdist.export(out)
    run = threading.Thread(target=crackdist.inspect, args=(tmp_path / "photos", out), kwargs={"mm_per_px": 1})
    with own(Location.parse(out)):
        run.start()
        run.join(2.5)
    run.join()
    assert pd.read_parquet(out / "photos")[["mm_per_px", "crack_count"]].values.tolist() == [[1, 2]]
    assert "photos.csv" in (out / "export/OUT_OF_DATE.txt").read_text()
    crackdist.export(out)
    assert crackdist.inspect(tmp_path / "photos", out).stale_exports == []


def test_decisions_on_s3_from_two_writers(s3_bucket, tmp_path):
    out = inspect_lines(tmp_path, f"{s3_bucket}/out", names=["a.png"])
    result = Location.parse(out)
    unaware = DecisionLog(result)
    decide(out, tmp_path, "a.png,1,rejected")
    [theirs] = DecisionLog(result).actions.values()
    unaware.add("second", [theirs.decisions[0].model_copy(update={"kind": "note", "note": "a joint"})])
    crackdist.write_report(out)
    assert read_table(result, "rejected", ["crack_id", "note"]).to_pylist() == [
        {"crack_id": 1, "note": "a joint"}
    ]


def test_a_released_folder_is_reviewed_without_its_photos(tmp_path):
    out = shutil.copytree(Path(__file__).parents[1] / "store/format_1/results", tmp_path / "out")
    shutil.rmtree(out / "journal")  # the sample's last run was killed
    (out / "summary.json").write_text(
        json.dumps(json.loads((out / "summary.json").read_text()) | {"complete": True})
    )
    before = pd.read_parquet(out / "cracks")
    decide(out, tmp_path, f"{before.path[0]},{before.crack_id[0]},rejected")
    after = pd.read_parquet(out / "cracks")
    assert after[before.columns].equals(before[1:].reset_index(drop=True))
    assert set(after.review) == {"unreviewed"}


@pytest.mark.parametrize(
    ("change", "words"), [({"format_version": 2}, "Upgrade crackdist"), ({"by": None}, "is damaged")]
)
def test_a_decision_that_cannot_be_read_is_never_passed_over(out, tmp_path, change, words):
    decide(out, tmp_path, "a.png,1,rejected")
    [file] = (out / "decisions").iterdir()
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(crackdist.InputError, match=words):
        decide(out, tmp_path, "a.png,2,rejected")


@pytest.mark.parametrize(
    "data",
    [
        "Site\r\n\r\nPhoto;Crack ID;Decision;Why\r\nDECK\\B.PNG;2,0;Reject ;é\r\na.png;1;;\r\n".encode(
            "cp1252"
        ),
        "path\tcrack_id\tdecision\nb.png\t2\trejected\nb.png\t2\trejected\n".encode("utf-16"),
    ],
)
def test_a_table_is_read_as_people_save_it_and_only_once(out, tmp_path, data):
    (tmp_path / "saved.csv").write_bytes(data)
    for _ in range(2):
        crackdist.review(out, import_file=tmp_path / "saved.csv")
    assert pd.read_parquet(out / "rejected")[["path", "crack_id"]].values.tolist() == [["deck/b.png", 2]]
    assert len(list((out / "decisions").iterdir())) == 1


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("c.png,1,rejected", "line 3: c.png is no photo"),
        ("a.png,9,rejected", "has no crack 9"),
        ("a.png,one,rejected", "whole number"),
        ("a.png,2,maybe", "Write accepted or rejected"),
        ("a.png,1,accepted", "line 2 decides otherwise"),
        ("a.png,2,rejected,55.5", "so it is another"),
    ],
)
def test_one_bad_row_imports_nothing(out, tmp_path, row, words):
    (tmp_path / "bad.csv").write_text(f"path,crack_id,decision,length_px\na.png,1,rejected\n{row}")
    with pytest.raises(crackdist.InputError, match=words):
        crackdist.review(out, import_file=tmp_path / "bad.csv")
    assert not (out / "decisions").exists()
