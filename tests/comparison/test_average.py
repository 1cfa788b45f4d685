import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import quasireport as qr

Z = stats.norm.ppf(0.975)


def test_hald_cement_as_in_r(cement, from_r):
    average, names = qr.compare(from_r["formulas"], cement).average(), ["x1", "x2", "x3", "x4"]
    np.testing.assert_allclose(average.slopes.loc[names, "slope"], from_r["slope"], rtol=1e-7)
    np.testing.assert_allclose(average.slopes.loc[names, "std_error"], from_r["std_error"], rtol=1e-7)
    np.testing.assert_allclose(average.importance[names], from_r["importance"])
    np.testing.assert_allclose(average.predict(cement)["prediction"], from_r["prediction"])


def test_a_contest_averages_its_best_models(cement, from_r):
    average = qr.compete(cement, "y", transforms=["x"]).average("aicc", 16)
    np.testing.assert_allclose(average.slopes.loc[["x1", "x2", "x3", "x4"], "slope"], from_r["slope"], rtol=1e-6)
    alone = qr.compete(cement, "y", transforms=["x"]).average("aicc", 1)
    assert alone.importance.to_dict() == {"x1": 1, "x2": 1, "x3": 0, "x4": 0}
    pd.testing.assert_frame_equal(alone.predict(cement), alone.models[0].predict(cement))


def test_intervals_by_hand(cement):
    fits = [smf.ols(text, cement).fit() for text in ("y ~ x1 + x2", "y ~ np.sqrt(x1) + x4")]
    support = np.exp(-np.array([fit.bic for fit in fits]) / 2)
    weights, span = support / support.sum(), (np.sqrt(21) - 1) / 20
    average = qr.compare([fit.model.formula for fit in fits], cement, "bic").average()

    slopes = np.array([fits[0].params.iloc[1], fits[1].params.iloc[1] * span])
    margins = stats.t.ppf(0.975, 10) * np.array([fits[0].bse.iloc[1], fits[1].bse.iloc[1] * span])
    margin = np.sqrt(weights @ (margins**2 + Z**2 * (slopes - weights @ slopes) ** 2))
    assert list(average.slopes.loc["x1", ["lower", "upper"]]) == pytest.approx(weights @ slopes + [-margin, margin])

    rows = pd.concat([fit.get_prediction(cement[:1]).summary_frame() for fit in fits])
    mean = weights @ rows["mean"]
    margin = np.sqrt(weights @ ((rows["obs_ci_upper"] - rows["mean"]) ** 2 + Z**2 * (rows["mean"] - mean) ** 2))
    assert average.predict(cement[:1])["upper"][0] == pytest.approx(min(mean + margin, rows["obs_ci_upper"].max()))
    assert average.predict(cement[:1])["lower"][0] == pytest.approx(max(mean - margin, rows["obs_ci_lower"].min()))


def test_scales_are_averaged_in_the_responses_units(cement):
    comparison = qr.compare(["y ~ x1 + x2", "np.log(y) ~ x1 + x2"], cement)
    line, log = (smf.ols(text, cement).fit() for text in ("y ~ x1 + x2", "np.log(y) ~ x1 + x2"))
    weights = comparison.ranking.sort_values("number")["weight"].to_numpy()
    assert weights.min() > 0.05
    factor = cement.y.sum() / np.exp(log.fittedvalues).sum()
    means = weights @ [line.fittedvalues, factor * np.exp(log.fittedvalues)]
    np.testing.assert_allclose(comparison.average().predict(cement)["prediction"], means)

    ends = np.array([[1, 1, cement.x2.mean()], [1, 21, cement.x2.mean()]])
    at_ends = factor * np.exp(ends @ log.params)
    gradient = (at_ends[1] * ends[1] - at_ends[0] * ends[0]) / 20
    slopes = np.array([line.params["x1"], (at_ends[1] - at_ends[0]) / 20])
    variances = np.array([line.bse["x1"] ** 2, gradient @ log.cov_params() @ gradient])
    expected = weights @ slopes, np.sqrt(weights @ (variances + (slopes - weights @ slopes) ** 2))
    assert list(comparison.average().slopes.loc["x1", ["slope", "std_error"]]) == pytest.approx(expected)


def test_a_row_that_one_model_cannot_predict_says_why(cement):
    average = qr.compare(["y ~ x1 + x2", "y ~ x1 + x4"], cement).average()
    new = pd.DataFrame({"x1": [5, 99, 5], "x2": [50, 50, 50], "x4": [20, 20, None]}, index=[*"abc"])
    found = average.predict(new)
    assert found["flag"].to_dict() == {"a": "", "b": "outside the fitted range: x1", "c": "missing value: x4"}
    assert found["prediction"].isna().tolist() == [False, False, True]
    assert average.predict(new[:0]).empty
