"""Publishing, on made-up journal rows."""

import itertools
import shutil
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crackdist.errors import CrackdistError
from crackdist.storage import Location
from crackdist.store import journal, tables
from crackdist.store.entries import as_entries
from crackdist.store.ownership import Owner
from crackdist.store.results import read_parquet, read_table
from crackdist.store.tables import Tables


@pytest.fixture(autouse=True, scope="module")
def small_parts():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "PHOTOS_PER_PART", 3)
        yield


def day(number):
    return datetime(2026, 1, number, tzinfo=UTC)


def sound(path, run, **columns):
    """Its crack count, its cracks' length and its mask all name the run."""
    ids = [{"path": path, "crack_id": number + 1} for number in range(run)]
    return {
        "path": path,
        "status": "ok",
        "inspected_at": day(run),
        "crack_count": run,
        "file_hash": "same",
        "cracks": [crack | {"length_px": run} for crack in ids],
        "branches": [crack | {"branch_id": 1, "x_px": [run]} for crack in ids],
        "mask_png": bytes([run]),
        **columns,
    }


def failed(path, run, **columns):
    row = {"path": path, "status": "failed", "error": "Busy", "error_kind": "passing", "file_hash": "same"}
    return row | {"inspected_at": day(run)} | columns


def add(result, *rows):
    for number, row in enumerate(rows):
        journal.write_batch(result, row["inspected_at"], number, as_entries([row]))


def publish(result, owner=None, since=1):
    return Tables(result, owner or Owner()).publish(day(since), lambda graded: graded)


def files(result):
    return {file.relative_path: (result / file.relative_path).read_bytes() for file in result.list_files()}


class Killed(Exception):
    pass


class Mortal(Owner):
    def __init__(self, steps):
        self._steps = itertools.count(steps, -1)

    def confirm(self):
        if next(self._steps) <= 0:
            raise Killed

    def write(self, file, data):
        self.confirm()
        super().write(file, data)


def test_publishing_cut_short_at_any_step_is_finished_by_publishing_again(tmp_path):
    start = Location.parse(tmp_path / "start")
    add(start, *(sound(path, 1) for path in "abcd"))
    publish(start)
    add(start, sound("b", 2), failed("d", 2, file_hash="other"), *(sound(path, 2) for path in "efg"))
    whole = Location.parse(shutil.copytree(start.uri, tmp_path / "whole"))
    publish(whole)
    for steps in itertools.count():
        result = Location.parse(shutil.copytree(start.uri, tmp_path / str(steps)))
        try:
            publish(result, Mortal(steps))
            break
        except Killed:
            counts = {row["path"]: row["crack_count"] for row in read_table(result, "photos").to_pylist()}
            assert all(mask == bytes([counts[name[0]]]) for name, mask in files(result / "masks").items())
        publish(result)
        assert files(result) == files(whole)
    assert steps > 20


def test_replaced_rows_move_to_the_history(tmp_path):
    result = Location.parse(tmp_path)
    for run in (1, 2, 3):
        add(result, sound("a", run), *([sound("b", 1)] if run == 1 else []))
        publish(result)
    for table in ("photos", "cracks", "branches"):
        parts = [
            read_parquet(result / "history" / table / name) for name in files(result / "history" / table)
        ]
        rows = sorted((row["path"], row["inspected_at"].day) for part in parts for row in part.to_pylist())
        assert rows == [("a", 1), ("a", 2), ("a", 2)][: 2 if table == "photos" else 3]


def test_only_changed_files_are_rewritten(tmp_path):
    result = Location.parse(tmp_path)
    add(result, *(sound(path, 1) for path in "abcd"))
    publish(result)
    before = set(result.list_files())
    publish(result)
    assert set(result.list_files()) == before
    add(result, failed("0", 2))
    publish(result)
    assert [file.relative_path for file in set(result.list_files()) - before] == ["photos/part-00001.parquet"]


@pytest.mark.parametrize(
    ("columns", "is_kept"),
    [
        ({}, True),
        ({"error_kind": "crashed"}, True),
        ({"file_hash": None, "file_size_bytes": 5}, True),
        ({"file_hash": None, "file_size_bytes": 6}, False),
        ({"file_hash": "other"}, False),
        ({"error_kind": "unmeasurable"}, False),
    ],
)
def test_a_passing_error_never_replaces_good_rows_of_unchanged_content(tmp_path, columns, is_kept):
    result = Location.parse(tmp_path)
    add(result, sound("a", 1, file_size_bytes=5))
    publish(result)
    add(result, failed("a", 2, **columns))
    assert publish(result).held_back == ({"a": "Busy"} if is_kept else {})
    assert len(read_table(result, "cracks")) == len(files(result / "masks")) == is_kept


def test_what_an_older_run_writes_late_is_dropped(tmp_path):
    result = Location.parse(tmp_path)
    add(result, sound("a", 1), sound("b", 2))
    publish(result, since=2)
    assert read_table(result, "photos")["path"].to_pylist() == ["b"]
    assert not files(result / "journal")


def test_a_missing_part_is_noticed_and_the_advice_works(tmp_path):
    result = Location.parse(tmp_path)
    add(result, *(sound(path, 1) for path in "abcd"))
    publish(result)
    (result / "cracks/part-00000.parquet").remove()
    with pytest.raises(CrackdistError, match=r"remove .*photos/part-00000"):
        publish(result)
    (result / "photos/part-00000.parquet").remove()
    store = Tables(result, Owner())
    assert list(store.index) == ["d"]
    assert list(files(result / "branches")) == ["part-00001.parquet"]


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sets(st.sampled_from("abcdefgh")), st.booleans()), max_size=4))
def test_each_photo_has_the_rows_of_its_newest_run(tmp_path_factory, runs):
    result = Location.parse(tmp_path_factory.mktemp("result"))
    newest = {}
    for run, (paths, finishes) in enumerate(runs, start=1):
        add(result, *(sound(path, run) for path in paths))
        newest |= dict.fromkeys(paths, run)
        if finishes:
            publish(result)
    publish(result)
    cracks = sorted((row["path"], row["length_px"]) for row in read_table(result, "cracks").to_pylist())
    assert cracks == [(path, run) for path, run in sorted(newest.items()) for _ in range(run)]
    assert files(result / "masks") == {f"{path}.png": bytes([run]) for path, run in newest.items()}
