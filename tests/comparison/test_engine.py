"""Every way of comparing models gives the figures of one engine."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import quasireport as qr
from quasireport.comparison import Comparison

FORMULAS = ["crop ~ dose", "crop ~ dose + I(dose**2)", "np.log(crop) ~ np.log(dose)"]


def test_challengers_formulas_and_degrees_have_the_same_figures(plots):
    expected = np.array([smf.ols(text, plots).fit().aic for text in FORMULAS])
    expected[2] += 2 * np.log(plots.crop).sum()
    beside = qr.compete(plots, "crop", ["dose"], challengers=FORMULAS).compare()
    challengers = beside[beside.index.str.startswith("challenger")]
    ranking = qr.compare(FORMULAS, plots, "aic").ranking.sort_values("number")
    assert list(challengers["aic_original"]) == pytest.approx(expected) == list(ranking["aic"])
    assert list(challengers["delta_aic"] - challengers["delta_aic"].min()) == pytest.approx(list(ranking["delta"]))
    degrees = qr.compare_degrees(plots, "crop", "dose", max_degree=2)
    assert list(degrees.table["aic"]) == pytest.approx(expected[:2])
    assert degrees.tests["p"][0] == pytest.approx(smf.ols(FORMULAS[1], plots).fit().pvalues.iloc[-1])


def test_models_may_have_any_names_and_scales(plots):
    named = {name: qr.fit(text, plots) for name, text in zip(("line", "square", "log"), FORMULAS, strict=True)}
    compared = Comparison(named, "bic")
    means = np.exp(smf.ols(FORMULAS[2], plots).fit().fittedvalues)
    errors = plots.crop - means * plots.crop.sum() / means.sum()
    assert compared.table.loc["log", "r2_original"] == pytest.approx(1 - np.mean(errors**2) / np.var(plots.crop))
    assert [*compared.ranked().named] == [*compared.table.sort_values("bic").index]
    assert compared.winner("r2") == compared.table["r2_original"].idxmax()
    assert compared.tests[["smaller", "larger"]].to_numpy().tolist() == [["line", "square"]]


@pytest.mark.parametrize("times", [1, 1000])
def test_frequencies_give_the_figures_of_the_expanded_rows(plots, times):
    plots = plots.assign(n=times * (1 + np.arange(60) % 4), rain=plots.rain.mask(plots.index < 2))
    expanded, formulas = plots.loc[plots.index.repeat(plots.n)], [*FORMULAS, "crop ~ dose + rain"]
    ours, theirs = qr.compare(formulas, plots, frequencies="n"), qr.compare(formulas, expanded)
    pd.testing.assert_frame_equal(ours.ranking, theirs.ranking, rtol=1e-6)
    pd.testing.assert_frame_equal(ours.tests, theirs.tests, rtol=1e-6)
    assert [size for _, size in ours.alone.values()] == [150 * times] * 3 + [147 * times]
    challenger = qr.compete(plots, "crop", ["dose"], frequencies="n", challengers=formulas[-1]).challengers[0]
    assert challenger.aic == pytest.approx(smf.ols(formulas[-1], expanded).fit().aic)
    table = qr.compare_degrees(plots, "crop", "dose", max_degree=2, frequencies="n").table
    assert list(table["bic"]) == pytest.approx([smf.ols(text, expanded).fit().bic for text in FORMULAS[:2]])
    assert list(table["loo_error"]) == pytest.approx(
        list(qr.compare_degrees(expanded, "crop", "dose", max_degree=2).table["loo_error"]), rel=1e-3
    )


def test_a_dispersion_that_is_estimated_gives_the_analysis_of_deviance(plots):
    gamma = sm.families.Gamma(sm.families.links.Log())
    small, large = (smf.glm(text, plots, family=gamma).fit() for text in FORMULAS[:2])
    (test,) = qr.compare(FORMULAS[:2], plots, family="gamma", covariance="nonrobust").tests.itertuples()
    assert (test.f, test.df_resid) == pytest.approx(((small.deviance - large.deviance) / large.scale, 57))


def test_an_average_of_no_rows_has_its_columns(plots):
    found = qr.compare(FORMULAS, plots).average().predict(plots[:0])
    assert found.empty and [*found] == ["prediction", "lower", "upper", "flag"]
