"""The HTML in headless Chromium."""

import io
import re

import numpy as np
import pypdf
import pytest
from PIL import Image

import quasireport as qr


def shown(page):
    """The explored model's R², and its first slope."""
    return page.locator(".panel dd").nth(2).inner_text(), page.inner_text(".panel tbody td:nth-child(4)")


def test_a_click_on_a_drawn_point_shows_that_model(visit, steam_report):
    page = visit(steam_report())
    # The marker that matplotlib drew, so that this fails if the buttons are not where the points are.
    marker = page.locator('.view:last-child use[style*="fill: #0072b2"]').nth(6)
    marker.scroll_into_view_if_needed()
    box = marker.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert shown(page)[0] == "0.8979"
    assert "0.1613 + 49.88·temperature" in page.get_attribute(".panel [role=math]", "aria-label")
    assert page.inner_text(".panel pre").endswith("-y steam --transforms paper --max-nonlinearity 0.3")
    page.locator(".points button span").first.click()
    assert page.inner_text(".panel h4") == "Model 1 (Simpler)" and page.inner_text("output") == "–"


def test_the_slider_shows_the_best_model_under_its_ceiling(visit, steam_report):
    page = visit(steam_report())
    for ceiling, expected in [("0", ("0.8505", "−0.0727")), ("0.1", ("0.8731", "−0.0740"))]:
        page.fill("input[type=range]", ceiling)
        assert shown(page) == expected
    assert page.inner_text("output") == "0.100"


def test_the_front_and_the_tables_work_by_keyboard(visit, steam_report):
    page = visit(steam_report())
    page.locator('.points [tabindex="0"]').first.focus()
    seen = []
    for key in ["ArrowRight", "Home", "End", "Tab", "ArrowLeft", "Tab", "Tab", "Home", "ArrowRight"]:
        page.keyboard.press(key)
        seen.append(page.inner_text(".panel h4").split()[1])
    assert seen == list("518877723")
    page.focus(".shortlist th:nth-child(5) button")
    page.keyboard.press("Enter")
    assert page.locator(".shortlist tbody th").all_inner_texts() == list("87654321")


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
        assert "What could go wrong" in " ".join(first.extract_text().split())
        assert "How the model" in second.extract_text()[:40]


def pasted(page):
    """What the clipboard gives a text field."""
    page.evaluate("document.body.append(document.createElement('textarea'))")
    field = page.locator("textarea").last
    field.press("ControlOrMeta+v")
    return field.input_value()


@pytest.fixture(scope="module")
def rooted_report(review, trial):
    contest = qr.compete(trial.rename(columns={"w": "two  spaces"}), "y", predictors=["x", "two  spaces"])
    return review(contest, contest.pick({"x": "sqrt", "two  spaces": "x^2"}), quick=True)


@pytest.mark.parametrize("selected", [".pieces msqrt", ".pieces", "#decision"])
def test_a_copied_equation_keeps_its_roots_and_exponents(visit, rooted_report, trial, selected):
    page = visit(rooted_report)
    page.eval_on_selector(selected, "part => getSelection().selectAllChildren(part)")
    page.keyboard.press("ControlOrMeta+c")
    line = re.search(r"^y = (\S+) \+ (\S+)\*sqrt\(x\) (. \S+)\*`two  spaces`\^2$", pasted(page), re.MULTILINE)
    expected = np.linalg.lstsq(np.c_[np.ones(80), np.sqrt(trial.x), trial.w**2], trial.y)[0]
    assert [float(number.replace(" ", "")) for number in line.groups()] == pytest.approx(expected, rel=1e-3)


def test_buttons_copy_each_notation(visit, rooted_report):
    page = visit(rooted_report)
    for button, part in [("Plain text", "*sqrt(x)"), ("LaTeX", r"\sqrt{\textit{x}}"), ("Spreadsheet", "*SQRT(A2)")]:
        page.click(f".copy >> text={button}")
        assert part in pasted(page)
    assert "A2 = x and D2 = two spaces" in page.inner_text(".copy [role=status]")


def test_the_formula_keeps_double_spaces(visit, rooted_report):
    assert "Q('two  spaces')" in visit(rooted_report).inner_text("#reproduction .facts")


@pytest.fixture(scope="module")
def off_front_report(review, trial):
    """BIC drops the idle w, which takes the model off a crowded front."""
    report = review(qr.compete(trial, "y", criterion="bic"), quick=True)
    assert report.evidence.model.formula not in [model.formula for model in report.evidence.contest.front_models]
    return report


@pytest.mark.parametrize("width", [1200, 390])
def test_each_tooltip_belongs_to_the_nearest_point(visit, off_front_report, width):
    page = visit(off_front_report, width=width)
    page.locator(".view").last.scroll_into_view_if_needed()
    buttons = page.locator(".view:last-child .points button").all()
    boxes, titles = [button.bounding_box() for button in buttons], [b.get_attribute("title") for b in buttons]
    centres = np.array([(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in boxes])
    assert np.linalg.norm(np.diff(centres, axis=0), axis=1).min() < boxes[0]["width"] / 2  # the buttons overlap
    probes = np.round([centre + step for centre in centres for step in [(0, 0), (4, 0), (-4, 0), (0, 4)]])
    under = "probes => probes.map(([x, y]) => document.elementFromPoint(x, y).closest('[title]').title)"
    for probe, title in zip(probes, page.evaluate(under, probes.tolist()), strict=True):
        distances = np.linalg.norm(centres - probe, axis=1)
        assert distances[titles.index(title)] <= distances.min() + 1.5


def test_the_explorer_starts_on_the_star_and_returns_to_it(visit, off_front_report):
    page = visit(off_front_report)
    own = page.get_attribute(".pieces", "data-line")
    star = page.locator('.explorer use[style*="fill: #d55e00"]').first

    def click_star():
        star.evaluate("star => star.scrollIntoView({block: 'center'})")
        box = star.bounding_box()
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] * 0.55)

    for go_back in (lambda: page.click(".back"), click_star):
        assert page.get_attribute(".panel .pieces", "data-line") == own
        page.fill("input[type=range]", "0")
        assert page.get_attribute(".panel .pieces", "data-line") != own
        go_back()
    assert page.get_attribute(".panel .pieces", "data-line") == own
    assert "Under review" in page.inner_text(".panel h4")


def test_the_explorer_survives_back(visit, steam_report):
    page = visit(steam_report())
    page.fill("input[type=range]", "0")
    page.click("nav >> text=Effects")
    page.goto("data:text/html,elsewhere")
    page.go_back()
    assert (shown(page)[0], page.input_value("input[type=range]"), page.inner_text("output")) == (
        "0.8505",
        "0",
        "0.000",
    )


def printed_pages(page, **options):
    pages = pypdf.PdfReader(io.BytesIO(page.pdf(**options))).pages
    return [" ".join(printed.extract_text().split()) for printed in pages]


@pytest.mark.parametrize("height", ["12cm", "15cm", "19cm"])
def test_print_keeps_headers_captions_and_what_is_signed(visit, review, trial, height):
    data = trial.assign(g=[f"level{row % 40:02}" for row in range(80)])
    data = data.join(trial[["x", "z", "w"]].sample(frac=1, random_state=0, ignore_index=True).add_suffix("2"))
    data["x3"] = data.x.to_numpy()[::-1]
    report = review(
        qr.compete(data, "y", transforms="x", categorical=["g"], criterion="r2"),
        quick=True,
        sections="effects,reproduction",
    )
    page = visit(report)
    page.add_style_tag(content=f"@page {{ size: 21cm {height} }}")
    pages = printed_pages(page, prefer_css_page_size=True)
    coefficients = [text for text in pages if re.search(r"g = level\d\d −?\d", text)]
    assert len(coefficients) > 1 and all("Term Estimate" in text for text in coefficients)
    (captioned,) = (text for text in pages if "Figure 1." in text)
    ranked = report.evidence.associations
    label = next(entry.variable for entry in reversed(ranked) if entry.variable != "g")  # that of the last plot
    assert label in captioned.partition("Figure 1.")[0].split()
    assert re.search("What is signed: the document “A model of y” of 31 January 2030.*Reviewer", pages[-1])


def test_on_a_phone_the_contents_and_each_verdict_are_on_screen(visit, steam_report):
    page = visit(steam_report(), width=390)
    page.eval_on_selector(".checks", "table => table.scrollIntoView({block: 'center'})")
    assert page.locator("nav").bounding_box()["y"] == 0
    for row in page.locator(".checks tbody tr").all():
        name, verdict = row.locator("th").bounding_box(), row.locator("td").last.bounding_box()
        assert verdict["x"] + verdict["width"] <= 390 and abs(verdict["y"] - name["y"] - name["height"]) < 5
    page.click("nav >> text=Effects")
    assert page.locator("#effects h2").bounding_box()["y"] >= page.locator("nav").bounding_box()["height"]


@pytest.mark.parametrize("width", [700, 1000, 1200])
def test_the_contents_are_whole_on_a_desktop(visit, steam_report, width):
    page = visit(steam_report(), width=width)
    assert page.eval_on_selector("nav ol", "list => list.scrollWidth - list.clientWidth") == 0


def test_a_button_copies_the_script(visit, steam_report):
    page = visit(steam_report())
    page.locator("pre + .copy button").last.click()
    assert pasted(page) == page.locator("pre").last.text_content()


def test_on_a_phone_plots_are_legible_and_rows_keep_their_names(visit, steam_report):
    page = visit(steam_report(), width=390)
    size = (
        "text => parseFloat(getComputedStyle(text).fontSize) * Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b)"
    )
    assert min(page.eval_on_selector_all("figure .plot text", f"texts => texts.map({size})")) >= 9
    scrolled = "box => [(box.scrollBy(999, 0), box.scrollLeft), box.querySelector('th').getBoundingClientRect().x]"
    moved, places = np.array(page.eval_on_selector_all("section > * > .scroll", f"all => all.map({scrolled})")).T
    assert moved.max() > 50 and places.min() >= 0


@pytest.mark.parametrize("forced", ["none", "active"])
def test_labels_stand_out_under_dark_colours(visit, steam_report, forced):
    page = visit(steam_report(), color_scheme="dark", forced_colors=forced)
    for selector in (".plot text", "h1", "tbody th", ".answer strong"):
        shades = np.asarray(Image.open(io.BytesIO(page.locator(selector).first.screenshot())).convert("L"))
        assert np.median(shades) < 60 and shades.max() > 150, selector
