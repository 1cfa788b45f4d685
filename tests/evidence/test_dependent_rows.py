"""The checks keep their level on dependent rows, and trends are not taken for relations."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import quasireport as qr


def diagnostics(x, y, formula="y ~ x", size=8, **options):
    table = pd.DataFrame({"x": x, "y": y, "t": np.arange(len(x)), "g": np.arange(len(x)) // size})
    return qr.assess(qr.fit(formula, table, **options), quick=True).diagnostics


def serial(rng, rows, correlation):
    return lfilter([1], [1, -correlation], rng.normal(size=rows))


@pytest.mark.parametrize("options", [{"groups": "g"}, {"time": "t"}])
def test_dependence_is_not_taken_for_a_fault(options):
    rng, alarms = np.random.default_rng(0), np.zeros(2)
    for _ in range(25):
        x, errors = rng.normal(size=(2, 12)).repeat(8, axis=1)
        if "time" in options:
            x, errors = serial(rng, 96, 0.9), serial(rng, 96, 0.9)
        y = x + errors + rng.normal(0, 0.4, 96)
        alarms += [sum(check.p < 0.01 for check in diagnostics(x, y, **o).checks[:3]) for o in (options, {})]
    assert alarms[0] <= 3 < 8 <= alarms[1]


def test_a_real_bend_is_still_found_among_groups():
    rng = np.random.default_rng(0)
    x = rng.normal(size=96)
    y = x + 0.4 * x**2 + rng.normal(size=12).repeat(8) + rng.normal(0, 0.5, 96)
    assert diagnostics(x, y, groups="g")["functional_form"].verdict == "failed"


def test_group_effects_and_shared_times_bring_no_autocorrelation():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 400))
    assert diagnostics(x, y, "y ~ x + C(g)", size=4, groups="g", time="t")["autocorrelation"].verdict == "passed"
    assert diagnostics(x, y + rng.normal(size=50).repeat(8), time="g")["autocorrelation"].verdict == "passed"
    drifting = y + serial(rng, 50, 0.9).repeat(8)
    assert diagnostics(x, drifting, time="g")["autocorrelation"].verdict == "allowed_for"


def test_no_lag_crosses_into_the_next_group():
    # Each group ends where the next begins, and its three rows are otherwise independent.
    rng = np.random.default_rng(0)
    y = rng.normal(size=(200, 3))
    y[1:, 0] = y[:-1, 2]
    x, y = rng.normal(size=600), y.ravel()
    assert diagnostics(x, y, time="t")["autocorrelation"].p < 1e-6
    assert diagnostics(x, y, size=3, groups="g", time="t")["autocorrelation"].verdict == "passed"


def pair(kind, rng):
    (x, errors), trend = rng.normal(size=(2, 100)), np.linspace(0, 10, 100)
    return {
        "walks": (x.cumsum(), errors.cumsum()),
        "trends": (trend + x, trend + errors),
        "cointegrated": (x.cumsum(), x.cumsum() + errors),
        "related": (trend + x, trend + x + errors),
        "stationary": (serial(rng, 100, 0.5), serial(rng, 100, 0.5)),
        "sorted": (np.sort(x), np.exp(np.sort(x)) + 0.2 * errors),
    }[kind]


@pytest.mark.parametrize("kind", ["walks", "trends", "cointegrated", "related", "stationary", "sorted"])
def test_spurious_regression(kind):
    rng = np.random.default_rng(1)
    warned = sum(diagnostics(*pair(kind, rng)).shared_trend is not None for _ in range(20))
    assert warned >= 17 if kind in ("walks", "trends") else warned == 0


def test_hac_errors_do_not_silence_it(kinds):
    x, y = pair("walks", np.random.default_rng(1))
    evidence = qr.assess(qr.fit("y ~ x", {"x": x, "y": y}, covariance="HAC"), quick=True)
    assert kinds(evidence)["spurious_trend"] == "serious"
