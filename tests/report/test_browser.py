"""The HTML in headless Chromium."""

import io
import shutil

import pypdf
import pytest

import quasireport as qr

sync_api = pytest.importorskip("playwright.sync_api")


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report. The test fails if the page logs anything, shows a dialog, or asks for anything."""
    trouble, opened = [], []

    def open_report(report, width=1200, **options):
        address = report.save(tmp_path / "report.html").as_uri()
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True, **options)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(str(what)))
        page.on("request", lambda request: request.url.startswith((address, "data:")) or trouble.append(request.url))
        page.goto(address)
        opened.append(page)
        return page

    yield open_report
    for page in opened:
        page.close()
    assert trouble == []


def shown(page):
    """The explored model's R², and its first slope."""
    return page.inner_text(".panel dd"), page.inner_text(".panel tbody td:nth-child(4)")


def test_a_click_on_a_drawn_point_shows_that_model(visit, steam_report):
    page = visit(steam_report())
    # The marker that matplotlib drew, so that this fails if the buttons are not where the points are.
    marker = page.locator('.explorer use[style*="fill: #0072b2"]').nth(6)
    marker.scroll_into_view_if_needed()
    box = marker.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert shown(page)[0] == "0.8979"
    assert "0.1613 + 49.88·temperature" in page.get_attribute(".panel [role=math]", "aria-label")


def test_the_slider_shows_the_best_model_under_its_ceiling(visit, steam_report):
    page = visit(steam_report())
    for ceiling, expected in [("0", ("0.8505", "−0.0727")), ("0.1", ("0.8731", "−0.0740"))]:
        page.fill("input[type=range]", ceiling)
        assert shown(page) == expected
    assert page.inner_text("output") == "0.100"


def test_the_front_and_the_tables_work_by_keyboard(visit, steam_report):
    page = visit(steam_report())
    page.focus(".in-words >> xpath=..")
    seen = []
    for key in ["Tab", "ArrowRight", "Home", "Tab", "Tab", "ArrowRight", "End"]:
        page.keyboard.press(key)
        seen += page.locator(".panel dd").all_inner_texts()[:1]
    assert seen == ["0.8731", "0.8788", "0.8505", "0.8505", "0.8505", "0.8608", "0.8979"]
    page.focus(".front th:nth-child(4) button")
    page.keyboard.press("Enter")
    assert page.locator(".front tbody th").all_inner_texts() == list("7654321")


def test_tables_sort_by_value_in_any_number_format(visit, steam_report):
    page = visit(steam_report("ru"))
    for order, first in [("ascending", "−1,041"), ("descending", "10,17")]:
        page.click(".coefficients th:nth-child(2) button")
        assert page.inner_text(".coefficients tbody td") == first
        assert page.get_attribute(".coefficients th:nth-child(2)", "aria-sort") == order


def test_it_reads_without_javascript(visit, steam_report):
    page = visit(steam_report(), java_script_enabled=False)
    assert "Rows 7 and 19" in page.inner_text("#decision")
    assert page.is_visible(".explorer svg") and not page.is_visible("input")
    page.click("nav >> text=Data and protocol")
    assert abs(page.locator("#data").bounding_box()["y"]) < 60


def test_a_phone_never_scrolls_sideways(visit, steam_report, wide_report, awkward_report):
    for report in (steam_report(), steam_report("ru"), steam_report("ja"), wide_report, awkward_report):
        page = visit(report, width=390)
        page.locator(".points button").last.dispatch_event("click")
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_phone_shows_every_term_of_the_equation(visit, review, trial):
    contest = qr.compete(trial.rename(columns={"z": "deviation_of_gauge"}), "y")
    page = visit(review(contest, contest.pick({"deviation_of_gauge": "exp(1.5u)"}), quick=True), width=390)
    assert page.eval_on_selector(".pieces", "pieces => pieces.scrollWidth - pieces.clientWidth") == 0


def test_in_print_the_decision_is_one_page(visit, steam_report, crowded_report, wide_report):
    for report in (steam_report(), crowded_report, wide_report):
        printed = visit(report).pdf(prefer_css_page_size=True, page_ranges="1-2")
        first, second = pypdf.PdfReader(io.BytesIO(printed)).pages
        assert "Each point is a model" in " ".join(first.extract_text().split())
        assert "Comparison" in second.extract_text()[:30]
