"""Gamma regression: R's figures, and the whole review on amounts with a known curve."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import quasireport as qr

HERE = Path(__file__).parent
R = json.loads((HERE / "r_gamma.json").read_text())


def fitted(**options):
    claims = pd.read_csv(HERE / "claims.csv")
    return qr.fit("value ~ region + age + np.log1p(claims)", claims, family="gamma", **options)


def amounts(seed, rows):
    random = np.random.default_rng(seed)
    size, noise = random.uniform(1, 50, (2, rows))
    return pd.DataFrame({"size": size, "noise": noise, "cost": random.gamma(8, 30 * size**0.7 / 8)})


@pytest.mark.parametrize(("case", "options"), [("plain", {}), ("weighted", {"weights": "copies"})])
def test_fits_match_r(case, options):
    model, expected = fitted(**options), R[case]
    for ours, theirs in (("estimate", "coefficients"), ("std_error", "errors"), ("p", "p")):
        assert model.coefficients[ours].tolist() == pytest.approx(expected[theirs], rel=1e-5)
    assert model.r2 == pytest.approx(expected["explained"])
    assert model.result.bse.tolist() == pytest.approx(expected["errors"], rel=1e-5)
    assert qr.assess(model).influence.points.cooks_distance[:5].tolist() == pytest.approx(expected["cooks"], rel=1e-5)
    errors = fitted(covariance="HC3", **options).coefficients["std_error"]
    assert errors.tolist() == pytest.approx(expected["HC3"], rel=1e-5)


def test_criteria_match_r():
    assert [fitted().aic, fitted().bic] == pytest.approx([R["plain"]["aic"], R["plain"]["bic"]])


def test_the_curve_is_found_and_holds_on_new_rows():
    contest = qr.compete(amounts(0, 400), "cost", family="gamma")
    assert contest.choose().transforms["size"] == "ln"
    page = qr.Report(contest, contest.choose(), resampling=qr.Resampling(draws=40, folds=5, workers=1)).html()
    assert "Gamma regression" in page
    assert qr.assess(contest, quick=True).verdict == "passed"
    found = qr.validate(contest.choose(), amounts(1, 4000))
    assert found.verdict == "passed"
    assert found.coverage == pytest.approx(0.95, abs=0.015)


def test_a_zero_is_refused():
    with pytest.raises(qr.InputError, match=r"must be an amount above zero, and is 0 \(row 1\)"):
        qr.fit("cost ~ size", amounts(0, 50).assign(cost=np.arange(50.0)), family="gamma")


@pytest.mark.parametrize("unit", [1e-40, 1e50])
def test_the_unit_of_very_skewed_amounts_changes_only_the_intercept(unit):
    random = np.random.default_rng(0)
    x = random.uniform(0, 9, 300)
    data = pd.DataFrame({"x": x, "y": random.gamma(0.15, np.exp(x))})
    plain, scaled = (qr.fit("y ~ x", data.assign(y=data.y * each), family="gamma") for each in (1, unit))
    assert plain.coefficients.loc["x", "estimate"] == pytest.approx(1, abs=0.15)
    assert scaled.coefficients.loc["x"].tolist() == pytest.approx(plain.coefficients.loc["x"].tolist())
