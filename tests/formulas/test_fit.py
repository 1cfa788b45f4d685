import json
import pickle

import numpy as np
import pandas as pd
import patsy
import pytest
import statsmodels.formula.api as smf
from scipy.optimize import curve_fit
from scipy.stats import lognorm

import quasireport as qr
from quasireport.saved import to_json

POINTS = pd.DataFrame({"x": [-1, 0, 0, 1, 4], "y": [0, -2, -1, 0, -10]})
NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley", *(f"Wampler{number}" for number in range(1, 6))]


def test_the_four_point_parabola():
    model = qr.fit("y ~ x + I(x**2)", POINTS[:4])
    assert list(model.coefficients["estimate"]) == pytest.approx([-1.5, 0, 1.5], abs=1e-12)
    assert model.fit.rss == pytest.approx(0.5)
    iterated, _ = curve_fit(lambda x, c, b, a: a * x**2 + b * x + c, POINTS.x[:4], POINTS.y[:4])
    assert list(model.coefficients["estimate"]) == pytest.approx(iterated, abs=1e-6)
    assert (model.nonlinearity, model.effects["x"].turning_points) == (1, (0,))
    np.testing.assert_allclose(model.pieces[["nonlinearity", "slope"]], [[1 / 3, -1.5], [1 / 3, 1.5]])
    assert np.isnan(model.slopes.loc["x", "slope"])
    assert list(model.slopes.loc["x", ["local_min", "local_max"]]) == pytest.approx([-3, 3])


def test_a_fifth_point_turns_the_parabola_over():
    model = qr.fit("y ~ x + I(x**2)", POINTS)
    assert list(model.coefficients["estimate"].round(6)) == [-0.523046, -0.260521, -0.519038]
    influence = model.result.get_influence()
    assert (round(influence.hat_matrix_diag[4], 3), round(influence.cooks_distance[0][4], 1)) == (0.996, 148.2)


@pytest.mark.parametrize("name", NIST)
def test_nist_certified_values(reference_data, name):
    certified = json.loads((reference_data / "nist" / "certified.json").read_text())[name]
    terms = [f"I({term.replace('^', '**')})" if "^" in term else term for term in certified["terms"]]
    formula = f"y ~ {' + '.join(terms)}{'' if certified['intercept'] else ' - 1'}"
    table = qr.fit(formula, pd.read_csv(reference_data / "nist" / certified["csv"])).coefficients
    for column, key in (("estimate", "coefficients"), ("std_error", "standard_deviations")):
        digits = 5.5 if (name, column) == ("Wampler5", "estimate") else 7
        expected = np.array(certified[key], dtype=float)
        errors = np.abs(table[column] - expected) / np.where(expected == 0, 1, np.abs(expected))
        assert errors.max() < 10**-digits


def test_badly_scaled_terms(reference_data):
    data = qr.read_table(reference_data / "tables" / "auto-mpg.csv").dropna()
    assert round(qr.fit("mpg ~ I(weight**3) + I(displacement**-2.0)", data).r2, 4) == 0.6811


def test_a_monotone_sum_of_terms_has_an_area_and_a_slope():
    x = np.linspace(0, 1, 30)
    effect = qr.fit("y ~ x + I(x**2)", pd.DataFrame({"x": x, "y": x + x**2})).effects["x"]
    assert (effect.transform, effect.nonlinearity, effect.slope.estimate) == (
        "x + x^2",
        pytest.approx(1 / 6),
        pytest.approx(2),
    )


def test_rounding_in_a_high_polynomial_makes_no_turning_points():
    x = np.linspace(1, 9, 200)
    formula = "y ~ " + " + ".join(f"I(x**{power})" for power in range(1, 15))
    effect = qr.fit(formula, {"x": x, "y": np.sin(x)}).effects["x"]
    assert effect.turning_points == pytest.approx(np.pi * np.array([0.5, 1.5, 2.5]), abs=2e-3)


@pytest.mark.parametrize("origin", [2000, 1e6, 1.7e9])
def test_a_polynomial_in_time_stamps_equals_one_near_zero(origin, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 64, 50) / 64
    y = (x - 0.4) ** 2 + rng.normal(0, 0.01, 50)
    near = smf.ols("y ~ x + I(x**2) + I(x**3)", pd.DataFrame({"x": x, "y": y})).fit()
    far = qr.fit("y ~ x + I(x**2) + I(x**3)", {"x": x + origin, "y": y})
    (tmp_path / "far.json").write_text(to_json(far))
    for model in (far, qr.load(tmp_path / "far.json")):
        np.testing.assert_allclose(model.predict({"x": x + origin})["prediction"], near.fittedvalues, atol=1e-10)
    assert far.coefficients["std_error"].iloc[3] == pytest.approx(near.bse.iloc[3])
    assert np.array(far.effects["x"].turning_points) - origin == pytest.approx([0.4], abs=0.02)


def test_a_term_that_rounding_has_emptied_is_refused():
    x = np.linspace(0, 1, 30)
    with pytest.raises(qr.InputError, match="lost in rounding"):
        qr.fit("y ~ x + I(x * x)", {"x": x + 1.7e9, "y": np.sin(3 * x)})


@pytest.mark.parametrize(
    ("left", "transform"), [("np.log1p(crop)", "ln"), ("sqrt(1 + crop)", "sqrt"), ("I(1 / (crop + 1))", "1/x")]
)
def test_a_shifted_response_is_taken_back_to_its_units(plots, left, transform):
    expected = qr.compete(plots, "crop", "dose", columns={"crop": {"transform": transform, "shift": 1}}).linear
    for formula in (f"{left} ~ dose", expected.formula):
        model = qr.fit(formula, plots)
        assert model.aic_original == pytest.approx(expected.aic_original)
        np.testing.assert_allclose(model.predict(plots)["prediction"], expected.predict(plots)["prediction"])


@pytest.mark.parametrize(
    ("left", "same", "name"),
    [
        ("np.log10(crop)", "np.log(crop)", "crop"),
        ("log2(crop + 1)", "np.log1p(crop)", "crop"),
        ("np.log(crop/area)", "np.log(ratio)", "crop / area"),
        ("np.log10(crop / area)", "np.log(ratio)", "crop / area"),
        ("I((crop / area)**-0.5)", "I(ratio**-0.5)", "crop / area"),
        ("I(crop / area)", "ratio", "crop / area"),
    ],
)
def test_a_left_side_is_taken_back_to_the_column_or_ratio_in_it(plots, left, same, name):
    data = plots.assign(ratio=plots.crop / plots.area)
    model, expected = qr.fit(f"{left} ~ dose", data), qr.fit(f"{same} ~ dose", data)
    assert model.sample.response.name == name
    assert model.aic_original == pytest.approx(expected.aic_original)
    assert model.aic == pytest.approx(smf.ols(f"{left} ~ dose".replace("log2", "np.log2"), data).fit().aic)
    pd.testing.assert_frame_equal(model.predict(data), expected.predict(data))
    shared = expected.slopes.filter(regex="percent|original").columns
    pd.testing.assert_frame_equal(model.slopes[shared], expected.slopes[shared])


def test_the_likelihood_of_a_logged_ratio_is_the_lognormal_one(plots):
    model = qr.fit("np.log10(crop / area) ~ dose", plots)
    sd, median = np.log(10) * np.sqrt(np.mean(model.residuals**2)), 10**model.fitted
    likelihood = lognorm.logpdf(plots.crop / plots.area, sd, scale=median).sum()
    assert model.aic_original == pytest.approx(4 - 2 * likelihood)


POWER, KNOTS = 1.5, np.array([3.0, 6.0])


def half(x):
    return x / 2


@pytest.mark.parametrize(
    ("formula", "no_curve"),
    [
        ("crop ~ dose * rain + area", {"dose": "interaction", "rain": "interaction"}),
        ("crop ~ dose:soil", {"dose": "interaction"}),
        ("crop ~ I(dose > 10) + rain", {"dose": "categorical"}),
        ("crop ~ I(dose - dose.mean()) + I(rain / np.std(rain)) + I(area / area.std())", {}),
        ("crop ~ np.cumsum(dose)", {}),
        ("crop ~ dose.cummax()", {"dose": "not_rowwise"}),
        ("crop ~ C(soil, Poly):bs(dose, df=4) + standardize(rain, ddof=1)", {"dose": "interaction"}),
        (
            "crop ~ te(cr(dose, df=3), cc(rain, df=3), constraints='center')",
            dict.fromkeys(["dose", "rain"], "interaction"),
        ),
        ("crop ~ pd.qcut(dose, 3) + pd.cut(rain, 2)", dict.fromkeys(["dose", "rain"], "categorical")),
        ("crop ~ soil:I(dose > 10) + np.maximum(rain - 350, 0)", {"dose": "interaction"}),
        ("crop ~ C(soil, levels=['sand', 'clay', 'loam']) + center(dose.pow(POWER))", {}),
        ("crop ~ bs(half(dose), knots=KNOTS, degree=2) + soil.str.contains('l')", {}),
        ("crop ~ center(dose) + cr(rain, df=3, constraints='center') + half(area)", {}),
        ("crop ~ I(1 / (dose - 10.001)) + np.floor(area) + np.abs(rain - 400)", {"dose": "broken", "area": "broken"}),
        ("crop ~ 0 + soil + dose", {}),
        ("crop ~ C(soil, Sum) + np.log1p(dose)", {}),
        ("I(crop / area) ~ dose", {}),
        ("crop ~ 1", {}),
    ],
)
def test_any_formula_equals_statsmodels(plots, formula, no_curve):
    model, result = qr.fit(formula, plots), smf.ols(formula, plots).fit()
    assert list(model.coefficients.index) == list(result.params.index)
    np.testing.assert_allclose(model.coefficients[["estimate", "std_error"]].T, [result.params, result.bse], rtol=1e-7)
    assert (model.r2, model.aic) == pytest.approx((result.rsquared, result.aic), abs=1e-9)
    assert model.no_curve == no_curve
    assert len(model.slopes) + len(no_curve) == len(model.design.numeric)


def test_names_in_backticks_and_another_case(plots):
    model = qr.fit("CROP ~ `dose (g)` + Rain", plots.rename(columns={"dose": "dose (g)"}))
    assert list(model.slopes.index) == ["dose (g)", "rain"]


@pytest.mark.parametrize(
    "term",
    [
        *["I(x / x.max())", "I(x > x.median())", "I((x - np.mean(x)) / np.std(x))", "np.minimum(x, x.quantile(0.9))"],
        *[
            "I(x / max(x))",
            "pd.qcut(x, 4)",
            "center(x / x.sum())",
            "bs(x - x.min(), df=4)",
            "remembered(x)",
            "C(x > x.mean(), Sum)",
        ],
    ],
)
def test_statistics_are_those_of_the_fitted_rows(term):
    data = pd.DataFrame({"x": np.arange(1.0, 31), "y": 2 * np.arange(1, 31) + np.sin(np.arange(30))})
    remembered = patsy.center  # noqa: F841
    model, expected = qr.fit(f"y ~ {term}", data), smf.ols(f"y ~ {term}", data).fit().fittedvalues
    for rows in ([4, 9], [29], [20, 21, 0]):
        for fitted in (model, pickle.loads(pickle.dumps(model)) if "remembered" not in term else model):
            np.testing.assert_allclose(fitted.predict(data.iloc[rows])["prediction"], expected[rows])


def share(x):
    return x / x.max()


def above(x):
    return x > x.median()


@pytest.mark.parametrize("term", ["np.cumsum(dose)", "dose.rank()", "share(dose)", "above(dose)", "dose.cummax()"])
def test_a_term_that_depends_on_other_rows_never_predicts(plots, term):
    with pytest.raises(qr.InputError, match=r"depends on other rows|cannot continue"):
        qr.fit(f"crop ~ {term}", plots).predict(plots[:3])


def test_only_the_rows_beyond_a_spline_are_refused(plots):
    predicted = qr.fit("crop ~ bs(dose, df=4) + rain", plots).predict({"dose": [5, 500, 5], "rain": [400, 400, 9e3]})
    assert list(predicted["prediction"].isna()) == [False, True, False]


def test_levels_are_known_by_structure(plots):
    data = plots.assign(soil=plots.soil.map({"clay": "T.a]", "loam": "[b", "sand": "c:d"}), g=plots.index % 2 + 1)
    found = qr.fit("crop ~ soil * dose + C(3 - g)", data).design.coefficients
    assert [(c.factor, c.level) for c in found if c.factor] == [("soil", "[b"), ("soil", "c:d")]
    level, line = found[-1].product
    assert (found[-1].variables, level.level, line.term.name) == (("soil", "dose"), "c:d", "x")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("crop ~ dose + dose**2", r"Write I\(dose\*\*2\)"),
        ("crop ~ dose^2", r"Write I\(dose\*\*2\)"),
        ("crop ~ I(dose^2)", "exclusive or"),
        ("crop ~ doze", "Did you mean 'dose'"),
        ("crop ~ lg(dose)", "no function 'lg'"),
        ("crop ~ np.log(dose - 5)", r"undefined in row \d+"),
        ("crop ~ C(soil, levels=['clay', 'loam'])", "cover every value"),
        ("crop ~ dose + offset(log(area))", "--exposure"),
        ("crop ~ I(dose * 1e200):I(rain * 1e200)", "too large"),
        ("crop ~ dose + I(2 * dose)", "determined exactly by 'dose'"),
        ("crop ~ dose + I(0 * rain + 0.1)", "constant"),
        ("crop ~ np.log(soil)", "cannot be evaluated"),
        ("soil ~ dose", "not numeric"),
        ("dose + rain", "one response"),
        ("crop ~ (dose", "cannot be read"),
        ("crop ~ dose rain", "cannot be read"),
        ("crop ~ .", "Name each one"),
        ("crop ~ C(rain) + C(dose)", "too few rows"),
    ],
)
def test_slips_are_explained(plots, formula, message):
    with pytest.raises(qr.InputError, match=message):
        qr.fit(formula, plots)


@pytest.mark.parametrize("origin", [0, 1e6])
def test_degrees_match_r_wherever_the_range_lies(plots, r_values, origin):
    comparison = qr.compare_degrees(plots.assign(dose=plots.dose + origin), "crop", "dose", max_degree=4)
    np.testing.assert_allclose(comparison.table["aic"] + 2, r_values["degree_aic"])
    np.testing.assert_allclose(comparison.table["loo_error"], r_values["degree_loo"])
    assert comparison.best["aic"] == np.argmin(r_values["degree_aic"]) + 1


def test_degrees_stop_where_the_data_do():
    assert list(qr.compare_degrees(POINTS[:4], "y", "x").table.index) == [1, 2]


def test_three_measurements_with_two_values_are_no_yes_no_response():
    model = qr.fit("y ~ x - 1", {"x": [4, 5, 6], "y": [3, 4, 4]})
    assert (model.family, model.coefficients["estimate"].iloc[0]) == ("gaussian", pytest.approx(56 / 77))


def test_a_column_that_patsy_takes_for_a_number_gets_its_remedy():
    table = pd.DataFrame({"unem": [3.0, 5, 4, 7, 6], "inf": [8.0, 5, 7, 1, 4]})
    with pytest.raises(qr.InputError, match=r"Write Q\('inf'\)"):
        qr.fit("unem ~ inf", table)
    assert qr.fit("unem ~ Q('inf')", table).r2 == pytest.approx(table.corr().iloc[0, 1] ** 2)
