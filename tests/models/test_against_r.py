"""Weighted, factor and robust-error models against R's lm and sandwich (see frozen/r_values.R)."""

import numpy as np
import pandas as pd
import pytest

import quasireport as qr

CASES = {
    "plain": {},
    "weighted": {"weights": "area"},
    "loam_first": {"columns": {"soil": {"reference": "loam"}}},
    "log_response": {"response_transform": "ln"},
}
FORMULAS = {
    "plain": "crop ~ soil + np.log(dose) + rain",
    "weighted": "crop ~ C(soil) + log(dose) + rain",
    "log_response": "np.log(crop) ~ soil + np.log(dose) + rain",
    "no_intercept": "crop ~ 0 + dose + rain",
    "interaction": "crop ~ dose * rain",
}


@pytest.fixture(params=[*(("contest", name) for name in CASES), *(("formula", name) for name in FORMULAS)], ids=str)
def case(request, plots, r_values):
    route, name = request.param

    def fit(**options):
        if route == "formula":
            return qr.fit(FORMULAS[name], plots, weights=CASES.get(name, {}).get("weights"), **options)
        return qr.compete(plots, "crop", ["dose", "rain", "soil"], **CASES[name], **options).pick({"dose": "ln"})

    return fit, r_values[name], name


def test_coefficients_and_criteria(case):
    fit, expected, _ = case
    model = fit()
    for column in ("estimate", "std_error", "p"):
        np.testing.assert_allclose(model.coefficients[column], expected[column], rtol=1e-8)
    # R also counts the error variance as a parameter.
    ours = (model.r2, model.adj_r2, model.aic + 2, model.bic + np.log(60))
    assert ours == pytest.approx([expected[key] for key in ("r2", "adj_r2", "aic", "bic")], rel=1e-10)


@pytest.mark.parametrize(("options", "key"), [({"covariance": "hc3"}, "hc3"), ({"covariance": "HAC"}, "hac3")])
def test_robust_standard_errors(case, options, key):
    fit, expected, _ = case
    model = fit(**options)
    np.testing.assert_allclose(model.coefficients["std_error"], expected[key], rtol=1e-8)
    np.testing.assert_allclose(model.result.bse, expected[key], rtol=1e-8)


def test_prediction_intervals(case, r_values):
    fit, expected, name = case
    centre, back = ("median", np.exp) if name == "log_response" else ("prediction", np.asarray)
    predicted = fit().predict(pd.DataFrame(r_values["new"]))[[centre, "lower", "upper"]]
    np.testing.assert_allclose(predicted, back(expected["prediction"]), rtol=1e-9)


def test_the_statsmodels_result_is_in_the_analysts_units(case):
    fit, expected, _ = case
    model = fit()
    result = model.result
    assert list(result.params.index) == list(model.coefficients.index)
    np.testing.assert_allclose([result.params, result.bse], [expected["estimate"], expected["std_error"]], rtol=1e-8)
    assert (result.rsquared, result.aic + 2) == pytest.approx((expected["r2"], expected["aic"]))
    np.testing.assert_allclose(result.get_influence().cooks_distance[0], expected["cooks"], rtol=1e-7)
    position = list(result.params.index).index("rain")
    assert result.t_test("rain = 0").pvalue == pytest.approx(expected["p"][position])
    assert "rain" in result.summary().as_text()


def test_the_statsmodels_result_predicts_from_the_analysts_own_columns(case, r_values):
    fit, expected, name = case
    result, new = fit().result, pd.DataFrame(r_values["new"])
    np.testing.assert_allclose(result.predict(new), np.array(expected["prediction"])[:, 0])
    weights = new["area"].to_numpy() if name == "weighted" else None
    intervals = result.get_prediction(new, weights=weights).conf_int(obs=True)
    np.testing.assert_allclose(intervals, np.array(expected["prediction"])[:, 1:])


def test_aic_across_response_scales_has_the_jacobian(plots):
    from scipy.stats import lognorm

    model = qr.compete(plots, "crop", "dose", response_transform="ln").choose()
    likelihood = lognorm.logpdf(plots.crop, np.sqrt(model.fit.rss / 60), scale=np.exp(model.fitted)).sum()
    assert model.aic_original == pytest.approx(4 - 2 * likelihood)
    slopes = model.slopes.loc["dose"]
    assert slopes["percent"] == pytest.approx(100 * (np.exp(slopes["slope"]) - 1))
    ends = model.predict(pd.DataFrame({"dose": [plots.dose.min(), plots.dose.max()]}))["prediction"]
    assert slopes["original_slope"] == pytest.approx((ends[1] - ends[0]) / np.ptp(plots.dose))


def test_partial_residuals_and_profile(plots):
    model = qr.compete(plots, "crop", ["dose", "rain", "soil"]).pick({"dose": "ln"})
    term = model.coefficients.loc["np.log(dose)", "estimate"] * np.log(plots.dose)
    np.testing.assert_allclose(
        model.partial_residuals("dose"), model.result.resid + term - term.mean() + plots.crop.mean()
    )
    profile = model.profile("dose")
    np.testing.assert_allclose(profile["chord"].iloc[[0, -1]], profile["fit"].iloc[[0, -1]])
