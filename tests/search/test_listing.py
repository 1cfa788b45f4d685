import numpy as np
import pytest

from quasireport.search import all_choices, residual_sums, sample_choices


@pytest.mark.parametrize("seed", range(3))
def test_residual_sums_are_those_of_single_fits(table, kind, seed):
    data = table(seed, kind, most_models=600)
    choices, expected = all_choices(data.problem), np.sqrt(data.every_fit()[0])
    # A few models are fitted one by one, and many by sharing their first terms.
    for some in (slice(None), slice(None, None, -7)):
        found = np.sqrt(residual_sums(data.problem, choices[some]) / data.variation)
        assert found == pytest.approx(expected[some], abs=1e-7, nan_ok=True)


def test_a_rank_deficient_specification_has_no_sum(table):
    data = table(0, predictors=2)
    data.terms[1] = data.terms[0]
    choices = all_choices(data.problem)
    assert np.isnan(residual_sums(data.problem, choices)).tolist() == (choices[:, 1] - choices[:, 0] == 8).tolist()


@pytest.mark.parametrize(("predictors", "count"), [(3, 500), (3, 5), (9, 2000), (40, 2000)])
def test_a_sample_is_distinct_valid_and_seeded(table, predictors, count):
    problem = table(0, predictors=predictors, rows=100).problem
    sample = sample_choices(problem, count, seed=1)
    assert len(np.unique(sample, axis=0)) == count
    assert (problem.variable[sample] == np.arange(predictors)).all()
    assert (sample == sample_choices(problem, count, seed=1)).all()
    assert (sample != sample_choices(problem, count, seed=2)).any()


def test_a_sample_reaches_every_level(table):
    problem = table(0, predictors=9, rows=100).problem
    levels = problem.nonlinearity[sample_choices(problem, 2000, seed=0)].max(axis=1)
    assert set(levels) == set(problem.nonlinearity)


def test_a_sample_of_more_than_there_are_is_all_of_them(table):
    problem = table(0, predictors=2).problem
    assert sample_choices(problem, 100, seed=0).tolist() == all_choices(problem).tolist()
