"""A whole review in each browser, from `inspect` to paper and CSV."""

import io
import re
import shutil
import time

import cv2
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import crackdist
from tests.conftest import SHARED_DATA
from tests.support.browser import PATIENCE_MS, click_at
from tests.support.firefox import find_firefox, firefox_page
from tests.support.results import Shot, straight_crack, write_results
from tests.support.reviews import LINES, inspect_lines, review_server, write_png


@pytest.fixture
def new_tab(browser):
    """Any script error, or request to another machine, fails the test."""
    context, troubles = browser.new_context(viewport={"width": 1280, "height": 800}), []
    context.set_default_timeout(PATIENCE_MS)
    context.on("weberror", troubles.append)
    context.on(
        "request",
        lambda each: each.url.startswith(("http://127.0.0.1:", "data:")) or troubles.append(each.url),
    )
    yield context.new_page
    context.close()
    assert troubles == []


@pytest.fixture(params=["chromium", "firefox"])
def page(request, tmp_path):
    if request.param == "chromium":
        yield request.getfixturevalue("new_tab")()
        return
    if not find_firefox():
        pytest.skip("needs firefox-esr on PATH")
    with firefox_page(tmp_path) as opened:
        yield opened


def wait_for(page, selector, words=""):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while (
        text := page.evaluate(f"document.querySelector({selector!r})?.textContent")
    ) is None or words not in text:
        assert time.monotonic() < deadline, f"{selector} has {text!r}, not {words!r}"
        time.sleep(0.05)


def settle(page):
    wait_for(page, "#save-state", "Saved")
    wait_for(page, "#queue-screen[aria-busy=false]")


def opened(page, link):
    page.goto(link)
    settle(page)
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """Two photos without a scale, and the ends of a crack of the first that its mask misses.

    The photos are real where the public data lies beside the checkout, and are otherwise drawn.
    """
    folder = tmp_path_factory.mktemp("survey")
    if not SHARED_DATA.is_dir():
        inspect_lines(folder, found=LINES[:2], names=["a.png", "b.png"], mm_per_px=None)
        return folder, [(42, 292), (298, 298)]
    val = SHARED_DATA / "deepcrack537/val"
    for name, file in zip(["a.png", "b.png"], sorted((val / "images").iterdir()), strict=False):
        mask = cv2.imread(str(val / f"masks/{file.stem}.png"), 0)
        if name == "a.png":
            missed = np.argwhere(mask[:, :200])[:, ::-1]
            mask[:, :280] = 0
        write_png(folder / "photos" / name, cv2.imread(str(file)))
        write_png(folder / "found" / name, mask)
    crackdist.inspect(folder / "photos", folder / "out", use_masks=folder / "found")
    return folder, missed[[missed[:, 0].argmin(), missed[:, 0].argmax()]] + [(6, 0), (0, 0)]


def test_rejecting_drawing_and_scaling_reach_paper_and_csv_and_outlive_a_kill(survey, page, tmp_path):
    folder, missed_ends = survey
    out = shutil.copytree(folder / "out", tmp_path / "out")
    found = pd.read_parquet(out / "cracks").sort_values("max_width_px", ascending=False)
    worst = found.iloc[0]
    with review_server(out, "--reviewer", "<b>Site</b>") as (_, link):
        wait_for(opened(page, link), "#crack", f"Crack {worst.crack_id} Not graded{worst.path}")
        press(page, "a", "u")
        wait_for(page, "#matching", f"1 of {len(found)}")
        press(page, "r")
        wait_for(page, "#matching", f"2 of {len(found)}")

        page.click("button[data-screen=photos]")
        wait_for(page, "[aria-label='a.png']")
        page.click("[aria-label='a.png']")
        settle(page)
        press(page, "d")
        for x, y in missed_ends:
            click_at(page, "#viewer", x, y)
        press(page, "Enter")
        wait_for(page, "#crack .tag", "drawn")
        page.fill("#note", "<img src=x> damp")
        page.fill("#gauge", "0,45")
        press(page, "Enter", "s")
        for x in (40, 440):
            click_at(page, "#viewer", x, 120)
        page.click("#ruler-dialog [name=folder]")
        page.fill("#ruler-dialog [name=distance]", "80")
        press(page, "Enter")
        wait_for(page, "#photo-facts", "from a ruler")
        wait_for(page, "#trouble[hidden]")

    with review_server(out) as (_, link):
        wait_for(opened(page, link), "#progress-text", f"2 of {len(found) + 1} reviewed")
        csv = page.evaluate("fetch('export/cracks.csv').then((response) => response.text())")
        page.goto(link.partition("?")[0] + "report/index.html")
        wait_for(page, "#sheets[aria-busy=false]")
        page.evaluate("addEventListener('beforeprint', () => (window.sheets = sheets.textContent))")
        assert page.pdf().startswith(b"%PDF")
        rows = "document.querySelector('#schedule table').tBodies[0].rows"
        on_paper = page.evaluate(f"Array.from({rows}, (row) => row.textContent)")
        assert "gauge 0.45 mm. <img src=x> damp" in page.evaluate("window.sheets")
        wait_for(page, "#review-state", f"1 of {len(found)} cracks. Rejected and left out: 1 ")
        wait_for(page, "#method", "Reviewed by<b>Site</b>")

    cracks = pd.read_csv(io.StringIO(csv)).sort_values("severity_rank", ascending=False)
    [drawn] = cracks.query("review == 'drawn'").itertuples()
    assert drawn.length_px > 0.9 * np.hypot(*np.subtract(*missed_ends)) and drawn.width_source != "mask"
    assert cracks.length_mm.tolist() == pytest.approx((0.2 * cracks.length_px).tolist(), rel=0.01)
    assert (
        len(cracks) == len(found)
        and not (cracks.path.eq(worst.path) & cracks.crack_id.eq(worst.crack_id)).any()
    )
    for row, crack in zip(on_paper, cracks.itertuples(), strict=True):
        name, width, length = re.fullmatch(r"(.*#\d+)\D+([\d.]+)\smm([\d.]+)\smm", row).groups()
        assert name == f"{crack.path} #{crack.crack_id}"
        assert float(width) == pytest.approx(crack.max_width_mm, abs=0.06 if float(width) >= 10 else 0.011)
        assert float(length) == pytest.approx(crack.length_mm, abs=0.5)


def test_the_gallery_rejects_many_and_a_second_tab_or_a_stopped_server_loses_none(new_tab, tmp_path):
    shots = [Shot(f"<i>{n}.jpg", [straight_crack((50, 50), (350, 50), 20 - n)], 0.1) for n in range(6)]
    out = write_results(tmp_path, shots)
    with review_server(out) as (process, link):
        first, second = opened(new_tab(), link), opened(new_tab(), link)
        first.keyboard.press("g")
        cards = first.locator("#gallery .shot")
        cards.nth(1).click()
        cards.nth(3).click(modifiers=["Shift"])
        press(first, "r")
        expect(first.locator("#gallery .link")).to_have_text(["<i>0.jpg", "<i>4.jpg", "<i>5.jpg"])
        press(second, "a")
        expect(second.locator("#progress-text")).to_have_text("4 of 6 reviewed")
        on_show = second.locator("#crack .name").text_content()
        process.kill()
        process.wait()
        second.keyboard.press("a")
        expect(second.locator("#trouble")).to_contain_text("The review has stopped")
        expect(second.locator("#save-state")).to_have_text("Not saved")
        expect(second.locator("#crack .name")).to_have_text(on_show)
    crackdist.export(out)
    assert pd.read_csv(out / "export/cracks.csv").review.tolist() == ["accepted", "unreviewed", "unreviewed"]
