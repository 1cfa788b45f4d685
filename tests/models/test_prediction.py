import numpy as np
import pandas as pd
import pytest

import quasireport as qr


@pytest.fixture
def model(plots):
    return qr.compete(plots, "crop", ["dose", "rain", "soil"]).pick({"dose": "ln", "rain": "x^-1"})


def test_every_row_comes_back_with_a_value_or_a_reason(model):
    cases = [
        (5, 500, "clay", ""),
        (500, 500, " clay ", "outside the fitted range: dose"),
        (0, 500, "clay", "outside the fitted range: dose; outside the domain of the transform: dose"),
        (5, -500, "clay", "outside the fitted range: rain; outside the domain of the transform: rain"),
        (None, 500, "peat", "missing value: dose; unseen level: soil"),
        ("lots", 500, None, "not a number: dose; missing value: soil"),
        (5, np.inf, "SAND", "infinite value: rain"),
    ]
    new = pd.DataFrame(cases, columns=["Dose", "rain ", "soil", "expected"], index=list("aabcdef"))
    result = model.predict(new)
    assert list(result.index) == list(new.index)
    assert list(result["flag"]) == list(new["expected"])
    assert result[["prediction", "lower", "upper"]].notna().sum(axis=1).tolist() == [3, 3, 0, 0, 0, 0, 0]


def test_long_and_empty_tables(model, plots):
    long = pd.concat([plots] * 300)
    np.testing.assert_allclose(model.predict(long)["prediction"], np.tile(model.result.fittedvalues, 300))
    assert model.predict(plots[:0]).shape == (0, 4)


def test_a_missing_column_is_named(model, plots):
    with pytest.raises(qr.InputError, match="no column 'rain'"):
        model.predict(plots.drop(columns="rain"))


def test_a_decreasing_response_transform_keeps_the_interval_in_order(plots):
    model = qr.compete(plots, "crop", "rain", response_transform="1/x").linear
    result = model.predict(pd.DataFrame({"rain": [500, 1e5]}))
    assert result["lower"][0] < result["prediction"][0] < result["upper"][0]
    assert np.isnan(result["prediction"][1])
    assert "response's transform" in result["flag"][1]


def test_a_spline_refuses_only_the_rows_beyond_its_knots(plots):
    result = qr.fit("crop ~ bs(dose, df=4)", plots).predict(pd.DataFrame({"dose": [10, 400]}))
    assert result["prediction"].isna().tolist() == [False, True]
