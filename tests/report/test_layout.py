"""Labels, columns and figures that must be legible and must not mislead."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import quasireport as qr


@pytest.fixture(scope="module")
def houses():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"area": random.uniform(900, 6500, 90), "lot": random.uniform(0.1, 2, 90)})
    data["travel"] = random.choice(["Travel_Frequently", "Travel_Rarely", "NeverTravelsAnywhere"], 90)
    effects = 0.8 * np.log(data.area) + 0.5 * np.log(data.lot) + 0.5 * (data.travel == "Travel_Rarely")
    return data.assign(price=600 * np.exp(effects + random.normal(0, 0.3, 90) - 2 * (data.index == 5)))


@pytest.fixture(scope="module")
def house_report(review, houses):
    return review(qr.fit("np.log(price) ~ np.log(area) + np.log(lot) + travel", houses), quick=True)


def test_tick_labels_clear_each_other(house_report):
    for figure in house_report.figures.values():
        figure.draw_without_rendering()
        boxes = [label.get_window_extent() for label in figure.axes[0].get_xticklabels()]
        assert len(boxes) > 1 and all(left.x1 < right.x0 for left, right in pairwise(boxes))


def test_a_level_breaks_between_its_words(house_report):
    labels = {label.get_text() for label in house_report.figures["effect:travel"].axes[0].get_yticklabels()}
    assert labels == {"Travel_\nFrequently", "Travel_Rarely", "NeverTravels\nAnywhere"}


def test_named_rows_show_only_the_predictors_that_fit(review, words):
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.uniform(1, 9, (80, 9))).add_prefix("intensity_channel_")
    data["y"] = data @ 2.0 ** np.arange(9) + random.normal(size=80) + 15 * (data.index == 5)
    text = words(review(qr.fit("y ~ " + " + ".join(data.columns[:9]), data), quick=True, sections="diagnostics"))
    table = text[text.index("The rows that the findings name") : text.index("that matter most are shown")]
    assert re.findall(r"intensity_channel_(\d)", table) == ["8", "7", "6"]


@pytest.mark.parametrize("start", [0, 1e6])
def test_a_knot_has_the_digits_that_place_it_in_its_range(review, start):
    random = np.random.default_rng(0)
    x = random.uniform(10, 30, 300)
    data = pd.DataFrame({"x": start + x, "y": 3 * np.maximum(x - 20, 0) - 10 + random.normal(0, 0.3, 300)})
    contest = qr.compete(data, "y")
    equation = re.search(r'role="math" aria-label="([^"]*)', review(contest, quick=True, sections="decision").html())[1]
    shown = re.search(r"max\(0,\sx\s−\s([\d,.]+)", equation)[1].replace(",", "")
    assert len(shown.partition(".")[2]) <= 4 and np.abs(data.x - float(shown)).min() < 1e-3


def test_every_table_of_rows_is_in_the_responses_own_units(house_report, houses, words):
    medians = np.exp(smf.ols("np.log(price) ~ np.log(area) + np.log(lot) + travel", houses).fit().fittedvalues)
    fitted = medians[5] * houses.price.sum() / medians.sum()  # the mean, as the equation gives it
    assert words(house_report, "reference").count(f" 6 {houses.price[5]:,.0f} {fitted:,.0f} ") == 2


def test_a_contest_on_a_new_scale_says_so(review, houses, words):
    contest = qr.compete(houses, "price", response_transform="ln")
    text = words(review(contest, quick=True, sections="comparison"))
    assert "R² refers to ln price, and the criteria to price." in text


def test_the_criteria_are_said_to_charge_nothing_for_the_search(review, words):
    x = np.linspace(1, 3, 40)
    data = pd.DataFrame({"x": x, "y": np.log(x) + np.resize([0.25, -0.25, -0.25, 0.25], 40)})
    contest = qr.compete(data, "y", transforms="x,ln", criterion="r2")
    line, curve = (smf.ols(formula, data).fit().aic for formula in ("y ~ x", "y ~ np.log(x)"))
    text = words(review(contest, contest.pick({"x": "x"}), quick=True, sections="comparison")).replace("−", "-")
    assert curve < line < curve + 2
    assert re.search(rf"AIC {line:.1f} {curve:.1f} .* The criteria charge nothing for the search", text)
