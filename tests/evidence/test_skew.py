"""Intervals of strong effects, whose likelihood is far from a parabola."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import brentq

import quasireport as qr
from quasireport.evidence.resampling.skew import skew_of, towards_zero

FEW = qr.Resampling(draws=40, folds=3, workers=1, progress=False)


def logistic_table(rows, slope, seed):
    random = np.random.default_rng(seed)
    x, noise = random.normal(size=(2, rows))
    return pd.DataFrame({"x": x, "noise": noise, "y": (slope * x + random.logistic(size=rows) > 0).astype(int)})


@pytest.mark.parametrize("slope", [2, 8, -8])
@pytest.mark.parametrize("errors", [2, 4])
def test_the_end_towards_zero_is_near_that_of_the_profile_likelihood(slope, errors):
    table = logistic_table(150, slope, 1)
    whole = sm.GLM(table.y, sm.add_constant(table.x), sm.families.Binomial()).fit()

    def excess(value):
        held = sm.GLM(table.y, np.ones(len(table)), sm.families.Binomial(), offset=value * table.x).fit()
        return held.deviance - whole.deviance - errors**2

    estimate, model = whole.params["x"], qr.fit("y ~ x", table)
    skew = skew_of(model.solution, model.basis(), np.array([1]), np.ones(1))
    wald, profile = estimate - np.sign(slope) * errors * whole.bse["x"], brentq(excess, 0, estimate)
    assert abs(towards_zero(estimate, wald, skew) - profile) < 0.4 * abs(wald - profile)


@pytest.mark.parametrize("end", [5.0, -3.0])
def test_an_end_stays_if_it_lies_away_from_zero_or_the_likelihood_allows_zero(end):
    assert towards_zero(2.0, end, 0.5) == end


@pytest.mark.parametrize(("rows", "sign", "seed"), [(40, 1, 0), (150, -1, 1), (600, 1, 2), (150, 1, 5)])
def test_a_predictor_that_decides_every_outcome_has_a_clear_direction(rows, sign, seed):
    evidence = qr.assess(qr.compete(logistic_table(rows, sign * 1e9, seed), "y", keep=["noise"]), resampling=FEW)
    found = {entry.variable: entry.typical.change.direction for entry in evidence.associations}
    assert evidence.model.solution.separated
    assert found == {"x": "higher" if sign > 0 else "lower", "noise": "unclear"}
    assert not any("x" in finding.variables for finding in evidence.findings if finding.kind == "sign_uncertain")
