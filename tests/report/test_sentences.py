"""Kinds of sentence that would mislead, each against a refit."""

import io
import re

import numpy as np
import pandas as pd
import pypdf
import pytest
import statsmodels.formula.api as smf

import quasireport as qr
from quasireport.language import Interval, Language, significant


@pytest.fixture(scope="module")
def lapses():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"use": random.normal(size=600), "age": random.uniform(20, 70, 600)})
    risk = 1 / (1 + np.exp(2 - 2 * table.use - table.age / 100))
    return table.assign(lapsed=np.where(random.random(600) < risk, "yes", "no"))


def test_a_yes_no_response_leads_with_the_riskiest_tenth_and_its_cutoffs(review, words, lapses):
    report = review(qr.fit("lapsed ~ use + age", lapses))
    page, events = words(report, "decision"), lapses.lapsed == "yes"
    caught = events[lapses.use.nlargest(60).index].sum() / events.sum()
    assert int(re.search(r"highest probabilities held (\d+)%", page)[1]) == pytest.approx(100 * caught, abs=3)
    assert re.search(r"False alarms among those flagged 5% (\S+% ){3}10% ", page) and "gains" in report.figures
    first, start, last, end = re.search(r"It goes from (\S+)% at (\S+) to (\S+)% at ([\d.]+)", page).groups()
    fit = smf.logit("event ~ use + age", lapses.assign(event=1 * events)).fit(disp=0)
    means = [100 * fit.predict(lapses.assign(use=float(x.replace("−", "-")))).mean() for x in (start, end)]
    assert [float(first), float(last)] == pytest.approx(means, abs=0.051)


def test_an_unlikely_outcome_is_no_outlier_and_a_poor_fit_no_reason_to_delete(review, words, lapses, trial):
    table = pd.concat([lapses] * 4, ignore_index=True)
    table.loc[0, ["use", "lapsed"]] = 7, "no"
    assert "outlier" not in words(review(qr.fit("lapsed ~ use", table), quick=True))
    page = words(review(qr.fit("y ~ x", trial.assign(y=trial.x + np.resize([1, -1], 80) + 7 * (trial.index == 4)))))
    assert "Row 5 is an outlier" in page and "--drop-rows" not in page


def test_an_effect_has_one_interval_in_the_whole_document(review, words, trial):
    table = trial.assign(y=trial.x + 3 * trial.z + np.resize([1, -1, -1, 1], 80))
    report = review(qr.compete(table, "y", ["x", "z"], transforms="x,ln"))
    low, high = smf.ols("y ~ x + z", table).fit().conf_int().loc["z"]
    text = words(report)
    assert f"{low:.2f} to {high:.2f}" not in text and "Usual 95% interval" not in text
    ends = re.search(r"For each extra unit, it is [23]\.\d+ higher \((\S+) to (\S+)\)", text).groups()
    assert float(ends[0]) < low and high < float(ends[1])


def test_a_reservation_says_what_it_changes_and_whether_to_sign(steam_report, words):
    steam = qr.datasets.steam().assign(curve=lambda table: 2 ** (0.05 * table.working_days))
    span = np.ptp(steam.curve) / np.ptp(steam.working_days)
    before, after = (
        span * smf.ols("steam ~ np.sqrt(temperature) + curve", rows).fit().params["curve"]
        for rows in (steam, steam.drop([6, 18]))
    )
    page = words(steam_report(), "decision")
    assert f"that of working days: {after:.3f} lb higher instead of {before:.3f} lb higher" in page
    assert "Both are for each extra day." in page
    assert "Sign once those values are confirmed." in page


def test_a_serious_finding_stops_a_signature(review, words, trial):
    assert "Do not sign until this is resolved." in words(review(qr.fit("y ~ w", trial)), "decision")


def test_the_model_is_told_in_a_sentence(review, words, trial):
    page = words(review(qr.fit("y ~ np.log(x) + z * g", trial), quick=True), "decision")
    assert "It predicts y from x, z and g. The effect of x bends." in page and "effects: z with g." in page


def test_the_rival_of_a_count_is_the_better_line_under_its_own_name(review, words):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.lognormal(0, 1, 300)})
    table["y"] = random.poisson(3 * table.x)
    page = words(review(qr.compete(table, "y", family="poisson")), "decision")
    straight = float(re.search(r"Straight lines in every predictor missed by ([\d.]+\d)", page)[1])
    assert straight == pytest.approx(smf.ols("y ~ x", table).fit().resid.abs().mean(), rel=0.1)


def test_a_model_is_not_set_against_itself(review, words, trial):
    table = trial.assign(y=trial.x + np.resize([1, -1, -1, 1], 80))
    assert words(review(qr.compete(table, "y", ["x"])), "decision").count("missed by") == 1


def test_a_logged_formula_is_scored_in_the_responses_own_units():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=2000)})
    table["y"] = np.exp(table.x / 2 + random.normal(0, 0.6, 2000))
    fit, found = smf.ols("np.log(y) ~ x", table).fit(), qr.assess(qr.fit("np.log(y) ~ x", table)).validation
    means = np.exp(fit.fittedvalues) * table.y.sum() / np.exp(fit.fittedvalues).sum()
    assert found.chosen.r2 == pytest.approx(1 - ((table.y - means) ** 2).mean() / table.y.var(), abs=0.01)
    assert found.on_model_scale.r2 == pytest.approx(fit.rsquared, abs=0.01) and fit.rsquared > found.chosen.r2 + 0.04


@pytest.mark.parametrize(("size", "said"), [(0.15, "The win is not confirmed"), (1, "The win holds on unseen rows")])
def test_a_comparison_says_whether_the_win_holds(words, size, said):
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(600, 3)), columns=["x", "z", "noise"])
    table["y"] = table.x + size * table.z + table.noise
    page = words(qr.ComparisonReport(qr.compare(["y ~ x", "y ~ x + z"], table)), "ranking")
    assert "Model 2 is the best of the 2 formulas by AICc" in page and said in page


def test_a_comparison_names_the_winning_formula_beside_the_recommendation(words, trial):
    comparison = qr.compare(["y ~ x", "y ~ x + g"], trial, recommendation=True)
    text = words(qr.ComparisonReport(comparison, resampling=qr.Resampling(draws=40, folds=4, progress=False)))
    best = 1 + np.argmin([smf.ols(formula, trial).fit().aic for formula in ("y ~ x", "y ~ x + g")])
    assert f"Model {best} is the best of the 2 formulas" in text
    assert f"the recommendation, model 3, clearly beats model {best}" in text and "Challenger" not in text
    fits = [smf.ols(formula, trial).fit() for formula in ("y ~ x", "y ~ x + g")]
    first, second = (fit.aic + 2 * (k := fit.df_model + 2) * (k + 1) / (79 - k) for fit in fits)
    share = re.search(r"Among the formulas it has (\d+)%", text)[1]
    assert int(share) == pytest.approx(100 / (1 + np.exp(-abs(first - second) / 2)), abs=1)


def test_a_floor_that_binds_is_told_beside_the_effects(review, words, trial):
    table = trial.assign(y=(trial.x + 2 * trial.z - 4).clip(lower=0))
    model = qr.compete(table, "y", ["x", "z"], family="gaussian", transforms="x", response_transform="x").choose()
    share = (smf.ols(model.formula, table).fit().fittedvalues <= 0).mean()
    assert f"In {share:.0%} of the rows the prediction is held at zero" in words(review(model, quick=True), "decision")


def test_a_level_is_drawn_at_the_probability_that_its_sentence_gives(review, words, lapses):
    table = lapses.assign(old=np.where(lapses.age > 45, "old", "young"), event=1 * (lapses.lapsed == "yes"))
    report, fit = review(qr.fit("event ~ use + old", table), quick=True), smf.logit("event ~ use + old", table).fit()
    means = {level: 100 * fit.predict(table.assign(old=level)).mean() for level in ("old", "young")}
    axes = report.figures["effect:old"].axes[0]
    drawn = [dict(zip(means, line.get_xdata(), strict=True)) for line in axes.lines if len(line.get_xdata()) == 2]
    assert pytest.approx(means, abs=0.01) in drawn
    assert all(f"{mean:.1f}% at “{level}”" in words(report, "decision") for level, mean in means.items())


def test_levels_keep_their_own_order(review, trial):
    days = pd.Categorical(trial.g.map({"a": "Mon", "b": "Tue", "c": "Fri"}), ["Mon", "Tue", "Fri"])
    axes = review(qr.fit("y ~ day", trial.assign(day=days)), quick=True).figures["effect:day"].axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["Mon", "Tue", "Fri"]


@pytest.mark.parametrize(("ends", "said"), [((0.5, np.inf), "0.500 or more"), ((-np.inf, 2), "2.00 or less")])
def test_an_interval_has_no_infinite_end(ends, said):
    assert str(Language("en").show(Interval(*map(significant, ends)))) == said


@pytest.mark.parametrize("lang", ["en", "ru"])
def test_eight_curved_predictors_take_at_most_five_pages(review, tmp_path, lang):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(1, 9, (400, 8))).add_prefix("reading_")
    table["y"] = (np.log(table) * np.arange(2, 10)).sum(axis=1) + table.reading_0 * table.reading_1 / 5
    table["y"] += random.standard_t(3, 400) / 2
    pdf = pypdf.PdfReader(io.BytesIO(review(qr.compete(table, "y"), lang=lang).save(tmp_path / "a.pdf").read_bytes()))
    starts = {
        entry.title: pdf.get_destination_page_number(entry) for entry in pdf.outline if not isinstance(entry, list)
    }
    assert [*starts.values()][1] == 1 and next(page for title, page in starts.items() if title.startswith("A ")) <= 5


def test_a_rival_that_explodes_is_not_quoted(review, words):
    x, noise = np.random.default_rng(1).normal(size=(2, 120))
    table = pd.DataFrame({"x": np.exp(np.append(x[1:], 6.5))}).eval("y = x ** 0.5") * np.exp(np.c_[0 * x, noise / 2])
    report = review(qr.compete(table, "y", ["x"], response_transform="ln"))
    assert report.evidence.validation.by_name["linear"].mae > 1e12
    assert not re.search("×10[¹²³⁴⁵⁶⁷⁸⁹][⁰¹²³⁴⁵⁶⁷⁸⁹]", words(report))
