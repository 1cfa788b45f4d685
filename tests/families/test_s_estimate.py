import json
from pathlib import Path

import numpy as np
import pandas as pd
import patsy
import pytest

import quasireport as qr
from quasireport.families.linear.s_estimate import s_estimate
from quasireport.selection.rows import Rows

LMROB = json.loads((Path(__file__).parent / "r_lmrob.json").read_text())


def on_any_columns(y, design):
    orthonormal, triangle = np.linalg.qr(design)
    params, scale = s_estimate(y, orthonormal)
    return np.linalg.solve(triangle, params), scale


def loss(residuals, scale, cut_off):
    return (1 - np.maximum(1 - (np.asarray(residuals) / (cut_off * scale)) ** 2, 0) ** 3).sum()


@pytest.mark.parametrize("case", LMROB)
def test_both_objectives_are_no_worse_than_lmrobs(case):
    table = pd.DataFrame(case["table"])
    design, y = np.asarray(patsy.dmatrix("g + x + z", table)), table.y.to_numpy()
    start, scale = on_any_columns(y, design)
    assert scale <= case["scale"] * (1 + 1e-5)
    assert loss(y - design @ start, scale, 1.54764) == pytest.approx((len(y) - len(start)) / 2, abs=0.05)
    ours, theirs = qr.fit("y ~ g + x + z", table, robust="mm").residuals, y - design @ case["coefficients"]
    assert loss(ours, case["scale"], 4.685) <= loss(theirs, case["scale"], 4.685) + 1e-3


def test_a_tie_within_a_small_level_goes_to_the_rows_that_agree():
    # At the S-estimate's narrow cut-off no two rows of the level are close. For the M-step, two are.
    for order in ([0, 1, 2], [2, 0, 1], [1, 2, 0]):
        y = np.r_[np.array([0, 2.6, 30])[order], np.random.default_rng(0).normal(size=40)]
        model = qr.fit("y ~ g", {"y": y, "g": ["a"] * 3 + ["b"] * 40}, robust="mm")
        assert model.fitted[0] == pytest.approx(1.3, abs=0.01)


def test_no_level_is_abandoned_among_many():
    rng = np.random.default_rng(0)
    levels, x = np.repeat(np.arange(40), rng.choice([2, 3, 12], 40)), rng.normal(size=1000)
    x = x[: len(levels)]
    y = 2 * x + 5 * rng.normal(size=40)[levels] + rng.normal(size=len(x)) + 20 * (rng.random(len(x)) < 0.15)
    model = qr.fit("y ~ C(g) + x", {"y": y, "x": x, "g": levels}, robust="mm")
    assert set(levels[~model.robust.down_weighted]) == set(levels)
    assert model.slopes["slope"].item() == pytest.approx(2, abs=0.25)


@pytest.mark.parametrize("seed", range(5))
def test_two_fifths_of_the_rows_cannot_overturn_it_in_any_units(seed):
    rng = np.random.default_rng(seed)
    design = np.c_[np.ones(100), rng.normal(size=(100, 3))]
    y = design @ [1, 2, -1, 0] + rng.normal(0, 0.1, 100)
    design[:40, 1], y[:40] = rng.normal(10, 1, 40), rng.normal(-20, 5, 40)
    start, scale = on_any_columns(y, design)
    assert start == pytest.approx([1, 2, -1, 0], abs=0.1)
    units = 10.0 ** rng.integers(-8, 9, 4)
    other, other_scale = on_any_columns(y * 1e-6, design * units)
    assert [*other * units, other_scale] == pytest.approx(1e-6 * np.r_[start, scale], abs=1e-9)


def test_a_fit_from_the_weights_of_another_model_is_the_fit_from_scratch():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 9, (600, 2)), columns=["a", "b"])
    table["y"] = 4 * np.log(table["a"]) + table["b"] + rng.normal(size=600) + 30 * (np.arange(600) < 90)
    line, curve = (qr.fit(formula, table, robust="mm") for formula in ("y ~ a + b", "y ~ np.log(a) + b"))
    warm = curve.estimator.estimate(Rows(curve.sample, line.fit.robustness_weights), curve.design)
    assert warm.params == pytest.approx(curve.fit.params, rel=1e-4)
