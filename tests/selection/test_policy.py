"""Each rule of the policy, on a table where the recommendation goes wrong without it."""

import math
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import toeplitz
from scipy.special import expit

import quasireport as qr
from quasireport.families.common.correlation import Correlation
from quasireport.families.counts import CountRules
from quasireport.selection.policy import POLICY, Policy
from quasireport.selection.procedure import HASTY, Selection
from quasireport.selection.working import Reweighted


def uniform(rows, names="a", seed=0):
    return pd.DataFrame(np.random.default_rng(seed).uniform(1, 10, (rows, len(names))), columns=list(names))


def tempting(table, lure, gain, base="a"):
    """A negative response, in which `lure` lowers the n ln RSS of straight lines in `base` by exactly `gain`."""
    rows, lure = len(table), np.asarray(lure, dtype=float)
    lines = np.column_stack([np.ones(rows), pd.get_dummies(table[list(base)], dtype=float)])
    own = lure - lines @ np.linalg.lstsq(lines, lure)[0]
    noise, known = np.random.default_rng(99).normal(size=rows), np.column_stack([lines, own])
    noise -= known @ np.linalg.lstsq(known, noise)[0]
    size = np.linalg.norm(noise) / np.linalg.norm(own) * math.sqrt(math.expm1(gain / rows))
    return table.assign(y=size * lure + noise - 1e4)


def plus_lines(table, base):
    """With a strong straight effect of each column of `base`."""
    return table.assign(y=table.y + 3 * table[list(base)].sum(axis=1))


def idle(rows, gain, **columns):
    """b is all but idle beside a."""
    table = uniform(rows, "ab").assign(**columns)
    return plus_lines(tempting(table, table.b if table.b.dtype == float else table.b == "rare", gain), "a")


def bent(rows, curve, gain, names="a", zeros=0.0):
    """The first column has a slight curve, and the others are idle."""
    table = uniform(rows, names)
    table["a"] *= np.arange(rows) >= zeros * rows
    return tempting(table, curve(table.a), gain, names)


def interacting(rows, gain, names="ab", **columns):
    table = uniform(rows, names).assign(**columns)
    return plus_lines(tempting(table, table.a * table.b, gain, names), names)


def far_rows(rows, far, gain):
    """A few far rows sag below the line."""
    table = uniform(rows).assign(a=lambda t: np.where(t.index < far, 30.0, t.a))
    return plus_lines(tempting(table, -(table.a**2), gain), "a")


def many_levels():
    table = uniform(800).assign(b=list("ABCDEFGH") * 100)
    return plus_lines(tempting(table, table.a * (table.b == "A"), 200, "ab"), "a")


def all_pairs():
    table = uniform(400, "abcd")
    return table.assign(y=table.sum(axis=1) ** 2 - (table**2).sum(axis=1) - 1e4)


def random_table(rows, names, response, seed):
    """`response` takes the table and a generator."""
    table = uniform(rows, names, seed)
    return table.assign(y=response(table, np.random.default_rng([seed, 1])))


def mistyped(mean, names, seed):
    return random_table(100, names, lambda t, r: mean(t) + r.normal(0, 0.4, 100) + 60 * (t.index == 7), seed)


def weak_odds(t, r):
    return r.binomial(1, expit(0.4 * t.a + 0.1 * t.b - 3))


def spreading(seed):
    """Straight in the mean, with a spread that grows."""
    return random_table(200, "ab", lambda t, r: r.gamma((t.a + t.b) / 2, 2), seed)


def noisy_corners(t, r):
    return 9 * (t.a + t.b) + (t.a - 5.5) * (t.b - 5.5) * r.normal(size=len(t)) - 1e4


def step(a):
    return a.clip(*a.quantile([0.4, 0.5]))


def one_odd_outcome(t, r):
    """The row that was surest of its event has none."""
    return r.binomial(1, expit(2 * t.a + 0.25 * t.b - 12)) * (t.a < t.a.max())


def years():
    table = uniform(200).assign(a=lambda t: 1990 + 3 * t.a)
    return table.assign(y=np.exp(200 * np.log(table.a / 1990) + np.random.default_rng(1).normal(0, 0.2, 200)))


def long_tailed(zeros, seed):
    """The response is skewed, and the rows hardly tell its curve in a."""
    random = np.random.default_rng(seed)
    a = random.lognormal(0, 0.8, 80) * (np.arange(80) >= 80 * zeros)
    return pd.DataFrame({"a": a, "y": np.exp(np.sqrt(a) + random.normal(size=80))})


def small_sites(seed):
    """Ten sites of four rows each, whose rates really differ."""
    random, site = np.random.default_rng(seed), np.arange(40) % 10
    counts = random.poisson(np.exp(1 + 0.7 * random.normal(size=10))[site])
    return pd.DataFrame({"b": np.array([*"ABCDEFGHIJ"])[site], "y": counts})


def far_corner(seed):
    """A slight product on the scale of ln y, where the largest rows decide the error in y."""
    return random_table(150, "ab", lambda t, r: np.exp((t.a + t.b) / 2 + t.a * t.b / 50 + r.normal(0, 0.5, 150)), seed)


def twin(table):
    return table.a * np.random.default_rng(1).normal(1, 0.03, len(table))


def sum_of_others():
    table = uniform(200, "ab").assign(c=lambda t: t.a + t.b + np.random.default_rng(1).normal(0, 0.01, 200))
    return plus_lines(tempting(table, table.c - table.a - table.b, 6, "ab"), "ab")


def logarithm_first():
    table = uniform(200).assign(b=lambda t: np.log(t.a))[["b", "a"]]
    return tempting(table, table.b, 100)


LINE, LINES, FIVE_LINES = "y ~ a", "y ~ a + b", "y ~ a + b + c + d + e"
WIDE_STEP = "y ~ a + np.maximum(a - 4.95, 0) + np.maximum(a - 6.82, 0)"
INF = math.inf
# For each rule: its value when it is off, a table, and the model that the table should get.
RULES = {
    "column_penalty": (0, lambda: idle(100, 1), LINE),
    "likelihood_column_penalty": (2, lambda: random_table(140, "ab", weak_odds, seed=0), LINES),
    "large_sample_rows": (INF, lambda: idle(2000, 3.5), LINE),
    "predictor_share": (0, lambda: idle(2000, 12), LINE),
    "enough_rows": (INF, lambda: bent(14_000, np.log, 12), LINE),
    "rare_level_rows": (0, lambda: idle(100, 5, b=["rare"] * 3 + ["usual"] * 97), LINE),
    "rare_level_penalty": (0, lambda: idle(100, 5, b=["rare"] * 3 + ["usual"] * 97), LINE),
    "likelihood_rare_level_penalty": (1, lambda: small_sites(seed=0), "y ~ C(b, Treatment('A'))"),
    "collinear_correlation": (INF, lambda: idle(200, 6, b=twin), LINE),
    "collinear_share": (0, lambda: idle(200, 6, b=twin), LINE),
    "collinear_tolerance": (0, sum_of_others, LINES),
    "bar_logarithms": (False, logarithm_first, "y ~ np.log(a)"),
    "log_penalty": (0, lambda: bent(200, np.log, 3), LINE),
    "power_penalty": (0, lambda: bent(200, np.sqrt, 3), LINE),
    "shifted_log_penalty": (0, lambda: bent(200, np.log1p, 5, zeros=0.02), LINE),
    "jump_penalty": (0, lambda: bent(200, lambda a: a + 3 * (a > 0), 4, zeros=0.3), LINE),
    "quadratic_penalty": (0, lambda: plus_lines(bent(200, np.square, 8), "a"), LINE),
    "knot_penalty": (0, lambda: plus_lines(bent(200, lambda a: np.maximum(a, 5), 8), "a"), LINE),
    "cap_penalty": (0, lambda: bent(200, lambda a: np.minimum(a, 5.5), 6), LINE),
    "further_share": (0, lambda: plus_lines(bent(2000, np.square, 30), "a"), LINE),
    "tail_penalty": (0, lambda: long_tailed(0.0, seed=1), "np.log(y) ~ np.log(a)"),
    "long_tail": (INF, lambda: long_tailed(0.2, seed=0), "np.log(y) ~ np.log(a + 1.0)"),
    "free_log_on_log": (
        False,
        lambda: random_table(60, "a", lambda t, r: t.a * r.lognormal(0, 0.6, 60), seed=2),
        "np.log(y) ~ np.log(a)",
    ),
    "first_curve_penalty": (0, lambda: bent(200, np.log, 5, "abcd"), LINE),
    "small_sample_penalty": (0, lambda: bent(20, np.log, 4), LINE),
    "least_range": (0, years, "np.log(y) ~ a"),
    "piece_rows": (1, lambda: plus_lines(bent(60, lambda a: np.maximum(a, a.quantile(0.1, "nearest")), 20), "a"), LINE),
    "knot_spacing": (0, lambda: plus_lines(bent(400, step, 34), "a"), WIDE_STEP),
    "largest_residual": (INF, lambda: random_table(300, "ab", one_odd_outcome, seed=4), LINES),
    "few_rows": (0, lambda: far_rows(2000, 4, 26), LINE),
    "leverage_limit": (INF, lambda: far_rows(2000, 4, 26), LINE),
    "two_rows_from": (INF, lambda: far_rows(60, 2, 16), LINE),
    "winsorise": (False, lambda: mistyped(lambda t: 8 + t.a, "a", seed=1), LINE),
    "interaction_penalty": (0, lambda: interacting(400, 13, "abcde"), FIVE_LINES),
    "pair_search_penalty": (0, lambda: interacting(400, 13, "abcde"), FIVE_LINES),
    "most_interactions": (99, all_pairs, None),
    "interaction_columns": (99, many_levels, "y ~ C(b, Treatment('A')) + a"),
    "interaction_gain": (0, lambda: interacting(4000, 30), LINES),
    "interaction_errors": (0, lambda: random_table(100, "ab", noisy_corners, seed=18), LINES),
    "interaction_in_own_units": (False, lambda: far_corner(seed=5), "np.log(y) ~ a + b"),
    "scale_penalty": (0, lambda: random_table(200, "a", lambda t, r: (5 + t.a) * r.normal(1, 0.15, 200), seed=5), LINE),
    "refit_on_given_scale": (False, lambda: mistyped(lambda t: 3 * np.log(t.a) + t.b / 2, "ab", seed=2), LINES),
    "log_tolerance": (INF, lambda: spreading(seed=10), LINES),
    "root_gain": (-INF, lambda: spreading(seed=0), LINES),
}
FLEXIBLE = {
    "flexible_share": lambda: bent(200, np.log, 3),
    "likelihood_flexible_share": lambda: random_table(
        200, "a", lambda t, r: r.binomial(1, expit(np.log(t.a) - 1.5)), seed=0
    ),
}


def recommendation(table, policy):
    contest = qr.compete(table, "y", progress=False)
    procedures = replace(contest.procedures, policy=policy)
    procedure = procedures.of(procedures.rule())
    return procedure, procedure.run(contest.rows, contest.effort)


def formula(table, policy):
    procedure, selection = recommendation(table, policy)
    return procedure.fit(selection).formula


@pytest.mark.parametrize("rule", RULES)
def test_the_model_is_wrong_without_the_rule(rule):
    off, make, right = RULES[rule]
    # The least shares of the RSS would hide several rules that decide where they do not apply, as for a likelihood.
    usual = POLICY if rule in ("predictor_share", "further_share") else POLICY.without_shares()
    with_it, without = (formula(make(), policy) for policy in (usual, replace(usual, **{rule: off})))
    assert with_it == right if right else with_it.count(":") == 3
    assert without != with_it


@pytest.mark.parametrize("rule", FLEXIBLE)
def test_the_bootstraps_truth_has_a_real_curve_that_is_too_weak_to_recommend(rule):
    for policy, straight in ((POLICY, False), (replace(POLICY, **{rule: 1}), True)):
        procedure, selection = recommendation(FLEXIBLE[rule](), policy)
        assert selection.design.straight
        assert procedure.rival(selection, "flexible").design.straight == straight


@pytest.mark.parametrize("family", ["poisson", "negative-binomial", "gamma", "tweedie"])
def test_a_log_link_leaves_no_long_tail_straight_and_bends_no_other_predictor(family):
    random = np.random.default_rng(1)
    table = uniform(100, "b").assign(a=random.lognormal(0, 0.8, 100))
    counts = random.poisson(np.exp(0.6 * np.sqrt(table.a) + 0.2 * table.b) * random.gamma(3, 1 / 3, 100))
    model = qr.compete(table.assign(y=counts + (family == "gamma")), "y", family=family, progress=False).choose()
    assert model.formula == "y ~ b + np.log(a)"


def test_every_rule_has_a_table():
    """The rules for counts and for gaps are tested with their stages."""
    elsewhere = {rule.name for rule in fields(CountRules)} | {"gap_penalty", "least_gap", "least_regained"}
    assert {rule.name for rule in fields(Policy)} == {*RULES, *FLEXIBLE, *elsewhere}


@pytest.mark.parametrize(("excess", "taken"), [(-0.5, True), (0.5, False)])
def test_a_likelihood_takes_a_proposal_only_if_the_deviance_falls_by_its_penalty(excess, taken):
    table = random_table(300, "a", lambda t, r: r.binomial(1, expit(3 * np.log(t.a) - 4)), 0)
    contest = qr.compete(table, "y", progress=False)
    line, curve = (contest.pick({"a": name}) for name in ("x", "ln"))

    def propose(selection):
        return replace(selection, design=curve.design, penalty=line.aic - curve.aic + excess)

    start = Selection(contest.rows, HASTY, contest.procedures.family, line.design)
    assert Reweighted((propose,))(start).design == (curve if taken else line).design


def test_whitening_leaves_serial_errors_uncorrelated_with_one_variance():
    table = random_table(40, "a", lambda t, r: t.a + r.normal(size=40), 0).assign(day=range(40))
    dependence = qr.compete(table, "y", time="day").sample.dependence
    transform = Correlation(serial=0.8).whiten(np.eye(40), dependence)
    covariance = toeplitz(0.8 ** np.arange(40)) / (1 - 0.8**2)
    assert_allclose(transform @ covariance @ transform.T, np.eye(40), atol=1e-12)
