"""The choice and the evidence under frequencies and sampling weights."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import quasireport as qr

FEW = qr.Resampling(draws=60, folds=5, progress=False)
RESPONSES = {
    "gaussian": lambda random, eta: (10 + eta + random.normal(size=len(eta))).round(1),
    "binomial": lambda random, eta: 1 * (random.random(len(eta)) < expit(eta)),
    "poisson": lambda random, eta: random.poisson(np.exp(eta / 2)),
}


def population(family, rows, seed=0):
    random = np.random.default_rng(seed)
    data = pd.DataFrame({"x": random.integers(1, 9, rows), "idle": random.integers(1, 4, rows)})
    return data.assign(y=RESPONSES[family](random, 2 * np.log(data["x"]) - 2.5))


def tallied(data):
    return data.value_counts().sort_index().rename("n").reset_index()


def case_control(seed):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.uniform(1, 5, (20_000, 3)), columns=["x", "a", "b"])
    data["y"] = 1 * (random.random(len(data)) < expit(data["x"] - 7.5))
    parts = [data[data["y"] == outcome] for outcome in (0, 1)]
    return pd.concat([part.head(150).assign(w=len(part) / 150) for part in parts]).sample(frac=1, random_state=seed)


def assessed(data, **options):
    return qr.assess(qr.compete(data, "y", progress=False, **options), resampling=FEW)


@pytest.mark.parametrize("family", RESPONSES)
def test_frequencies_give_the_evidence_of_the_expanded_rows(family, kinds):
    lines = tallied(population(family, 600))
    ours, theirs = assessed(lines, frequencies="n"), assessed(lines.loc[lines.index.repeat(lines["n"])], exclude="n")
    assert (ours.model.formula, ours.model.family) == (theirs.model.formula, family)
    assert (ours.verdict, kinds(ours)) == (theirs.verdict, kinds(theirs))
    assert "autocorrelation" not in kinds(ours)
    pd.testing.assert_frame_equal(ours.validation.table, theirs.validation.table)
    pd.testing.assert_frame_equal(ours.stability.slopes, theirs.stability.slopes)


@pytest.mark.parametrize("family", RESPONSES)
def test_a_huge_table_is_judged_as_its_rows_are(family):
    rows = population(family, 30_000)
    ours, theirs = assessed(tallied(rows), frequencies="n * 40000"), assessed(rows)
    assert (ours.model.link, ours.verdict) == (theirs.model.link, theirs.verdict)
    assert ours.validation.chosen.r2 == pytest.approx(theirs.validation.chosen.r2, abs=0.03)
    assert ours.influence.decisive == ()
    x = next(entry for entry in ours.stability.predictors if entry.variable == "x")
    assert np.ptp(x.middle_interval) < 5 * (x.middle.upper - x.middle.lower)


def test_a_finding_names_a_line_once():
    data = population("gaussian", 80).assign(n=2)
    data.loc[11, "y"] += 30
    assert {finding.rows for finding in assessed(data, frequencies="n").findings if finding.rows} == {(12,)}


def test_draws_respect_weights_that_depend_on_the_outcome(kinds):
    evidence = assessed(case_control(1), sampling_weights="w")
    x = next(entry for entry in evidence.stability.predictors if entry.variable == "x")
    assert x.bends["dropped"] == 0
    assert 0 < x.middle_interval[0] < 1 < x.middle_interval[1]
    assert evidence.validation.calibration.observed == pytest.approx(evidence.model.sample.y_mean)
    assert evidence.verdict == "passed", kinds(evidence)


def test_the_scale_of_sampling_weights_changes_no_evidence():
    ours, theirs = (assessed(case_control(2), sampling_weights=weights) for weights in ("w", "w * 1e6"))
    pd.testing.assert_frame_equal(ours.validation.table, theirs.validation.table)
    pd.testing.assert_frame_equal(ours.stability.slopes, theirs.stability.slopes)


def test_sampling_weights_are_neither_information_nor_unequal_variance(kinds):
    random, curved, alarms = np.random.default_rng(5), 0, 0
    for _ in range(15):
        data = pd.DataFrame(random.uniform(1, 5, (400, 3)), columns=["x", "a", "b"])
        data = data.assign(y=10 + data["x"] + random.normal(size=400), w=1000 * random.lognormal(data["a"] / 2, 0.8))
        evidence = qr.assess(qr.compete(data, "y", sampling_weights="w"), quick=True)
        curved += bool(evidence.model.nonlinearity or evidence.model.interactions)
        alarms += any(check.verdict in ("failed", "allowed_for") for check in evidence.diagnostics.checks)
        alarms += "outliers" in kinds(evidence)
    assert curved <= 2
    assert alarms <= 3


def test_held_out_errors_are_those_of_the_population():
    random = np.random.default_rng(6)
    noisy = np.arange(1000) < 500
    data = pd.DataFrame({"x": random.uniform(1, 5, 1000), "w": np.where(noisy, 1, 99)})
    data["y"] = data["x"] + random.normal(size=1000) * np.where(noisy, 3, 1)
    score = qr.assess(qr.fit("y ~ x", data, sampling_weights="w"), resampling=FEW).validation.chosen
    assert score.rmse == pytest.approx((0.01 * 9 + 0.99) ** 0.5, rel=0.08)


def test_few_sampling_units_are_a_caution(kinds):
    data = case_control(3).assign(clinic=np.arange(300) % 12)
    evidence = qr.assess(qr.fit("y ~ x", data, sampling_weights="w", groups="clinic"), quick=True)
    assert kinds(evidence)["few_groups"] == "caution"


def test_rows_outside_the_sample_are_no_loss(kinds):
    data = population("gaussian", 200).assign(w=np.arange(200) % 2 * 40)
    evidence = qr.assess(qr.fit("y ~ x", data, sampling_weights="w"), quick=True)
    assert evidence.model.sample.describe_removals() == "100 zero in 'w'"
    assert "rows_removed" not in kinds(evidence)
