import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

import quasireport as qr

FORMULAS = [
    "crop ~ dose + rain",
    "crop ~ soil + np.log(dose) + rain",
    "crop ~ dose + I(dose**2) + I(dose**3) + rain",
    "crop ~ soil * np.sqrt(dose) + rain",
    "crop ~ C(soil, Sum) + bs(dose, df=4)",
    "crop ~ 0 + dose + rain",
    "np.log(crop) ~ soil + np.log(dose) + rain",
    "np.sqrt(crop + 1) ~ dose:rain",
    "crop ~ 1",
]


@pytest.mark.parametrize("options", [{}, {"weights": "area"}, {"covariance": "HC3"}])
def test_every_model_is_that_of_statsmodels(plots, options):
    comparison = qr.compare(FORMULAS, plots, "aic", **options)
    jacobians = {"np.log(crop)": -np.log(plots.crop).sum(), "np.sqrt(crop": -np.log(2 * np.sqrt(plots.crop + 1)).sum()}
    for row, model in zip(comparison.ranking.itertuples(), comparison.models, strict=True):
        weights = plots.area if "weights" in options else 1.0
        theirs = smf.wls(row.formula, plots, weights=weights).fit(cov_type=options.get("covariance", "nonrobust"))
        shift = -2 * jacobians.get(row.formula.split()[0], 0)
        assert (row.aic, row.bic) == pytest.approx((theirs.aic + shift, theirs.bic + shift), rel=1e-10)
        assert row.parameters == len(theirs.params)
        assert model.r2 == pytest.approx(theirs.rsquared, abs=1e-10)
        assert model.coefficients["estimate"].to_dict() == pytest.approx(theirs.params.to_dict(), rel=1e-7)
        assert model.coefficients["std_error"].to_dict() == pytest.approx(theirs.bse.to_dict(), rel=1e-7)
        np.testing.assert_allclose(model.fitted, theirs.fittedvalues, rtol=1e-8)
    assert comparison.ranking["aic"].is_monotonic_increasing


def test_formulas_too_wide_for_one_factor():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.normal(size=(300, 4)), columns=[*"yabc"])
    ranking = qr.compare([f"y ~ bs({name}, df=45)" for name in "abc"], data).ranking
    assert list(ranking["aic"]) == pytest.approx([smf.ols(text, data).fit().aic for text in ranking["formula"]])


def test_a_time_stamp_keeps_its_curvature(plots):
    plots["stamp"] = 1.7e9 + plots.dose
    ours = qr.compare(["crop ~ stamp", "crop ~ stamp + I(stamp**2)"], plots)
    assert ours.best.r2 == pytest.approx(smf.ols("crop ~ dose + I(dose**2)", plots).fit().rsquared, rel=1e-6)
    assert len(ours.tests) == 1


def test_hald_cement_ranks_as_in_r(cement, from_r):
    ranking = qr.compare(from_r["formulas"], cement).ranking
    assert ranking["formula"][0] == "y ~ x1 + x2"
    given = ranking.sort_values("number")
    np.testing.assert_allclose(given["weight"], from_r["weight"], rtol=1e-8)
    np.testing.assert_allclose(given["aicc"] + 2, from_r["aicc"])  # R counts the variance as a parameter
    np.testing.assert_allclose(given["bic"] + np.log(13), from_r["bic"])


def test_all_share_the_rows_and_the_cost_is_told(plots):
    plots.loc[[0, 1, 2], "rain"] = np.nan
    plots.loc[[2, 9], "soil"] = None
    plots.loc[20, "dose"] = np.nan
    comparison = qr.compare(["crop ~ dose + rain", "crop ~ dose + soil"], plots)
    assert {number: len(rows) for number, rows in comparison.rows_alone.items()} == {1: 56, 2: 57}
    assert comparison.rows_lost.tolist() == [1, 2, 10]
    for row in comparison.ranking.itertuples():
        assert row.aic == pytest.approx(smf.ols(row.formula, plots.dropna()).fit().aic)


def test_a_column_may_be_a_factor_in_one_formula_only(plots):
    plots["grade"] = np.arange(60) % 4
    comparison = qr.compare(["crop ~ grade", "crop ~ C(grade)"], plots)
    assert sorted(comparison.ranking["parameters"]) == [2, 4]
    assert comparison.tests[["smaller", "larger", "df"]].to_numpy().tolist() == [[1, 2, 2]]
    assert comparison.average().slopes["slope"].isna().all()


def test_f_tests_follow_the_standard_errors(plots, from_r):
    plots["site"] = np.arange(60) // 5
    pair = ["crop ~ I(dose + rain) + I(dose - rain)", "crop ~ soil + rain + dose + I(dose**2)"]
    assert list(qr.compare(pair, plots).tests.loc[0, ["f", "p"]]) == pytest.approx(from_r["anova"])
    assert qr.compare(pair, plots, covariance="HC3").tests["f"][0] == pytest.approx(from_r["hc3"])
    clustered = qr.compare(pair, plots, groups="site").tests
    assert list(clustered.loc[0, ["f", "p"]]) == pytest.approx(
        [from_r["cluster"], stats.f.sf(from_r["cluster"], 3, 11)]
    )
    assert qr.compare([pair[0], pair[0] + " + C(site)"], plots, groups="site").tests["p"].isna().all()


def test_nesting_goes_by_span(plots):
    formulas = ["crop ~ dose", "crop ~ bs(dose, df=4)", "crop ~ np.log(dose) + rain", "np.log(crop) ~ dose + rain"]
    assert qr.compare(formulas, plots).tests[["smaller", "larger"]].to_numpy().tolist() == [[1, 2]]


def test_held_out_errors_are_in_the_responses_units(plots):
    comparison = qr.compare(["crop ~ dose", "np.log(crop) ~ np.log(dose) + rain"], plots)
    for rival, score in zip(comparison.ranking.itertuples(), comparison.held_out(qr.Resampling(folds=60)), strict=True):
        errors = []
        for row in range(60):
            others = plots.drop(row)
            fit = smf.ols(rival.formula, others).fit()
            value = fit.predict(plots.loc[[row]]).item()
            mean = np.exp(value) * others.crop.sum() / np.exp(fit.fittedvalues).sum() if rival.number == 2 else value
            errors.append(plots.crop[row] - mean)
        assert score.rmse == pytest.approx(np.sqrt(np.mean(np.square(errors))))


def test_the_recommendation_is_one_more_rival_on_the_same_rows(plots):
    plots.loc[3, "rain"] = np.nan

    def doubled(x):
        return 2 * x

    comparison = qr.compare(["crop ~ doubled(dose)"], plots, recommendation=True)
    assert comparison.best.formula == qr.compete(plots, "crop").choose().formula
    assert comparison.ranking["recommended"].tolist() == [True, False]
    assert [len(model.sample) for model in comparison.models] == [59, 59]
    assert comparison.rows_lost.tolist() == [4]
    again = qr.compare(["crop ~ dose", comparison.best.formula], plots, response="crop")
    assert again.ranking[["number", "recommended"]].to_numpy().tolist() == [[2, True], [1, False]]


@pytest.mark.parametrize(
    ("formulas", "options", "message"),
    [
        ("crop ~ dose", {}, "Only 'crop ~ dose' was given"),
        (["crop ~ dose + rain", "crop ~ rain + dose"], {}, "Formula 2, .* same model as formula 1"),
        (["np.log(crop) ~ dose", "np.log10(crop) ~ I(2 * dose)"], {}, "same model"),
        (["crop ~ dose", "rain ~ dose"], {}, "left side of 'rain ~ dose'"),
        (["crop ~ dose", "I(crop / 1000) ~ rain"], {}, "another response"),
        (["crop ~ dose", "crop ~ dose + + (rain"], {}, "at character 17"),
        (["crop ~ dose", "crop ~ rian"], {}, "'crop ~ rian'.*Did you mean 'rain'"),
        (["crop ~ dose", "crop ~ np.log(dose - 5)"], {}, r"'crop ~ np.log\(dose - 5\)'.*undefined in row 2"),
        (["crop ~ dose", "crop ~ dose + I(3 * dose)"], {}, r"'crop ~ dose \+ I\(3 \* dose\)'.*determined exactly"),
        (["crop ~ dose", "crop ~ crop + rain"], {}, r"'crop ~ crop \+ rain'.*is the response"),
        (["crop ~ dose", "crop ~ twice"], {}, "'crop ~ twice'.*perfect"),
        (["crop ~ dose", "crop ~ rain"], {"criterion": "r2"}, "Choose from 'aic', 'aicc', 'bic'"),
        (["crop ~ dose", "crop ~ rain"], {"robust": "mm"}, "Drop --robust"),
        (["crop ~ dose", "crop ~ rain"], {"exclude": "area"}, "only on the recommendation"),
        (["floor ~ dose", "np.sqrt(floor) ~ dose"], {}, "no slope where the response is zero"),
    ],
)
def test_bad_input_names_the_formula(plots, formulas, options, message):
    with pytest.raises(qr.InputError, match=message):
        qr.compare(formulas, plots.assign(twice=2 * plots.crop, floor=plots.crop - plots.crop.min()), **options)


@pytest.mark.parametrize(("left", "family"), [("high", sm.families.Binomial()), ("count", sm.families.Poisson())])
def test_other_families_have_their_own_likelihood(plots, left, family):
    plots = plots.assign(high=(plots.crop + np.sin(np.arange(60)) * 3 > 17).astype(int), count=plots.crop.round())
    pair = [f"{left} ~ dose", f"{left} ~ dose + rain"]
    comparison = qr.compare(pair, plots, "aic", family="poisson" if left == "count" else None)
    small, large = (smf.glm(text, plots, family=family).fit() for text in pair)
    assert list(comparison.ranking.sort_values("number")["aic"]) == pytest.approx([small.aic, large.aic])
    assert comparison.tests["p"][0] == pytest.approx(stats.chi2.sf(small.deviance - large.deviance, 1))
    weights = comparison.ranking.sort_values("number")["weight"].to_numpy()
    np.testing.assert_allclose(comparison.average().predict(plots)["prediction"], weights @ [small.mu, large.mu], 1e-6)
    with pytest.raises(qr.InputError, match="has only one"):
        qr.compare([pair[0], f"np.log({left} + 1) ~ dose"], plots, family=comparison.best.family)


def test_a_count_keeps_its_family_when_formulas_join_the_recommendation():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(0, 2, (500, 2)), columns=["a", "b"])
    table["y"] = rng.poisson(np.exp(1.5 * table.a - table.b - 0.5))
    alone = qr.compete(table, "y").choose()
    assert alone.family == "poisson"
    comparison = qr.compare(["y ~ a"], table, recommendation=True)
    assert {model.family for model in comparison.models} == {"poisson"}
    assert comparison.best.aic == pytest.approx(alone.aic)
    assert qr.compete(table, "y", challengers=["y ~ a"]).choose().formula == alone.formula
    assert qr.compete(table, "y", challengers=["np.log(y + 1) ~ a"]).choose().family == "gaussian"
