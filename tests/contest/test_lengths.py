from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from patsy import ModelDesc

import quasireport as qr
from quasireport.search.lengths import LengthSearch, OptionColumns


def table(seed=0, rows=300):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.uniform(1, 9, (rows, 4)), columns=[*"abcd"]).assign(g=random.choice([*"pqr"], rows))
    eta = 1.5 * np.log(data.a) - 0.12 * (data.b - 5) ** 2 + 0.15 * data.c + 0.5 * (data.g == "q") - 2
    responses = {
        "y": eta + random.normal(0, 0.3, rows),
        "size": np.exp(eta + random.normal(0, 0.3, rows)),
        "yes": (random.random(rows) < 1 / (1 + np.exp(-2 * eta))).astype(int),
        "calls": random.poisson(np.exp(eta)),
    }
    return {name: data.assign(y=values) for name, values in responses.items()}


def terms_of(model):
    return len(ModelDesc.from_formula(model.formula).rhs_termlist) - 1


@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_what_enumeration_does(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(60, 12)) + 0.7 * random.normal(size=(60, 1))
    y = x @ (random.normal(size=12) * (random.random(12) < 0.5)) + random.normal(size=60)
    columns = [[3 * group + at for at in own] for group in range(4) for own in ([], [0], [1], [0, 2])]
    terms, firsts = np.array([*map(len, columns)]), np.arange(0, 16, 4)
    penalties, expected = random.uniform(2, 8, 16) * (terms > 0), {}
    for picks in product(*(range(first, first + 4) for first in firsts)):
        used = [column for pick in picks for column in columns[pick]]
        score = 60 * np.log(1 - sm.OLS(y, np.c_[np.ones(60), x[:, used]]).fit().rsquared) + penalties[[*picks]].sum()
        expected[len(used)] = min(expected.get(len(used), np.inf), score)
    correlations = np.corrcoef(np.c_[x, y].T)
    search = LengthSearch(
        correlations, correlations[-1], OptionColumns(columns, x.shape[1]), firsts, terms, penalties, np.zeros(1), 60
    )
    assert [score for score, _ in search.best(range(1, 9), tuple(firsts)).values()] == pytest.approx(
        [expected[k] for k in range(1, 9)]
    )


def test_straight_lines_of_each_length_are_the_best_subsets_and_proven():
    data = table()["y"].drop(columns="g")
    contest = qr.compete(data, "y", transforms="x", interactions=False)
    fits = [
        smf.ols("y ~ " + " + ".join(np.array([*"abcd"])[[*mask]]), data).fit()
        for mask in [*product([True, False], repeat=4)][:-1]
    ]
    for terms in range(1, 5):
        model = contest.choose(terms=terms)
        assert model.r2 == pytest.approx(max(fit.rsquared for fit in fits if fit.df_model == terms))
        assert [step.proven for step in model.choice.trace if step.stage == "curves"] == [True]


@pytest.mark.parametrize(
    ("response", "options"),
    [("y", {}), ("size", {}), ("yes", {}), ("calls", {}), ("y", {"robust": "mm"}), ("size", {"family": "gamma"})],
)
def test_a_limit_holds_in_every_family_and_in_every_draw_and_fold(response, options):
    contest = qr.compete(table()[response], "y", max_terms=1, **options)
    assert [terms_of(contest.choose(max_terms=limit)) for limit in (1, 2, 3)] == [1, 2, 3]
    short, whole = (
        qr.assess(contest, contest.choose(max_terms=limit), resampling=qr.Resampling(draws=40, folds=4))
        for limit in (None, 50)
    )
    assert whole.model.formula == qr.compete(table()[response], "y", **options).choose().formula
    assert short.validation.chosen.r2 < 0.8 * whole.validation.chosen.r2
    assert short.stability.same_model > 0.3


def test_a_limit_keeps_what_must_be_kept_and_is_a_rule_by_itself():
    contest = qr.compete(table()["y"], "y", keep=["c", "d"])
    assert {"c", "d"} < {*contest.choose(max_terms=3).transforms} and terms_of(contest.choose(max_terms=3)) == 3
    with pytest.raises(qr.InputError, match="must be kept"):
        contest.choose(max_terms=1)
    with pytest.raises(qr.InputError, match="rule by itself"):
        qr.compete(table()["y"], "y", max_terms=2, criterion="bic")
    screened = qr.compete(table()["y"], "y", keep=["c", "d"], max_nonlinearity=0.05)
    assert screened.choose(max_terms=3).formula == contest.choose(max_terms=3).formula
