"""The page in Chromium, opened from disk."""

import io
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from crackdist import write_report
from tests.support.results import Shot, straight_crack, write_results

CRACK = straight_crack((50, 150), (350, 150), 4)
NAMES = "#photo-table td.name"


@pytest.fixture
def open_page(browser):
    """Any script error, dialog or request off the disk fails the test."""
    page = browser.new_page(viewport={"width": 1440, "height": 1100}, offline=True)
    troubles = []
    page.on("pageerror", troubles.append)
    page.on("dialog", lambda dialog: (troubles.append(dialog), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or troubles.append(request))

    def open_file(file):
        page.goto(Path(str(file)).as_uri())
        page.wait_for_selector("#photo[aria-busy=false]", state="attached")
        return page

    yield open_file
    page.close()
    assert troubles == []


@pytest.fixture
def page(open_page, mixed_survey):
    return open_page(write_report(mixed_survey))


def listed(page):
    return [name.removesuffix(".jpg") for name in page.locator(NAMES).all_text_contents()]


def pixels_of(page, selector):
    return np.asarray(Image.open(io.BytesIO(page.locator(selector).screenshot())).convert("RGB")).astype(int)


def view_box(page):
    return [float(value) for value in page.get_attribute("#viewer", "viewBox").split()]


def click_at(page, selector, x, y):
    """x and y are in the drawing's own coordinates."""
    page.locator(selector).scroll_into_view_if_needed()
    place = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
    at = page.locator(selector).evaluate(place, [x, y])
    page.mouse.click(at["x"], at["y"])


def test_opens_on_the_worst_crack_with_the_whole_survey_stated(page):
    expect(page.locator("#photo-name")).to_have_text("deck/severe.jpg Severe")
    for selector, words in {
        "#key-figures": r"inspected6With cracks5Cracks6Widest with a scale1.60\smm",
        "#crack": r"Crack 2 Severe.*Length28\smmArea45\smm²Orientation45°",
        "#photo-table": r"bound.jpgUndetermined≤\s0.91\smm.*unscaled.jpgNot graded30.0\spx",
        "#histograms": "5 cracks by 95th-percentile width, in mm.*1 crack by .* pixels",
        "#failure-table": "broken.jpg is cut short",
        "#cautions": "Overlapping photos count a crack more than once",
        "#method": r"For research only[\s\S]*min_length_px",
    }.items():
        expect(page.locator(selector)).to_contain_text(re.compile(words))
    assert page.locator("#crack .profile .trace").evaluate("path => path.getBBox().width") > 200


def test_doubts_poor_photos_and_departures_show_outside_the_totals(open_page, unsure_survey):
    page = open_page(write_report(unsure_survey))
    for selector, words in {
        "#key-figures": r"With cracks2Cracks2Widest crack \(photo left the source\)1.50\smm",
        "#histograms": "2 cracks by",
        "#warnings": "3 doubtful pieces in 3 photos",
        "#photo-table": r"gone.jpgleft the sourceSevere.*both.jpg1 doubtfulModerate0.40\smm30\smm1",
        "#photo-messages": "no longer in the source",
        "#retake-table": "blurred-unscaled.jpgblurredTake it again in focus.*dark.jpgtoo darkTake it again",
    }.items():
        expect(page.locator(selector)).to_contain_text(re.compile(words))
    page.select_option("#kind-filter", "With doubtful pieces (3)")
    expect(page.locator("#crack-table")).to_contain_text(re.compile(r"1Moderate.*2Doubtful \(severe\)2.00"))
    assert page.locator("#viewer .doubtful").evaluate("path => path.getBBox().y") == 200
    click_at(page, "#viewer", 100, 200)
    expect(page.locator("#crack h3")).to_have_text("Piece 2 Doubtful (severe)")
    page.select_option("#kind-filter", "To take again (2)")
    expect(page.locator("#photo-messages")).to_contain_text("may have gone unseen (blurred)")
    expect(page.locator("#photo")).not_to_contain_text("No cracks")


def test_sorting_keeps_units_apart_and_filters_combine(page):
    by_width = page.get_by_role("button", name="Max width")
    by_width.click()
    assert listed(page)[:5] == ["deck/severe", "bound", "moderate", "a-low", "unscaled"]
    by_width.click()
    assert listed(page)[:5] == ["a-low", "moderate", "bound", "deck/severe", "unscaled"]
    page.fill("#width-filter", "0,7")
    assert listed(page) == ["bound", "deck/severe", "unscaled"]
    page.fill("#name-filter", "D.JPG")
    assert listed(page) == ["bound", "unscaled"]
    page.select_option("#kind-filter", "Not graded (1)")
    expect(page.locator("#photo-name")).to_contain_text("unscaled.jpg")
    page.fill("#name-filter", "nothing")
    expect(page.locator("#photo")).to_be_hidden()


def test_overlay_is_coloured_by_width_lies_on_the_crack_and_switches_off(page):
    shown = pixels_of(page, "#viewer")
    page.uncheck("#overlay-switch")
    bare = pixels_of(page, "#viewer")
    for colour in ((0x5E, 0xE6, 0xA8), (0xFF, 0x8A, 0x1F)):  # 0.5 mm and 1.6 mm
        line = np.abs(shown - colour).max(axis=2) < 30
        assert line.sum() > 200
        assert bare[line].max() < 80


def test_close_up_marks_the_edges_and_hides_none_of_the_crack(page):
    shown = pixels_of(page, "#crack .close-up svg")
    page.keyboard.press("o")
    crack = pixels_of(page, "#crack .close-up svg").max(axis=2) < 115
    marks = shown[..., 0] - shown[..., 2] > 80
    assert marks.sum() > 50 and not (marks & crack).any()
    gaps = np.linalg.norm(np.argwhere(marks)[:, None] - np.argwhere(crack), axis=2).min(axis=1)
    rows = np.argwhere(marks)[:, 0]
    assert gaps[rows < len(marks) / 2].min() < 6 and gaps[rows > len(marks) / 2].min() < 6


def test_zooming_and_picking_by_mouse(page):
    click_at(page, "#viewer", 100, 32)
    expect(page.locator("#crack h3")).to_have_text("Crack 1 Moderate")
    page.mouse.wheel(0, -100)
    expect(page.locator("#viewer")).to_have_class(re.compile("zoomed"))
    left, top, width, _ = view_box(page)
    assert (width, left, top) == (250, pytest.approx(37, abs=1), pytest.approx(12, abs=1))
    click_at(page, "#map", 154.5, 111.2)  # 0.002° east and 0.001° south of the worst photo
    expect(page.locator("#photo-name")).to_contain_text("moderate.jpg")
    assert view_box(page) == [-0.5, -0.5, 400, 300]


def test_keyboard_reaches_every_page_of_the_list_and_the_address_remembers(open_page, tmp_path):
    shots = [
        Shot(f"{number:03} &#.jpg", [CRACK] * (1 + number % 2), has_pictures=False) for number in range(130)
    ]
    page = open_page(write_report(write_results(tmp_path, shots)))
    assert len(listed(page)) == 100
    page.focus("#photo-table th:last-child button")
    for key in ("Tab", "End", "ArrowUp", "ArrowUp"):
        page.keyboard.press(key)
    expect(page.locator("#photo-name")).to_contain_text("127 &#.jpg")
    expect(page.locator("#crack-table tbody tr")).to_have_count(2)
    expect(page.locator("#photo-messages")).to_contain_text("again with --report")
    page.focus("#viewer")
    for key in ("+", "ArrowLeft"):
        page.keyboard.press(key)
    assert view_box(page)[2] == 250 and view_box(page)[0] < 70
    page.wait_for_url(re.compile("photo=127"))
    page.reload()
    expect(page.locator("#photo-name")).to_contain_text("127 &#.jpg")


def test_names_stay_text(open_page, tmp_path):
    names = [
        "<!--<script>.jpg",
        "</script><img src=x onerror=alert(1)>.jpg",
        "=a\"b'#%20$data&amp;.jpg",
        "__proto__",
    ]
    shots = [*(Shot(name, [CRACK], 0.1) for name in names), Shot("<b>.jpg", error="<img src=x> is bad")]
    page = open_page(write_report(write_results(tmp_path, shots, source="/<img src=x>")))
    assert page.locator(NAMES).all_text_contents() == [*sorted(names), "<b>.jpg"]
    for index, name in enumerate(sorted(names)):
        page.locator(NAMES).nth(index).click()
        expect(page.locator("#photo-name span").first).to_have_text(name)
        expect(page.locator("#crack .close-up image")).to_have_count(1)
    expect(page.locator("#failure-table")).to_contain_text("<img src=x> is bad")
    assert page.locator("img").count() == 0


def test_a_page_parted_from_its_folder_says_so(open_page, mixed_survey, tmp_path):
    page = open_page(shutil.copy(str(write_report(mixed_survey)), tmp_path))
    expect(page.locator("#photo-messages")).to_contain_text("Part of this report is missing")
    expect(page.locator("#photo")).not_to_contain_text("No cracks")


def test_an_empty_survey_opens(open_page, tmp_path):
    page = open_page(write_report(write_results(tmp_path, [])))
    expect(page.locator("#histograms")).to_have_text("No cracks were found.")
    expect(page.locator("#map-caption")).to_have_text("No photo has a GPS position.")


def test_paper_has_a_sheet_for_each_listed_photo_and_a_sign_off(page):
    page.fill("#width-filter", "0.7")
    page.wait_for_selector("#sheets[aria-busy=false]", state="attached")
    page.evaluate("addEventListener('beforeprint', () => window.onPaper = document.body.textContent)")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 2 + 3
    assert "3 of 5 photos with cracks: only from 0.7 mm wide; worst first" in page.evaluate("onPaper")
    page.emulate_media(media="print")
    for selector in ("#sign-off", "#cautions", "#warnings", "#printed-failures td >> nth=0", "#method"):
        expect(page.locator(selector)).to_be_visible()
    assert page.locator("button:visible, input:visible, select:visible").count() == 0
