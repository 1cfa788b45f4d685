"""Budgets, repeatability, and the parts of the bound that small problems do not strain."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import quasireport as qr
from quasireport.search import best_models, branching, local_search, pareto_front, survey
from quasireport.search.coefficients import coefficient_limits
from quasireport.search.kernel import staircase
from quasireport.search.space import open_decisions


@pytest.fixture
def poor_start(monkeypatch):
    """The local search nearly always finds the answer, which would leave no gap to account for."""
    climb = local_search.climb

    def first_step_only(design, archive, tableau, kicks, ceilings):
        if np.isinf(archive.misfit).all():
            climb(design, archive, tableau, kicks[:1], ceilings[:1])

    monkeypatch.setattr(local_search, "climb", first_step_only)
    monkeypatch.setattr(branching, "_LARGE_BUDGET", 100)


def test_the_gap_covers_what_a_small_budget_missed(table, kind, poor_start):
    missed = 0
    for seed in range(3):
        data = table(seed, kind, predictors=7)
        truth, rows = pareto_front(data.problem), len(data.y)
        top = best_models(data.problem, "bic", count=3)
        for budget in (1, 30, 150, 600, 2000):
            front = pareto_front(data.problem, budget=budget)
            reached = np.searchsorted(front.nonlinearity, truth.nonlinearity + 1e-9)
            loss = (np.append(data.variation, front.rss)[reached] - truth.rss) / data.variation
            assert front.nodes <= budget and loss.max() <= front.r2_gap + 1e-7
            assert not front.exact or front.nonlinearity == pytest.approx(truth.nonlinearity)
            missed += loss.max() > 1e-6

            found = best_models(data.problem, "bic", count=3, budget=budget)
            for rank, rss in enumerate(found.rss):
                sizes = [data.fit(each.choices[rank], each.blocks[rank])[1] for each in (top, found)]
                rival = top.rss[rank] * rows ** ((sizes[0] - sizes[1]) / rows)
                assert (rss - rival) / data.variation <= found.r2_gap + 1e-7
    assert missed


def test_spare_nodes_narrow_the_gap(table, monkeypatch):
    problem = table(0, "noise", predictors=22, rows=600).problem
    narrowed = pareto_front(problem, budget=50_000)
    monkeypatch.setattr(branching, "_MOST_HALVINGS", 0)
    assert 0 < narrowed.r2_gap < pareto_front(problem, budget=50_000).r2_gap / 2


def test_the_smallest_budget_still_gives_a_good_front_at_every_level(table):
    data = table(1, predictors=12, rows=300)
    quick, truth = pareto_front(data.problem, budget=1), pareto_front(data.problem)
    reached = np.searchsorted(quick.nonlinearity, truth.nonlinearity + 1e-9) - 1
    assert truth.exact and not quick.exact
    assert quick.rss[reached] == pytest.approx(truth.rss, rel=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_ridges_change_no_answer(table, kind, seed, monkeypatch):
    data = table(seed, kind, predictors=8, rows=14 if kind == "few rows" else 200)

    def answers():
        return [pareto_front(data.problem), *(best_models(data.problem, c, count=3) for c in ("aicc", "bic"))]

    with_ridges = answers()
    monkeypatch.setattr(survey, "coefficient_limits", lambda design, _: np.full(len(design.joint), np.inf))
    for found, expected in zip(with_ridges, answers(), strict=True):
        assert np.sqrt(found.rss / data.variation) == pytest.approx(np.sqrt(expected.rss / data.variation), abs=1e-7)


@pytest.mark.parametrize("seed", range(8))
def test_no_good_model_exceeds_the_coefficient_limits(table, seed):
    space = open_decisions(table(seed, "negative", predictors=3, rows=150, most_models=900).problem)
    models = itertools.product(*map(space.options, range(3)))
    fits = [np.linalg.lstsq(space.columns[list(picks)].T, space.columns[-1])[:2] for picks in models]
    rss = float(np.median([residual for _, residual in fits]))
    largest = np.abs([coefficients for coefficients, residual in fits if residual <= rss]).max(axis=0)
    limits = coefficient_limits(branching._design(space, np.zeros(len(space.columns))), rss)
    assert np.isfinite(limits).all() and (largest <= limits).all()


def test_a_full_pool_of_gram_rows_is_refilled(table, monkeypatch):
    problem = table(4, predictors=10, rows=300).problem
    roomy = best_models(problem, "aic", count=5)
    monkeypatch.setattr(staircase, "_POOL_CELLS", 0)
    assert best_models(problem, "aic", count=5).choices.tolist() == roomy.choices.tolist()


def test_results_repeat_across_threads(table):
    problem = table(2, "negative", predictors=10, rows=120).problem
    with ThreadPoolExecutor(4) as pool:
        fronts = [pareto_front(problem, budget=3000), *pool.map(lambda _: pareto_front(problem, budget=3000), range(8))]
    assert len({(front.nodes, front.r2_gap, front.rss.tobytes(), front.choices.tobytes()) for front in fronts}) == 1


def test_a_long_search_reports_progress_and_can_be_interrupted_there(table):
    seen = []

    def progress(nodes):
        seen.append(nodes)
        if len(seen) == 2:
            raise KeyboardInterrupt

    pareto_front(table(0, predictors=7).problem, progress=progress)
    assert not seen
    with pytest.raises(KeyboardInterrupt):
        pareto_front(table(0, "noise", predictors=30, rows=200).problem, progress=progress)
    assert 0 < seen[0] < seen[1] < 100_000


@pytest.mark.parametrize("name", ["auto-mpg", "concrete", "diabetes", "winequality-white", "bodyfat"])
def test_the_answer_key_is_matched_and_proven(reference_data, name):
    key = json.loads((reference_data / "expected" / "fronts.json").read_text())[f"{name}.csv"]
    data = pd.read_csv(reference_data / "tables" / f"{name}.csv", sep=None, engine="python", na_values="?")
    contest = qr.compete(data, key["response"], key["predictors"], transforms="powers")
    front = pareto_front(contest.problem)
    assert front.exact
    assert front.nonlinearity == pytest.approx([model["nonlinearity"] for model in key["front"]], abs=1e-8)
    assert 1 - front.rss / contest.sample.y_variation == pytest.approx([m["r2"] for m in key["front"]], abs=1e-8)


@pytest.mark.parametrize("seed", range(4))
def test_best_subsets_of_straight_terms_equal_enumeration(table, kind, seed, engines):
    data = table(seed, kind, predictors=11, rows=14 if kind == "few rows" else 120)
    data.terms = [[min(options, key=lambda term: abs(term[1]))] for options in data.terms]
    keep = np.arange(11 + len(data.dummies)) % 5 == 4
    criterion, count = ("bic", "aic", "aicc", "adj-r2")[seed], (1, 6)[seed % 2]
    listed, *searched = [best_models(data.problem, criterion, count=count, keep=keep) for _ in engines()]
    for found in searched:
        assert found.exact
        assert np.sqrt(found.rss / data.variation) == pytest.approx(np.sqrt(listed.rss / data.variation), abs=1e-7)


def test_a_floor_on_the_size_shortens_the_proof(table, monkeypatch):
    data = table(0, predictors=60, rows=1000)
    data.terms = [[term for term in options if term[1] == 0] for options in data.terms]
    data.y = sum(0.25 * column / column.std() for column in data.columns[:30])
    data.y += np.random.default_rng(0).normal(size=1000)
    with_floor = best_models(data.problem, "bic")
    monkeypatch.setattr(branching, "least_size", lambda *_: 0)
    without = best_models(data.problem, "bic")
    assert with_floor.choices.tolist() == without.choices.tolist()
    assert with_floor.nodes < without.nodes / 2
