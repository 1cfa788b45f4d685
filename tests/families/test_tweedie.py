"""Amounts with zeros: R's figures, the estimated power, its check, and the whole review."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import quasireport as qr

HERE = Path(__file__).parent
R = json.loads((HERE / "r_outcomes.json").read_text())["cost"]
TABLE = pd.read_csv(HERE / "outcomes.csv")


def claims(seed, rows, power=1.5, dispersion=20.0):
    """Sums of a Poisson number of Gamma amounts. `dispersion` may be a function of the mean."""
    random = np.random.default_rng(seed)
    size, noise = random.uniform(1, 50, (2, rows))
    mean = 10 * size
    phi = dispersion(mean) if callable(dispersion) else dispersion
    parts = random.poisson(mean ** (2 - power) / (phi * (2 - power)))
    cost = random.gamma(parts * (2 - power) / (power - 1), phi * (power - 1) * mean ** (power - 1))
    return pd.DataFrame({"size": size, "noise": noise, "cost": cost})


def fitted(table, formula="cost ~ np.log(size)", **options):
    return qr.fit(formula, table, family="tweedie", **options)


def test_the_fit_and_its_power_match_r():
    model = fitted(TABLE, "cost ~ site + x", exposure="years")
    assert model.estimator.power == pytest.approx(R["power"], abs=2e-4)
    assert model.coefficients["estimate"].tolist() == pytest.approx(R["coefficients"], abs=1e-4)
    assert model.coefficients["std_error"].tolist() == pytest.approx(R["errors"], rel=2e-4)
    assert model.aic == pytest.approx(R["aic"], abs=1e-3)
    assert qr.validate(model, TABLE).calibration.expected_zeros == pytest.approx(R["zeros"], rel=1e-3)


@pytest.mark.parametrize(("power", "dispersion"), [(1.15, 60), (1.5, 20), (1.85, 4)])
def test_the_power_is_recovered_and_passes_its_check(power, dispersion):
    model = fitted(claims(0, 3000, power, dispersion))
    assert model.estimator.power == pytest.approx(power, abs=0.02)
    checks = qr.assess(model, quick=True).diagnostics
    assert [checks[name].verdict for name in ("variance_power", "zeros")] == ["passed", "passed"]


def test_a_variance_that_follows_another_power_is_found_and_allowed_for():
    table = claims(0, 3000, 1.3, lambda mean: 0.2 * mean)
    report = qr.Report(fitted(table, covariance="nonrobust"), quick=True)
    check = report.evidence.diagnostics["variance_power"]
    assert "does not follow the model’s power" in report.html()
    assert (check.verdict, check.size > 0) == ("failed", True)
    assert fitted(table).covariance.kind == "HC3"


def test_the_unit_of_money_changes_only_the_intercept():
    table = claims(1, 300)
    first, second = (fitted(table.assign(cost=table["cost"] * unit)) for unit in (1, 1e6))
    assert second.estimator.power == pytest.approx(first.estimator.power, abs=2e-4)
    assert second.coefficients.iloc[1].tolist() == pytest.approx(
        first.coefficients.iloc[1].tolist(), rel=1e-2, abs=1e-9
    )


def test_intervals_cover_new_amounts():
    found = qr.validate(fitted(claims(2, 2000, dispersion=8)), claims(3, 5000, dispersion=8))
    assert 0.945 < found.coverage < 0.98
    assert found.verdict == "passed"


def test_a_prediction_is_in_proportion_to_its_exposure():
    model = fitted(TABLE, "cost ~ site + x", exposure="years")
    values = model.predict(pd.DataFrame({"site": "a", "x": 2, "years": [0, 1, 2]}))
    assert values["prediction"].tolist() == pytest.approx(values["prediction"][1] * np.arange(3))
    assert values.loc[0, ["lower", "upper"]].tolist() == [0, 0]


def test_a_level_with_only_zeros_gets_a_finite_estimate():
    model = fitted(TABLE.assign(cost=TABLE["cost"] * (TABLE["site"] != "c")), "cost ~ site + x")
    assert model.separation == (("site", "c"),)
    assert -12 < model.coefficients.loc["site[T.c]", "estimate"] < -3


def test_the_review_finds_the_curve_and_never_calls_money_a_count():
    contest = qr.compete(claims(4, 800, dispersion=8), "cost", ["size"], family="tweedie")
    assert contest.choose().transforms["size"] == "ln"
    report = qr.Report(contest, resampling=qr.Resampling(draws=40, workers=1))
    assert report.evidence.verdict == "passed"
    assert not re.search(r"\b([Tt]he|[Ee]xpected) counts?\b|Poisson|rate ratio", report.html())
