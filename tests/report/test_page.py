import shutil

import pytest

from crackdist import CrackdistError, InputError, write_report
from crackdist.report.page import write_page
from crackdist.storage import Location
from crackdist.store.summary import Failure, Replaced
from crackdist.store.views import finished_run
from tests.support.results import WHEN, Shot, straight_crack, write_results

CRACK = straight_crack((50, 150), (350, 150), 4)


def detail_files(folder):
    return {file.name: file.stat().st_mtime_ns for file in (folder / "report/details").iterdir()}


def test_photos_come_worst_first_and_the_unknown_before_the_harmless(mixed_survey, page_data):
    photos = page_data(write_report(mixed_survey))["photos"]
    names = ["deck/severe", "bound", "moderate", "unscaled", "broken", "a-low", "sound"]
    assert photos["path"] == [f"{name}.jpg" for name in names]
    assert photos["width_is_upper_bound"] == [False, True, False, False, None, False, False]


def test_a_poor_photo_or_one_with_a_severe_doubt_is_never_sound(unsure_survey, page_data):
    photos = page_data(write_report(unsure_survey))["photos"]
    assert list(zip(photos["path"], photos["grade"], strict=True)) == [
        ("gone.jpg", "severe"),
        ("both.jpg", "moderate"),
        ("doubted-unscaled.jpg", "ungraded"),
        ("blurred-unscaled.jpg", "undetermined"),
        ("doubted.jpg", "undetermined"),
        ("dark.jpg", "undetermined"),
        ("sound.jpg", "none"),
    ]


def test_a_photos_width_is_a_bound_only_if_its_widest_crack_is(tmp_path, page_data):
    shots = [
        Shot(name, [CRACK, straight_crack((0, 9), (99, 9), width_px, width_source="mask")])
        for name, width_px in (("wider.jpg", 5), ("finer.jpg", 3))
    ]
    photos = page_data(write_report(write_results(tmp_path, shots)))["photos"]
    assert (photos["path"], photos["width_is_upper_bound"]) == (["wider.jpg", "finer.jpg"], [True, False])


def test_a_whole_survey_has_no_warnings_but_states_the_limits(tmp_path, page_data):
    page = write_page(write_results(tmp_path, [Shot("a.jpg", [CRACK], 0.1)]))
    assert page.warnings == []
    notes = str(page_data(page.file)["notes"])
    assert "count it again" in notes and "advisory" in notes and "For research only." in notes


def test_every_gap_in_a_survey_is_stated(tmp_path):
    shots = [
        Shot("unscaled.jpg", [straight_crack((0, 9), (99, 9), 2, below_resolution=True)]),
        Shot("far.jpg", [CRACK], 1.0, has_pictures=False),
        Shot("broken.jpg", error="Cut short.", in_source=False),
    ]
    write_results(
        tmp_path,
        shots,
        unreadable_folders={"east": "Permission denied"},
        unmatched_scale_rows=["a", "b", "c", "d"],
        unmatched_masks=["stray.png"],
        missing_folders={"west": 2},
        replaced=[Replaced(path="far.jpg", severity="severe", crack_count=1)],
        stale_masks=["far.png"],
        failures=[Failure(path="far.jpg", error="", new=True, will_retry=True, earlier_rows_kept=True)],
    )
    warnings = write_page(tmp_path).warnings
    expected = [
        "1 photo could not be inspected",
        "incomplete: east",
        "passing error on far.jpg",
        "earlier run: west",
        "history: far.jpg (severe)",
        "same name: far.png",
        "stray.png",
        "1 photo could not show a crack: too coarse",
        "1 photo no longer in the source",
        "No scale for 1 of 2",
        "1 photo cannot resolve the lowest limit, 0.3 mm",
        "a, b, c and 1 more",
        "upper bound for 1 of 2 cracks",
        "again with --report",
    ]
    for words, warning in zip(expected, warnings, strict=True):
        assert words in warning


def test_deleted_pictures_are_noticed(tmp_path):
    write_report(write_results(tmp_path, [Shot("a.jpg", [CRACK], 0.1)]))
    shutil.rmtree(tmp_path / "report")
    assert "No pictures of 1 photo" in write_page(tmp_path).warnings[0]
    assert len(detail_files(tmp_path)) == 1


def test_only_details_of_changed_photos_are_rewritten(tmp_path, page_data):
    kept = [Shot("kept.jpg", [CRACK])]
    page = write_report(write_results(tmp_path, kept, [Shot("changed.jpg", [CRACK])]))
    before, first_page, first_reference = (
        detail_files(tmp_path),
        page.read_bytes(),
        page_data(page)["reference"],
    )
    assert write_report(tmp_path).read_bytes() == first_page
    assert detail_files(tmp_path) == before

    write_report(write_results(tmp_path, kept, [Shot("changed.jpg", [CRACK, CRACK])]))

    after = detail_files(tmp_path)
    assert len(before) == len(after) == 2 and len(before.items() & after.items()) == 1
    assert page_data(page)["reference"] != first_reference


def test_a_folder_without_finished_results_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no results"):
        write_report(tmp_path)
    with pytest.raises(InputError, match="has not finished"):
        write_report(write_results(tmp_path, [Shot("a.jpg")], complete=False))
    assert not (tmp_path / "report/index.html").exists()


def test_a_run_during_the_reading_is_noticed(tmp_path):
    result = Location.parse(write_results(tmp_path, []))
    with pytest.raises(CrackdistError, match="while it was being read"), finished_run(result):
        write_results(tmp_path, [], started_at=WHEN.replace(year=2026))
