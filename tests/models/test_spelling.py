"""Every formula must give the same fit when pasted into statsmodels with the analyst's own data frame."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

import quasireport as qr

NAMES = [
    *["C", "I", "Q", "np", "pd", "Treatment", "Intercept", "class", "µg", "ｘ１", "a$b$", "[red]x", "<b>x</b>", "=1+1"],
    *["inf", "NaN", "Infinity"],
    *["it's", 'say "x"', "back\\slash", "температура", "気温", " padded ", "two\nlines", "a ~ b", "log.Te", "1", 7],
]
PICKS = ["x", "ln", "sqrt", "x^-2", "x^3", "exp(-1.5u)", "2^(0.05x)"]


def assert_pastes(model, data):
    result = smf.ols(model.formula, data).fit(cov_type=model.covariance.kind)
    # patsy writes a level that comes out of np.where as np.int64(6).
    assert list(result.params.index.str.replace(r"np\.int64\((\d+)\)", r"\1", regex=True)) == list(
        model.coefficients.index
    )
    np.testing.assert_allclose(model.coefficients["estimate"], result.params, rtol=1e-7)
    np.testing.assert_allclose(model.coefficients["std_error"], result.bse, rtol=1e-7)
    assert qr.fit(model.formula, data, namespace={}).r2 == pytest.approx(model.r2)


@pytest.mark.parametrize("role", ["dose", "soil", "crop"])
@pytest.mark.parametrize("name", NAMES, ids=repr)
def test_awkward_names_in_every_role(plots, name, role):
    data = plots.rename(columns={role: name, "rain": "rain (mm)"})
    contest = qr.compete(data, name if role == "crop" else "crop", transforms="x")
    assert str(name).strip() in [*contest.sample.predictors, contest.sample.response.name]
    model = contest.pick({name if role == "dose" else "dose": "x^2", "rain (mm)": "ln"})
    assert_pastes(model, data)
    assert model.predict(data)["prediction"].to_numpy() == pytest.approx(model.fitted)


@pytest.mark.parametrize("pick", PICKS)
@pytest.mark.parametrize(
    "dtype", ["int8", "uint8", "int64", "float32", "Int16", "Float64", "double[pyarrow]", object, str]
)
def test_every_transform_on_every_dtype(plots, dtype, pick):
    data = plots.assign(dose=plots.dose.round().astype(int).astype(dtype))
    model = qr.compete(data, "crop", ["dose"]).pick({"dose": pick})
    assert_pastes(model, data)
    assert model.r2 == qr.compete(plots.assign(dose=plots.dose.round()), "crop", ["dose"]).pick({"dose": pick}).r2


@pytest.mark.parametrize("pick", PICKS)
@pytest.mark.parametrize("shift", [2.5, -0.5])
def test_shifts(plots, pick, shift):
    columns = {"dose": {"shift": shift}, "crop": {"shift": shift, "transform": "sqrt"}}
    assert_pastes(qr.compete(plots, "crop", ["dose"], columns=columns).pick({"dose": pick}), plots)


@pytest.mark.parametrize(
    "recode",
    [
        lambda soil: soil == "loam",
        lambda soil: soil.map({"clay": 10, "loam": 2, "sand": -1}),
        lambda soil: soil.map({"clay": 1.0, "loam": 2.0, "sand": 2.5}),
        lambda soil: pd.Categorical(soil, ["sand", "clay", "loam"]),
        lambda soil: soil + "'s",
        lambda soil: soil.convert_dtypes(dtype_backend="pyarrow").mask(soil.index == 3),
    ],
)
def test_factors_of_every_kind(plots, recode):
    data = plots.assign(soil=recode(plots.soil))
    assert_pastes(qr.compete(data, "crop", categorical="soil").choose(), data)


@pytest.mark.parametrize("reference", [None, "sand"])
def test_columns_that_hide_helpers(plots, reference):
    data = plots.rename(columns={"dose": "C", "rain": "I", "area": "Q"})
    model = qr.compete(data, "crop", columns={"soil": {"reference": reference}}).pick({"C": "x^2"})
    assert ("__import__" in model.formula) == bool(reference)
    assert_pastes(model, data)


@pytest.mark.parametrize("spell", ["s{}".format, "0{}".format, int])
def test_a_factor_that_loses_levels_to_another(plots, spell):
    first = np.where(plots.index < 20, 4, plots.index % 3 + 1)
    data = plots.assign(a=[*map(spell, first)], b=[*map(spell, np.where(first == 4, 9, plots.index % 2 + 5))])
    model = qr.compete(data, "crop", ["a", "b", "dose"], categorical=["a", "b"]).linear
    assert "isin" in model.formula
    assert_pastes(model, data)


@pytest.mark.parametrize("seed", range(3))
def test_recommendations_with_thresholds_and_interactions(seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"x": rng.uniform(1, 9, 400), "z": rng.exponential(5, 400) * rng.integers(0, 2, 400)})
    data["g"], data["w"] = rng.choice([*"abc"], 400), rng.uniform(1, 2, 400)
    data["y"] = 3 * np.maximum(data.x - 5, 0) - 8 * (data.z > 0) + 9 * data.w * (data.g == "b") + rng.normal(size=400)
    model = qr.compete(data, "y").choose()
    assert model.interactions
    assert_pastes(model, data)
    expected = anova_lm(smf.ols(model.formula, data).fit(), typ=2)
    pd.testing.assert_frame_equal(anova_lm(model.result, typ=2), expected)
