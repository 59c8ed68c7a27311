import openpyxl
import pytest

from crackdist.exports.formats import export
from tests.support.results import Shot, straight_crack, write_results


def sheets(result):
    outcome = export(result, "xlsx")
    book = openpyxl.load_workbook(str(outcome.files[0]))
    rows = {}
    for sheet in book:
        titles, *values = sheet.values
        rows[sheet.title] = [dict(zip(titles, each, strict=True)) for each in values]
    return book, rows, outcome.notes


def test_the_workbook_has_the_schedule_the_defects_and_the_retakes(mixed_survey):
    book, rows, notes = sheets(mixed_survey)
    top, deck = rows["Elements"]
    assert (deck["Element"], deck["Cracks"], top["Cracks with no scale"]) == ("deck", 2, 1)
    assert (deck["Severe (m)"], deck["Moderate (m)"]) == pytest.approx((0.0283, 0.03), abs=1e-4)
    grades = ("Low", "Moderate", "Severe", "Undetermined")
    assert [top[f"{grade} (m)"] for grade in grades] == pytest.approx([0.015, 0.03, 0, 0.03])
    assert top["Length (m)"] == pytest.approx(0.075)
    worst = rows["Defects"][0]
    assert (worst["Best view"], worst["Maximum width (mm)"]) == ("deck/severe.jpg", pytest.approx(1.6))
    assert len(book["Defects"]._images) == len(rows["Defects"]) == 6
    assert [(row["Photo"], row["Cause"]) for row in rows["Photos to take again"]] == [
        ("broken.jpg", "failed")
    ]
    assert notes == ["No scale, so in no length or area: 1 crack."]


def test_names_stay_text_and_an_unknown_length_is_not_zero(tmp_path):
    folders = ["=1+1", "007", "<r><t>x</t></r>", "http:"]
    shots = [Shot(f"{name}/a.jpg", [straight_crack((50, 50), (350, 50), 4)]) for name in folders]
    shots.append(Shot("=dark.jpg", quality="too_dark"))
    book, rows, _ = sheets(write_results(tmp_path, shots))
    assert {row["Element"]: row["Length (m)"] for row in rows["Elements"]} == dict.fromkeys(folders) | {
        ".": 0
    }
    assert {cell.data_type for cell in book["Elements"]["A"]} == {"s"}
    assert rows["Photos to take again"][0]["Photo"] == "=dark.jpg"
