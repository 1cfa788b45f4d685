"""`model.result` in every family. statsmodels on centred years, where it loses no digits, gives the right figures."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.miscmodels.ordinal_model import OrderedModel

import quasireport as qr
from quasireport.models.results import FormulaColumns, in_own_units

CUBIC = " ~ g + x + year + I(year**2) + I(year**3)"
CASES = {
    "binomial": ("ill", {}, sm.families.Binomial()),
    "poisson": ("visits", {"family": "poisson", "exposure": "time", "covariance": "nonrobust"}, sm.families.Poisson()),
}


@pytest.fixture(scope="module")
def data():
    random, n = np.random.default_rng(0), 300
    data = pd.DataFrame({"year": random.integers(1995, 2021, n).astype(float), "x": random.normal(size=n)})
    data["g"], data["time"], data["firm"] = random.choice([*"abc"], n), random.uniform(1, 3, n), np.arange(n) // 20
    eta = 0.5 * data.x + ((data.year - 2008) / 12) ** 3 + 0.3 * (data.g == "b")
    data["ill"], data["visits"] = 1 * (random.logistic(size=n) < eta), random.poisson(np.exp(eta) * data.time)
    data["calls"] = random.negative_binomial(2, 2 / (2 + 3 * np.exp(eta)))
    data["y"] = 2 * data.x + random.normal(size=n) - 40 * (data.x > 1.2)
    data["separated"] = data.x > 0
    return data.set_axis(range(100, 100 + n))


def centred(data):
    return data.assign(year=(data.year - 2008) / 10)


@pytest.fixture(params=CASES)
def pair(request, data):
    response, options, family = CASES[request.param]
    exposure = data.time if "exposure" in options else None
    expected = smf.glm(response + CUBIC, centred(data), family=family, exposure=exposure).fit(tol=1e-12)
    return pickle.loads(pickle.dumps(qr.fit(response + CUBIC, data, **options).result)), expected


def same(found, expected, rtol=1e-5):
    np.testing.assert_allclose(np.asarray(found, dtype=float), np.asarray(expected, dtype=float), rtol=rtol, atol=1e-7)


def test_predictions(pair, data):
    found, expected = pair
    new = data[["g", "x", "year", "time", "firm", "y", "ill"]][:9]  # as wide as the design matrix
    pd.testing.assert_series_equal(found.predict(new), expected.predict(centred(new)), rtol=1e-6)
    same(found.predict(new.iloc[0]), expected.predict(centred(new))[:1])
    same(found.predict(new, which="linear"), expected.predict(centred(new), which="linear"))
    same(found.fittedvalues, expected.fittedvalues)
    for ours, theirs in (((), ()), ((new,), (centred(new),))):
        frames = found.get_prediction(*ours).summary_frame(), expected.get_prediction(*theirs).summary_frame()
        same(*frames)


def test_an_exposure_is_passed_as_in_statsmodels(data):
    model = qr.fit("visits ~ x", data, exposure="time")
    same(model.result.predict(data, exposure=data.time), model.predict(data)["prediction"])


def test_wald_tests(pair):
    found, expected = pair
    years = "year = 0, I(year ** 2) = 0, I(year ** 3) = 0"
    same(found.wald_test(years).statistic, expected.wald_test(years).statistic)
    rows = ["g", "x", "I(year ** 3)"]
    same(found.wald_test_terms().table.loc[rows], expected.wald_test_terms().table.loc[rows])
    same([found.aic, found.llf, found.deviance], [expected.aic, expected.llf, expected.deviance])


def test_influence(pair):
    found, expected = (result.get_influence().summary_frame() for result in pair)
    alike = ["dfb_x", "dfb_I(year ** 3)", "cooks_d", "standard_resid", "hat_diag", "dffits_internal"]
    pd.testing.assert_frame_equal(found[alike], expected[alike], rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"at": "all"}, {"dummy": True}], ids=str)
def test_marginal_effects(pair, options):
    found, expected = (result.get_margeff(**options) for result in pair)
    same(found.margeff[..., :3], expected.margeff[..., :3])
    if "at" not in options:
        pd.testing.assert_frame_equal(found.summary_frame()[:3], expected.summary_frame()[:3], rtol=1e-4)


@pytest.mark.parametrize("groups", [None, "firm"])
@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x + g", {}),
        ("y ~ x + g", {"robust": "mm"}),
        ("y ~ x + g", {"robust": "huber", "weights": "time"}),
        ("ill ~ x + g", {}),
        ("separated ~ x", {}),
        ("calls ~ x + g", {"family": "poisson"}),
        ("calls ~ x + g", {"family": "negative-binomial"}),
    ],
    ids=str,
)
def test_the_summary_has_the_models_own_figures(data, formula, options, groups):
    model = qr.fit(formula, data, groups=groups, **options)
    result = model.result
    found = np.column_stack([result.params, result.bse, result.tvalues, result.pvalues, result.conf_int()])
    same(found, model.coefficients)
    assert f"{model.coefficients.lower['x']:.3f}" in str(result.summary())
    if "robust" not in options:
        same([result.aic, result.bic], [model.aic, model.bic])


@pytest.mark.parametrize("formula", ["y ~ x + g", "ill ~ x + g"])
@pytest.mark.parametrize("copies", [1, 200], ids=["repeated", "too many to repeat"])
def test_frequencies_give_the_result_of_the_expanded_rows(data, formula, copies):
    data = data.assign(n=copies * (1 + np.arange(len(data)) % 3))
    expanded, found = data.loc[data.index.repeat(data.n)], qr.fit(formula, data, frequencies="n").result
    linear = formula.startswith("y")
    expected = (smf.ols(formula, expanded) if linear else smf.glm(formula, expanded, family=found.family)).fit()
    names = ["bse", "df_resid", "scale", "llf", "aic", "bic"]
    for name in names + (["nobs", "rsquared_adj", "fvalue"] if linear else ["deviance", "null_deviance"]):
        same(getattr(found, name), getattr(expected, name))
    same(found.get_prediction(data[:3]).summary_frame(), expected.get_prediction(data[:3]).summary_frame())
    assert "x" in str(found.summary())


@pytest.mark.parametrize("formula", ["y ~ x + g", "ill ~ x + g"])
def test_sampling_weights_give_the_models_own_figures(data, formula):
    model = qr.fit(formula, data, sampling_weights="time", groups="firm")
    result = model.result
    same(np.c_[result.params, result.bse, result.tvalues, result.pvalues, result.conf_int()], model.coefficients)
    same([result.aic, 2 * len(result.params) - 2 * result.llf], [model.aic, model.aic])
    assert "survey" in str(result.summary())


def test_a_robust_result_is_the_robust_fit(data):
    result = qr.fit("y ~ x", data, robust="mm").result
    assert result.params["x"] == pytest.approx(2, abs=0.2)
    assert result.weights[data.x > 1.2].max() == 0
    same(result.predict(data), result.params["Intercept"] + result.params["x"] * data.x)


@pytest.mark.parametrize(
    "fit",
    [
        lambda data, x: sm.Logit(data.ill, x).fit(disp=0),
        lambda data, x: sm.GLM(data.time, x, sm.families.Gamma(sm.families.links.Log())).fit(),
        lambda data, x: sm.NegativeBinomial(data.calls, x).fit(method="newton", disp=0),
        lambda data, x: OrderedModel(data.visits.clip(upper=3), x.iloc[:, 1:]).fit(method="newton", disp=0),
    ],
)
def test_any_class_of_statsmodels_is_mapped(data, fit):
    plain = sm.add_constant(data[["x"]].assign(z=centred(data).year))
    expected, on_basis = fit(data, plain), fit(data, plain * [1, 3, 0.5])
    used = [name for name in plain if name in expected.params]
    to_terms = np.diag([1, 3, 0.5][-len(used) :])
    found = in_own_units(on_basis, FormulaColumns("y", plain[used], to_terms, [], lambda rows: rows[used]))
    pd.testing.assert_series_equal(found.params, expected.params, rtol=1e-4)
    same(found.bse, expected.bse, 1e-4)
    same(found.wald_test("x = 0, z = 0").statistic, expected.wald_test("x = 0, z = 0").statistic, 1e-4)
    same(found.predict(plain), expected.predict(plain[used]), 1e-4)
