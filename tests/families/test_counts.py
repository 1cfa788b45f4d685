import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import quasireport as qr
from quasireport.families.counts import CountRules, best_family


def counts(seed, rows=300, theta=None, slope=0.35):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 10, rows)
    mean = np.exp(slope * x) * (random.gamma(theta, 1 / theta, rows) if theta else 1)
    return pd.DataFrame({"x": x, "z": random.normal(size=rows), "y": random.poisson(mean)})


@pytest.mark.parametrize("family", [None, "poisson", "negative-binomial"])
@pytest.mark.parametrize("mistyped", [{7: 5000}, {7: 300, 20: 99_999}])
def test_huge_counts_are_named_and_decide_no_term(family, mistyped):
    clean = counts(0, slope=0.12)
    data = clean.copy()
    data.loc[list(mistyped), "y"] = list(mistyped.values())
    contest = qr.compete(data, "y", family=family)
    assert "x" in contest.choose().effects
    assert contest.choose().formula == qr.compete(clean.drop(list(mistyped)), "y", family=family).choose().formula
    assert len(contest.choose().sample) == len(data)
    first = qr.assess(contest, quick=True).findings[0]
    assert (first.kind, first.severity, first.rows) == ("gross_counts", "serious", tuple(row + 1 for row in mistyped))


def test_overdispersed_counts_are_negative_binomial_and_no_outliers():
    models = [qr.compete(counts(seed, theta=1), "y").choose() for seed in range(15)]
    assert {model.family for model in models} == {"negative-binomial"}
    assert not any(len(model.estimator.gross_outliers(model.sample)) for model in models)


def test_few_very_overdispersed_counts_keep_their_predictor():
    assert sum("x" in qr.compete(counts(seed, 40, 0.3), "y").choose().effects for seed in range(20)) >= 18


def test_a_model_with_no_predictor_is_never_usable():
    data = counts(0).assign(t=np.arange(300) % 7 + 1.0)
    contest = qr.compete(data, "y", exposure="t", challengers=["y ~ 1"])
    assert qr.assess(contest, contest.challengers[0], quick=True).verdict == "do_not_use"


def test_a_poisson_model_s_zeros_are_checked_against_the_poisson():
    data = counts(0, theta=0.3, slope=0.15)
    expected = np.exp(-smf.glm("y ~ x", data, family=sm.families.Poisson()).fit().fittedvalues).mean()
    checks = qr.assess(qr.fit("y ~ x", data, family="poisson"), quick=True).diagnostics.checks
    zeros = next(check for check in checks if check.check == "zeros")
    assert zeros.size == pytest.approx((data.y == 0).mean() - expected)


def test_folds_and_draws_choose_the_family_again():
    steady, wild = counts(0, 200, slope=0.2), counts(1, 200, theta=0.5, slope=0.2)
    measured = steady.assign(y=(np.maximum(10 * steady.x - 20 + steady.z, 0)).round(), z=wild.z)
    data = pd.concat([steady, wild, measured], ignore_index=True)
    contest = qr.compete(data, "y")
    procedure = contest.procedures.behind(contest.choose(), contest.choose().design)
    chosen = [procedure.run(contest.rows.take(np.arange(200) + start), contest.effort) for start in (0, 200, 400)]
    assert [each.family.name for each in chosen] == ["poisson", "negative-binomial", "gaussian"]
    named = qr.compete(data, "y", family="poisson")
    procedure = named.procedures.behind(named.choose(), named.choose().design)
    assert procedure.run(named.rows.take(np.arange(200, 400)), named.effort).family.name == "poisson"


def _overdispersed(random, mean, theta):
    return random.poisson(mean * random.gamma(theta, 1 / theta, len(mean)))


# A rule, the value that switches it off, the rows, the response, and the family that the rule secures.
RULES = [
    ("count_lead", 0, 60, lambda r, x: r.binomial(8, 0.1 + 0.04 * x), "gaussian"),
    ("largest_count", np.inf, 200, lambda r, x: _overdispersed(r, 5000 * np.exp(x / 5), 0.23), "gaussian"),
    ("large_mean", np.inf, 200, lambda r, x: (r.gamma(3, 20 * np.exp(x / 5)) * (x > x.min())).round(), "gaussian"),
    ("common_zeros", 1, 200, lambda r, x: _overdispersed(r, 20 * np.exp(x / 5), 0.3), "negative-binomial"),
    ("least_variance", 0, 400, lambda r, x: r.poisson(20, len(x)) * (r.random(len(x)) < 0.3 + x / 25), "poisson"),
    ("count_error", 0, 3000, lambda r, x: _overdispersed(r, 3 + 2 * np.sin(x), 3), "negative-binomial"),
    ("count_standard_errors", 0, 60, lambda r, x: _overdispersed(r, np.exp(0.4 * x), 1), "negative-binomial"),
    ("count_error_limit", np.inf, 60, lambda r, x: _overdispersed(r, 2 * x, 3), "gaussian"),
]


@pytest.mark.parametrize(("rule", "off", "rows", "response", "family"), RULES, ids=[rule[0] for rule in RULES])
def test_each_rule_secures_a_family(rule, off, rows, response, family):
    random = np.random.default_rng(23)
    # A log link overshoots at the far end of a skewed predictor.
    x = random.lognormal(0, 1.3, rows) if rule == "count_error_limit" else random.uniform(0, 10, rows)
    contest = qr.compete(pd.DataFrame({"x": x, "y": response(random, x)}), "y")
    assert contest.choose().family == family
    assert best_family(contest.sample, contest.procedures.families, CountRules(**{rule: off})).name != family


def test_every_rule_is_tested():
    assert {rule[0] for rule in RULES} == vars(CountRules()).keys()
