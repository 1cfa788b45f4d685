import json
import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import quasireport as qr


def generated(seed, rows=40, predictors=3):
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 9, (rows, predictors)) - rng.choice([0, 0, 1, 5], predictors)
    y = np.tanh(x / 4) @ rng.normal(size=predictors) + rng.normal(0, 0.2, rows)
    return pd.DataFrame(x, columns=list("abcdef"[:predictors])).assign(y=y)


@pytest.mark.parametrize("seed", range(6))
def test_the_front_is_what_no_model_dominates(seed):
    data = generated(seed, predictors=2)
    contest = qr.compete(data, "y")
    points = []
    for terms in product(*(contest.candidates.of(name) for name in "ab")):
        design = np.column_stack([term.transform(data[term.variable].to_numpy()) for term in terms])
        r2 = sm.OLS(data.y, sm.add_constant(design / design.std(axis=0))).fit().rsquared
        points.append((round(max(term.nonlinearity for term in terms), 9), r2))
    front = [p for p in points if not any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in points)]
    np.testing.assert_allclose(contest.front[["nonlinearity", "r2"]], sorted(front), atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("units", [(1e-9, 1e12, 3.0), (1e60, 1e-60, 1e-30)])
def test_units_change_neither_accuracy_nor_nonlinearity(seed, units):
    data = generated(seed)
    plain = qr.compete(data, "y")
    rescaled = qr.compete(data.assign(a=data.a * units[0], b=data.b * units[1], y=data.y * units[2]), "y")
    np.testing.assert_allclose(rescaled.front[["nonlinearity", "r2"]], plain.front[["nonlinearity", "r2"]], atol=1e-9)
    for column in ("slope", "std_error"):
        expected = plain.choose().slopes[column] * units[2]
        expected /= pd.Series([*units[:2], 1], list("abc"))[expected.index]
        np.testing.assert_allclose(rescaled.choose().slopes[column], expected, rtol=1e-7)
    assert np.isfinite(rescaled.front_models[-1].coefficients.to_numpy()).all()


def test_a_narrow_range_far_from_zero_keeps_its_digits():
    data = generated(0)
    far = qr.compete(data.assign(a=data.a + 1.7e9, y=data.y + 1e6), "y", transforms="powers")
    near = qr.compete(data.assign(a=(data.a + 1.7e9) - 1.7e9), "y", transforms="powers")
    assert far.pick({"a": "ln"}).r2 == pytest.approx(near.linear.r2, abs=1e-8)


def test_admissibility_and_its_reasons():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"zero": np.arange(30.0) ** 2, "signed": rng.normal(size=30), "two": [1, 2] * 15})
    contest = qr.compete(data.assign(y=rng.normal(size=30)), "y", transforms="powers")
    kept = contest.candidates.table.groupby("variable")["transform"].agg(set).to_dict()
    assert kept == {"zero": {"x", "sqrt", "x^2", "x^3"}, "signed": {"x", "x^3"}, "two": {"x"}}
    reasons = {(entry.variable, entry.transform.name): entry.reason for entry in contest.candidates.exclusions}
    assert len(reasons) == 24 - 7
    assert [reasons["zero", "ln"], reasons["zero", "x^-1"], reasons["signed", "x^2"], reasons["two", "ln"]] == [
        *["needs_positive", "pole", "not_monotone", "two_values"]
    ]
    assert len(contest.sample) == 30


def saturation(x):
    return x / (x + 3)


def test_an_analysts_own_function_wins_where_it_is_true():
    x = np.linspace(0, 30, 40)
    data = pd.DataFrame({"dose": x, "y": 2 + 5 * saturation(x) + np.random.default_rng(1).normal(0, 0.02, 40)})
    model = qr.compete(data, "y", transforms=["powers", saturation]).choose()
    assert model.formula == "y ~ saturation(dose)"
    assert smf.ols(model.formula, data).fit().rsquared == pytest.approx(model.r2)
    with pytest.raises(qr.InputError, match="from that value alone"):
        qr.compete(data, "y", transforms=[lambda x: x / x.max()])


def test_a_perfect_fit_goes_to_the_least_nonlinear_model_and_has_no_aic():
    data = generated(3).abs() + 1
    data["y"] = 2 + 3 * np.log(data.a) - data.b
    contest = qr.compete(data, "y")
    assert contest.choose(criterion="r2").transforms == {"a": "ln", "b": "x", "c": "x"}
    assert contest.choose().transforms == {"a": "ln", "b": "x"}
    assert contest.choose(criterion="bic").transforms == {"a": "ln", "b": "x"}
    assert np.isnan(contest.choose().aic)
    line = qr.compete(data.assign(y=data.a + data.b), "y")
    assert len(line.front) == 1


def test_criteria_may_drop_predictors_and_factors_unless_kept(plots):
    rng = np.random.default_rng(2)
    data = plots.drop(columns="area").assign(noise=rng.uniform(1, 2, 60), shift=rng.choice(list("ABCD"), 60))
    model = qr.compete(data, "crop", transforms="x,ln").choose(criterion="bic")
    assert model.formula == "crop ~ C(soil, Treatment('clay')) + np.log(dose) + rain"
    kept = qr.compete(data, "crop", transforms="x,ln", keep=["NOISE", "shift"]).choose(criterion="bic")
    assert "noise" in kept.formula
    assert "shift" in kept.formula
    assert qr.compete(data, "crop").choose(criterion="aic", max_nonlinearity=0.1).nonlinearity <= 0.1


def test_options_by_column(plots):
    columns = {"dose": {"transform": "ln", "shift": 1}, "rain": qr.Column(transforms="x,sqrt")}
    contest = qr.compete(plots, "crop", ["dose", "rain"], columns=columns)
    assert contest.models == 2
    model = contest.front_models[0]
    assert model.formula.startswith("crop ~ np.log(dose + 1.0) + ")
    np.testing.assert_allclose(model.coefficients["estimate"], smf.ols(model.formula, plots).fit().params)
    with pytest.raises(qr.InputError, match="Raise the ceiling"):
        contest.choose(max_nonlinearity=0.01)


def test_an_analysts_own_pick(plots):
    contest = qr.compete(plots, "crop")
    model = contest.pick({"Dose": "x^1.5", "rain": "x + x^2", "soil": None, "area": "none"})
    assert model.formula == "crop ~ I(dose ** 1.5) + rain + I(rain ** 2.0)"
    assert model.r2 == pytest.approx(smf.ols(model.formula, plots).fit().rsquared)
    assert model.choice.rule.name == "analyst"
    with pytest.raises(qr.InputError, match="one term twice"):
        contest.pick({"dose": "x + x"})


def test_challengers_share_the_rows(plots):
    plots.loc[:4, "area"] = np.nan
    rivals = ["crop ~ dose + I(dose**2) + area", "crop ~ 0 + rain", "crop ~ dose * rain"]
    contest = qr.compete(plots, "crop", ["dose", "rain"], challengers=rivals)
    assert {len(model.sample) for model in (contest.choose(), *contest.challengers)} == {55}
    table = contest.compare()
    for number, formula in enumerate(rivals, 1):
        result = smf.ols(formula, plots[5:]).fit()
        assert table.loc[f"challenger {number}", "aic"] == pytest.approx(result.aic)
        assert table.loc[f"challenger {number}", "r2"] == pytest.approx(1 - result.ssr / result.centered_tss)
    with pytest.raises(qr.InputError, match="another response"):
        qr.compete(plots, "crop", challengers="rain ~ dose")


def test_a_level_with_one_row_does_not_decide_the_rule(plots):
    lonely = pd.concat([plots, plots[:1].assign(soil="peat", crop=99.0)])
    expected, found = (qr.compete(table, "crop", ["soil", "dose"]).choose() for table in (plots, lonely))
    assert found.transforms == expected.transforms == {"dose": "ln"}


def test_only_factors(plots):
    contest = qr.compete(plots, "crop", "soil")
    assert (contest.models, len(contest.front), len(contest.all_models)) == (1, 1, 1)
    assert contest.choose().r2 == pytest.approx(smf.ols("crop ~ soil", plots).fit().rsquared)
    assert contest.choose().slopes.empty


def test_a_contest_survives_pickling(plots):
    contest = qr.compete(plots, "crop", challengers="crop ~ bs(dose, df=4)")
    expected = contest.compare()
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(contest)).compare(), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "aik"}, "Did you mean 'aic'"),
        ({"max_nonlinearity": 10}, "from 0 to 1"),
        ({"criterion": "bic", "interactions": True}, "Only the recommendation"),
        ({"budget": 0}, "whole number"),
        ({"keep": "crop"}, "no predictor to keep"),
        ({"robust": "mm", "criterion": "aic"}, "no meaning"),
        ({"covariance": "HC9"}, "Did you mean"),
        ({"columns": {"dose": {"units": "g"}}}, "Did you mean 'unit'"),
        ({"columns": {"dose": {"transform": "ln", "shift": -30}}}, "needs values above zero"),
        ({"transforms": [f"x^{p / 100}" for p in range(1, 1700)]}, "limit is 3,200"),
    ],
)
def test_bad_options(plots, options, message):
    with pytest.raises(qr.InputError, match=message):
        qr.compete(plots, "crop", **options)


def test_the_most_predictors_are_accepted_with_negative_values():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 201))).add_prefix("x")
    table["x0"] += 3 * table.x1
    model = qr.compete(table, "x0", budget=1).choose()
    assert model.coefficients.loc["x1", "estimate"] == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize(
    "name", ["auto-mpg.csv", "concrete.csv", "diabetes.csv", "winequality-white.csv", "bodyfat.csv"]
)
def test_fronts_equal_an_independent_search(reference_data, name):
    key = json.loads((reference_data / "expected" / "fronts.json").read_text())[name]
    data = qr.read_table(reference_data / "tables" / name)
    contest = qr.compete(data, key["response"], key["predictors"], transforms="powers")
    assert (contest.exact, contest.models, len(contest.sample)) == (True, key["models"], key["rows_used"])
    expected = pd.DataFrame(key["front"])[["nonlinearity", "r2"]]
    np.testing.assert_allclose(contest.front[["nonlinearity", "r2"]], expected, atol=1e-8, rtol=0)
    if name == "auto-mpg.csv":
        for criterion in ("aic", "bic"):
            best, model = key[f"best_{criterion}"], contest.choose(criterion=criterion)
            assert model.transforms == dict(zip(best["variables"], best["transforms"], strict=True))
            assert model.r2 == pytest.approx(best["r2"], abs=1e-8)


@pytest.mark.parametrize(("name", "mfp"), [("concrete.csv", 0.83396), ("winequality-white.csv", 0.32648)])
def test_standard_is_at_least_as_accurate_as_mfp(reference_data, name, mfp):
    data = qr.read_table(reference_data / "tables" / name)
    assert qr.compete(data, data.columns[-1]).choose(criterion="r2").r2 >= mfp


def test_akaike_weights_equal_rs(reference_data):
    contest = qr.compete(qr.read_table(reference_data / "tables" / "hald-cement.csv"), "y", transforms="x")
    best = contest.best("aicc", 16)
    assert list(best["formula"][:2]) == ["y ~ x1 + x2", "y ~ x1 + x2 + x4"]
    assert list(best["weight"][:2].round(4)) == [0.5657, 0.1186]


def test_hc3_is_refused_only_for_a_model_that_has_none(plots):
    plots.loc[4, "dose"] = 1e-7
    contest = qr.compete(plots, "crop", ["dose", "rain"], covariance="HC3")
    assert contest.choose().coefficients.notna().all(axis=None)
    with pytest.raises(qr.InputError, match="row 5 alone decides"):
        contest.pick({"dose": "x^-2"})
