"""Contests of yes/no responses and counts, against enumeration by statsmodels and against known truths."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

import quasireport as qr

FEW = "x,ln,sqrt,x^2"


def table(seed, family, rows=300, curve=np.log):
    random = np.random.default_rng(seed)
    a, b, c = random.uniform(0.2, 6, (3, rows))
    eta = 0.9 * (curve(a) - curve(a).mean()) / curve(a).std() + 0.2 * (b - 3)
    y = {
        "binomial": lambda: random.binomial(1, expit(1.5 * eta)),
        "poisson": lambda: random.poisson(np.exp(eta + 0.5)),
        "negative-binomial": lambda: random.negative_binomial(1.2, 1.2 / (1.2 + np.exp(eta + 1))),
    }[family]()
    return pd.DataFrame({"y": y, "a": a, "b": b, "c": c})


@pytest.mark.parametrize(("family", "peer"), [("binomial", sm.families.Binomial), ("poisson", sm.families.Poisson)])
def test_a_small_contest_is_enumerated(family, peer):
    data = table(1, family)
    contest = qr.compete(data, "y", ["a", "b"], family=family, transforms=FEW)
    listed = contest.all_models
    fits = [smf.glm(formula, data, family=peer()).fit() for formula in listed["formula"]]
    assert contest.exact
    assert listed["aic"].tolist() == pytest.approx([fit.aic for fit in fits])
    assert listed["r2"].tolist() == pytest.approx([1 - fit.deviance / fit.null_deviance for fit in fits])
    front = listed[listed["nonlinearity"] < listed["nonlinearity"].cummin().shift(fill_value=2) - 1e-9]
    assert contest.front["formula"].tolist() == front["formula"].tolist()[::-1]
    assert contest.choose(max_nonlinearity=0.2).formula == front.query("nonlinearity <= 0.2")["formula"].iloc[0]


@pytest.mark.parametrize("family", ["binomial", "poisson", "negative-binomial"])
@pytest.mark.parametrize("rule", [{"max_nonlinearity": 0.3}, {"criterion": "bic"}])
def test_the_search_agrees_with_enumeration_and_claims_no_proof(family, rule):
    for seed in range(3):
        whole, searched = (
            qr.compete(table(seed, family), "y", family=family, transforms=FEW, budget=budget) for budget in (None, 500)
        )
        assert searched.choose(**rule).formula == whole.choose(**rule).formula
        assert (whole.choose(**rule).choice.exact, searched.choose(**rule).choice.exact) == (True, False)
    assert (whole.exact, searched.exact) == (True, False)


@pytest.mark.parametrize("family", ["binomial", "poisson", "negative-binomial"])
def test_the_default_finds_the_family_and_a_peak(family):
    model = qr.compete(table(2, family, 1500, lambda a: -((a - 3) ** 2)), "y").choose()
    assert model.family == family
    assert model.effects["a"].turning_points == pytest.approx([3], abs=0.4)


@pytest.mark.parametrize("family", ["poisson", None])
def test_overdispersion_gives_no_false_curves_or_narrow_intervals(family):
    curved, covered = [], []
    for seed in range(25):
        data = table(seed, "negative-binomial", curve=lambda a: a)
        model = qr.compete(data, "y", ["a", "b"], family=family).choose()
        curved.append(model.nonlinearity > 0 or bool(model.interactions))
        covered.append(model.slopes.loc["b", "lower"] < 0.2 < model.slopes.loc["b", "upper"])
    assert np.mean(curved) <= 0.2
    assert np.mean(covered) >= 0.84


@pytest.mark.parametrize("seed", range(3))
def test_many_zeros_beside_a_hump_hide_no_effect(seed):
    random = np.random.default_rng(seed)
    age = random.uniform(20, 80, 800)
    smokes = random.random(800) < expit(1.2 - age / 30)
    model = qr.compete(pd.DataFrame({"age": age, "y": smokes * random.poisson(20, 800)}), "y").choose()
    assert model.family != "negative-binomial"
    assert model.slopes.loc["age", "upper"] < 0


def test_whole_numbers_that_are_no_count_stay_gaussian():
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, 400)
    data = pd.DataFrame({"x": x, "y": np.maximum(100 * x - 200 + random.normal(0, 30, 400), 0).round()})
    assert qr.compete(data, "y").choose().family == "gaussian"
    assert qr.compete(table(0, "poisson"), "y", max_nonlinearity=0.1).choose().family == "gaussian"


def test_a_count_far_outside_the_range_follows_its_equation_and_is_flagged():
    data = table(3, "poisson", curve=lambda a: a)
    model, far = qr.compete(data, "y").choose(), data.head(1).assign(a=30.0)
    found = model.predict(far).iloc[0]
    eta = model.predictor.term_values(far).iloc[0] @ model.coefficients["estimate"]
    assert found["prediction"] == pytest.approx(np.exp(eta)) and found["prediction"] > 10 * data["y"].max()
    assert found["flag"] == "outside the fitted range: a"


def test_two_terms_picks_and_challengers():
    data = table(2, "binomial", 800, lambda a: -((a - 3) ** 2))
    contest = qr.compete(data, "y", criterion="bic", two_terms=True, transforms=FEW, challengers=["y ~ a + I(a**2)"])
    assert contest.choose().choice.second_terms == ("a",)
    assert contest.pick({"a": "x + x^2", "b": None, "c": None}).aic == pytest.approx(contest.challengers[0].aic)


def test_a_front_under_separation_holds_no_model_with_one_column_twice():
    dose = np.tile([0.8, 1.0, 1.2, 1.4, 1.6, 2.5], 5)
    y = np.random.default_rng(0).random(30) < 1.4 - 0.7 * dose
    contest = qr.compete(pd.DataFrame({"dose": dose, "log_dose": np.log(dose), "opposite": 1 - y, "y": y}), "y")
    for model in contest.front_models:
        assert np.linalg.matrix_rank(model.basis(), rtol=1e-10) == 4
    twice = contest.all_models.formula.str.contains("np.log(dose) + log_dose ", regex=False)
    assert contest.all_models.r2[twice].isna().tolist() == [True]
