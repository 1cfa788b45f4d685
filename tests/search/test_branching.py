"""Budgets, repeatability, and the parts of the bound that small problems do not strain."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import quasireport as qr
from quasireport.search import DEFAULT_BUDGET, best_models, branching, pareto_front
from quasireport.search.separable import separable_part
from quasireport.search.space import open_decisions


@pytest.fixture
def poor_start(monkeypatch):
    """The local search nearly always finds the answer, which would leave no gap to account for."""
    descend = branching.descend

    def first_step_only(arrays, best, tableau, kicks, ceilings):
        if np.isinf(best.score).all():
            descend(arrays, best, tableau, kicks[:1], ceilings[:1] * 0)

    monkeypatch.setattr(branching, "descend", first_step_only)
    monkeypatch.setattr(branching, "_LARGE_BUDGET", 100)


def test_the_gap_covers_what_a_small_budget_missed(table, kind, poor_start):
    missed = 0
    for seed in range(3):
        data = table(seed, kind, predictors=7)
        truth, rows = pareto_front(data.problem), len(data.y)
        top = best_models(data.problem, "bic", count=3)
        for budget in (1, 10, 30, 150, 600):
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
    problem = table(0, "noise", predictors=45, rows=500).problem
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
def test_the_separable_part_changes_no_answer(table, kind, seed, monkeypatch):
    data = table(seed, kind, predictors=6, rows=14 if kind == "few rows" else 200, most_models=500_000)

    def answers():
        return [pareto_front(data.problem), *(best_models(data.problem, c, count=3) for c in ("aicc", "bic"))]

    tight = answers()
    monkeypatch.setattr(branching, "separable_part", lambda _, gram, *__: 0 * gram)
    for found, expected in zip(tight, answers(), strict=True):
        assert np.sqrt(found.rss / data.variation) == pytest.approx(np.sqrt(expected.rss / data.variation), abs=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_the_separable_part_leaves_the_rest_positive_semidefinite(table, kind, seed):
    space = open_decisions(table(seed, kind, predictors=9).problem, distinct=True)
    columns = space.columns[:-1]
    gram = columns @ columns.T
    part = separable_part(columns, gram, space.starts, space.starts[1:])
    group = np.repeat(np.arange(len(space.joint)), np.diff(space.starts))
    assert not part[group[:, None] != group].any() and part.diagonal().min() >= 0
    assert np.linalg.eigvalsh(gram - part).min() > -5e-14


def test_many_weak_predictors_are_proven_by_default(table):
    problem = table(0, "noise", predictors=30, rows=1000).problem
    assert pareto_front(problem).exact and best_models(problem, "aic").exact


def test_a_hopeless_proof_stops_early_unless_it_is_given_a_budget(table):
    problem = table(0, "noise", predictors=40, rows=60).problem
    early, persistent = best_models(problem, "aic"), best_models(problem, "aic", budget=DEFAULT_BUDGET // 2)
    assert not early.exact and early.r2_gap > 0
    assert early.nodes < persistent.nodes == DEFAULT_BUDGET // 2


def test_results_repeat_across_threads(table):
    problem = table(2, "negative", predictors=10, rows=120).problem
    with ThreadPoolExecutor(4) as pool:
        fronts = [pareto_front(problem, budget=150), *pool.map(lambda _: pareto_front(problem, budget=150), range(8))]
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
        pareto_front(table(0, "noise", predictors=40, rows=200).problem, progress=progress)
    assert 0 < seen[0] < seen[1] < 100_000


@pytest.mark.parametrize("name", ["auto-mpg", "concrete", "diabetes", "winequality-white", "bodyfat"])
def test_the_answer_key_is_matched_and_proven(reference_data, name):
    key = json.loads((reference_data / "expected" / "fronts.json").read_text())[f"{name}.csv"]
    data = pd.read_csv(reference_data / "tables" / f"{name}.csv", sep=None, engine="python", na_values="?")
    contest = qr.compete(data, key["response"], key["predictors"], transforms="powers")
    front = pareto_front(contest.front_on(contest.sample.response).problem)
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


def test_best_subsets_of_many_predictors_take_few_nodes(table):
    data = table(0, predictors=80, rows=1000)
    data.terms = [[term for term in options if term[1] == 0] for options in data.terms]
    data.y = sum(0.25 * column / column.std() for column in data.columns[:40])
    data.y += np.random.default_rng(0).normal(size=1000)
    assert best_models(data.problem, "bic", budget=3000).exact
