"""The page in Chromium, opened from disk."""

import io
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from crackdist import export, write_report
from crackdist.imaging.photo import PhotoMetadata
from tests.support.browser import PATIENCE_MS, click_at
from tests.support.results import Shot, ranged_crack, straight_crack, write_results

CRACK = straight_crack((50, 150), (350, 150), 4)
NAMES = "#photo-table td.name"


@pytest.fixture
def open_page(browser):
    """Any script error, dialog or request off the disk fails the test."""
    page = browser.new_page(viewport={"width": 1440, "height": 1100}, offline=True, has_touch=True)
    page.set_default_timeout(PATIENCE_MS)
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
    return [name.partition(".jpg")[0] for name in page.locator(NAMES).all_text_contents()]


def pixels_of(page, selector):
    return np.asarray(Image.open(io.BytesIO(page.locator(selector).screenshot())).convert("RGB")).astype(int)


def view_box(page):
    return [float(value) for value in page.get_attribute("#viewer", "viewBox").split()]


def test_opens_on_the_worst_crack_with_the_whole_survey_stated(page):
    expect(page.locator("#photo-name")).to_have_text("deck/severe.jpg Severe")
    for selector, words in {
        "#key-figures": r"inspected6With cracks5Cracks6Widest with a scale1.60\smm",
        "#crack": r"Crack 2 Severe.*Length28\smmArea45\smm²Orientation45°",
        "#photo-table": r"bound.jpgmoderate at worstUndetermined≤\s0.91\smm.*"
        r"unscaled.jpgno scaleNot graded30.0\spx",
        "#histograms": "5 cracks by 95th-percentile width, in mm.*1 crack by .* pixels",
        "#failure-table": "broken.jpg is cut short",
        "#cautions": "A crack counts once where its photos could be matched",
        "#method": r"For research only[\s\S]*Shortest crack kept30 px",
    }.items():
        expect(page.locator(selector)).to_contain_text(re.compile(words))
    assert page.locator("#crack .profile .trace").evaluate("path => path.getBBox().width") > 200


def test_ranges_show_in_the_page_and_the_exports(open_page, tmp_path):
    shots = [
        Shot("fine.jpg", [ranged_crack(1.55, 4.21)], 0.1),
        Shot("z.jpg", [ranged_crack(1, 2, 2)], 0.1, quality="too_dark"),
    ]
    page = open_page(write_report(write_results(tmp_path, shots)))
    facts = r"≤\s0.90\smm95th percentile0.15–0.43\smmMean width0.15–0.43\smmAt worstmoderate"
    expect(page.locator("#crack")).to_contain_text(re.compile(facts))
    cracks = pd.read_csv(export(tmp_path, "csv").files[1])
    assert cracks.mean_width_high_mm.fillna(-1).tolist() == pytest.approx([0.421, -1])
    assert cracks.severity_at_worst.tolist() == ["moderate", "severe"]
    assert "<= 0.90 mm, mean 0.15 to 0.43" in Path(export(tmp_path, "dxf").files[0]).read_text()


def test_doubts_poor_photos_and_departures_show_outside_the_totals(open_page, unsure_survey):
    page = open_page(write_report(unsure_survey))
    for selector, words in {
        "#key-figures": r"With cracks2Cracks2Widest crack \(photo left the source\)1.50\smm",
        "#histograms": "2 cracks by",
        "#warnings": "3 doubtful pieces in 3 photos",
        "#photo-table": r"gone.jpgleft the sourceSevere.*both.jpg1 doubtfulModerate0.40\smm30\smm1",
        "#photo-messages": "no longer in the source",
        "#retake-table": "blurred-unscaled.jpgblurredno scaleTake it again in focus.*dark.jpgtoo darkTake",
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
    page.evaluate(
        "addEventListener('beforeprint', () => window.onPaper = document.querySelector('main').textContent)"
    )
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 2 + 3
    on_paper = page.evaluate("onPaper")
    assert "3 of 5 photos with cracks: only from 0.7 mm wide; worst first" in on_paper
    assert re.search(
        r"Findings in 3 of 7 photos: only from.*\s+Photos inspected3With cracks3Cracks4", on_paper
    )
    expect(page.locator("#key-figures")).to_contain_text("inspected6")
    page.emulate_media(media="print")
    for selector in ("#sign-off", "#cautions", "#warnings", "#printed-failures td >> nth=0", "#method"):
        expect(page.locator(selector)).to_be_visible()
    assert page.locator("button:visible, input:visible, select:visible").count() == 0


def test_worst_cracks_follow_the_filters_which_outlive_a_section_link_and_a_reload(page):
    rows = page.locator("#worst-table td.name")
    page.get_by_role("link", name="Worst cracks").click()
    assert rows.all_text_contents()[:3] == ["deck/severe.jpg #2", "bound.jpg #1", "moderate.jpg #1"]
    rows.nth(2).click()
    page.fill("#name-filter", "e")
    page.get_by_role("link", name="Method").click()
    page.wait_for_url(re.compile("#name=e&list=worst&photo=moderate.jpg$"))
    page.reload()
    expect(page.locator("#photo-name")).to_contain_text("moderate.jpg")
    expect(rows).to_have_count(4)
    page.select_option("#folder-filter", "deck")
    assert rows.all_text_contents() == ["deck/severe.jpg #2", "deck/severe.jpg #1"]
    rows.nth(1).click()
    expect(page.locator("#crack h3")).to_have_text("Crack 1 Moderate")


def test_a_photo_without_a_scale_or_too_coarse_says_so_and_is_not_green(open_page, tmp_path):
    shots = [Shot("coarse.jpg", [], 0.5), Shot("sound.jpg", [], 0.1), Shot("unscaled.jpg")]
    page = open_page(write_report(write_results(tmp_path, shots)))
    for index, words in ((0, "Too coarse"), (2, "No scale")):
        page.locator(NAMES).nth(index).click()
        expect(page.locator("#photo-messages")).to_contain_text(words)
        expect(page.locator("#photo-name .grade-none")).to_have_count(0)
    expect(page.locator("#photo-table .grade-none")).to_have_count(1)


def test_the_map_follows_the_filters_and_opens_any_photo_of_a_spot(open_page, tmp_path):
    here, there = (PhotoMetadata(latitude=46.0, longitude=east) for east in (8.0, 8.001))
    shots = [Shot(name, [CRACK], 0.1, place) for name, place in (("a1", here), ("a2", here), ("b", there))]
    page = open_page(write_report(write_results(tmp_path, shots)))
    click_at(page, "#map", 0, 0)
    page.locator("#map-spot").get_by_role("button", name="a2").click()
    expect(page.locator("#photo-name")).to_contain_text("a2")
    page.focus("#map")
    for key in ("PageDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#photo-name")).to_have_text("b Moderate")
    page.fill("#name-filter", "a")
    assert page.locator("#map > .dots").evaluate("dots => dots.getBBox().width") == 0


def test_on_a_phone_nothing_is_cut_off_or_out_of_sight_and_the_photo_can_be_pinched(open_page, tmp_path):
    shots = [
        Shot(f"north-pier/DSC_{number:05}.jpg", [CRACK], 0.1, has_pictures=False) for number in range(30)
    ]
    page = open_page(write_report(write_results(tmp_path, shots)))
    page.set_viewport_size({"width": 360, "height": 400})
    frames = page.locator("html, .scroller:visible")
    assert frames.evaluate_all("all => all.filter(each => each.scrollWidth > each.clientWidth).length") == 0
    page.locator(NAMES).first.click()
    for _ in range(14):
        page.keyboard.press("ArrowDown")
        expect(page.locator("#photo-table [aria-current=true]")).to_be_in_viewport(ratio=0.9, timeout=5000)
    page.locator("#viewer").scroll_into_view_if_needed()
    box, touch = page.locator("#viewer").bounding_box(), page.context.new_cdp_session(page)
    for kind, spread_px in (("touchStart", 30), ("touchMove", 60), ("touchMove", 90)):
        fingers = [
            {"x": 180 + side * spread_px, "y": box["y"] + box["height"] / 2, "id": side + 1}
            for side in (-1, 1)
        ]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    page.wait_for_function("Math.abs(viewer.viewBox.baseVal.width - 400 / 3) < 1")
