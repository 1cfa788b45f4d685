"""The paper's worked example, with its figures recomputed independently."""

import numpy as np
import pytest
import statsmodels.formula.api as smf

import quasireport as qr

FRONT = [
    ("x", "x", 9.166808, -0.072688, 0.201451, 0.85046, 0, 52.907, 56.563),
    ("x", "2^(0.05x)", 6.561131, -0.073367, 3.315404, 0.86080, 0.0691, 51.115, 54.772),
    ("sqrt", "2^(0.05x)", 10.165667, -1.040727, 3.305233, 0.87312, 0.0820, 48.798, 52.455),
    ("sqrt", "x^2", 14.312113, -1.047372, 0.006212, 0.87879, 0.1176, 47.655, 51.312),
    ("ln", "x^2", 20.995737, -3.627846, 0.006193, 0.88631, 0.1646, 46.055, 49.712),
    ("ln", "x^3", 21.745968, -3.690022, 0.000238, 0.89696, 0.2259, 43.595, 47.252),
    ("x^-0.5", "x^3", 0.161312, 49.877738, 0.000236, 0.89795, 0.2459, 43.355, 47.012),
]
TRANSFORMS = ["x^-2", "x^-1", "x^-0.5", "sqrt", "x^2", "x^3", "ln", "2^(0.05x)"]
NC = {
    "temperature": [0.4637, 0.3239, 0.2459, 0.0820, 0.1546, 0.2885, 0.1646, 0.2683],
    "working_days": [0.3529, 0.2415, 0.1823, 0.0608, 0.1176, 0.2259, 0.1218, 0.0691],
}


def test_the_front(steam_contest):
    assert (steam_contest.models, steam_contest.exact, len(steam_contest.front)) == (81, True, 7)
    for row, model, expected in zip(steam_contest.front.itertuples(), steam_contest.front_models, FRONT, strict=True):
        assert tuple(row.transforms.values()) == expected[:2]
        assert list(model.coefficients["estimate"].round(6)) == list(expected[2:5])
        assert (round(row.r2, 5), round(row.nonlinearity, 4), round(row.aic, 3), round(row.bic, 3)) == expected[5:]
    assert steam_contest.front["change"][2] == "temperature: x → sqrt"


def test_the_nonlinearity_of_every_candidate(steam_contest):
    table = steam_contest.candidates.table.set_index(["variable", "transform"])["nonlinearity"]
    for variable, expected in NC.items():
        assert list(table[variable][TRANSFORMS].round(4)) == expected


def test_screening_leaves_five_terms_and_six_models(steam_contest):
    screened = qr.compete(qr.datasets.steam(), response="steam", transforms="paper", max_nonlinearity=0.1)
    assert (len(screened.candidates.terms), screened.models, len(screened.all_models)) == (5, 6, 6)
    assert screened.choose().transforms == {"temperature": "sqrt", "working_days": "2^(0.05x)"}
    assert screened.choose().formula == steam_contest.choose(max_nonlinearity=0.1).formula


def test_slopes(steam_contest):
    slopes = steam_contest.choose(max_nonlinearity=0.1).slopes
    assert list(slopes["slope"].round(6)) == [-0.074027, 0.207969]
    assert list(slopes["std_error"].round(6)) == [0.007292, 0.041887]
    assert list(slopes["upper"] - slopes["slope"]) == pytest.approx(2.073873 * slopes["std_error"], rel=1e-6)
    assert list(slopes.loc["temperature", ["local_min", "local_max"]].astype(float).round(3)) == [-0.098, -0.059]


def test_leave_one_out_errors_equal_real_refits(steam_contest):
    data = qr.datasets.steam()
    errors = [
        data.steam[row] - smf.ols(steam_contest.front["formula"][3], data.drop(row)).fit().predict(data.loc[[row]])[row]
        for row in data.index
    ]
    assert steam_contest.front_models[3].loo_error == pytest.approx(np.square(errors).mean())


def test_search_adjusted_criteria(steam_contest):
    chosen, linear = steam_contest.choose(max_nonlinearity=0.1), steam_contest.linear
    assert round(linear.aic_search - chosen.aic_search, 2) == 0.11
    assert round(chosen.bic_search - linear.bic_search, 1) == 2.3


def test_all_models_equal_statsmodels_on_their_formulas(steam_contest):
    table, data = steam_contest.all_models, qr.datasets.steam()
    assert table["formula"].nunique() == 81
    assert table["akaike_weight"].sum() == pytest.approx(1)
    for row in table.itertuples():
        result = smf.ols(row.formula, data).fit()
        expected = (result.rsquared, result.rsquared_adj, result.aic, result.bic, result.aic + 2)
        assert (row.r2, row.adj_r2, row.aic, row.bic, row.aicc) == pytest.approx(expected, rel=1e-7)
