"""Importance and gains, against refits by statsmodels and counting by hand."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import quasireport as qr
from quasireport.evidence.resampling.gains import measure_gains


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(1500, 4)), columns=["a", "b", "c", "noise"])
    return table.assign(g=random.choice(list("pqr"), 1500), chance=random.random(1500))


def importance(formula, table, **options):
    return {a.variable: a.importance for a in qr.assess(qr.fit(formula, table, **options), quick=True).associations}


@pytest.mark.parametrize(
    "whole", ["a * g + bs(b, df=4) + c", "0 + g * a + bs(b, df=4) + c", "C(g, Sum) * a + c + bs(b, df=4)"]
)
def test_it_is_the_r2_that_a_refit_loses_beyond_chance(table, whole):
    table = table.assign(y=table.a * (table.g == "p") + table.b**2 + table.c / 2 + table.noise)
    full = smf.ols("y ~ a * g + bs(b, df=4) + c", table).fit()
    rest = {"a": "g + bs(b, df=4) + c", "g": "a + bs(b, df=4) + c", "b": "a * g + c", "c": "a * g + bs(b, df=4)"}
    refits = {name: smf.ols(f"y ~ {terms}", table).fit() for name, terms in rest.items()}
    lost = {name: fit.ssr - full.ssr - full.scale * (fit.df_resid - full.df_resid) for name, fit in refits.items()}
    assert importance(f"y ~ {whole}", table) == pytest.approx({k: v / full.centered_tss for k, v in lost.items()})


def test_a_threshold_in_a_tail_comes_first(table):
    table = table.assign(y=1 * (table.chance < 1 / (1 + np.exp(3 - 9 * np.maximum(table.a - 1.3, 0) - table.b / 2))))
    full, rest = (
        smf.glm(formula, table, family=sm.families.Binomial()).fit()
        for formula in ("y ~ b + np.maximum(a - 1.3, 0)", "y ~ b")
    )
    found = importance("y ~ b + np.maximum(a - 1.3, 0)", table)
    assert [*found] == ["a", "b"]
    assert found["a"] == pytest.approx((rest.deviance - full.deviance) / full.null_deviance, abs=0.001)


def test_a_collinear_pair_shares_what_neither_adds_alone(table):
    table = table.assign(twin=table.a + table.c / 50, y=2 * table.a + table.b / 2 + table.noise)
    found = importance("y ~ b + a + twin", table)
    together = smf.ols("y ~ b + a + twin", table).fit().rsquared - smf.ols("y ~ b", table).fit().rsquared
    assert [*found][-1] == "b" and found["a"] + found["twin"] == pytest.approx(together, abs=0.001)


def test_a_bystander_takes_little_from_the_predictor_that_it_moves_with(table):
    table = table.assign(near=table.a + table.c / 2, y=2 * table.a + table.b / 2 + table.noise)
    assert [*importance("y ~ near + b + a", table)] == ["a", "b", "near"]


def test_a_cubic_in_years_is_left_out_whole(table):
    table = table.assign(year=2000 + 5 * table.a, y=table.a**3 + table.b + table.noise)
    full, rest = (smf.ols(formula, table).fit() for formula in ("y ~ b + a + I(a**2) + I(a**3)", "y ~ b"))
    found = importance("y ~ b + year + I(year**2) + I(year**3)", table)
    assert found["year"] == pytest.approx(full.rsquared - rest.rsquared, abs=0.001)


def test_gains_are_those_counted_among_the_highest_probabilities(table):
    table = table.assign(y=1 * (table.chance < 1 / (1 + np.exp(1 - table.a))))
    model = qr.fit("y ~ a", table)
    gains, top = measure_gains(model.sample, model.fitted_means), table.nlargest(150, "a")
    expected = 0.1, model.fitted_means[top.index].min(), top.y.sum() / table.y.sum(), 1 - top.y.mean()
    assert gains[9] == pytest.approx(expected) and gains[-1].caught == pytest.approx(1)
    assert measure_gains(model.sample, np.full(1500, 0.3))[24].caught == pytest.approx(0.25)
