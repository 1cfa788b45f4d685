"""The search with a penalty for each candidate, against a fit of every model on the rows."""

import itertools

import numpy as np
import pytest

from quasireport.search import best_penalised


def random_penalties(seed, data):
    random = np.random.default_rng(seed)
    rows, bends = len(data.y), data.problem.nonlinearity
    sizes = np.arange(rows + 40.0)
    small_sample = np.where(sizes < rows - 2, 2 * (sizes + 1) * (sizes + 2) / np.maximum(rows - sizes - 2, 1), np.inf)
    return {
        "penalties": 2 + (bends > 0) * random.choice([0, 0.5, 1], len(bends)) * np.log(rows),
        "block_penalties": random.uniform(0, 3) * data.problem.block_sizes,
        "size_penalties": small_sample if seed % 3 else np.zeros(len(sizes)),
        "keep": random.random(len(data.terms) + len(data.dummies)) < 0.25,
    }


def score(data, query, choice, blocks):
    """On the scale of the residual's length, so that perfect fits tie."""
    unexplained, size, _ = data.fit(choice, blocks)
    choice, blocks = np.array(choice, dtype=int), np.array(blocks, dtype=bool)
    paid = (
        query["penalties"][choice[choice >= 0]].sum()
        + query["block_penalties"][blocks].sum()
        + query["size_penalties"][size]
    )
    return np.sqrt(unexplained) * np.exp(paid / (2 * len(data.y))) if np.isfinite(paid + unexplained) else np.inf


def every_model(data, keep):
    numeric = len(data.terms)
    options = [np.flatnonzero(data.problem.variable == j).tolist() + [-1] * (not keep[j]) for j in range(numeric)]
    options += [[True] if kept else [True, False] for kept in keep[numeric:]]
    return [(each[:numeric], each[numeric:]) for each in itertools.product(*options)]


@pytest.mark.parametrize("seed", range(6))
def test_the_best_model_is_that_of_fitting_every_one(table, kind, seed, engines):
    data = table(seed, kind, most_models=500)
    query = random_penalties(seed, data)
    models = every_model(data, query["keep"])
    least = min(score(data, query, *model) for model in models)
    for _ in engines():
        for start in (None, models[seed * 37 % len(models)]):
            found = best_penalised(data.problem, **query, start=start)
            assert found.exact
            reached = score(data, query, found.choices[0], found.blocks[0])
            assert reached == pytest.approx(least, abs=1e-5 if kind == "near duplicates" else 1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_the_smallest_budget_returns_nothing_worse_than_the_start(table, kind, seed):
    data = table(seed, kind, predictors=8, rows=14 if kind == "few rows" else 100)
    query = random_penalties(seed, data)
    best = best_penalised(data.problem, **query)
    start = best.choices[0], best.blocks[0]
    found = best_penalised(data.problem, **query, start=start, budget=1)
    assert score(data, query, found.choices[0], found.blocks[0]) <= score(data, query, *start) + 1e-9


def test_an_infinite_penalty_bars_a_candidate(table, engines):
    data = table(0, predictors=4, rows=100)
    penalties = np.where(data.problem.nonlinearity > 0, np.inf, 0.0)
    for _ in engines():
        found = best_penalised(data.problem, penalties, np.empty(0))
        assert found.choices[0].tolist() == np.flatnonzero(penalties == 0).tolist()


def test_an_infinite_penalty_bars_a_factor(table, engines):
    data = table(1, "factors", predictors=3, rows=80)
    data.y = data.y + 9 * data.y.std() * data.dummies[0][:, 0]
    free = np.zeros(len(data.columns)), np.zeros(len(data.dummies))
    for _ in engines():
        assert best_penalised(data.problem, *free).blocks.all()
        barred = best_penalised(data.problem, free[0], free[1] + np.inf)
        assert barred.exact and barred.blocks.shape == (1, len(data.dummies)) and not barred.blocks.any()


@pytest.mark.parametrize("largest", range(4))
def test_no_model_is_larger_than_the_size_penalties_allow(table, largest, engines):
    data = table(0, predictors=4, rows=100)
    size_penalties = np.append(np.zeros(largest + 1), np.inf)
    for _ in engines():
        found = best_penalised(data.problem, np.zeros(len(data.columns)), np.empty(0), size_penalties=size_penalties)
        assert found.exact and (1 + (found.choices >= 0).sum(axis=1)).tolist() == [largest] * (largest > 0)


def test_a_negative_penalty_is_refused(table):
    data = table(0, predictors=2)
    with pytest.raises(ValueError, match="negative"):
        best_penalised(data.problem, np.full(len(data.columns), -1.0), np.empty(0))
