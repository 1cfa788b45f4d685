"""Units change no test and no fitted value. So statsmodels on the same table in plain units gives the right ones."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.anova import anova_lm

import quasireport as qr

FORMULAS = [
    "y ~ g + I(population**2) + rate",
    "y ~ g + I(population**3) + I(rate**-2.0)",
    "y ~ g + population + I(population**2) + rate",
    "y ~ g * I(population**2) + rate",
    "y ~ 0 + g + I(population**2):rate + rate",
    "y ~ g + stamp + I(stamp**2) + I(stamp**3)",
]


@pytest.fixture(scope="module")
def tables():
    rng = np.random.default_rng(0)
    people = rng.integers(100_000, 80_000_000, 60)
    plain = pd.DataFrame({"population": people / 1e7, "rate": rng.uniform(1, 3, 60), "stamp": rng.normal(size=60)})
    plain["g"], plain["w"] = rng.choice([*"abc"], 60), rng.uniform(1, 3, 60)
    plain["y"] = (
        plain.population**2 / 9 + 4 * plain.rate + plain.stamp**2 + rng.normal(size=60) + 9 * (plain.index == 7)
    )
    return plain, plain.assign(population=people, rate=plain.rate / 100, stamp=1.7e9 + 1e6 * plain.stamp)


def same(found, expected, rtol=1e-6):
    np.testing.assert_allclose(np.asarray(found, dtype=float), np.asarray(expected, dtype=float), rtol=rtol, atol=1e-8)


@pytest.fixture(params=[*FORMULAS, "contest"])
def pair(request, tables):
    plain, awkward = tables
    if request.param != "contest":
        return qr.fit(request.param, awkward), smf.ols(request.param, plain).fit()
    model = qr.compete(awkward, "y", ["g", "population", "rate"]).pick({"population": "x^2", "rate": "x"})
    return model, smf.ols(FORMULAS[0], plain).fit()


def test_the_printed_formula_refits(pair, tables):
    model, expected = pair
    same(smf.ols(model.formula, tables[1]).fit().fittedvalues, expected.fittedvalues)
    same(qr.fit(model.formula, tables[1], namespace={}).fitted, expected.fittedvalues)


def test_the_printed_formula_is_changed_no_more_than_it_needs(tables):
    assert qr.fit(FORMULAS[0], tables[1]).formula == "y ~ g + I(population ** 2 / 1e15) + rate"
    for formula in ("y ~ np.log(population)+rate", "y ~ population + rate", "y ~ stamp:rate"):
        assert qr.fit(formula, tables[1]).formula == formula
    assert qr.compete(tables[1], "y", ["population"]).linear.formula == "y ~ population"


def test_influence(pair):
    found, expected = pair[0].result.get_influence(), pair[1].get_influence()
    for name in ("hat_matrix_diag", "resid_studentized_external", "cov_ratio"):
        same(getattr(found, name), getattr(expected, name))
    same(found.summary_frame().iloc[:, -7:], expected.summary_frame().iloc[:, -7:])
    same(pair[0].result.outlier_test(), pair[1].outlier_test())


@pytest.mark.parametrize(
    "errors",
    [{"cov_type": "HC3"}, {"cov_type": "HAC", "maxlags": 2}, {"cov_type": "cluster", "groups": np.arange(60) // 3}],
    ids=lambda errors: errors["cov_type"],
)
def test_robust_errors(pair, tables, errors):
    found, expected = (result.get_robustcov_results(**errors) for result in (pair[0].result, pair[1]))
    same([found.fvalue, found.f_pvalue, found.pvalues[-1]], [expected.fvalue, expected.f_pvalue, expected.pvalues[-1]])
    slopes = np.eye(len(found.params))[1:]
    same(found.f_test(slopes).fvalue, expected.f_test(slopes).fvalue, rtol=1e-5)
    same(found.predict(tables[1][:5]), expected.predict(tables[0][:5]))
    same(
        found.get_prediction(tables[1][:5]).summary_frame(),
        expected.get_prediction(tables[0][:5]).summary_frame(),
        1e-5,
    )
    assert "Covariance Type" in str(found.summary())


def test_terms(pair):
    found, expected = pickle.loads(pickle.dumps(pair[0].result)), pair[1]
    same(anova_lm(found), anova_lm(expected))
    # Lower powers of a time stamp mean something else when it has another origin.
    rows = [0, -2, -1] if "stamp" in pair[0].formula else slice(None)
    for options in ({"typ": 2}, {"typ": 2, "robust": "hc3"}):
        same(anova_lm(found, **options).iloc[rows], anova_lm(expected, **options).iloc[rows])
    factor = "g" if "g[T.b]" in found.params or "g[a]" in found.params else "C(g, Treatment('a'))"
    same(found.t_test_pairwise(factor).result_frame, expected.t_test_pairwise("g").result_frame)
    same(found.wald_test_terms().table.iloc[-1], expected.wald_test_terms().table.iloc[-1])
    same([found.aic, found.model.fit().rsquared, found.HC3_se.iloc[-1] / found.bse.iloc[-1]],
         [expected.aic, expected.rsquared, expected.HC3_se.iloc[-1] / expected.bse.iloc[-1]])  # fmt: skip


def test_weights(tables):
    plain, awkward = tables
    found, root = qr.fit(FORMULAS[0], awkward, weights="w").result, np.sqrt(plain.w)
    expected = smf.wls(FORMULAS[0], plain, weights=plain.w).fit()
    same([found.aic, found.rsquared, *found.tvalues], [expected.aic, expected.rsquared, *expected.tvalues])
    whitened = OLS(plain.y * root, expected.model.wexog).fit()
    same(found.get_influence().summary_frame(), whitened.get_influence().summary_frame())
    same(anova_lm(found)["sum_sq"].sum(), expected.centered_tss)


@pytest.mark.parametrize("seed", range(40))
def test_any_units_and_any_curves(seed):
    rng = np.random.default_rng(seed)
    units, origins = 10.0 ** rng.integers(-9, 10, 3), rng.choice([0.1, 0.1, 1, 200, 1e4], 3)
    data = pd.DataFrame((rng.random((40, 3)) + origins) * units, columns=[*"abc"]).assign(y=rng.normal(size=40))
    picks = {name: rng.choice(["x", "ln", "sqrt", "x^2", "x^3", "x^-2", "x + x^2", "x^2 + x^3"]) for name in "abc"}
    model = qr.compete(data, "y").pick(picks)
    unscaled = "y ~ " + " + ".join(model.coefficients.index[1:])
    for formula in (model.formula, qr.fit(unscaled, data).formula):
        np.testing.assert_allclose(smf.ols(formula, data).fit().fittedvalues, model.fitted, atol=1e-5)


def test_many_straight_terms_fit_as_their_columns_do():
    random = np.random.default_rng(0)
    x = random.normal(size=(80, 12)) * 10.0 ** np.arange(-3, 9) / 1e3 + np.arange(12)
    group, y = np.arange(80) % 2, random.normal(size=80)
    data = pd.DataFrame(x).add_prefix("x").assign(g=np.array(["a", "b"])[group], y=y)
    model = qr.compete(data, "y", transforms="x").pick({})
    basis = model.design.basis(model.sample.columns, 80)
    expected = np.column_stack([np.ones(80), group, (x - x.min(axis=0)) / np.ptp(x, axis=0) - 0.5])
    np.testing.assert_allclose(basis, expected, atol=1e-14)
