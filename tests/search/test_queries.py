"""Both engines against a fit of every model on the rows, and against each other on larger problems."""

import math
from dataclasses import replace

import numpy as np
import pytest

from quasireport.search import best_models, pareto_front

CRITERIA = ("r2", "adj-r2", "aic", "aicc", "bic")


def norms(ranking, data):
    return np.sqrt(ranking.rss / data.variation)


def tolerance(kind):
    """On the length of the residual. Near-duplicates have coefficients of up to 1e8, which magnify rounding."""
    return 1e-6 if kind == "near duplicates" else 1e-10


def front_of(unexplained, nonlinearity):
    front, to_beat = [], math.inf
    for level in np.unique(nonlinearity.round(9)):
        least = math.sqrt(np.nanmin(unexplained[nonlinearity.round(9) == level], initial=math.inf))
        if least < to_beat:
            front.append((level, least))
            to_beat = least - 1e-12
    return np.array(front).reshape(-1, 2).T


def textbook_value(criterion, unexplained, size, rows):
    """Smaller is better. Every perfect fit is equally good, and NaN means undefined."""
    with np.errstate(divide="ignore", invalid="ignore"):
        fit = np.log(np.where(unexplained < 1e-24, 0, unexplained))
        penalty = {
            "r2": 0 * size,
            "adj-r2": rows * np.log((rows - 1) / (rows - size)),
            "aic": 2 * size,
            "aicc": 2 * size + np.where(rows > size + 2, 2 * (size + 1) * (size + 2) / (rows - size - 2), np.nan),
            "bic": size * math.log(rows),
        }[criterion]
    return np.exp((fit + penalty / rows) / 2)


def random_query(seed, data):
    random = np.random.default_rng(seed)
    return {
        "criterion": CRITERIA[seed % len(CRITERIA)],
        "count": int(random.choice([1, 4, 25])),
        "ceiling": [None, None, 0.08, 0.3][random.integers(4)],
        "keep": random.random(len(data.terms) + len(data.dummies)) < 0.25,
    }


@pytest.mark.parametrize("seed", range(10))
def test_front_is_that_of_fitting_every_model(table, kind, seed, engines):
    data = table(seed, kind, most_models=800)
    unexplained, _, nonlinearity = data.every_fit()
    levels, least = front_of(unexplained, nonlinearity)
    for _ in engines():
        front = pareto_front(data.problem)
        assert front.exact and front.r2_gap == 0 and front.blocks.all()
        assert front.nonlinearity == pytest.approx(levels, abs=2e-9)
        assert norms(front, data) == pytest.approx(least, abs=tolerance(kind))
        refitted = [data.fit(choice, blocks)[0] for choice, blocks in zip(front.choices, front.blocks, strict=True)]
        assert np.sqrt(refitted) == pytest.approx(least, abs=tolerance(kind))


@pytest.mark.parametrize("seed", range(10))
def test_ranking_is_that_of_fitting_every_model(table, kind, seed, engines):
    data = table(seed, kind, most_models=500)
    query = random_query(seed, data)
    if kind == "duplicates":  # a ceiling could force the same column in twice, which has a test of its own
        query["ceiling"] = None
    criterion, rows = query["criterion"], len(data.y)
    unexplained, size, nonlinearity = data.every_fit(None if criterion == "r2" else query["keep"])
    values = textbook_value(criterion, unexplained, size, rows)
    allowed = np.flatnonzero(np.isfinite(values) & (nonlinearity <= (query["ceiling"] or 1)))
    best = allowed[np.lexsort((nonlinearity[allowed], size[allowed], values[allowed]))][: query["count"]]
    for _ in engines():
        ranking = best_models(data.problem, **query)
        fits = np.array([data.fit(*model) for model in zip(ranking.choices, ranking.blocks, strict=True)]).reshape(
            -1, 3
        )
        kept = np.column_stack([ranking.choices >= 0, ranking.blocks])
        assert ranking.exact and kept[:, query["keep"]].all()
        assert len(np.unique(np.column_stack([ranking.choices, ranking.blocks]), axis=0)) == len(best)
        assert textbook_value(criterion, *fits.T[:2], rows) == pytest.approx(values[best], abs=10 * tolerance(kind))
        assert norms(ranking, data) == pytest.approx(np.sqrt(fits[:, 0]), abs=tolerance(kind))
        if kind == "perfect":
            assert fits[:, 1].tolist() == size[best].tolist()
            assert ranking.nonlinearity == pytest.approx(nonlinearity[best], abs=2e-9)


@pytest.mark.parametrize("seed", range(10, 22))
def test_branching_equals_enumeration(table, kind, seed, engines):
    data = table(seed, kind, predictors=5, most_models=40_000)
    query = random_query(seed, data)
    listed, *searched = [(pareto_front(data.problem), best_models(data.problem, **query)) for _ in engines()]
    for answers in searched:
        for found, expected in zip(answers, listed, strict=True):
            assert found.exact
            assert norms(found, data) == pytest.approx(norms(expected, data), abs=tolerance(kind))
            assert found.nonlinearity == pytest.approx(expected.nonlinearity, abs=2e-9)


@pytest.mark.parametrize("seed", range(5))
def test_a_perfect_fit_ends_the_front_with_idle_predictors_straight(table, seed, engines):
    data = table(seed, predictors=5, rows=40)
    data.y = 3 * data.terms[1][1][0] - data.terms[3][6][0]
    straight = np.flatnonzero(data.problem.nonlinearity == 0)
    expected = [straight[0], 8 + 1, straight[2], 24 + 6, straight[4]]
    for _ in engines():
        assert pareto_front(data.problem).choices[-1].tolist() == expected
        assert best_models(data.problem, "r2").choices.tolist() == [expected]
        assert best_models(data.problem, "aic").choices.tolist() == [[-1, 9, -1, 30, -1]]


def test_identical_candidates_give_way_to_the_straightest(table, engines):
    data = table(0, predictors=3, rows=60)
    two_valued = np.arange(60) % 2 - 0.5
    data.terms[0] = [(two_valued, bend) for _, bend in data.terms[0]]
    data.y = data.y + two_valued * data.y.std()
    for _ in engines():
        for ranking in (pareto_front(data.problem), best_models(data.problem, "bic")):
            assert (data.problem.nonlinearity[ranking.choices[:, 0]] == 0).all()


@pytest.mark.parametrize("value", [0.0, 0.5])
def test_columns_that_a_resample_made_constant_add_nothing(table, value, engines):
    whole, damaged = table(3, "factors", predictors=3, rows=60), table(3, "factors", predictors=3, rows=60)
    damaged.terms.append([(np.full(60, value), bend) for bend in (-0.2, 0.0, 0.3)])
    damaged.dummies[0] = np.column_stack([damaged.dummies[0], np.full(60, value), damaged.dummies[0][:, 0]])
    for _ in engines():
        front, best = pareto_front(damaged.problem), best_models(damaged.problem, "aic", count=3)
        assert front.rss == pytest.approx(pareto_front(whole.problem).rss)
        assert (damaged.problem.nonlinearity[front.choices[:, 3]] == 0).all()
        assert best.rss == pytest.approx(best_models(whole.problem, "aic", count=3).rss)
        assert (best.choices[:, 3] == -1).all()


def test_a_column_that_is_forced_in_twice_counts_once(table, engines):
    once, twice = table(0, predictors=3), table(0, predictors=3)
    once.terms[2] = [term for term in once.terms[2] if term[1] == 0]
    twice.terms[2:] = [once.terms[2], once.terms[2]]
    for _ in engines():
        assert pareto_front(twice.problem).rss == pytest.approx(pareto_front(once.problem).rss)


def test_nothing_fits_under_the_ceiling(table):
    data = table(0, "forced", predictors=3)
    assert best_models(data.problem, "r2", ceiling=0.0).choices.shape == (0, 3)
    assert best_models(data.problem, "bic", ceiling=0.0).choices[0, 0] == -1


def test_factors_alone(table, engines):
    data = table(1, "factors", rows=80)
    data.terms = []
    unexplained, _, _ = data.every_fit([False] * len(data.dummies))
    for _ in engines():
        assert pareto_front(data.problem).rss / data.variation == pytest.approx([unexplained.min()])
        ranking = best_models(data.problem, "aic", count=9)
        assert np.sort(ranking.rss / data.variation) == pytest.approx(np.sort(unexplained))


def test_any_factor_of_the_gram_matrix_will_do(table, engines):
    problem = table(2, "factors", predictors=3).problem
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(len(problem.factor) + 9, len(problem.factor))))[0]
    for _ in engines():
        rotated = pareto_front(replace(problem, factor=rotation @ problem.factor))
        assert rotated.choices.tolist() == pareto_front(problem).choices.tolist()
