"""Specifications in bulk, for the table of all models and the cloud behind the front."""

import math

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search.enumeration import every_residual_norm, model_counts, models_at, project_out_leading
from quasireport.search.problem import Problem
from quasireport.search.space import Space, candidate_ranges, lengths, levels_of, open_decisions
from quasireport.threads import one_blas_thread

_WIDE = 12


def all_choices(problem: Problem) -> Ints:
    """(N, m) Every specification that has all the predictors."""
    options = [np.array(indices) for indices in candidate_ranges(problem)]
    return models_at(options, np.arange(math.prod(map(len, options))))


def sample_choices(problem: Problem, count: int, seed: int) -> Ints:
    """Distinct specifications, shared among the levels of L as evenly as their sizes allow.

    A uniform sample would lie almost wholly at the largest L, since one bent term is enough to put a model there.
    """
    ranges = candidate_ranges(problem)
    if math.prod(map(len, ranges)) <= count:
        return all_choices(problem)
    generator = np.random.default_rng(seed)
    level = levels_of(problem.nonlinearity)
    # Each specification belongs to the stratum of its last candidate in this order.
    order = np.argsort(level, kind="stable").tolist()
    allowed: list[list[int]] = [[] for _ in ranges]
    strata = []
    for candidate in order:
        owner = problem.variable[candidate]
        sizes = [1 if index == owner else len(options) for index, options in enumerate(allowed)]
        allowed[owner].append(candidate)
        if size := math.prod(sizes):
            strata.append((size, candidate, sizes))
    table = np.zeros((len(ranges), max(map(len, ranges), default=0)), dtype=np.int64)
    for index, options in enumerate(allowed):
        table[index, : len(options)] = options

    parts = [np.empty((0, len(ranges)), dtype=np.int64)]
    for done, (size, candidate, sizes) in enumerate(sorted(strata)):
        even, extra = divmod(count, len(strata) - done)
        share = min(size, even + (int(generator.integers(len(strata) - done)) < extra))
        part = table[np.arange(len(ranges)), _distinct_positions(sizes, share, generator)]
        part[:, problem.variable[candidate]] = candidate
        parts.append(part)
        count -= share
    return np.concatenate(parts)


def _distinct_positions(sizes: list[int], count: int, generator: np.random.Generator) -> Ints:
    """Distinct random points of a grid. Its first axes are drawn without replacement, and any others with it."""
    positions = generator.integers(sizes, size=(count, len(sizes)))
    axes = int(np.searchsorted(np.cumsum(np.log2(sizes)), 60))
    cells = generator.choice(math.prod(sizes[:axes]), count, replace=False)
    strides = np.cumprod([1, *sizes[: axes - 1]])
    positions[:, :axes] = cells[:, None] // strides % sizes[:axes]
    return positions


def residual_sums(problem: Problem, choices: Ints) -> Floats:
    """The RSS of specifications that have every predictor and factor. NaN for a rank-deficient one.

    Columns that all specifications share, such as the factors' dummies, count by their span.
    """
    with one_blas_thread():
        space = open_decisions(problem)
        assert space is not None
        column = np.full(len(problem.variable), -1)
        column[space.origin] = np.arange(len(space.origin))
        picks = column[np.asarray(choices, dtype=np.int64)[:, space.owner]]
        usable = (picks >= 0).all(axis=1)
        norm = np.full(len(picks), np.nan)
        norm[usable] = _residual_norms(space, picks[usable])
    return norm**2 * space.variation


def _residual_norms(space: Space, picks: Ints) -> Floats:
    """Of models that use one column of every group."""
    counts = model_counts(space)
    if math.prod(counts) <= 4 * len(picks):
        strides = np.array([math.prod(counts[group + 1 :]) for group in range(len(counts))], dtype=np.int64)
        return every_residual_norm(space)[(picks - space.starts[:-1]) @ strides]
    with_response = np.column_stack([picks, np.full(len(picks), -1)])
    norm = _by_cholesky(space, with_response) if picks.shape[1] > _WIDE else np.full(len(picks), np.nan)
    left = np.flatnonzero(np.isnan(norm))
    step = max(1, 2**16 // (with_response.shape[1] * space.columns.shape[1]))
    for start in range(0, len(left), step):
        models = left[start : start + step]
        norm[models] = lengths(project_out_leading(space.columns[with_response[models]], picks.shape[1])[:, 0])
    return norm


def _by_cholesky(space: Space, models: Ints) -> Floats:
    """Many times faster on wide models, at twice the loss of digits. NaN where that loss could show."""
    from scipy.linalg.lapack import dpotrf

    gram = space.columns @ space.columns.T
    norm = np.full(len(models), np.nan)
    for index, columns in enumerate(models):
        triangle, failed = dpotrf(gram[columns[:, None], columns].T, overwrite_a=True, clean=False)
        if not failed and triangle.diagonal().min() > 1e-4:
            norm[index] = triangle[-1, -1]
    return norm
