"""What the document says, against the paper's figures and data whose truth is known."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import quasireport as qr
from quasireport.evidence import Resampling


def test_later_sections_give_the_papers_tables(steam_report, words):
    front = re.findall(r"\d (0\.\d{3}) (0\.\d{4}) \d\d\.\d ", words(steam_report(), "reference"))
    assert [r2 for _, r2 in front][1:] == ["0.8505", "0.8608", "0.8731", "0.8788", "0.8863", "0.8970", "0.8979"]
    assert "lead in AIC over the linear one falls from 9.55 to 0.82" in words(steam_report(), "diagnostics")
    assert "−0.0982 to −0.0594" in words(steam_report(), "reference")
    assert "temperature 0.464 0.324 0.246 0.082 0.155 0.288 0.165 0.268" in words(steam_report(), "data")
    assert "The Pareto front is proven" in words(steam_report(), "data")


def test_the_papers_models_stand_side_by_side(steam_report, words):
    text = words(steam_report(), "comparison")
    assert "Model 4 Under review Interpretable, δ = 0.1 Model 8 Most accurate" in text
    assert "0.8505 0.8731 0.8979" in text and "Model 8 has the list’s lowest AIC, AICc and BIC." in text
    assert "Model 8 (Most accurate; Lowest AIC, AICc and BIC)" in words(steam_report(), "reference")


def test_a_challenger_stands_in_the_shortlist(review, words, trial):
    formula = "y ~ np.log(x) + I(z**2) + g"
    contest, fit = qr.compete(trial, "y", ["x"], challengers=[formula]), smf.ols(formula, trial).fit()
    text = words(review(contest, quick=True, sections="comparison"))
    assert re.search(rf" 3 \S+ {fit.rsquared:.4f} {fit.aic:.1f} \S+ {fit.bic:.1f} Most accurate; Challenger", text)
    assert formula in text


def test_the_draws_are_told_for_each_predictor(steam_report, words):
    assert re.search(r"temperature √x \S+% Levels off \(\S+%\)", words(steam_report(), "reference"))


def test_the_first_page_says_what_was_dropped_weighted_and_transformed(review, words, trial):
    data = trial.assign(idle=np.arange(80) % 7, x=trial.x.mask(trial.index < 3))
    contest = qr.compete(data, "y", ["x", "idle"], weights="w", response_transform="ln", criterion="bic")
    page = words(review(contest, quick=True, sections="decision"))
    for said in [
        "leaves out idle for adding too little.",
        "Rows are weighted by w.",
        "variation in ln y.",
        "77 of the 80 rows",
    ]:
        assert said in page


def test_a_very_long_equation_says_that_it_is_cut(review, words):
    data = pd.DataFrame(np.random.default_rng(6).normal(size=(90, 46))).add_prefix("v")
    page = words(review(qr.compete(data, "v0", transforms="x", criterion="r2"), quick=True, sections="decision"))
    assert "…: further terms, in the table of coefficients" in page and page.count("For each extra") == 45


def test_the_parabola_names_its_row_and_draws_both_curves(review, words):
    points = pd.DataFrame({"x": [-1, 0, 0, 1, 4], "y": [0, -2, -1, 0, -10]})
    report = review(qr.fit("y ~ x + I(x**2)", points))
    assert "Without row 5, the effect of x changes direction" in words(report, "decision")
    assert "0.996 148.2" in words(report, "reference")
    assert "robust" not in words(report)
    curves = [np.polyfit(*line.get_data(), 2) for line in report.figures["effect:x"].axes[0].lines[1:3]]
    np.testing.assert_allclose(curves, [[-0.519038, -0.260521, -0.523046], [1.5, 0, -1.5]], atol=1e-6)
    assert "Polynomials by degree" in words(report, "comparison")


def test_an_exact_zero_is_not_shown_as_rounding(review):
    points = pd.DataFrame({"x": [-1, 0, 0, 1], "y": [0, -2, -1, 0]})
    assert "y = −1.500 + 0·x + 1.500·x²" in review(qr.fit("y ~ x + I(x**2)", points)).html()


def test_the_printed_equation_predicts_even_when_its_terms_cancel(review, trial):
    data = trial.assign(x=trial.x + 1000)
    model = qr.fit("y ~ x + I(x**2)", data)
    right = re.search(r'role="math" aria-label="y = ([^"]*)', review(model, quick=True).html())[1]
    python = right.translate(str.maketrans({"−": "-", "·": "*", ",": "", "²": "**2"}))
    assert np.abs(eval(python, {"x": data.x}) - model.fitted).max() < 0.03 * model.residuals.std()


def test_noise_has_no_predictive_value(review, words):
    noise = pd.DataFrame(np.random.default_rng(3).uniform(1, 9, (60, 3)), columns=list("yab"))
    assert "The model has no predictive value" in words(review(qr.compete(noise, "y")), "decision")


def test_a_turn_that_the_model_misses_is_pointed_out(review, words, trial):
    contest = qr.compete(trial, "y", ["x", "z", "g"], transforms="powers")
    page = words(review(contest, contest.pick({"x": "ln"}), quick=True), "decision")
    assert float(re.search(r"For each doubling, it is ([\d.]+) higher", page)[1]) == pytest.approx(
        3 * np.log(2), rel=0.2
    )
    assert abs(float(re.search(r"z is lowest near (−?[\d.]+)", page)[1].replace("−", "-"))) < 0.2
    assert "resampling was skipped" in page


def test_an_override_is_stated_with_or_without_its_reason(review, words, steam_contest):
    pick = steam_contest.pick({"temperature": "ln"})
    silent, reasoned = (
        words(review(steam_contest, pick, quick=True, sections="decision", override_reason=reason))
        for reason in (None, "Heat loss is logarithmic.")
    )
    assert "chooses another model. No reason was given" in silent
    assert "reason for this choice: Heat loss is logarithmic." in reasoned


def test_an_unproven_front_is_never_called_proven(review, words):
    random = np.random.default_rng(4)
    data = pd.DataFrame(random.uniform(1, 9, (60, 10)), columns=list("yabcdefghi"))
    contest = qr.compete(data, "y", budget=5)
    assert not contest.exact
    text = words(review(contest, quick=True, sections="decision,comparison,data"))
    assert "The Pareto front is not proven. Under" in text and "The Pareto front is not proven: a proof" in text
    assert "front is proven" not in text


def test_a_robust_fit_stands_beside_least_squares_without_aic(review, words):
    x = np.arange(1.0, 31)
    y = np.where(x > 27, -40, 2 * x + np.resize([0.3, -0.2, -0.1], 30))
    report = review(qr.fit("y ~ x", pd.DataFrame({"x": x, "y": y}), robust="mm"), quick=True)
    assert "Rows 28, 29 and 30 keep less than half" in words(report, "effects")
    assert re.search(rf"x {np.polyfit(x, y, 1)[0]:.3f} \S+ 2\.00", words(report, "effects").replace("−", "-"))
    assert not re.search(r"AIC [\d−]", words(report))


def test_rows_and_columns_left_out_are_accounted_for(review, words, trial, tmp_path):
    data = trial.assign(site="north", x=trial.x.mask(trial.index < 3))
    data.to_csv(tmp_path / "trial.csv", sep=";", decimal=",", index=False)
    text = words(review(qr.compete(qr.read_table(tmp_path / "trial.csv"), "y"), quick=True, sections="data"))
    for said in ["semicolons; decimal comma", "Rows read 80 Rows used 77", "site It is constant", "x Missing value 3"]:
        assert said in text
    assert "It needs values above zero" in text


@pytest.mark.parametrize("formula", ["y ~ 1", "y ~ x * g - 1", "y ~ bs(x, df=4) + C(g, Sum)", "I(y / w) ~ I(1 / z)"])
@pytest.mark.filterwarnings("error")
def test_any_formula_gives_a_whole_document(review, words, trial, formula):
    text = words(review(qr.fit(formula, trial), quick=True))
    assert formula in text
    assert not re.search(r"\b(nan|inf)\b", text)


def test_a_perfect_fit_gives_no_weight_to_a_worse_model(review, words, trial):
    contest = qr.compete(trial.assign(y=np.sqrt(trial.x) + trial.w), "y", ["x", "w"], criterion="r2")
    text = words(review(contest, quick=True, sections="comparison"))
    assert "1.0000 — — — Under review" in text and "owest AIC" not in text and "×10" not in text


def test_hac_errors_are_advised_whatever_the_order_of_the_rows(words, trial):
    data = trial.assign(day=range(80), y=trial.x + np.sin(np.arange(80) / 5)).sort_values("z")
    report = qr.Report(qr.fit("y ~ x", data), quick=True, resampling=Resampling(time="day"))
    assert "--covariance HAC" in words(report, "decision")


def test_hundreds_of_levels_have_the_standard_errors_of_statsmodels():
    random, levels = np.random.default_rng(0), np.repeat([f"level{n:03}" for n in range(160)], 5)
    data = pd.DataFrame({"g": levels, "h": random.permutation(levels), "y": random.normal(size=800)})
    errors = [estimate.std_error for estimate in qr.fit("y ~ C(g) + C(h)", data).estimates]
    assert errors == pytest.approx(smf.ols("y ~ C(g) + C(h)", data).fit().bse.tolist())
