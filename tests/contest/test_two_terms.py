import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import quasireport as qr


def peaked(seed=0, low=1.0, high=9.0, rows=120):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(low, high, rows), rng.uniform(1, 5, rows)
    return pd.DataFrame({"a": a, "b": b, "y": -((a - (low + high) / 2) ** 2) + 2 * b + rng.normal(0, 1, rows)})


@pytest.mark.parametrize(("low", "high"), [(1, 9), (-4, 4), (0, 8), (1996, 2004)])
def test_an_inverted_u_is_found_with_its_peak(low, high):
    first, second = qr.compete(peaked(low=low, high=high), "y", criterion="r2").two_terms()
    assert (first.variable, first.significant, second.significant) == ("a", True, False)
    assert first.effect.turning_points == pytest.approx([(low + high) / 2], abs=0.2)
    assert [piece.slope.estimate for piece in first.effect.pieces] == pytest.approx([4, -4], abs=0.5)
    assert (first.effect.slope, first.effect.nonlinearity, sum(first.rows_per_piece)) == (None, 1, 120)


def test_the_p_values_are_the_closed_tests():
    data = peaked(rows=14)
    test = qr.compete(data, "y", transforms="x,ln", columns={"b": {"transform": "x"}}, criterion="r2").two_terms()[0]

    def rss(terms):
        return smf.ols(f"y ~ b + {terms}", data).fit().ssr

    pair = min(map(rss, ["a + np.log(a)", "a + I(a * np.log(a))", "np.log(a) + I(np.log(a) ** 2)"]))
    rivals = [(rss("1"), 4), (rss("a"), 3), (min(rss("a"), rss("np.log(a)")), 2)]
    expected = [stats.f.sf((rival - pair) / df / (pair / 8), df, 8) for rival, df in rivals]
    assert test.pairs == 3
    assert [test.p_none, test.p_linear, test.p_single] == pytest.approx(expected)


def test_the_level_is_shared_among_the_predictors():
    """A pair with p between 0.05 / 5 and 0.05 would pass alone, and must not pass as one of five."""
    levels = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        data = pd.DataFrame(rng.uniform(1, 9, (80, 5)), columns=list("abcde"))
        data["y"] = data.b - 0.07 * (data.a - 5) ** 2 + rng.normal(size=80)
        contest = qr.compete(data, "y", transforms="powers", two_terms=True, criterion="r2")
        test = contest.two_terms(contest.front_models[-1])[0]
        levels.append((test.p, bool(contest.choose().choice.second_terms)))
    assert all(admitted == (p <= 0.01) for p, admitted in levels)
    assert sum(0.01 < p <= 0.05 for p, _ in levels) >= 3 <= sum(admitted for _, admitted in levels)


def test_linear_data_rarely_raise_an_alarm():
    alarms = 0
    for seed in range(200):
        rng = np.random.default_rng(seed)
        data = pd.DataFrame({"a": rng.uniform(1, 20, 40), "b": rng.normal(size=40)})
        contest = qr.compete(data.assign(y=data.a / 5 + data.b + rng.normal(size=40)), "y")
        alarms += any(test.significant for test in contest.two_terms())
    assert alarms <= 10


def test_the_option_lets_the_pair_into_the_model_even_if_a_criterion_dropped_it():
    data = peaked(3)
    model = qr.compete(data, "y", two_terms=True).choose(criterion="bic")
    assert model.choice.second_terms == ("a",)
    result = smf.ols(model.formula, data).fit()
    np.testing.assert_allclose(model.coefficients[["estimate", "std_error"]].T, [result.params, result.bse], rtol=1e-6)
    np.testing.assert_allclose(model.predict(data)["prediction"], result.fittedvalues, atol=1e-7)


def test_a_ceiling_keeps_a_turning_curve_out():
    assert qr.compete(peaked(), "y", two_terms=True).choose(max_nonlinearity=0.3).nonlinearity <= 0.3


@pytest.mark.parametrize("rule", [{"criterion": "aic"}, {"criterion": "bic"}])
def test_a_predictor_that_stood_in_for_the_peak_is_straightened_again(rule):
    rng = np.random.default_rng(0)
    a = rng.uniform(1, 9, 300)
    b = a + rng.uniform(0, 5, 300)
    data = pd.DataFrame({"a": a, "b": b, "y": b - (a - 5) ** 2 + rng.normal(0, 0.3, 300)})
    assert qr.compete(data, "y").choose(**rule).transforms["b"] != "x"
    assert qr.compete(data, "y", two_terms=True).choose(**rule).transforms == {"a": "x + x^2", "b": "x"}


def test_a_pair_stays_within_a_columns_own_list():
    assert qr.compete(peaked(), "y", columns={"a": {"transforms": "x"}}, two_terms=True).choose().transforms["a"] == "x"
