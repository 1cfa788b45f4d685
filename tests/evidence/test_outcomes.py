"""The evidence on yes/no responses and counts."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics

import quasireport as qr
from quasireport.evidence.resampling.folds import make_folds
from quasireport.families.common.projection import Projection

FROZEN = Path(__file__).parents[1] / "families"
R = json.loads((FROZEN / "r_glm.json").read_text())
RIGHT = "region + age + np.log(value)"
FEW = qr.Resampling(draws=40, folds=5, workers=1, progress=False)


@pytest.fixture
def claims():
    return pd.read_csv(FROZEN / "claims.csv")


def verdicts(model):
    return {entry.check: entry.verdict for entry in qr.assess(model).diagnostics.checks}


def test_influence_matches_r(claims):
    points = qr.assess(qr.fit(f"lapsed ~ {RIGHT}", claims)).influence.points
    assert points.leverage[:5].tolist() == pytest.approx(R["binomial"]["leverage"])
    assert points.cooks_distance[:5].tolist() == pytest.approx(R["binomial"]["cooks"])
    assert points.studentised.std() == pytest.approx(1, abs=0.12)


def test_scores_match_scikit_learn(claims):
    model = qr.fit(f"lapsed ~ {RIGHT}", claims)
    evidence, y = qr.assess(model, resampling=FEW), claims["lapsed"] == "yes"
    chances = model.predict(claims)["prediction"]
    assert evidence.calibration.auc == pytest.approx(metrics.roc_auc_score(y, chances))
    assert evidence.calibration.slope == pytest.approx(1, abs=1e-3)
    for fold in make_folds(evidence._resampler):
        refitted = qr.fit(f"lapsed ~ {RIGHT}", claims.iloc[fold.trains])
        chances.iloc[fold.held] = refitted.predict(claims.iloc[fold.held])["prediction"]
    assert evidence.validation.calibration.log_loss == pytest.approx(metrics.log_loss(y, chances), rel=1e-4)
    assert evidence.validation.chosen.error == pytest.approx(2 * metrics.log_loss(y, chances), rel=1e-4)


def test_folds_share_out_a_rare_outcome(claims):
    data = claims.assign(y=claims.index < 5)
    folds = make_folds(qr.assess(qr.fit("y ~ age", data), resampling=FEW)._resampler)
    assert [data["y"].iloc[fold.held].sum() for fold in folds] == [1] * 5


def test_checks_suit_the_family(claims):
    assert verdicts(qr.fit(f"lapsed ~ {RIGHT}", claims)) == dict.fromkeys(
        ["events_per_coefficient", "functional_form", "autocorrelation", "collinearity"], "passed"
    )
    assert verdicts(qr.fit(f"lapsed ~ {RIGHT}", claims.head(50)))["events_per_coefficient"] == "failed"
    for response, family, verdict in [
        ("claims", "poisson", "passed"),
        ("calls", "poisson", "allowed_for"),
        ("calls", "negative-binomial", "allowed_for"),
    ]:
        found = verdicts(qr.fit(f"{response} ~ {RIGHT}", claims, family=family, exposure="years"))
        assert found["overdispersion"] == verdict
    textbook = qr.fit(f"calls ~ {RIGHT}", claims, family="poisson", exposure="years", covariance="nonrobust")
    assert verdicts(textbook)["overdispersion"] == "failed"
    inflated = claims.assign(y=(claims["claims"] + 20) * (claims.index % 3 > 0))
    assert verdicts(qr.fit("y ~ age", inflated, family="negative-binomial"))["zeros"] == "failed"


def test_draws_keep_the_correlation_within_groups():
    random = np.random.default_rng(0)
    group, x = np.repeat(np.arange(150), 10), random.normal(size=1500)
    y = random.binomial(1, expit(0.5 * x + 1.5 * random.normal(size=150)[group]))
    model = qr.fit("y ~ x", pd.DataFrame({"y": y, "x": x, "g": group}), groups="g")
    draw = model.estimator.simulator(model.solution, Projection.of(model.sample, model.design), model.sample.dependence)
    spread = np.mean([np.bincount(group, draw(random).y).var() for _ in range(20)])
    assert spread == pytest.approx(np.bincount(group, y).var(), rel=0.2)


@pytest.mark.parametrize(
    ("response", "options"),
    [("lapsed", {"groups": "broker"}), ("calls", {"exposure": "years"}), ("claims", {"exposure": "years"})],
)
def test_the_whole_procedure_is_resampled(claims, response, options):
    evidence = qr.assess(qr.compete(claims, response, ["age", "value"], **options), resampling=FEW)
    age = evidence.stability.predictors[0]
    assert evidence.stability.failed == 0
    assert age.lower < -0.02 < age.upper
    assert evidence.validation.predictive
    # One fold extrapolates far for the largest value. The validation names that row, which is in the highest bin.
    bins = evidence.validation.calibration.table[: -1 if evidence.validation.wild_rows else None]
    assert set(evidence.validation.wild_rows) <= {claims["value"].idxmax() + 1}
    assert bins["predicted"].mean() == pytest.approx(bins["observed"].mean(), rel=0.2)
    json.dumps(evidence.to_dict(), allow_nan=False)
