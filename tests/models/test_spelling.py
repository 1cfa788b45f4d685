"""Every formula must give the same fit when pasted into statsmodels with the analyst's own data frame."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import quasireport as qr

NAMES = [
    *["C", "I", "Q", "np", "pd", "Treatment", "Intercept", "class", "µg", "ｘ１", "a$b$", "[red]x", "<b>x</b>", "=1+1"],
    *["it's", 'say "x"', "back\\slash", "температура", "気温", " padded ", "two\nlines", "a ~ b", "log.Te", "1", 7],
]
PICKS = ["x", "ln", "sqrt", "x^-2", "x^3", "exp(-1.5u)", "2^(0.05x)"]


def assert_pastes(model, data):
    result = smf.ols(model.formula, data).fit()
    assert list(result.params.index) == list(model.coefficients.index)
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
