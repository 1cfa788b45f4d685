import json
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.datasets import grunfeld

import quasireport as qr
from quasireport.report.wording.script import refit_script

HERE = Path(__file__).parent
FROM_R = json.loads((HERE / "r_sandwich.json").read_text())
PANEL = pd.read_csv(HERE / "panel.csv")
WITHIN = {"groups": "firm", "time": "year", "covariance": "HAC", "lags": 2}
CASES = {
    "cluster": {"groups": "firm"},
    "cluster_weighted": {"groups": "firm", "weights": "w"},
    "cluster_effects": {"groups": "firm"},
    "within": WITHIN,
    "within_weighted": {**WITHIN, "weights": "w"},
    "by_year": {"time": "year", "lags": 2},
}


@pytest.mark.parametrize("case", CASES)
def test_errors_match_r_by_every_route(case):
    model = qr.fit("y ~ firm + x" if case == "cluster_effects" else "y ~ x", PANEL, **CASES[case])
    names = {"data": PANEL}
    exec(refit_script(qr.assess(model, quick=True), None), names)
    for errors in (model.coefficients.std_error, model.result.bse, names["model"].coefficients.std_error):
        assert_allclose(errors, FROM_R[case], rtol=1e-8)


def test_a_contest_clusters_too_and_tests_on_the_groups_degrees_of_freedom():
    model = qr.compete(PANEL, "y", ["x"], groups="firm").pick({"x": "x"})
    for p in (model.coefficients.p, model.result.pvalues):
        assert_allclose(p, FROM_R["cluster_p"], rtol=1e-7)


@pytest.mark.parametrize(("case", "options"), [("cluster_huber", {"groups": "firm"}), ("within_huber", WITHIN)])
def test_a_robust_fit_follows_the_dependence(case, options):
    model = qr.fit("y ~ x", PANEL, robust="huber", **options)
    assert_allclose(model.coefficients.std_error, FROM_R[case], rtol=1e-3)


def test_published_examples():
    firms = qr.fit("invest ~ value + capital + firm", grunfeld.load_pandas().data, groups="firm")
    assert firms.coefficients.std_error["capital"] == pytest.approx(0.0537, abs=5e-5)
    sites = qr.compete(pd.read_csv(HERE.parent / "frozen" / "clustered.csv"), "y", ["x"], groups="site")
    assert sites.choose().coefficients.std_error["x"] == pytest.approx(0.092, abs=5e-4)
    found = {finding.kind: finding.severity for finding in qr.assess(firms, quick=True).findings}
    assert (found["few_groups"], found["level_in_one_group"]) == ("caution", "note")
