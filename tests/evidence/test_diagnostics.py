import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import quasireport as qr
from quasireport.evidence import Resampling, assess

FROM_R = json.loads((Path(__file__).parent / "r_diagnostics.json").read_text())


@pytest.fixture(params=list(FROM_R))
def case(request, plots):
    model = {
        "steam": lambda: qr.compete(qr.datasets.steam(), "steam").pick({"temperature": "sqrt", "working_days": "x^2"}),
        "factor": lambda: qr.compete(plots, "crop", ["soil", "dose", "rain"]).pick({"dose": "ln"}),
        "weighted": lambda: qr.fit("crop ~ soil + np.log(dose) + rain", plots, weights="area"),
        "polynomial": lambda: qr.fit("crop ~ dose + I(dose**2) + I(dose**3) + rain + area", plots),
        "no_intercept": lambda: qr.fit("crop ~ 0 + dose + rain", plots),
    }[request.param]()
    return assess(model, quick=True), FROM_R[request.param]


def test_tests_match_r(case):
    evidence, expected = case
    for check in ("unequal_variance", "normality", "functional_form", "autocorrelation"):
        found = evidence.diagnostics[check]
        assert_allclose([found.statistic, found.p], expected[check], rtol=1e-7, atol=1e-15, err_msg=check)
    assert evidence.diagnostics.durbin_watson == pytest.approx(expected["durbin_watson"])
    assert_allclose(evidence.diagnostics.vif["vif"].astype(float), expected["vif"] or [], rtol=1e-8)


def test_influence_matches_r(case):
    evidence, expected = case
    for measure in ("leverage", "cooks_distance", "studentised", "quantile"):
        assert_allclose(evidence.influence.table[measure], expected[measure], rtol=1e-8, atol=1e-12, err_msg=measure)


def check(table, name, formula="y ~ a + b", resampling=None, **options):
    return assess(qr.fit(formula, table, **options), resampling=resampling).diagnostics[name]


def line(table):
    return table.a + table.b


def test_slight_faults_in_many_rows_are_negligible(generated):
    table = generated(50_000, line, noise=0)
    errors = np.random.default_rng(1).standard_t(15, len(table) + 1)
    table["y"] += (errors[1:] + 0.05 * errors[:-1]) * (1 + 0.02 * table.a) + 0.015 * table.a**2
    verdicts = assess(qr.fit("y ~ a + b", table)).diagnostics.table["verdict"]
    assert verdicts.tolist() == ["negligible"] * 4 + ["passed"]


def test_unequal_variance_has_a_size_and_a_remedy(generated):
    table = generated(2000, line, noise=0)
    table["loud"] = (table.a > 5).astype(float)
    table["y"] += np.random.default_rng(1).normal(size=2000) * (1 + 2 * table.loud) - 30
    found = check(table, "unequal_variance", "y ~ a + b + loud")
    assert (found.verdict, found.remedy) == ("failed", "use_hc3")
    assert found.size == pytest.approx(3, rel=0.1)
    assert "HC3" in found.describe()
    assert check(table, "unequal_variance", covariance="HC3").verdict == "allowed_for"
    assert check(table, "unequal_variance", "y ~ a + b + loud", robust="huber").remedy == "distrust_standard_errors"


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_spread_is_compared_between_two_groups_of_any_size(share):
    rng = np.random.default_rng(0)
    loud = (rng.random(4000) < share).astype(float)
    table = pd.DataFrame({"loud": loud, "y": rng.normal(size=4000) * (1 + loud)})
    assert check(table, "unequal_variance", "y ~ loud").size == pytest.approx(2, rel=0.1)


def test_errors_that_grow_with_the_response_suggest_its_logarithm(generated):
    table = generated(500, lambda t: 0.3 * t.a, noise=0.3)
    assert check(table.assign(y=np.exp(table.y)), "unequal_variance").remedy == "transform_response"


def test_autocorrelation_follows_the_time_column(generated):
    table = generated(400, line, noise=0.3).assign(day=np.arange(400))
    table["y"] += np.sin(table.day / 10)
    assert check(table, "autocorrelation").remedy == "check_row_order"
    assert check(table, "autocorrelation", covariance="HAC").verdict == "allowed_for"
    shuffled = table.sample(frac=1, random_state=0)
    assert check(shuffled, "autocorrelation").verdict == "passed"
    found = check(shuffled, "autocorrelation", resampling=Resampling(time="day"))
    assert found.remedy == "use_hac"
    assert found.statistic == pytest.approx(check(table, "autocorrelation").statistic)


def test_collinearity_names_its_predictors_and_spares_polynomials(generated):
    table = generated(100, line)
    table["c"] = table.a + np.random.default_rng(1).normal(0, 0.2, 100)
    assert set(check(table, "collinearity", "y ~ a + b + c").variables) == {"a", "c"}
    assert check(table, "collinearity", "y ~ a + I(a**2) + bs(b, df=4)").verdict == "passed"


def test_a_test_that_does_not_apply_says_why(generated):
    table = generated(40, line).assign(side=[0, 1] * 20)
    cases = {
        "too_few_rows": check(table[:8], "normality"),
        "perfect_fit": check(table.assign(y=line(table)), "unequal_variance"),
        "no_predictor": check(table, "functional_form", "y ~ 1"),
        "one_predictor": check(table, "collinearity", "y ~ a"),
        "no_intercept": check(table, "collinearity", "y ~ 0 + a + b"),
        "few_fitted_values": check(table, "functional_form", "y ~ side"),
        "sorted_by_response": check(table.sort_values("y"), "autocorrelation"),
        "grouped": check(table, "autocorrelation", resampling=Resampling(groups="side")),
    }
    for reason, found in cases.items():
        assert (found.verdict, found.unavailable.reason) == ("not_applicable", reason)


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_units_change_nothing(generated, unit):
    table = generated(60)
    plain, scaled = (assess(qr.fit("y ~ a + b", data)).diagnostics.table for data in (table, table * unit))
    assert_allclose(scaled[["statistic", "size"]], plain[["statistic", "size"]], rtol=1e-8)


@pytest.mark.filterwarnings("error")
def test_a_level_whose_rows_are_all_down_weighted_is_tested_as_if_absent(generated):
    table = generated(60, lambda t: t.a).assign(g=["rare"] * 2 + ["p", "q"] * 29)
    table.loc[:1, "y"] += [30, -30]
    model = qr.fit("y ~ a + g", table, robust="huber")
    assert model.robust.down_weighted[:2].all()
    found = assess(model, quick=True).diagnostics
    expected = assess(qr.fit("y ~ a + g", table[~model.robust.down_weighted]), quick=True).diagnostics
    for check in ("unequal_variance", "normality", "functional_form", "autocorrelation"):
        assert found[check].df == expected[check].df
        assert found[check].statistic == pytest.approx(expected[check].statistic)
