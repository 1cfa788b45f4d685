"""The conditional logistic model against R's clogit, and against the enumeration of each set's cases."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp

import quasireport as qr
from quasireport.evidence.resampling.folds import make_folds
from quasireport.families.partial.matched_sets import MatchedSets
from quasireport.saved import to_json

HERE = Path(__file__).parent
R = json.loads((HERE / "r_partial.json").read_text())
SETS = pd.read_csv(HERE / "sets.csv")
FORMULA = "case ~ smoker + np.log(dose)"


def simulated(sets, eta, seed=0):
    """One case and three controls in each set. The predictors differ far more between the sets than within them."""
    random, codes = np.random.default_rng(seed), np.repeat(np.arange(sets), 4)
    a, b, c, age = random.normal(size=(4, sets))[:, codes] + random.normal(size=(4, 4 * sets)) * [[1], [0.3], [1], [0]]
    data = pd.DataFrame({"set": codes, "a": np.exp(a), "b": 3 * b, "c": c, "age": age})
    scores = (eta(data).to_numpy() + random.gumbel(size=len(data))).reshape(sets, 4)
    return data.assign(case=(scores == scores.max(axis=1, keepdims=True)).ravel().astype(int))


@pytest.mark.parametrize(("key", "column"), [("small_sets", "set"), ("large_sets", "region")])
def test_the_figures_are_those_of_clogit(key, column):
    model = qr.fit(f"{FORMULA} + strata({column})", SETS)
    assert model.coefficients["estimate"][1:].tolist() == pytest.approx(R[key]["coefficients"], rel=1e-7)
    assert model.coefficients["std_error"][1:].tolist() == pytest.approx(R[key]["errors"], rel=1e-6)
    assert (model.aic, model.r2) == pytest.approx((R[key]["aic"], 1 - R[key]["loglik"][1] / R[key]["loglik"][0]))


def test_pairs_with_one_exposure_give_mcnemars_ratio_of_the_discordant_ones():
    exposed = [1, 0] * 30 + [0, 1] * 12 + [1, 1] * 20 + [0, 0] * 8
    data = pd.DataFrame({"pair": np.repeat(np.arange(70), 2), "case": [1, 0] * 70, "exposed": exposed})
    model = qr.fit("case ~ exposed", data, matched="pair")
    assert model.estimates[1][:2] == pytest.approx((np.log(30 / 12), (1 / 30 + 1 / 12) ** 0.5))
    assert qr.assess(model).calibration.auc == pytest.approx((30 + 28 / 2) / 70)
    odds = model.predict(pd.DataFrame({"exposed": [0, 1, np.mean(exposed)]}))
    assert (odds["prediction"][1] / odds["prediction"][0], odds["prediction"][2]) == pytest.approx((30 / 12, 1))
    assert odds["interval"][0] == "for the relative odds of 1"


@pytest.mark.parametrize(("seed", "spread"), [(0, 1), (1, 1), (2, 5), (3, 20), (4, 60)])
def test_the_likelihood_and_its_derivatives_are_those_of_enumeration(seed, spread):
    random = np.random.default_rng(seed)
    x, count = random.normal(size=(11, 2)), 1 + seed
    eta, choices = x[:, 0] * spread + 500, np.array([np.isin(range(11), c) for c in combinations(range(11), count)])
    chances = np.exp(choices @ eta - logsumexp(choices @ eta))
    found = MatchedSets(np.zeros(11, dtype=int), choices[0].astype(float)).at(eta)
    assert found.log_likelihood == pytest.approx(choices[0] @ eta - logsumexp(choices @ eta))
    assert found.expected == pytest.approx(chances @ choices, abs=1e-10)
    assert found.information(x) == pytest.approx(np.cov((choices @ x).T, aweights=chances, ddof=0), abs=1e-9)


def test_drawn_cases_keep_their_number_and_come_with_the_conditional_probabilities():
    sets, eta = (
        MatchedSets(np.repeat(np.arange(4000), 4), np.tile([1.0, 1, 0, 0], 4000)),
        np.tile([0.0, 1, 2, -1], 4000),
    )
    cases = sets.draw(eta, np.random.default_rng(0)).reshape(-1, 4)
    assert (cases.sum(axis=1) == 2).all()
    assert cases.mean(axis=0) == pytest.approx(sets.at(eta).expected[:4], abs=0.02)


def test_the_search_finds_the_curve_within_sets_and_leaves_out_what_they_were_matched_on():
    contest = qr.compete(simulated(500, lambda d: 0.8 * np.log(d.a) + 0.5 * d.b), "case", matched="set")
    assert contest.choose().transforms == {"a": "ln", "b": "x"}
    assert [(entry.column, entry.reason) for entry in contest.sample.left_out] == [("age", "matched_on")]


def test_folds_keep_each_set_whole():
    evidence = qr.assess(qr.fit(FORMULA, SETS, matched="set"))
    folds = make_folds(evidence._resampler)
    assert len(folds) > 1
    assert all(not {*SETS["set"][fold.trains]} & {*SETS["set"][fold.held]} for fold in folds)


def test_a_matching_variable_may_modify_an_effect():
    model = qr.fit("case ~ c + c:age + strata(set)", simulated(600, lambda d: d.c * (0.5 + 0.4 * d.age)))
    assert model.coefficients["estimate"][1:].tolist() == pytest.approx([0.5, 0.4], abs=0.12)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("case ~ dose + born", {}, "Leave out what the sets were matched on"),
        ("case ~ dose", {"sampling_weights": "born"}, "take no --sampling-weights"),
        ("case ~ dose", {"groups": "smoker"}, "rows in several groups"),
        ("case ~ dose", {"matched": "copy", "derive": "copy=case"}, "No set of 'copy' has both outcomes"),
        ("case ~ dose", {"matched": None, "family": "conditional-logistic"}, "--matched"),
        ("dose ~ smoker", {}, "third outcome"),
    ],
)
def test_what_it_cannot_fit_is_refused_with_the_remedy(formula, options, message):
    with pytest.raises(qr.InputError, match=message):
        qr.fit(formula, SETS, **{"matched": "set", **options})


def test_a_saved_model_holds_on_like_sets_and_fails_where_the_effect_has_gone(tmp_path):
    model = qr.fit("case ~ c", simulated(400, lambda d: d.c), matched="set")
    (path := tmp_path / "model.json").write_text(to_json(model))
    assert qr.validate(path, simulated(400, lambda d: d.c, 1)).verdict == "passed"
    changed = qr.validate(path, simulated(400, lambda d: 0 * d.c, 2))
    assert {name: check.failed for name, check in changed.checks.items()} == {"error": True, "slopes": True}


def test_page_one_says_what_the_prediction_is_and_how_many_sets_count():
    contest = qr.compete(SETS, "case", ["smoker", "dose"], matched="set")
    page = qr.Report(contest, resampling=qr.Resampling(draws=40, folds=4)).html()
    assert f"Of the 70 sets, {(SETS.groupby('set')['case'].nunique() == 2).sum()} have both outcomes" in page
    assert "It predicts no probability" in page
