"""A whole review in each browser, from `inspect` to paper and CSV."""

import io
import re
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import crackdist
from tests.support.browser import PATIENCE_MS, click_at
from tests.support.results import Shot, straight_crack, write_results
from tests.support.reviews import inspect_lines, review_server, write_png

in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


@pytest.fixture
def open_tab(browser):
    """Any script error, or request to another server, fails the test."""
    context, troubles = browser.new_context(viewport={"width": 1280, "height": 800}), []
    context.set_default_timeout(PATIENCE_MS)

    def open_link(link):
        page, own = context.new_page(), (link.partition("/?")[0], "data:", "blob:")
        page.on("pageerror", troubles.append)
        page.on("request", lambda request: request.url.startswith(own) or troubles.append(request.url))
        page.goto(link)
        return settled(page)

    yield open_link
    context.close()
    assert troubles == []


def settled(page):
    page.wait_for_selector("#queue-screen[aria-busy=false]", state="attached")
    expect(page.locator("#save-state")).to_have_text("Saved")
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settled(page)


@pytest.fixture(scope="module", params=["drawn", "real"])
def survey(request, tmp_path_factory):
    """Two photos without a scale, and the ends of a crack of the first that its mask misses."""
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "drawn":
        found = [((40, 60), (440, 70), 16), ((40, 170), (440, 180), 6)]
        inspect_lines(folder, found=found, names=["a.png", "b.png"], mm_per_px=None)
        return folder, [(42, 292), (298, 298)]
    val = request.getfixturevalue("shared_data") / "deepcrack537/val"
    for name, file in zip(["a.png", "b.png"], sorted((val / "images").iterdir()), strict=False):
        mask = cv2.imread(str(val / f"masks/{file.stem}.png"), 0)
        if name == "a.png":
            missed = np.argwhere(mask[:, :200])[:, ::-1]
            mask[:, :280] = 0
        write_png(folder / "photos" / name, cv2.imread(str(file)))
        write_png(folder / "found" / name, mask)
    crackdist.inspect(folder / "photos", folder / "out", use_masks=folder / "found")
    return folder, missed[[missed[:, 0].argmin(), missed[:, 0].argmax()]] + [(6, 0), (0, 0)]


@in_both_browsers
def test_rejecting_drawing_and_scaling_reach_paper_and_csv_and_outlive_a_kill(survey, open_tab, tmp_path):
    folder, missed_ends = survey
    out = shutil.copytree(folder / "out", tmp_path / "out")
    found = pd.read_parquet(out / "cracks").sort_values("max_width_px", ascending=False)
    worst = found.iloc[0]
    with review_server(out, "--reviewer", "<b>Site</b>") as (_, link):
        page = open_tab(link)
        heading = page.locator("#crack")
        expect(heading).to_contain_text(re.compile(rf"Crack {worst.crack_id} Not graded{worst.path}"))
        press(page, "a", "u")
        expect(page.locator("#matching")).to_have_text(f"1 of {len(found)}")
        press(page, "r")
        expect(page.locator("#matching")).to_have_text(f"2 of {len(found)}")

        page.get_by_role("button", name="Photos").click()
        page.get_by_role("button", name="a.png").click()
        press(settled(page), "d")
        for x, y in missed_ends:
            click_at(page, "#viewer", x, y)
        page.keyboard.press("Enter")
        expect(heading.locator(".tag")).to_have_text("drawn")
        page.fill("#note", "<img src=x> damp")
        page.fill("#gauge", "0,45")
        press(page, "Enter", "s")
        for x in (40, 440):
            click_at(page, "#viewer", x, 120)
        page.locator("#ruler-dialog [name=distance]").fill("80")
        page.locator("#ruler-dialog [name=folder]").check()
        page.get_by_role("button", name="Set the scale").click()
        expect(page.locator("#photo-facts")).to_contain_text("from a ruler")
        expect(page.locator("#trouble")).to_be_hidden()

    with review_server(out) as (_, link):
        page = open_tab(link)
        expect(page.locator("#progress-text")).to_have_text(f"2 of {len(found) + 1} reviewed")
        csv = page.evaluate("fetch('export/cracks.csv').then((response) => response.text())")
        page.goto(link.partition("?")[0] + "report/index.html")
        page.wait_for_selector("#sheets[aria-busy=false]", state="attached")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        on_paper = page.locator("#schedule table").first.locator("tbody tr").all_text_contents()
        expect(page.locator("#review-state")).to_contain_text(
            f"1 of {len(found)} cracks. Rejected and left out: 1 "
        )
        expect(page.locator("#sheets")).to_contain_text("gauge 0.45 mm. <img src=x> damp")
        expect(page.locator("#method")).to_contain_text("Reviewed by<b>Site</b>")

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


def test_the_gallery_rejects_many_and_a_second_tab_or_a_stopped_server_loses_none(open_tab, tmp_path):
    shots = [Shot(f"<i>{n}.jpg", [straight_crack((50, 50), (350, 50), 20 - n)], 0.1) for n in range(6)]
    out = write_results(tmp_path, shots)
    with review_server(out) as (process, link):
        first, second = open_tab(link), open_tab(link)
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
