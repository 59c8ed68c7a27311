"""Reviewed results as a labelled folder."""

import cv2
import pytest

import crackdist
from crackdist.storage import Location
from crackdist.store.decisions import Decision, DecisionLog
from tests.support.reviews import decide, inspect_lines
from tests.support.surveys import photo_rows

ON_THE_LINES_AND_BESIDE = ([65, 175, 295, 230], [240, 240, 170, 240])


def test_training_sees_what_was_decided_and_ignores_the_rest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out = inspect_lines(tmp_path, names=["test/a.png", "no cracks/a.png", "b.png", "unseen.png"])
    with pytest.raises(crackdist.InputError, match="has been reviewed"):
        crackdist.export(out, "labels")
    whole = Decision(kind="wholly_reviewed", file_hash=photo_rows(out)["b.png"]["file_hash"], path="b.png")
    DecisionLog(Location.parse(out)).add("someone", [whole])
    rows = [
        f"{name},{row}"
        for name in ("test/a.png", "no cracks/a.png", "b.png")
        for row in ("1,rejected", "2,accepted")
    ]
    decide(out, tmp_path, *rows)

    crackdist.export(out, "labels")
    splits = crackdist.data(out / "export/labels", masks=tmp_path / "seen").splits
    seen = {
        path: cv2.imread(str(tmp_path / f"seen/{path}.png"), 0) for paths in splits.values() for path in paths
    }
    assert not splits.get("test") and len(seen) == 3
    assert seen.pop("images/b.png")[ON_THE_LINES_AND_BESIDE].tolist() == [0, 255, 128, 0]
    assert [label[ON_THE_LINES_AND_BESIDE].tolist() for label in seen.values()] == [[0, 255, 128, 128]] * 2

    (tmp_path / "photos/b.png").write_bytes(b"another photo")
    assert "no longer holds: b.png" in crackdist.export(out, "labels").notes[0]
    assert len(list((out / "export/labels").glob("*/*"))) == 4
