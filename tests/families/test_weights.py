"""Frequencies against the expanded rows and statsmodels, and sampling weights against R's survey package."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import quasireport as qr
from quasireport.sample import table

HERE = Path(__file__).parent
R = json.loads((HERE / "r_survey.json").read_text())
RIGHT = " ~ region + age + np.log(value)"
FAMILIES = {
    "gaussian": ("years", {}),
    "binomial": ("lapsed", {}),
    "poisson": ("claims", {"family": "poisson", "exposure": "years"}),
    "negative-binomial": ("calls", {"family": "negative-binomial", "exposure": "years"}),
    "gamma": ("years", {"family": "gamma"}),
    "logarithm": ("np.log(years)", {"weights": "1 / age"}),
}


@pytest.fixture
def claims():
    data = pd.read_csv(HERE / "claims.csv")
    return data.assign(w=(137 * data["copies"] + data["age"]) * np.where(data["lapsed"] == "yes", 1, 6))


def expanded(data, column="copies"):
    return data.loc[data.index.repeat(data[column])].drop(columns=column).reset_index(drop=True)


def assert_same_fit(ours, theirs):
    pd.testing.assert_frame_equal(ours.coefficients, theirs.coefficients, rtol=1e-5)
    for figure in ("aic", "aicc", "bic", "aic_original", "r2", "adj_r2"):
        assert getattr(ours, figure) == pytest.approx(getattr(theirs, figure), rel=1e-7), figure


@pytest.mark.parametrize("errors", [{}, {"covariance": "HC1"}, {"covariance": "HC3"}, {"groups": "broker"}])
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("repeated", [True, False])
def test_frequencies_give_the_fit_of_the_expanded_rows(claims, monkeypatch, repeated, family, errors):
    if not repeated:
        monkeypatch.setattr(table, "_MOST_EXPANDED", 10)
        monkeypatch.setattr(table, "_MINIATURE", 300)
    response, options = FAMILIES[family]
    ours = qr.fit(response + RIGHT, claims, frequencies="copies", **options, **errors)
    assert (ours.sample.frequencies is None) == repeated
    assert_same_fit(ours, qr.fit(response + RIGHT, expanded(claims), **options, **errors))


def test_a_billion_rows_are_counted_and_not_made(claims):
    data = claims.assign(n=claims["copies"] * 2_000_000, event=1 * (claims["lapsed"] == "yes"))
    model = qr.fit("event" + RIGHT, data, frequencies="n")
    theirs = smf.glm("event" + RIGHT, data, family=sm.families.Binomial(), freq_weights=data["n"]).fit()
    assert len(model.sample) < 30_000 < 10**9 < model.sample.size == data["n"].sum()
    assert model.coefficients["std_error"].tolist() == pytest.approx(theirs.bse.tolist(), rel=1e-5)
    assert model.bic == pytest.approx(-2 * theirs.llf + 5 * np.log(data["n"].sum()), abs=1e-3)


def test_roles_filters_and_gaps_count_the_expanded_rows():
    lines = pd.DataFrame({"shop": list("abcdefab"), "y": [1, 0, 1, 0, 1, 0, 0, 1], "n": [9, 8, 7, 6, 5, 4, 3, 0]})
    more = pd.DataFrame({"shop": ["a", None, "c"], "y": [0, 1, 0], "n": [20, 11, np.nan]})
    sample = qr.compete(pd.concat([lines, more]), "y", frequencies="n", drop_rows=[9]).sample
    assert (sample.predictors, sample.size, sample.rows_read) == (["shop"], 42, 74)
    assert sample.describe_removals() == """20 by --drop-rows "9"; 1 missing in 'n'; 11 missing in 'shop'"""
    assert np.bincount(sample.rows).tolist() == [0, 9, 8, 7, 6, 5, 4, 3]


@pytest.mark.parametrize("unit", [1, 1e-7])
@pytest.mark.parametrize("design", ["rows", "brokers"])
@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_sampling_weights_match_r(claims, family, design, unit):
    response, options = FAMILIES[family]
    groups = "broker" if design == "brokers" else None
    data = claims.assign(w=claims["w"] * unit)
    model = qr.fit(response + RIGHT, data, sampling_weights="w", groups=groups, **options)
    for column, expected in R[design][family].items():
        assert model.coefficients[column].tolist() == pytest.approx(expected, rel=1e-5), column
    assert_same_fit(model, qr.fit(response + RIGHT, claims, sampling_weights="w * 1e6", groups=groups, **options))


def test_equal_sampling_weights_give_the_criteria_of_no_weights(claims):
    ours, plain = (qr.fit("lapsed" + RIGHT, claims.assign(w=5000), **o) for o in ({"sampling_weights": "w"}, {}))
    assert [ours.aic, ours.bic] == pytest.approx([plain.aic, plain.bic])


def test_the_columns_that_weights_are_made_of_are_left_out(claims):
    data = claims[["lapsed", "age", "w"]]
    for options in (
        {"weights": "w/mean(w)"},
        {"frequencies": "w // 100"},
        {"sampling_weights": "v", "derive": "v=2*w"},
    ):
        sample = qr.compete(data, "lapsed", **options).sample
        assert sample.predictors == ["age"]
        assert [(entry.column, entry.reason) for entry in sample.left_out] == [("w", "makes_weights")]
    assert qr.compete(data, "lapsed", weights="w/mean(w)", keep="w").sample.predictors == ["age", "w"]
    assert qr.compete(claims[["years", "age"]], "years", weights="1/age**2").sample.predictors == ["age"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "copies"}, "whole numbers.*--frequencies.*--sampling-weights"),
        ({"frequencies": "years"}, "whole number from 0.*row 1.*--sampling-weights"),
        ({"frequencies": "-copies"}, "whole number from 0"),
        ({"frequencies": "0 * copies"}, "add up to 0"),
        ({"frequencies": "1e300 * copies"}, r"10\^15"),
        ({"frequencies": "w", "sampling_weights": "w"}, "two kinds of weight"),
        ({"sampling_weights": "-w"}, "negative in row 1"),
        ({"sampling_weights": "w", "covariance": "nonrobust"}, "do not hold"),
    ],
)
def test_bad_weights_name_their_remedy(claims, options, message):
    with pytest.raises(qr.InputError, match=message):
        qr.fit("lapsed ~ age", claims, **options)
